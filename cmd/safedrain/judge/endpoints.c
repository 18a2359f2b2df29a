#include "cmd/safedrain/judge/endpoints.h"

/* Time for a pod that has turned Ready to show in its EndpointSlices. */
#define SLICE_LAG (2 * SECOND)

static const struct pod_endpoint *find_endpoint(const struct pod_slice *slice,
                                                const struct pod_progress *pod)
{
    FOR_EACH (endpoint, &slice->endpoints)
        if (text_equal(endpoint->pod_uid, pod->plan->pod->uid))
            return endpoint;
    return NULL;
}

bool is_ready_endpoint(const struct pod_progress *pod, const struct pod_slices *slices)
{
    FOR_EACH (slice, slices) {
        const struct pod_endpoint *endpoint = find_endpoint(*slice, pod);
        if (endpoint && endpoint->is_ready)
            return true;
    }
    return false;
}

/* It may stop serving at any moment, and neither its slices nor its budget need show that yet. */
static bool is_about_to_go(const struct pod_progress *pod)
{
    if (pod->stage == STAGE_EVICTING)
        return !pod->denied;
    return pod->stage == STAGE_WITHDRAWING;
}

static bool stays_ready(const struct drain_progress *progress, const struct pod_endpoint *endpoint)
{
    const struct pod_progress *pod = map_get(&progress->by_uid, endpoint->pod_uid);
    if (pod && (is_about_to_go(pod) || pod->down_at))
        return false;
    return endpoint->is_ready;
}

static bool has_other_endpoint(const struct drain_progress *progress,
                               const struct pod_progress *pod, const struct pod_slices *slices,
                               const char *service)
{
    FOR_EACH (slice, slices) {
        if (!text_equal((*slice)->service, service))
            continue;
        FOR_EACH (other, &(*slice)->endpoints)
            if (!text_equal(other->pod_uid, pod->plan->pod->uid) && stays_ready(progress, other))
                return true;
    }
    return false;
}

enum endpoint_role endpoint_role_of(const struct drain_progress *progress,
                                    const struct pod_progress *pod, const struct pod_slices *slices)
{
    enum endpoint_role role = ENDPOINT_NONE;
    FOR_EACH (slice, slices) {
        if (!find_endpoint(*slice, pod))
            continue;
        if (!has_other_endpoint(progress, pod, slices, (*slice)->service))
            return ENDPOINT_LAST;
        role = ENDPOINT_SHARED;
    }
    return role;
}

bool withdrawal_applies(const struct drain_config *config, const struct pod_progress *pod)
{
    if (!config->endpoint_wait)
        return false;
    return pod_serves(pod->live) && !pod_has_pre_stop_hook(pod->plan->object);
}

static bool has_fresh_sibling(const struct workload_progress *workload,
                              const struct pod_progress *pod, millis now)
{
    FOR_EACH (member, &workload->members) {
        bool is_fresh = pod_serves(member->pod) && now < member->pod->seen_ready_at + SLICE_LAG;
        if (is_fresh && member->progress != pod)
            return true;
    }
    return false;
}

static bool budgets_are_unknown(const struct drain_plan *plan, const char *namespace)
{
    const struct read_result *budgets =
        snapshot_get(&plan->state->snapshot, &DISRUPTION_BUDGETS, namespace, NULL);
    return !plan->config->disable_eviction && read_presence(budgets) == PRESENCE_UNKNOWN;
}

static bool share_a_budget(const struct pod_progress *a, const struct pod_progress *b)
{
    return a->budget && b->budget && text_equal(a->budget->name, b->budget->name);
}

/*
 * Neither a dry run nor a withdrawal takes a slot of the budget, so the slots are counted here.
 * Where budgets cannot be read, all pods of a namespace may share one slot.
 */
static bool lacks_a_slot(const struct drain_progress *progress, const struct pod_progress *pod,
                         bool is_to_be_withdrawn)
{
    const char *namespace = pod->plan->pod->namespace;
    bool is_unknown = budgets_are_unknown(progress->plan, namespace);
    if (!pod->budget && !is_unknown)
        return false;
    bool server_can_count = !is_to_be_withdrawn;
    int64_t taken = 0;
    FOR_EACH (each, &progress->pods) {
        const struct pod_progress *other = *each;
        if (other == pod || !is_about_to_go(other))
            continue;
        if (!text_equal(other->plan->pod->namespace, namespace))
            continue;
        if (!is_unknown && !share_a_budget(pod, other))
            continue;
        taken++;
        if (other->stage == STAGE_WITHDRAWING || other->is_withdrawn)
            server_can_count = false;
    }
    int64_t slots = pod->budget ? pod->budget->allowed : 1;
    /* With no slot taken by us, the server's answer to the dry run decides. */
    return !server_can_count && taken >= MAX(slots, 1);
}

bool withdrawal_must_wait(const struct drain_progress *progress, const struct pod_progress *pod,
                          enum endpoint_role role, millis now)
{
    if (!progress->plan->config->endpoint_wait || !pod->live->ready)
        return false;
    /* It may seem the last only because its slices have yet to show a replacement. */
    if (role == ENDPOINT_LAST && has_fresh_sibling(planned_workload(progress, pod), pod, now))
        return true;
    return lacks_a_slot(progress, pod, role == ENDPOINT_SHARED);
}
