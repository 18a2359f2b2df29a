#include "cmd/safedrain/judge/followed_owner.h"
#include "tests/unit/safedrain/fixtures.h"

#define JOB                                                                                        \
    NODES_AB OBJECT("batch/v1", "Job", "o", "")                                                    \
        POD("p", "a", OWNER("batch/v1", "Job", "o", "true"), "")
#define CUSTOM                                                                                     \
    NODES_AB OBJECT("x/v1", "X", "o", "") POD("p", "a", OWNER("x/v1", "X", "o", "true"), "")
#define WEB NODES_AB APP("web", "")
#define CONDITION(type) "status: {conditions: [{type: " type ", status: 'True', message: why}]}"

Test(followed_owner, an_owner_may_come_to_want_fewer_pods)
{
    /* clang-format off */
    static const struct {
        const char *name, *cluster, *owner;
        int64_t desired; /* it was 2 */
        const char *failure;
    } cases[] = {
        {"scaled", WEB, "spec: {replicas: 5}", 5},
        {"gone", WEB, NULL, 0},
        {"being deleted", WEB, "{metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}, spec: {replicas: 2}}", 0},
        {"made again", WEB, "{metadata: {uid: new}, spec: {replicas: 2}}", 2},
        {"it cannot create", WEB, CONDITION("ReplicaFailure"), 2, "why"},
        {"a custom owner", CUSTOM, "metadata: {uid: o}", 2},
        {"another of the same name", CUSTOM, "metadata: {uid: new}", 0},
        {"a Job", JOB, "{metadata: {uid: o}, spec: {completions: 2}, status: {succeeded: 1}}", 2},
        {"a work queue", JOB, "{metadata: {uid: o}, status: {succeeded: 1}}", 0},
        {"suspended", JOB, "{metadata: {uid: o}, spec: {suspend: true}}", 0},
        {"complete", JOB, "{metadata: {uid: o}, " CONDITION("Complete") "}", 0},
        {"failed", JOB, "{metadata: {uid: o}, " CONDITION("Failed") "}", 2, "why"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        struct drain_progress *progress = progress_of(row->cluster, NULL);
        struct workload_progress *workload = progress->workloads.items[0];
        workload->desired = 2;
        follow_owner_object(scratch(), workload, row->owner ? parse(row->owner) : NULL);
        expect_number(row->name, workload->desired, row->desired);
        expect_text(row->name, workload->creation_failure, row->failure);
    }
}

#define STARTING(metadata) POD_WITH("new", "b", metadata, "", "phase: Running")
#define SIBLING MEMBER("web", "web-2", "b")

/* Its pod on "a" has been evicted, and has left. */
static struct drain_progress *after_eviction(void)
{
    struct drain_progress *progress = progress_of(WEB SIBLING, NULL);
    look(progress, WEB SIBLING, SECOND);
    progress->pods.items[0]->gone = true;
    progress->pods.items[0]->stage = STAGE_REPLACING;
    return progress;
}

Test(followed_owner, a_replacement_that_is_orphaned_is_still_awaited)
{
    struct drain_progress *progress = after_eviction();
    const struct pod_progress *pod = progress->pods.items[0];
    look(progress, SIBLING STARTING(OWNER("apps/v1", "ReplicaSet", "web", "true")), SECOND);
    follow_owner_object(scratch(), progress->workloads.items[0], NULL);
    look(progress, POD("web-2", "b", "", "") STARTING(""), SECOND);
    cr_expect(pod_lacks_replacement(pod));
    look(progress, POD("web-2", "b", "", "") POD("new", "b", "", ""), SECOND);
    expect_text("Ready", pod->replacement_name, "new");
}

Test(followed_owner, a_replacement_is_owed_again_when_the_owner_returns)
{
    struct drain_progress *progress = after_eviction();
    struct workload_progress *workload = progress->workloads.items[0];
    follow_owner_object(scratch(), workload, NULL);
    look(progress, POD("web-2", "b", "", ""), SECOND);
    cr_expect_not(pod_lacks_replacement(progress->pods.items[0]));
    follow_owner_object(scratch(), workload, parse("{metadata: {uid: web}, spec: {replicas: 2}}"));
    look(progress, SIBLING, SECOND);
    cr_expect(pod_lacks_replacement(progress->pods.items[0]));
}

Test(followed_owner, a_pod_that_its_living_owner_has_let_go_is_no_replica)
{
    struct drain_progress *progress = after_eviction();
    look(progress, POD("web-2", "b", "", ""), SECOND);
    expect_number("members", (int64_t)progress->workloads.items[0]->members.count, 0);
}
