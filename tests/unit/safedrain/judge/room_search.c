#include "cmd/safedrain/judge/room_search.h"

#include "tests/unit/safedrain/fixtures.h"

/* clang-format off */
#define NODES(b, c) NODE("a", "8", "", "") NODE("b", b, "", "") NODE("c", c, "", "")
#define OWNED(app) "labels: {app: " app "}, " OWNER("apps/v1", "ReplicaSet", app, "true")
#define NEEDS(app, cpu) SET(app, CPU(cpu)) POD(app "-1", "a", OWNED(app), CPU(cpu))
#define BIG NEEDS("big", "6")
/* A Deployment with one pod on `node`. Its siblings run outside of these nodes. */
#define RUNS_WITH(app, node, replicas, ready, metadata, spec)                                      \
    OBJECT("apps/v1", "Deployment", app, "spec: {replicas: " replicas "}, status: {readyReplicas: " ready "}") \
    "- {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: " app "-h, uid: " app "-h, namespace: ns, "    \
    OWNER("apps/v1", "Deployment", app, "true") "}, spec: {replicas: " replicas                    \
    ", template: {metadata: {" HASHED(app) "}, spec: {" spec "}}}}\n"                              \
    POD(app, node, metadata HASHED(app) ", " OWNER("apps/v1", "ReplicaSet", app "-h", "true"), spec)
#define RUNS(app, node, cpu) RUNS_WITH(app, node, "2", "2", "", CPU(cpu))
/* big fits once x has gone from b to c. */
#define X_WITH(replicas, ready, metadata, spec)                                                    \
    NODES("8", "4") BIG RUNS_WITH("x", "b", replicas, ready, metadata, CPU("3") spec "")
#define X_BUDGET(allowed, needed)                                                                  \
    OBJECT("policy/v1", "PodDisruptionBudget", "guard", "spec: {selector: {matchLabels: {app: x}}}, status: " \
           "{disruptionsAllowed: " allowed ", currentHealthy: 2, desiredHealthy: " needed ", expectedPods: 2}")
/* clang-format on */

static struct drain_plan *plan_node(struct survey *survey, const struct drain_config *config,
                                    const char *node)
{
    return survey_plan_with_room(survey, config, &(struct strings){.items = &node, .count = 1});
}

/* "x>c y>c; closing b", or "-". */
static const char *describe(const struct room *room)
{
    if (!room)
        return "-";
    struct buf text = buf_new(scratch());
    FOR_EACH (move, &room->moves) {
        buf_separate(&text, " ");
        buf_format(&text, "%s>%s", move->name, move->to);
    }
    buf_format(&text, "; closing %s", strings_join(scratch(), &room->hosts, " "));
    return buf_text(&text);
}

