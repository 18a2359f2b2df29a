#include "cmd/crdwait/model/metrics.h"
#include "tests/unit/common/check.h"

static struct counters reading(int started_at, int answered, int failed)
{
    return counters_parse(
        scratch(),
        text_format(scratch(),
                    "# HELP apiserver_admission_webhook_fail_open_count text\n"
                    "apiserver_admission_webhook_fail_open_count{name=\"h\",type=\"admit\"} %d\n"
                    "apiserver_admission_webhook_request_total{code=\"200\",name=\"h\",operation="
                    "\"CREATE\",type=\"validating\"} %d\n"
                    "apiserver_admission_webhook_request_total{code=\"503\",name=\"h\",operation="
                    "\"CREATE\",type=\"validating\"} 1e+06\n"
                    "process_start_time_seconds %d",
                    failed, answered, started_at));
}

Test(metrics, counts_calls_between_two_readings_of_one_server)
{
    struct counters before = reading(1, 5, 2);
    struct counters after = reading(1, 6, 4);
    struct counters other = reading(2, 9, 9);
    struct map calls = counters_since(scratch(), &before, &after);
    const struct hook_calls *mutating = map_get(&calls, "mutating/h");
    const struct hook_calls *validating = map_get(&calls, "validating/h");
    cr_assert(mutating && validating);
    cr_expect(mutating->failed == 2 && mutating->answered == 0);
    cr_expect(validating->failed == 0 && validating->answered == 1);
    cr_expect_eq(counters_since(scratch(), &before, &before).count, 0);
    cr_expect_eq(counters_since(scratch(), &before, &other).count, 0);
}
