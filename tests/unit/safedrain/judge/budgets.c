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

#define CLOSED(metadata, spec, status)                                                             \
    "- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all, namespace: "       \
    "ns, " metadata "}, spec: {selector: {}, " spec "}, status: {" status "}}\n"
#define COUNTS(healthy, needed, expected)                                                          \
    "currentHealthy: " healthy ", desiredHealthy: " needed ", expectedPods: " expected
#define FULL COUNTS("2", "2", "2")
#define WEB ROOM("8") APP("web", "")
#define SURGING ROOM("8") DEPLOYMENT("web", "2", "", "")
#define REFUSES "error budget-closed all"
#define WAITS "warning budget-closed all"

Test(budgets, one_that_only_a_person_can_open_refuses_an_unattended_drain)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"all are healthy", WEB CLOSED("", "", FULL), REFUSES, "never let one go|kubectl edit pdb/all"},
        {"it wants more than there are", WEB CLOSED("", "", COUNTS("2", "3", "2")), REFUSES},
        {"it counts a finished pod", WEB CLOSED("", "minAvailable: 2", COUNTS("2", "2", "3")), REFUSES},
        {"a pod may recover", WEB POD_WITH("x", "b", "", "", "phase: Running")
         CLOSED("", "minAvailable: 2", COUNTS("2", "2", "3")), WAITS},
        {"a pod is yet to be made", WEB CLOSED("", "maxUnavailable: 1", COUNTS("2", "2", "3")), WAITS},
        {"an eviction has just spent it", WEB CLOSED("", "", COUNTS("2", "1", "2")), WAITS},
        {"it is new", WEB CLOSED("generation: 1", "maxUnavailable: 1", ""), WAITS},
        {"its pods have no scale", WEB CLOSED("", "maxUnavailable: 1", ""), REFUSES, "whole minAvailable"},
        {"it cannot be worked out", WEB CLOSED("generation: 1", "",
         "conditions: [{type: DisruptionAllowed, reason: SyncFailed}]"), REFUSES},
        {"an operator owns it", WEB CLOSED(OWNER("example.com/v1", "Db", "db", "true"), "", FULL), WAITS},
        {"an operator labels it", WEB CLOSED("labels: {application: spilo}", "", FULL), WAITS},
        {"a Deployment is no operator", WEB CLOSED(OWNER("apps/v1", "Deployment", "web", "true"), "", FULL), REFUSES},
        {"a surge would pass", SURGING CLOSED("", "", FULL), REFUSES, "fix: kubectl safedrain a --surge"},
        {"but not for every pod", SURGING APP("x", "") CLOSED("", "", FULL), REFUSES, "fix: kubectl edit"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        expect_plan(row, &(struct drain_config){.is_unattended = true});
        expect_text(row->name, verdicts_of(plan_of(row->cluster, NULL)), WAITS);
    }
}

Test(budgets, a_surge_opens_a_budget_that_lacks_one_pod)
{
    static const struct plan_case cases[] = {
        {"one short", SURGING CLOSED("", "", FULL), ""},
        {"two short", SURGING CLOSED("", "", COUNTS("2", "3", "2")), REFUSES},
    };
    FOR_EACH_IN (row, cases)
        expect_plan(row, &(struct drain_config){.is_unattended = true, .surge = true});
}
