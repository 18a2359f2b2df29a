/* What a move does to a pod's data. */
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/judge/scheduler/candidate.h"
#include "cmd/safedrain/model/codes.h"

/* The volumes that the cluster autoscaler's annotation says may be lost. */
static struct strings expendable_volumes(struct arena *arena, const struct value *pod)
{
    const char *annotation = text_or(object_annotation(pod, SAFE_LOCAL_VOLUMES), "");
    struct strings names = strings_split(arena, annotation, ',');
    FOR_EACH (name, &names)
        *name = text_trim(arena, *name);
    return names;
}

void check_empty_dirs(struct drain_plan *plan, struct pod_plan *planned)
{
    struct strings expendable = expendable_volumes(plan->arena, planned->object);
    struct strings lost = {0};
    FOR_EACH_ITEM (volume, value_at(planned->object, "spec.volumes")) {
        if (!value_get(volume, "emptyDir"))
            continue;
        planned->loses_data = true;
        const char *name = text_or(value_text(volume, "name"), "?");
        if (!strings_contain(&expendable, name))
            VEC_ADD(plan->arena, &lost, name);
    }
    if (!lost.count || plan->config->delete_emptydir_data || pod_is_safe_to_evict(planned->object))
        return;
    struct finding *finding = plan_report(plan, planned, &EMPTYDIR_DATA,
                                          "Eviction deletes its local storage (emptyDir %s).",
                                          strings_join(plan->arena, &lost, ", "));
    if (!plan_allows(plan, &EMPTYDIR_DATA, planned))
        plan_offer(plan, planned, finding, "--delete-emptydir-data", DAMAGE_LOSES_EMPTYDIR);
}

/* NULL if it is absent, or could not be read. */
static const struct value *find_claim(const struct drain_plan *plan, const struct pod_plan *planned,
                                      const char *name)
{
    return snapshot_get(&plan->state->snapshot, &VOLUME_CLAIMS, planned->pod->namespace, name)
        ->object;
}

/* A claim that was deleted by mistake can serve for months, since its pod holds it. */
void check_deleted_claims(struct drain_plan *plan, struct pod_plan *planned)
{
    bool is_stateful = planned->workload->stateful;
    struct strings claims = pod_claims(plan->arena, planned->object, false);
    FOR_EACH (name, &claims) {
        const struct value *claim = find_claim(plan, planned, *name);
        if (!object_is_terminating(claim))
            continue;
        struct finding *finding = plan_report(
            plan, planned, &CLAIM_DELETED,
            "Its claim %s is being deleted and goes with its last pod, so the data on "
            "volume %s may be lost, and %s.",
            *name, text_or(value_text(claim, "spec.volumeName"), "?"),
            is_stateful ? "its replacement starts without it" : "no replacement can start");
        /* A StatefulSet makes a new claim, so its pod is still awaited. */
        if (is_stateful && plan_allows(plan, &CLAIM_DELETED, planned))
            continue;
        finding->advice = "Save the data first, or set the volume's reclaim policy to Retain.";
        if (is_stateful)
            plan_offer_allow(plan, planned, finding, DAMAGE_LOSES_CLAIM);
        else
            plan_offer_to_go_without(plan, planned, finding, DAMAGE_LOSES_CLAIM);
    }
}

static bool is_mounted_writable(const struct value *pod, const char *volume)
{
    static const char *const lists[] = {"spec.containers", "spec.initContainers"};
    FOR_EACH_IN (list, lists)
        FOR_EACH_ITEM (container, value_at(pod, *list))
            FOR_EACH_ITEM (mount, value_get(container, "volumeMounts"))
                if (text_equal(value_text(mount, "name"), volume) &&
                    !value_is_true(mount, "readOnly"))
                    return true;
    return false;
}

/*
 * The pod's volume, or the spec of the PersistentVolume behind it. NULL for a PersistentVolume with
 * a node affinity, since the pod cannot leave that data behind.
 */