/* clang-format off */
static const struct {
    const char *name, *cluster, *moves;
} cases[] = {
    {"one pod gives way", X_WITH("2", "2", "", ""), "x>c; closing b"},
    {"there is room", NODES("8", "8") BIG RUNS("x", "b", "3"), "-"},
    {"the pieces are too small", NODES("8", "2") BIG RUNS("x", "b", "3"), "-"},
    {"no node is large enough", NODES("5", "5") BIG RUNS("x", "b", "3"), "-"},
    {"the smallest pod that is enough", NODES("8", "5") BIG RUNS("x", "b", "2") RUNS("xx", "b", "1") RUNS("z", "b", "500m"),
     "x>c; closing b"},
    {"25m are missing", NODES("8", "5") BIG RUNS("x", "b", "2") RUNS("xx", "b", "25m"), "xx>c; closing b"},
    {"several pods", NODES("8", "3") BIG RUNS("x", "b", "2") RUNS("xx", "b", "2") RUNS("z", "b", "1"), "x>c z>c; closing b"},
    {"the node that lacks least", NODES("8", "8") BIG RUNS("x", "b", "2") RUNS("xx", "b", "2") RUNS("z", "c", "3"),
     "z>b; closing c"},
    {"the moves leave room for the drain's other pods", NODES("8", "4") BIG NEEDS("mid", "3") RUNS("x", "b", "3"), "-"},
    {"a pod that gives way does not take another pod's only node",
     NODES("8", "6") NODE("d", "3", "", "") BIG NEEDS("large", "6") RUNS("x", "b", "3"), "x>d; closing b c"},

    {"a single replica", X_WITH("1", "1", "", ""), "-"},
    {"no Ready sibling", X_WITH("2", "1", "", ""), "-"},
    {"an emptyDir", X_WITH("2", "2", "", ", volumes: [{name: v, emptyDir: {}}]"), "-"},
    {"an emptyDir that may be lost", X_WITH("2", "2", "annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'}, ",
                                            ", volumes: [{name: v, emptyDir: {}}]"), "-"},
    {"a claim", X_WITH("2", "2", "", ", volumes: [{name: v, persistentVolumeClaim: {claimName: disk}}]")
                DISK("ReadWriteMany", ""), "-"},
    {"an ephemeral claim", X_WITH("2", "2", "", ", volumes: [{name: v, ephemeral: {}}]"), "-"},
    {"no Deployment", NODES("8", "4") BIG SET("x", CPU("3"))
                      POD("x", "b", HASHED("x") ", " OWNER("apps/v1", "ReplicaSet", "x", "true"), CPU("3")), "-"},
    {"a bare pod", NODES("8", "4") BIG POD("x", "b", HASHED("x"), CPU("3")), "-"},
    {"it asks not to be disrupted", X_WITH("2", "2", "annotations: {karpenter.sh/do-not-disrupt: 'true'}, ", ""), "-"},
    {"it is pinned", X_WITH("2", "2", "", ", nodeSelector: {kubernetes.io/hostname: b}"), "-"},
    {"it tolerates the cordon", X_WITH("2", "2", "", ", tolerations: [{operator: Exists}]"), "-"},
    {"an open budget", X_WITH("2", "2", "", "") X_BUDGET("1", "1"), "x>c; closing b"},
    {"a closed budget", X_WITH("2", "2", "", "") X_BUDGET("0", "2"), "-"},
    {"someone else's cordon", NODE("a", "8", "", "") NODE("b", "8", "", "unschedulable: true") NODE("c", "4", "", "")
                              BIG RUNS("x", "b", "3"), "-"},
};
/* clang-format on */

Test(room_search, the_choice_of_pods_is_the_same_whatever_the_user_accepts)
{
    const struct drain_config configs[] = {
        {.makes_room = true},
        {.makes_room = true,
         .force = true,
         .delete_emptydir_data = true,
         .disable_eviction = true,
         .allowed_codes = allowing("no-room,pod-pinned,workload-degraded,budget-closed")},
    };
    FOR_EACH_IN (row, cases) {
        struct survey *survey = survey_of(row->cluster);
        FOR_EACH_IN (config, configs)
            expect_text(row->name, describe(plan_node(survey, config, "a")->room), row->moves);
        survey_free(survey);
    }
}

Test(room_search, the_flag_is_offered_just_where_it_helps)
{
    const struct drain_config config = {.command = "kubectl safedrain a"};
    FOR_EACH_IN (row, cases) {
        struct survey *survey = survey_of(row->cluster);
        const struct drain_plan *plan = plan_node(survey, &config, "a");
        bool is_offered = text_contains(messages_of(plan), "kubectl safedrain a --make-room");
        cr_expect_eq(is_offered, !text_equal(row->moves, "-"), "%s", row->name);
        cr_expect_null(plan->room, "%s", row->name);
        survey_free(survey);
    }
}

Test(room_search, none_starts_if_the_pieces_are_too_little_in_sum)
{
    const struct drain_config config = {0};
    const char *node = "a";
    const struct strings names = {.items = &node, .count = 1};
    struct survey *just_enough = survey_of(NODES("6", "3") BIG RUNS("x", "b", "3"));
    cr_expect(room_may_exist(survey_plan(just_enough, &config, &names)));
    survey_free(just_enough);
    struct survey *too_little =
        survey_of(NODES("6", "3") BIG NEEDS("small", "1") RUNS("x", "b", "3"));
    cr_expect(!room_may_exist(survey_plan(too_little, &config, &names)));
    survey_free(too_little);
}

Test(room_search, a_forecast_keeps_the_moves_for_later_turns)
{
    const struct drain_config config = {.makes_room = true};
    struct survey *survey = survey_of(X_WITH("2", "2", "", ""));
    const struct drain_plan *plan = plan_node(survey, &config, "a");
    expect_text("verdicts", verdicts_of(plan), "");
    survey_apply(survey, plan);
    plan = plan_node(survey, &config, "c");
    cr_assert_eq(plan->pods.count, 1);
    expect_text("on c", plan->pods.items[0]->pod->name, "x");
    survey_free(survey);
}
