#include "cmd/safedrain/judge/replicas.h"
#include "tests/unit/safedrain/fixtures.h"

#define DB(spec) NODES_AB OBJECT("apps/v1", "StatefulSet", "db", "spec: {replicas: 3, " spec "}")
#define PARALLEL DB("podManagementPolicy: Parallel")
#define DB_POD(name, node, status)                                                                 \
    POD_WITH(name, node, OWNER("apps/v1", "StatefulSet", "db", "true"), "", status)
#define UP(name, node) DB_POD(name, node, READY)
#define DOWN(name, node) DB_POD(name, node, "phase: Running")
#define BUDGET(needed)                                                                             \
    OBJECT("policy/v1", "PodDisruptionBudget", "db",                                               \
           "spec: {selector: {}}, status: {expectedPods: 3, desiredHealthy: " needed "}")
#define WEB_DOWN(name, node)                                                                       \
    POD_WITH(name, node, OWNER("apps/v1", "ReplicaSet", "web", "true"), "", "phase: Running")

Test(pacing, no_more_go_down_than_the_workload_can_spare)
{
    /* clang-format off */
    static const struct {
        const char *name, *cluster, *wave;
    } cases[] = {
        {"one, the highest", PARALLEL UP("db-0", "a") UP("db-1", "a") UP("db-2", "a"), "db-2"},
        {"as the budget allows", PARALLEL BUDGET("1") UP("db-0", "a") UP("db-1", "a") UP("db-2", "a"),
         "db-2 db-1"},
        {"one is down elsewhere", PARALLEL UP("db-0", "a") DOWN("db-1", "b") UP("db-2", "b"), ""},
        {"one is missing", PARALLEL UP("db-0", "a") UP("db-2", "b"), ""},
        {"a closed budget gets its attempt", PARALLEL BUDGET("3") UP("db-0", "a") DOWN("db-1", "b")
         UP("db-2", "a"), "db-2"},
        {"order outranks a budget", DB("") BUDGET("0") DOWN("db-0", "b") UP("db-1", "b") UP("db-2", "a"), ""},
        {"a quorum is kept", PARALLEL DOWN("db-0", "a") UP("db-1", "a") UP("db-2", "b"), "db-0"},
        {"an unready replica holds nothing up", NODES_AB APP("web", "") WEB_DOWN("web-2", "a")
         MEMBER("web", "web-3", "b"), "web-2 web-1"},
        {"but the last that serves", NODES_AB APP("web", "") WEB_DOWN("web-2", "a"), "web-2"},
        {"a lax budget does not take all", PARALLEL BUDGET("0") UP("db-0", "a") UP("db-1", "a") UP("db-2", "a"),
         "db-2 db-1"},
        {"nor the last that serves", PARALLEL BUDGET("0") UP("db-0", "a") DOWN("db-1", "b"), ""},
        {"a shared budget does not guard it", NODES_AB APP("web", "") BUDGET("1") WEB_DOWN("web-2", "b"), ""},
        {"its own budget does", PARALLEL BUDGET("1") UP("db-0", "a") DOWN("db-1", "b"), "db-0"},
        {"a rollout's extra pod frees no other", NODES_AB APP("web", "") WEB_DOWN("extra", "a")
         MEMBER("web", "web-2", "a"), "extra web-1"},
        {"not available yet", DB("minReadySeconds: 100") UP("db-0", "a") UP("db-1", "b") UP("db-2", "b"), ""},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        struct drain_progress *progress = progress_of(row->cluster, NULL);
        look(progress, row->cluster, SECOND);
        expect_text(row->name, first_wave(progress, SECOND), row->wave);
    }
}

