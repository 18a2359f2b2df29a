#include "cmd/safedrain/judge/endpoints.h"
#include "tests/unit/safedrain/fixtures.h"

#define TWO_APPS NODES_AB APP("one", "") APP("two", "")
#define BUDGET(allowed)                                                                            \
    OBJECT("policy/v1", "PodDisruptionBudget", "both",                                             \
           "spec: {selector: {}}, status: {disruptionsAllowed: " allowed "}")
#define SLICE(service, endpoints)                                                                  \
    "- {metadata: {labels: {kubernetes.io/service-name: " service "}}, endpoints: [" endpoints     \
    "]}\n"
#define AT(pod, conditions) "{targetRef: {uid: " pod "}, conditions: {" conditions "}}, "
#define OWN AT("one-1", "ready: true")

static struct drain_progress *begin(const char *cluster, enum stage second)
{
    struct drain_progress *progress =
        progress_of(cluster, &(struct drain_config){.endpoint_wait = SECOND});
    look(progress, cluster, MINUTE);
    progress->pods.items[1]->stage = second;
    return progress;
}

Test(endpoints, the_last_endpoint_of_any_service_is_known)
{
    /* clang-format off */
    static const struct {
        const char *name, *slices;
        enum endpoint_role role;
        enum stage second; /* of the pod two-1 */
    } cases[] = {
        {"behind no Service", SLICE("s", AT("x", "")), ENDPOINT_NONE},
        {"alone", SLICE("s", OWN), ENDPOINT_LAST},
        {"with another", SLICE("s", OWN AT("x", "ready: true")), ENDPOINT_SHARED},
        {"no condition means ready", SLICE("s", OWN AT("x", "")), ENDPOINT_SHARED},
        {"the other is down", SLICE("s", OWN AT("x", "ready: false")), ENDPOINT_LAST},
        {"published though down", SLICE("s", OWN AT("x", "ready: true, serving: false")), ENDPOINT_LAST},
        {"in a second slice", SLICE("s", OWN) SLICE("s", AT("x", "")), ENDPOINT_SHARED},
        {"last in a second Service", SLICE("s", OWN AT("x", "")) SLICE("primary", OWN), ENDPOINT_LAST},
        {"the other waits", SLICE("s", OWN AT("two-1", "")), ENDPOINT_SHARED, STAGE_WAITING},
        {"the other is leaving", SLICE("s", OWN AT("two-1", "")), ENDPOINT_LAST, STAGE_WITHDRAWING},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        const struct drain_progress *progress = begin(TWO_APPS, row->second);
        struct pod_slices slices = {0};
        FOR_EACH_ITEM (object, parse(row->slices))
            VEC_ADD(scratch(), &slices, pod_slice_from(scratch(), object));
        expect_number(row->name, endpoint_role_of(progress, progress->pods.items[0], &slices),
                      row->role);
    }
}

Test(endpoints, a_withdrawal_takes_a_slot_of_its_budget)
{
    /* clang-format off */
    static const struct {
        const char *name, *cluster;
        enum stage second;
        enum endpoint_role role;
        bool waits;
    } cases[] = {
        {"no budget", TWO_APPS, STAGE_WITHDRAWING, ENDPOINT_SHARED, false},
        {"a free slot", TWO_APPS BUDGET("1"), STAGE_WAITING, ENDPOINT_SHARED, false},
        {"taken by a withdrawal", TWO_APPS BUDGET("1"), STAGE_WITHDRAWING, ENDPOINT_SHARED, true},
        {"taken by an eviction", TWO_APPS BUDGET("1"), STAGE_EVICTING, ENDPOINT_SHARED, true},
        {"two slots", TWO_APPS BUDGET("2"), STAGE_WITHDRAWING, ENDPOINT_SHARED, false},
        {"a plain eviction waits too", TWO_APPS BUDGET("1"), STAGE_WITHDRAWING, ENDPOINT_NONE, true},
        {"the server counts plain evictions", TWO_APPS BUDGET("1"), STAGE_EVICTING, ENDPOINT_NONE, false},
        {"the dry run meets a closed budget", TWO_APPS BUDGET("0"), STAGE_BLOCKED, ENDPOINT_SHARED, false},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        const struct drain_progress *progress = begin(row->cluster, row->second);
        bool waits = withdrawal_must_wait(progress, progress->pods.items[0], row->role, MINUTE);
        expect_number(row->name, waits, row->waits);
    }
}

#define WITHDRAWN "{type: Ready, status: 'False', reason: " WITHDRAWN_REASON "}"
#define CONTAINERS(ready) "{type: ContainersReady, status: '" ready "'}, "
#define WITH(conditions, rest) "{status: {conditions: [" conditions "]}, " rest "}"
#define GATED "spec: {readinessGates: [{conditionType: lb}]}"

Test(endpoints, ready_is_restored_only_if_nothing_else_is_wrong)
{
    /* clang-format off */
    static const struct {
        const char *name, *pod;
        bool is_restored;
    } cases[] = {
        {"only withdrawn", WITH(CONTAINERS("True") WITHDRAWN, ""), true},
        {"a container has failed", WITH(CONTAINERS("False") WITHDRAWN, ""), false},
        {"an open gate", WITH(CONTAINERS("True") "{type: lb, status: 'True'}, " WITHDRAWN, GATED), true},
        {"a closed gate", WITH(CONTAINERS("True") WITHDRAWN, GATED), false},
        {"by someone else", WITH(CONTAINERS("True") "{type: Ready, status: 'False'}", ""), false},
        {"terminating", WITH(CONTAINERS("True") WITHDRAWN, "metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}"), false},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        const struct value *patch = restoration_patch(scratch(), parse(row->pod), HOUR);
        expect_number(row->name, object_condition_is_true(patch, "Ready"), row->is_restored);
        expect_number(row->name, object_condition_is_true(patch, "ContainersReady"),
                      row->is_restored);
    }
}

Test(endpoints, a_pod_that_a_killed_run_withdrew_still_counts_as_serving)
{
    const char *cluster = NODES_AB SET("web", "")
        POD_WITH("web-1", "a", OWNER("apps/v1", "ReplicaSet", "web", "true"), "",
                 "phase: Running, conditions: [" CONTAINERS("True") WITHDRAWN "]");
    struct drain_progress *progress = progress_of(cluster, NULL);
    look(progress, cluster, SECOND);
    expect_number("action", progress->pods.items[0]->action, ACTION_MOVE);
    expect_text("its sibling is missing", first_wave(progress, SECOND), "");
}
