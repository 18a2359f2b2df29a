#include "cmd/safedrain/model/cluster_state.h"

#include "common/model/pod.h"

struct cluster_state *cluster_state_new(struct arena *arena, millis wall)
{
    struct cluster_state *state = NEW(arena, struct cluster_state);
    *state = (struct cluster_state){
        .arena = arena,
        .wall = wall,
        .snapshot.arena = arena,
        .cluster = cluster_nodes_new(arena),
    };
    return state;
}

struct pod *cluster_state_take_node_pod(struct cluster_state *state, const struct value *object)
{
    struct pod *pod = pod_from(state->arena, object);
    /* A pod that served until an earlier run evicted it still needs its replacement. */
    millis grace = value_int(object, "metadata.deletionGracePeriodSeconds", 0) * SECOND;
    bool turned_unready_after_eviction = grace && pod->ready_since > pod->deleted_at - grace;
    if (turned_unready_after_eviction && !pod->pending)
        pod->ready = true;
    /* So does one that an earlier run took out of its Services. */
    if (pod->withdrawn)
        pod->ready = true;
    VEC_ADD(state->arena, &state->node_pods, (struct node_pod){pod, object});
    return pod;
}

struct pod *cluster_state_add_node_pod(struct cluster_state *state, const struct value *object)
{
    return cluster_state_take_node_pod(state, value_copy(state->arena, object));
}

static int by_name(const void *a, const void *b)
{
    const struct pod *left = ((const struct node_pod *)a)->pod;
    const struct pod *right = ((const struct node_pod *)b)->pod;
    int order = text_compare(left->namespace, right->namespace);
    return order ? order : text_compare(left->name, right->name);
}

void cluster_state_sort_node_pods(struct cluster_state *state)
{
    VEC_SORT(&state->node_pods, by_name);
}

static bool is_drained(const struct cluster_state *state, const char *name)
{
    FOR_EACH (node, &state->nodes)
        if (text_equal(value_text(*node, "metadata.name"), name))
            return true;
    return false;
}

void cluster_state_add_node(struct cluster_state *state, const struct value *node)
{
    cluster_nodes_add_node(&state->cluster, node);
    const char *name = value_text(node, "metadata.name");
    if (!object_annotation(node, OWED_RECORD) || is_drained(state, name))
        return;
    struct other_drain *drain = NEW(state->arena, struct other_drain);
    drain->node = text_copy(state->arena, name);
    drain->owed = owed_by_other(state->arena, node);
    if (drain->owed.count)
        VEC_ADD(state->arena, &state->other_drains, drain);
    FOR_EACH (owed, &drain->owed)
        map_set(state->arena, &state->owed_workloads, owed->workload_key, drain);
}

static void add_owed_pod(struct cluster_state *state, const struct pod *pod,
                         const struct value *object, const struct other_drain *drain)
{
    struct owed_pod owed = {.pod = pod, .object = value_copy(state->arena, object), .drain = drain};
    VEC_ADD(state->arena, &state->owed_pods, owed);
}

void cluster_state_add_unbound_pod(struct cluster_state *state, const struct value *object)
{
    if (!state->owed_workloads.count)
        return;
    const struct pod *pod = pod_from(state->arena, object);
    if (pod_is_active(pod) && map_has(&state->owed_workloads, pod->workload_key))
        add_owed_pod(state, pod, object, map_get(&state->owed_workloads, pod->workload_key));
}

void cluster_state_add_other_pod(struct cluster_state *state, const struct value *object)
{
    const struct pod *pod = pod_from(state->arena, object);
    FOR_EACH (drain, &state->other_drains) {
        if (!text_equal((*drain)->node, pod->node))
            continue;
        FOR_EACH (owed, &(*drain)->owed) {
            bool is_stateful = text_equal(owed->owner.kind, "StatefulSet");
            if (strings_contain(&owed->pods, pod->uid) && replacement_is_to_come(pod, is_stateful))
                add_owed_pod(state, pod, object, *drain);
        }
    }
}

