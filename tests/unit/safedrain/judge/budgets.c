#include "tests/unit/safedrain/fixtures.h"

#define BUDGET(allowed)                                                                            \
    OBJECT("policy/v1", "PodDisruptionBudget", "all",                                              \
           "spec: {selector: {}}, status: {disruptionsAllowed: " allowed                           \
           ", currentHealthy: 2, desiredHealthy: 1, expectedPods: 2}")
#define ROOM(cpu) NODE("a", "8", "", "") NODE("b", cpu, "", "")
#define PAIR APP("web", CPU("3")) MEMBER("web", "web-2", "a")
#define SHORT_SET(kind)                                                                            \
    OBJECT("apps/v1", kind, "db",                                                                  \
           "spec: {replicas: 3, template: {spec: {" CPU("3") "}}}, status: {readyReplicas: 2}")    \
    POD("db-1", "a", OWNER("apps/v1", kind, "db", "true"), "")

Test(budgets, the_plan_says_what_an_allow_leads_to)
{
    /* clang-format off */
    static const struct {
        const char *name, *cluster, *code;
        const char *words; /* NULL if there is no such finding */
    } cases[] = {
        {"two stay down", ROOM("1") PAIR BUDGET("1"), "budget-closed",
         "allows 1 eviction, and 2 pods would go with no replacement, so it will then hold pod web-2"},
        {"which it allows", ROOM("1") PAIR BUDGET("2"), "budget-closed", NULL},
        {"one stays down", ROOM("1") APP("web", CPU("3")) BUDGET("1"), "budget-closed", NULL},
        {"both are replaced", ROOM("8") PAIR BUDGET("1"), "budget-closed", NULL},
        {"one of them is", ROOM("4") PAIR BUDGET("1"), "budget-closed", "it may then hold"},
        {"another workload shares it", ROOM("1") APP("web", CPU("3")) APP("x", "") BUDGET("1"), "budget-closed",
         "may then hold pod x-1"},
        {"bare pods", ROOM("1") POD("x", "a", "", "") POD("z", "a", "", "") BUDGET("1"), "budget-closed",
         "will then hold pod z"},
        {"a sibling is down already", ROOM("1") SHORT_SET("ReplicaSet"), "workload-degraded", "may be held"},
        {"in a StatefulSet", ROOM("1") SHORT_SET("StatefulSet"), "workload-degraded", "may be held"},
        {"but a budget decides", ROOM("1") SHORT_SET("ReplicaSet") BUDGET("1"), "workload-degraded", NULL},
    };
    /* clang-format on */
    const struct drain_config config = {.force = true, .allowed_codes = allowing("no-room")};
    FOR_EACH_IN (row, cases) {
        const struct finding *finding =
            findings_find(&plan_of(row->cluster, &config)->findings, row->code);
        const char *message = finding ? finding->message : NULL;
        if (row->words)
            expect_part(row->name, message, row->words);
        else
            expect_text(row->name, message, NULL);
    }
}
