/* A forecast looks at a sample of a large cluster's nodes, and must come to the same verdicts. */
#include "cmd/safedrain/judge/scheduler/candidate.h"
#include "tests/unit/safedrain/fixtures.h"

#define APART_BY_ZONE                                                                              \
    "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " \
    "zone, labelSelector: {matchLabels: {app: web}}}]}}"

enum {
    MANY = PLENTY_OF_NODES + 12
};

/* The node "a", many nodes of 1 cpu in one zone, and then `rest`. */
static const char *large_cluster(const char *rest)
{
    struct buf yaml = buf_new(scratch());
    buf_add(&yaml, NODE("a", "8", "zone: one", ""));
    for (int i = 0; i < MANY; i++)
        buf_format(&yaml, NODE("n%d", "1", "zone: one", ""), i, i);
    buf_add(&yaml, rest);
    return buf_text(&yaml);
}

Test(large_forecast, the_last_node_counts_too)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"only it has the room", NODE("z", "2", "", "") APP("web", CPU("2")), ""},
        {"none has", NODE("z", "2", "", "") APP("web", CPU("3")), "error no-room web-1", "the best node has 2"},
        {"full nodes are counted", NODE("z", "2", "", "") APP("web", CPU("3")), "error no-room web-1", "76 other nodes: also too full"},
        {"the roomiest is tainted", NODE("y", "1500m", "", "") NODE("z", "2", "", "taints: [{key: gpu, effect: NoSchedule}]")
         APP("web", CPU("3")), "error no-room web-1", "the best node has 1500m"},
        {"only it is in another zone", NODE("z", "1", "zone: two", "") APP("web", APART_BY_ZONE)
         MEMBER("web", "web-2", "a"), ""},
        {"none is", APP("web", APART_BY_ZONE) MEMBER("web", "web-2", "a"),
         "error no-room web-1; error no-room web-2", "leaves room for 1"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        struct plan_case large = *row;
        large.cluster = large_cluster(row->cluster);
        expect_plan(&large, NULL);
    }
}

static const struct drain_plan *plan_replicas(int count)
{
    struct buf pods = buf_new(scratch());
    buf_add(&pods, SET("web", CPU("1")));
    for (int i = 0; i < count; i++)
        buf_format(&pods, MEMBER("web", "web-%d", "a"), i, i);
    return plan_of(large_cluster(buf_text(&pods)), NULL);
}

Test(large_forecast, one_pod_too_many_is_proved)
{
    expect_text("they just fit", verdicts_of(plan_replicas(MANY)), "");
    expect_part("one more", messages_of(plan_replicas(MANY + 1)),
                "together the replacements need 141 cpu; the nodes open to them have 140");
}

static int looks_left; /* until the interrupt comes */

static bool has_come(const void *context)
{
    (void)context;
    return --looks_left < 0;
}

Test(large_forecast, an_interrupt_ends_it_at_any_point)
{
    struct cluster_state *state = plan_of(large_cluster(APP("web", "")), NULL)->state;
    const struct drain_config config = {0};
    state->cluster.interrupt.has_come = has_come;
    looks_left = 0;
    cr_expect_eq(plan_drain(scratch(), &config, state)->pods.count, 0);
    looks_left = 1;
    cr_expect_null(plan_drain(scratch(), &config, state)->pods.items[0]->candidate);
    looks_left = 2;
    const struct candidate *candidate =
        plan_drain(scratch(), &config, state)->pods.items[0]->candidate;
    cr_expect(!candidate->open.count && !candidate->destination);
    looks_left = 100;
    cr_expect(plan_drain(scratch(), &config, state)->pods.items[0]->candidate->destination);
}
