#include "cmd/safedrain/judge/uneven_spreads.h"
#include "tests/unit/safedrain/fixtures.h"

#define SPREAD(when)                                                                               \
    "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: " when         \
    ", labelSelector: {matchLabels: {app: web}}}]"
#define HARD(name, node) REPLICA("web", name, node, SPREAD("DoNotSchedule"))
#define SOFT(name, node) REPLICA("web", name, node, SPREAD("ScheduleAnyway"))
#define ZONES NODE("a", "8", "zone: a", "") NODE("b", "8", "zone: b", "")
#define TAINTED NODE("c", "8", "zone: c", "taints: [{key: gpu, effect: NoSchedule}]")
#define SCRATCH(name)                                                                              \
    REPLICA("web", name, "b", "volumes: [{emptyDir: {}}], " SPREAD("DoNotSchedule"))
#define ON_B(name) REPLICA("web", name, "b", "nodeSelector: {zone: b}, " SPREAD("DoNotSchedule"))

Test(uneven_spreads, a_workload_is_reported_once_if_it_is_past_its_skew)
{
    static const struct {
        const char *name, *cluster, *reported;
        bool is_restarted;
    } cases[] = {
        {"even", ZONES HARD("p", "a") HARD("q", "b"), NULL},
        {"within its skew", ZONES HARD("p", "a") HARD("q", "b") HARD("r", "b"), NULL},
        {"hard", ZONES HARD("p", "b") HARD("q", "b"), "deployment/web -n ns", true},
        {"soft", ZONES SOFT("p", "b") SOFT("q", "b"), "deployment/web -n ns", true},
        {"a restart would lose data", ZONES SCRATCH("p") SCRATCH("q"), "deployment/web -n ns"},
        {"a zone that it cannot use",
         ZONES TAINTED SOFT("p", "a") SOFT("q", "a") SOFT("r", "b") SOFT("s", "b"), NULL},
        {"it does not run on the rolled node", ZONES ON_B("p") ON_B("q"), NULL},
    };
    struct strings rolled = allowing("a");
    FOR_EACH_IN (row, cases) {
        struct spread_survey survey = {.cluster = cluster_nodes_new(scratch())};
        FOR_EACH_ITEM (object, parse(row->cluster)) {
            if (text_equal(value_text(object, "kind"), "Node"))
                cluster_nodes_add_node(&survey.cluster, object);
            else
                spread_survey_add_pod(&survey, object);
        }
        struct findings findings = {0};
        check_spreads_even(&survey, &rolled, &findings);
        cr_assert_leq(findings.count, 1);
        expect_text(row->name,
                    findings.count ? object_ref_format(scratch(), findings.items[0].object) : NULL,
                    row->reported);
        expect_number(row->name, findings.count && findings.items[0].command, row->is_restarted);
    }
}