Test(pacing, only_a_new_available_pod_elsewhere_is_a_replacement)
{
    const char *start = NODES_AB APP("web", "") MEMBER("web", "web-2", "a");
    struct drain_progress *progress = progress_of(start, NULL);
    struct pod_progress *first = progress->pods.items[0];
    look(progress, start, SECOND);
    expect_text("start", first_wave(progress, SECOND), "web-1");
    first->gone = true;
    first->stage = STAGE_REPLACING;

    look(progress, MEMBER("web", "web-2", "a") WEB_DOWN("new", "b"), SECOND);
    expect_text("starting", first_wave(progress, SECOND), "");
    look(progress, MEMBER("web", "web-2", "a") MEMBER("web", "new", "b"), SECOND);
    expect_text("ready", first->replacement_node, "b");
    look(progress, MEMBER("web", "web-2", "a") WEB_DOWN("new", "b"), SECOND);
    expect_text("relapsed", first_wave(progress, SECOND), "");
    cr_expect_null(replicas_returned_pod(progress->plan, planned_workload(progress, first)));

    look(progress, MEMBER("web", "web-2", "a") MEMBER("web", "back", "a"), SECOND);
    cr_expect_null(first->replacement_name);
    cr_expect_not_null(replicas_returned_pod(progress->plan, planned_workload(progress, first)));
}

Test(pacing, a_rollouts_unready_pod_does_not_stand_for_a_pod_that_served)
{
    const char *start = NODES_AB APP("web", "") MEMBER("web", "web-2", "b") WEB_DOWN("extra", "a");
    struct drain_progress *progress = progress_of(start, NULL);
    look(progress, start, SECOND);
    FOR_EACH (pod, &progress->pods) {
        (*pod)->gone = true;
        (*pod)->stage = STAGE_REPLACING;
    }
    look(progress, MEMBER("web", "web-2", "b") WEB_DOWN("new", "b"), SECOND);
    expect_number("replaced", progress->pods.items[0]->replaced_at, 0);
}

Test(pacing, a_pod_that_falters_meanwhile_keeps_its_turn)
{
    const char *start = PARALLEL UP("db-0", "b") UP("db-1", "a") UP("db-2", "a");
    struct drain_progress *progress = progress_of(start, NULL);
    look(progress, start, SECOND);
    expect_text("start", first_wave(progress, SECOND), "db-2");
    look(progress, UP("db-0", "b") DOWN("db-1", "a") UP("db-2", "a"), SECOND);
    expect_text("election", first_wave(progress, SECOND), "");
}

Test(pacing, two_drains_take_members_of_a_stateful_set_at_different_times)
{
    static const struct {
        const char *cluster, *member;
        millis slot;
    } cases[] = {
        {PARALLEL UP("db-0", "b") UP("db-1", "a") UP("db-2", "b"), "db-1", 300},
        {PARALLEL UP("db-0", "a") UP("db-1", "b") UP("db-2", "b"), "db-0", 600},
    };
    FOR_EACH_IN (row, cases) {
        struct drain_progress *progress = progress_of(row->cluster, NULL);
        look(progress, row->cluster, SECOND);
        look(progress, UP("db-0", "a") UP("db-1", "a") DOWN("db-2", "b"), 2 * SECOND);
        look(progress, row->cluster, MINUTE);
        expect_text("early", first_wave(progress, MINUTE + row->slot - 1), "");
        expect_text("in its slot", first_wave(progress, MINUTE + row->slot), row->member);
    }
}

#define PAIR(app, cpu) APP(app, CPU(cpu)) MEMBER(app, app "-2", "c")
#define NEARLY_FULL NODE("c", "2", "", "") POD("y", "c", "", CPU("500m"))
#define SPARES(cpu) NODE("b", cpu, "", "") NEARLY_FULL
#define TIGHT(cpu) NODE("a", "8", "", "") SPARES(cpu) PAIR("small", "1") PAIR("web", "4")

Test(pacing, a_pod_that_others_could_crowd_out_goes_first)
{
    struct drain_progress *progress = progress_of(TIGHT("5"), NULL);
    look(progress, TIGHT("5"), SECOND);
    expect_text("any order fits", first_wave(progress, SECOND), "small-1 web-1");

    static const struct {
        enum stage stage;
        const char *wave;
    } cases[] = {
        {STAGE_WAITING, "web-1"},   {STAGE_REPLACING, ""},     {STAGE_DONE, "small-1"},
        {STAGE_BLOCKED, "small-1"}, {STAGE_FAILED, "small-1"},
    };
    FOR_EACH_IN (row, cases) {
        progress = progress_of(TIGHT("4"), NULL);
        look(progress, TIGHT("4"), SECOND);
        progress->pods.items[1]->stage = row->stage;
        expect_text("the large one's stage", first_wave(progress, SECOND), row->wave);
    }
}