void cluster_state_forget_drain_of(struct cluster_state *state, const char *node)
{
    const struct other_drain *own = NULL;
    FOR_EACH (drain, &state->other_drains)
        if (text_equal((*drain)->node, node))
            own = *drain;
    if (!own)
        return;
    struct cluster_state kept = {0};
    FOR_EACH (drain, &state->other_drains)
        if (*drain != own)
            VEC_ADD(state->arena, &kept.other_drains, *drain);
    FOR_EACH (owed, &state->owed_pods)
        if (owed->drain != own)
            VEC_ADD(state->arena, &kept.owed_pods, *owed);
    state->other_drains = kept.other_drains;
    state->owed_pods = kept.owed_pods;
}

void cluster_state_note_pod(struct cluster_state *state, const struct value *pod)
{
    cluster_nodes_count_pod(&state->cluster, pod);
    if (text_is_empty(value_text(pod, "spec.nodeName")))
        cluster_state_add_unbound_pod(state, pod);
    if (!pod_is_ready(pod) && !pod_is_finished(pod))
        VEC_ADD(state->arena, &state->unready, pod_from(state->arena, pod));
    if (surge_record_from(state->arena, pod) && !object_is_terminating(pod))
        VEC_ADD(state->arena, &state->surged, pod_from(state->arena, pod));
}

void cluster_state_add_pod(struct cluster_state *state, const struct value *pod)
{
    cluster_state_note_pod(state, pod);
    cluster_nodes_add_pod(&state->cluster, pod);
}

struct read_key owner_key(const struct owner_ref *owner, const char *namespace)
{
    return (struct read_key){
        .group = owner->group,
        .kind = owner->kind,
        .namespace = namespace,
        .name = owner->name,
    };
}

struct read_key dry_run_key(const char *origin)
{
    return (struct read_key){.name = origin};
}

const char *missing_permission(struct arena *arena, const struct read_result *result)
{
    const struct access *permission = &result->permission;
    if (!permission->resource || !read_is_forbidden(result))
        return NULL;
    return text_format(arena, "%s on %s", permission->verb,
                       resource_name(arena, permission->resource));
}

struct owner cluster_state_owner(const struct cluster_state *state, const struct owner_ref *ref,
                                 const char *namespace)
{
    const struct read_result *result = snapshot_find(&state->snapshot, owner_key(ref, namespace));
    struct owner owner = {.ref = ref, .state = OWNER_UNKNOWN, .result = result};
    if (read_presence(result) == PRESENCE_UNKNOWN)
        return owner;
    const struct value *object = result->object;
    bool is_same = !ref->uid || text_equal(value_text(object, "metadata.uid"), ref->uid);
    if (is_same && !object_is_terminating(object))
        owner.object = object;
    owner.state = owner.object ? OWNER_PRESENT : OWNER_GONE;
    return owner;
}

struct owner cluster_state_deployment(const struct cluster_state *state, const struct pod *pod)
{
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    if (!owner_is(controller, "ReplicaSet", "apps"))
        return (struct owner){0};
    if (pod->surge) {
        struct owner_ref *ref = NEW(state->arena, struct owner_ref);
        *ref = (struct owner_ref){
            .api_version = "apps/v1",
            .group = "apps",
            .kind = "Deployment",
            .name = pod->surge->deployment,
        };
        return cluster_state_owner(state, ref, pod->namespace);
    }
    struct owner replica_set = cluster_state_owner(state, controller, pod->namespace);
    struct owner_refs owners = owner_refs_from(state->arena, replica_set.object);
    const struct owner_ref *ref = owner_refs_controller(&owners);
    if (!owner_is(ref, "Deployment", "apps"))
        return (struct owner){0};
    return cluster_state_owner(state, ref, pod->namespace);
}

const char *cluster_state_volume_name(const struct cluster_state *state, const char *namespace,
                                      const char *claim)
{
    const struct read_result *result =
        snapshot_get(&state->snapshot, &VOLUME_CLAIMS, namespace, claim);
    return text_or(value_text(result->object, "spec.volumeName"), NULL);
}
