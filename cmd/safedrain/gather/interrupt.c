/* Planning sends no request that could fail, so it must look for a signal or the deadline itself.
 */
#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/model/codes.h"
#include "common/base/signals.h"

static bool is_stopped(const void *client)
{
    return client_is_stopped(client);
}

struct interrupt interrupt_by(const struct client *client)
{
    return (struct interrupt){.has_come = is_stopped, .context = client};
}

bool plan_is_whole(struct run *run, const struct client *client)
{
    if (!client_is_stopped(client))
        return true;
    if (signal_received())
        return false;
    return run_fail(run, &PLAN_TIMED_OUT,
                    "The --timeout ran out while safedrain was working out its plan.");
}
