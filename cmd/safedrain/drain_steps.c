#include "cmd/safedrain/drain_steps.h"

#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/report/output.h"

struct drain drain_new(struct run *run, struct client *client, const struct drain_config *config,
                       const struct node_selection *nodes)
{
    struct drain_result *result = drain_result_new(clock_now());
    return (struct drain){
        .run = run,
        .client = client,
        .config = config,
        .selection = nodes,
        .result = result,
        .arena = result->arena,
        .deadline = NEVER,
        .first_finding = run->report.findings.count,
    };
}

void drain_run(struct drain *drain, void (*work)(struct drain *drain))
{
    const struct drain_config *config = drain->config;
    struct client *client = drain->client;
    millis callers_deadline = client->deadline;
    millis callers_retry_for = client->retry_for;
    if (config->timeout > 0)
        drain->deadline = drain->result->started_at + config->timeout;
    client->deadline = drain->deadline;
    client->retry_for = MAX(config->timeout, MAX(config->replacement_timeout, MINUTE));

    if (gather_nodes(drain))
        work(drain);

    client->deadline = callers_deadline;
    client->retry_for = callers_retry_for;
    drain->result->exit_code = drain_exit_code(drain);
}

struct drain_result *drain_run_on(struct run *run, struct client *client,
                                  const struct drain_config *config,
                                  const struct node_selection *nodes,
                                  void (*work)(struct drain *drain))
{
    struct drain drain = drain_new(run, client, config, nodes);
    drain_run(&drain, work);
    return drain.result;
}

struct drain_plan *drain_plan_for(struct drain *drain, struct cluster_state *state)
{
    if (!gather_surroundings(drain, state))
        return NULL;
    state->cluster.interrupt = interrupt_by(drain->client);
    struct drain_plan *plan = plan_drain(drain->arena, drain->config, state);
    return plan_is_whole(drain->run, drain->client) ? plan : NULL;
}
