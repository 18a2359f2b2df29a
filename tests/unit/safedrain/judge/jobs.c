#include "tests/unit/safedrain/fixtures.h"

#define OF_JOB OWNER("batch/v1", "Job", "o", "true")
#define JOB(spec, status)                                                                          \
    NODES_AB POD("p", "a", OF_JOB, "")                                                             \
        OBJECT("batch/v1", "Job", "o", "spec: {template: {}, " spec "}, status: {" status "}")
#define ENDING(finalizers)                                                                         \
    POD("q", "a",                                                                                  \
        "deletionTimestamp: '1972-09-26T23:00:00Z', finalizers: [" finalizers "], " OF_JOB, "")
#define RULES(rules) "podFailurePolicy: {rules: [" rules "]}"
#define ON_EVICTION(action) "{action: " action ", onPodConditions: [{type: DisruptionTarget}]}"
#define ON_EXIT(action, operator, codes)                                                           \
    "{action: " action ", onExitCodes: {operator: " operator", values: [" codes "]}}"
#define NO_RETRY "backoffLimit: 0, "
#define FAILS "error job-would-fail p"
#define MAY_FAIL "warning job-would-fail p"

Test(jobs, an_eviction_is_judged_as_the_job_controller_would)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"with retries", JOB("", "failed: 5"), ""},
        {"its last retry", JOB("", "failed: 6"), FAILS, "backoffLimit of 6 leaves no retry|--wait-for-jobs"},
        {"a terminating pod that is counted", JOB("", "failed: 5") ENDING(""), ""},
        {"that is yet to be counted", JOB("", "failed: 5") ENDING("batch.kubernetes.io/job-tracking"), FAILS},
        {"no retry for its index", JOB("backoffLimitPerIndex: 0", ""), FAILS, "backoffLimitPerIndex"},
        {"evictions ignored", JOB(NO_RETRY RULES(ON_EVICTION("Ignore")), ""), ""},
        {"evictions fatal", JOB(RULES(ON_EVICTION("FailJob")), ""), FAILS, "says FailJob"},
        {"all but evictions fatal", JOB(RULES("{action: FailJob, onPodConditions: [{type: DisruptionTarget,"
         " status: 'False'}]}"), ""), ""},
        {"an exit code of its own is fatal", JOB(RULES(ON_EXIT("FailJob", "In", "42")), ""), ""},
        {"every other is fatal", JOB(RULES(ON_EXIT("FailJob", "NotIn", "42")), ""), FAILS},
        {"before evictions are ignored", JOB(RULES(ON_EXIT("FailJob", "NotIn", "42") ", " ON_EVICTION("Ignore")), ""), FAILS},
        {"after they are", JOB(RULES(ON_EVICTION("Ignore") ", " ON_EXIT("FailJob", "NotIn", "42")), ""), ""},
        {"both signals ignored", JOB(NO_RETRY RULES(ON_EXIT("Ignore", "In", "137, 143")), ""), ""},
        {"only SIGTERM ignored", JOB(NO_RETRY RULES(ON_EXIT("Ignore", "In", "143")), ""), MAY_FAIL, "with code 137"},
        {"only SIGTERM fatal", JOB(RULES(ON_EXIT("FailJob", "In", "143")), ""), MAY_FAIL, "with code 143"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, NULL);
}

Test(jobs, a_deletion_is_no_disruption)
{
    const struct plan_case row = {
        .name = "--disable-eviction",
        .cluster = JOB(NO_RETRY RULES(ON_EVICTION("Ignore")), ""),
        .verdicts = FAILS,
    };
    expect_plan(&row, &(struct drain_config){.disable_eviction = true});
}

Test(jobs, one_fails_for_good_only_with_consent)
{
    const struct {
        const char *name;
        struct drain_config config;
        enum severity severity;
        bool refused;
    } cases[] = {
        {"no flag", {0}, SEVERITY_ERROR, true},
        {"--force", {.force = true}, SEVERITY_WARNING, false},
        {"--force --strict", {.force = true, .strict = true}, SEVERITY_NOTE, false},
        {"--allow", {.allowed_codes = allowing("job-would-fail")}, SEVERITY_WARNING, false},
        {"--like-kubectl", {.like_kubectl = true}, SEVERITY_WARNING, false},
    };
    FOR_EACH_IN (row, cases) {
        const struct drain_plan *plan = plan_of(JOB("backoffLimit: 0", ""), &row->config);
        expect_number(row->name, findings_find(&plan->findings, "job-would-fail")->severity,
                      row->severity);
        expect_number(row->name, plan_refusal(plan, plan->pods.items[0]) != NULL, row->refused);
    }
}