static const struct value *source_of(const struct drain_plan *plan, const struct pod_plan *planned,
                                     const struct value *volume)
{
    const char *claim = value_text(volume, "persistentVolumeClaim.claimName");
    if (!claim)
        return volume;
    const char *name = cluster_state_volume_name(plan->state, planned->pod->namespace, claim);
    if (!name)
        return volume;
    const struct read_result *result = snapshot_get(&plan->state->snapshot, &VOLUMES, NULL, name);
    const struct value *spec = value_get(result->object, "spec");
    return value_get(spec, "nodeAffinity") ? NULL : spec;
}

void check_host_paths(struct drain_plan *plan, const struct pod_plan *planned)
{
    struct strings paths = {0};
    FOR_EACH_ITEM (volume, value_at(planned->object, "spec.volumes")) {
        const struct value *source = source_of(plan, planned, volume);
        const char *path = value_text(source, "hostPath.path");
        bool holds_data =
            !TEXT_IS(value_text(source, "hostPath.type"), "Socket", "CharDevice", "BlockDevice");
        if (path && holds_data && is_mounted_writable(planned->object, value_text(volume, "name")))
            VEC_ADD(plan->arena, &paths, path);
    }
    if (paths.count && pod_node_tie(planned->pod, planned->object) == TIE_NONE)
        plan_report(plan, planned, &HOSTPATH_DATA,
                    "It can write to the hostPath %s, and that data stays behind on the node.",
                    strings_join(plan->arena, &paths, ", "));
}

/* `other` is still on the node when the replacement of `planned` starts. */
static bool lags_behind(const struct pod_plan *other, const struct pod_plan *planned)
{
    return other->workload == planned->workload || other->action == ACTION_STAY;
}

static bool has_pod_affinity(const struct pod_plan *planned)
{
    return planned->candidate && planned->candidate->constraints.affinity.count;
}

/* Both are replaced, and nothing keeps the two replacements on one node. */
static bool may_part(const struct pod_plan *other, const struct pod_plan *planned)
{
    return action_is_awaited(other->action) && !has_pod_affinity(other) &&
           !has_pod_affinity(planned);
}

static bool uses_claim(const struct pod_plan *planned, const char *namespace, const char *claim)
{
    if (!pod_is_active(planned->pod) || !text_equal(planned->pod->namespace, namespace))
        return false;
    const struct value *volumes = value_at(planned->object, "spec.volumes");
    return value_find(volumes, "persistentVolumeClaim.claimName", claim) != NULL;
}

/* A pod that may hold the claim on another node than the replacement of `planned`; or NULL. */
static const struct pod_plan *find_sharer(const struct drain_plan *plan,
                                          const struct pod_plan *planned, const char *claim)
{
    FOR_EACH (each, &plan->pods) {
        const struct pod_plan *other = *each;
        if (other == planned)
            continue;
        if (!lags_behind(other, planned) && !may_part(other, planned))
            continue;
        if (uses_claim(other, planned->pod->namespace, claim))
            return other;
    }
    return NULL;
}

static void report_shared_claim(struct drain_plan *plan, const struct pod_plan *planned,
                                const char *claim, const struct pod_plan *sharer)
{
    bool lags = lags_behind(sharer, planned);
    struct finding *finding = plan_report(
        plan, planned, &VOLUME_SHARED,
        "It shares the ReadWriteOnce claim %s with %s, which %s, so its replacement may not start.",
        claim, sharer->pod->name,
        lags ? "keeps the volume on the node" : "may take the volume to another node");
    finding->group_key = object_key(plan->arena, planned->pod->namespace, claim);
    finding->advice = lags ? "Move them together, with --like-kubectl and --pod-selector."
                           : "Keep them together, with a required pod affinity.";
}

/* The scheduler does not check this, so the new pod would wait on a Multi-Attach error. */
void check_shared_claims(struct drain_plan *plan, const struct pod_plan *planned)
{
    if (planned->action != ACTION_MOVE)
        return;
    struct strings claims = pod_claims(plan->arena, planned->object, false);
    FOR_EACH (claim, &claims) {
        const struct value *modes = value_at(find_claim(plan, planned, *claim), "spec.accessModes");
        if (value_count(modes) != 1 || !value_has_string(modes, "ReadWriteOnce"))
            continue;
        const struct pod_plan *sharer = find_sharer(plan, planned, *claim);
        if (sharer)
            report_shared_claim(plan, planned, *claim, sharer);
    }
}