#define UNPLACED                                                                                   \
    POD_WITH("new", "''", OWNER("apps/v1", "ReplicaSet", "web", "true"), "",                       \
             "conditions: [{type: PodScheduled, status: 'False'}]")

Test(pacing, without_room_the_next_replica_waits_for_the_scheduler)
{
    const char *start = NODES_AB APP("web", CPU("5")) MEMBER("web", "web-2", "a");
    struct drain_config config = {.allowed_codes = allowing("no-room"),
                                  .replacement_timeout = MINUTE};
    struct drain_progress *progress = progress_of(start, &config);
    look(progress, start, SECOND);
    expect_text("start", first_wave(progress, SECOND), "web-1");
    progress->pods.items[0]->gone = true;
    progress->pods.items[0]->stage = STAGE_DONE;

    look(progress, MEMBER("web", "web-2", "a") WEB_DOWN("new", "b"), SECOND);
    expect_text("starting", first_wave(progress, SECOND), "");
    look(progress, MEMBER("web", "web-2", "a") UNPLACED, SECOND);
    expect_text("turned down", first_wave(progress, SECOND), "web-2");
}

Test(pacing, a_rejected_replica_is_given_up_on_once_no_pod_comes)
{
    const char *start = NODES_AB APP("web", "") MEMBER("web", "web-2", "a") REJECTED;
    struct drain_config config = {.allowed_codes = allowing("replacement-rejected"),
                                  .replacement_timeout = HOUR};
    struct drain_progress *progress = progress_of(start, &config);
    struct pod_progress *first = progress->pods.items[0];
    struct pod_progress *second = progress->pods.items[1];
    look(progress, start, SECOND);
    first->stage = STAGE_DONE;
    first->gone = true;

    look(progress, MEMBER("web", "web-2", "a"), SECOND);
    expect_text("too early to tell", first_wave(progress, SECOND), "");
    look(progress, MEMBER("web", "web-2", "a") WEB_DOWN("new", "b"), MINUTE);
    expect_text("starting", first_wave(progress, MINUTE), "");
    look(progress, MEMBER("web", "web-2", "a"), MINUTE);
    cr_expect_not(first->may_be_replaced);
    cr_expect_not(second->may_be_replaced);
}

#define CUSTOM(name, node) POD(name, node, OWNER("x/v1", "X", "o", "true"), "")

Test(pacing, a_guessed_size_falls_once_nothing_is_coming)
{
    const char *start =
        NODES_AB OBJECT("x/v1", "X", "o", "") CUSTOM("p", "a") CUSTOM("q", "b") CUSTOM("r", "b");
    struct drain_progress *progress =
        progress_of(start, &(struct drain_config){.replacement_timeout = HOUR});
    look(progress, start, SECOND);
    progress->pods.items[0]->held_since = SECOND;
    look(progress, CUSTOM("p", "a") CUSTOM("q", "b"), 2 * SECOND);
    expect_text("one is missing", first_wave(progress, 2 * SECOND), "");
    look(progress, CUSTOM("p", "a") CUSTOM("q", "b"), MINUTE);
    expect_text("it was scaled down", first_wave(progress, MINUTE), "p");
}

Test(pacing, an_operators_replacement_may_be_removed_but_must_not_fail)
{
    const char *start = NODES_AB OBJECT("x/v1", "X", "o", "") CUSTOM("p", "a");
    struct drain_progress *progress = progress_of(start, NULL);
    struct pod_progress *pod = progress->pods.items[0];
    look(progress, start, SECOND);
    pod->gone = true;
    pod->stage = STAGE_DONE;
    look(progress, CUSTOM("q", "b"), SECOND);
    look(progress, NODES_AB, SECOND);
    expect_text("removed", pod->replacement_name, "q");
    look(progress, POD_WITH("q", "b", OWNER("x/v1", "X", "o", "true"), "", "phase: Running"),
         SECOND);
    expect_number("not Ready", pod->replaced_at, 0);
}
