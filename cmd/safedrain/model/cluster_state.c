#include "cmd/safedrain/model/cluster_state.h"

#include "common/model/pod.h"

struct cluster_state *cluster_state_new(struct arena *arena, millis wall)
{
    struct cluster_state *state = NEW(arena, struct cluster_state);
    *state = (struct cluster_state){
        .arena = arena,
        .wall = wall,
        .snapshot.arena = arena,
        .cluster.arena = arena,
    };
    return state;
}

void cluster_state_add_node_pod(struct cluster_state *state, const struct value *object)
{
    struct pod *pod = pod_from(state->arena, object);
    /* A pod that served until an earlier run evicted it still needs its replacement. */
    millis grace = value_int(object, "metadata.deletionGracePeriodSeconds", 0) * SECOND;
    bool turned_unready_after_eviction = grace && pod->ready_since > pod->deleted_at - grace;
    if (turned_unready_after_eviction && !pod->pending)
        pod->ready = true;
    VEC_ADD(state->arena, &state->node_pods,
            (struct node_pod){pod, value_copy(state->arena, object)});
}

void cluster_state_add_pod(struct cluster_state *state, const struct value *pod)
{
    cluster_nodes_add_pod(&state->cluster, pod);
    if (!pod_is_ready(pod) && !pod_is_finished(pod))
        VEC_ADD(state->arena, &state->unready, pod_from(state->arena, pod));
    if (surge_record_from(state->arena, pod) && !object_is_terminating(pod))
        VEC_ADD(state->arena, &state->surged, pod_from(state->arena, pod));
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
