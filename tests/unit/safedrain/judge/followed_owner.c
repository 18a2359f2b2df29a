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
