#include "cmd/safedrain/judge/review.h"
#include "tests/unit/safedrain/fixtures.h"

#define RECORD                                                                                     \
    "'{\"version\": 1, \"cordon\": {}, \"workloads\": [{\"apiVersion\": \"apps/v1\", \"kind\": "   \
    "\"StatefulSet\", \"namespace\": \"ns\", \"name\": \"db\", \"family\": \"db\", "               \
    "\"available\": 1, \"pods\": [\"db-0\"]}]}'"
#define OTHER_NODE(is_cordoned)                                                                    \
    "- {kind: Node, metadata: {name: other, annotations: {" OWED_RECORD ": " RECORD                \
    "}}, spec: {unschedulable: " is_cordoned "}}\n"
#define DB(name, node, spec) POD(name, node, OWNER("apps/v1", "StatefulSet", "db", "true"), spec)
#define DRAINING NODES_AB OTHER_NODE("true") APP("web", CPU("5"))
#define NO_ROOM "error no-room web-1"

Test(other_drains, the_room_that_they_are_owed_is_taken)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"its pod has yet to go", DRAINING DB("db-0", "other", CPU("5")), NO_ROOM,
         "the drain of other needs room too, for ns/db-0"},
        {"its replacement has no node yet", DRAINING DB("new", "''", CPU("5")), NO_ROOM, "ns/new"},
        {"both fit", DRAINING DB("db-0", "other", CPU("3")), "", "the room for ns/db-0 counts as taken"},
        {"a replacement with a node counts once", DRAINING DB("new", "b", CPU("3")), ""},
        {"a pod that it leaves there", DRAINING DB("db-1", "other", CPU("5")), ""},
        {"one that fits nowhere takes nothing", DRAINING DB("db-0", "other", CPU("9")), ""},
        {"uncordoned since", NODES_AB OTHER_NODE("false") APP("web", CPU("5")) DB("db-0", "other", CPU("5")), ""},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, NULL);
}

Test(other_drains, one_that_wants_other_nodes_is_not_mentioned)
{
    const char *cluster = DRAINING NODE("c", "1", "pool: db", "")
        DB("db-0", "other", "nodeSelector: {pool: db}, " CPU("1"));
    expect_text("findings", messages_of(plan_of(cluster, NULL)), "");
}

Test(other_drains, only_a_pod_that_still_runs_on_a_later_node_gives_way)
{
    static const struct {
        struct pod theirs;
        size_t still_counted;
    } cases[] = {
        {{.name = "on a later node", .node = "c"}, 0},
        {{.name = "on an earlier node", .node = "a"}, 1},
        {{.name = "evicted", .node = "c", .deleted_at = 1}, 1},
        {{.name = "a replacement"}, 1},
    };
    FOR_EACH_IN (row, cases) {
        struct cluster_state *state = cluster_state_new(scratch(), 0);
        struct other_drain other = {0};
        cluster_state_add_node_pod(state, parse(POD("ours", "b", "", ""))->first);
        VEC_ADD(scratch(), &state->owed_pods,
                (struct owed_pod){.pod = &row->theirs, .drain = &other});
        review_take_right_of_way(state);
        expect_number(row->theirs.name, (int64_t)state->owed_pods.count,
                      (int64_t)row->still_counted);
    }
}
