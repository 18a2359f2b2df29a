/* Which claims a restore brings back, and whether each can have its old volume. */
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/judge/restore.h"
#include "cmd/crdorphans/model/backup_patches.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/restore_patches.h"
#include "common/base/escape.h"

#define STARTS_EMPTY "the operator starts with an empty volume"

/* What is chosen, and the cluster's volumes. */
struct lookup {
    struct map resource_uids, namespaces; /* sets */
    struct map volumes;                   /* struct value, by name */
    struct map volumes_by_claim_uid;
    struct map volumes_by_claim; /* struct values that a claim of this name has had */
};

static const char *key_of_holder(struct arena *arena, const struct value *volume)
{
    const struct value *holder = value_at(volume, "spec.claimRef");
    return object_key(arena, value_text(holder, "namespace"),
                      text_or(value_text(holder, "name"), ""));
}

static struct lookup lookup_of(const struct restore *restore)
{
    struct arena *arena = restore->arena;
    struct lookup lookup = {0};
    FOR_EACH (resource, &restore->resources) {
        map_add_key(arena, &lookup.resource_uids, (*resource)->id.uid);
        map_add_key(arena, &lookup.namespaces, text_or((*resource)->id.namespace, ""));
    }
    FOR_EACH (volume, &snapshot_get(&restore->snapshot, &VOLUMES, NULL, NULL)->items) {
        map_set(arena, &lookup.volumes, text_or(value_text(*volume, "metadata.name"), ""), *volume);
        const char *claim_uid = value_text(*volume, "spec.claimRef.uid");
        if (text_is_empty(claim_uid))
            continue;
        map_set(arena, &lookup.volumes_by_claim_uid, claim_uid, *volume);
        struct values *namesakes = MAP_ENSURE(arena, &lookup.volumes_by_claim,
                                              key_of_holder(arena, *volume), struct values);
        VEC_ADD(arena, namesakes, *volume);
    }
    return lookup;
}

/* Where the backup does not say whose a claim is, it goes with the resources of its namespace. */
static bool is_wanted(const struct restore *restore, const struct lookup *lookup,
                      const struct restored_object *claim)
{
    const struct restore_scope *scope = &restore->scope;
    bool is_in_scope = !scope->namespace || text_equal(scope->namespace, claim->id.namespace);
    if (is_in_scope && !scope->names.count)
        return true;
    if (!claim->saved || !claim->saved->used_by.count)
        return map_has(&lookup->namespaces, claim->id.namespace);
    FOR_EACH (uid, &claim->saved->used_by)
        if (map_has(&lookup->resource_uids, *uid))
            return true;
    return false;
}

static struct restored_object *add_volume(struct restore *restore, const char *name,
                                          const char *uid)
{
    return restore_add(restore, &(struct object_id){.type = VOLUMES, .name = name, .uid = uid});
}

/* NULL if the claim never had one. It may have been bound only after the backup was written. */
static struct restored_object *volume_of(struct restore *restore, const struct lookup *lookup,
                                         const struct saved_object *claim)
{
    struct object_id id = {.type = VOLUMES,
                           .name = text_or(value_text(claim->body, "spec.volumeName"), "")};
    struct restored_object *saved = restore_find(restore, &id);
    if (saved)
        return saved;
    const struct value *live = map_get(&lookup->volumes_by_claim_uid, claim->id.uid);
    if (!live)
        return NULL;
    return add_volume(restore, text_or(value_text(live, "metadata.name"), ""),
                      value_text(live, "metadata.uid"));
}

static void bind(struct restore *restore, struct restored_object *claim,
                 struct restored_object *volume)
{
    const struct retained_volume *retained = map_get(&restore->backup->volumes, volume->id.name);
    struct binding binding = {.claim = claim, .volume = volume};
    if (retained)
        binding.old_policy = retained->reclaim_policy;
    VEC_ADD(restore->arena, &restore->bindings, binding);
}

static void take_saved_claims(struct restore *restore, const struct lookup *lookup)
{
    FOR_EACH (entry, &restore->backup->related) {
        const struct saved_object *saved = entry->value;
        struct restored_object *claim = restore_find(restore, &saved->id);
        if (!object_id_is(&saved->id, &VOLUME_CLAIMS) || !is_wanted(restore, lookup, claim))
            continue;
        restore_take(restore, &restore->claims, claim);
        struct restored_object *volume = volume_of(restore, lookup, saved);
        if (volume)
            bind(restore, claim, volume);
    }
}

/* A rescue's backup has only the names of its claims. */
static void take_named_claims(struct restore *restore, const struct lookup *lookup)
{
    struct arena *arena = restore->arena;
    FOR_EACH (entry, &restore->backup->volumes) {
        const struct retained_volume *retained = entry->value;
        struct object_id id = {
            .type = VOLUME_CLAIMS,
            .namespace = text_before(arena, retained->claim, "/"),
            .name = text_after(retained->claim, "/"),
        };
        if (text_is_empty(id.name))
            continue;
        struct restored_object *claim = restore_add(restore, &id);
        if (claim->saved || !is_wanted(restore, lookup, claim))
            continue;
        claim->saved = claim_for_volume(arena, &id, map_get(&lookup->volumes, retained->name));
        restore_take(restore, &restore->claims, claim);
        bind(restore, claim, add_volume(restore, retained->name, retained->uid));
    }
}

/* Where the data is: all of a volume's spec but what can be changed. */
static const struct value *source_of(struct arena *arena, const struct value *volume)
{
    static const char *const changeable[] = {
        "accessModes",      "capacity",
        "claimRef",         "mountOptions",
        "storageClassName", "volumeAttributesClassName",
        "nodeAffinity",     "persistentVolumeReclaimPolicy",
    };
    struct value *spec = value_copy(arena, value_get(volume, "spec"));
    FOR_EACH_IN (key, changeable)
        value_remove(spec, *key);
    /* The same path on another node is another disk. */
    if (value_get(spec, "local") || value_get(spec, "hostPath"))
        value_put_copy(arena, spec, "nodeAffinity", value_at(volume, "spec.nodeAffinity"));
    return spec;
}

static bool is_same_storage(struct arena *arena, const struct restored_object *volume,
                            const struct value *live)
{
    if (text_equal(volume->id.uid, value_text(live, "metadata.uid")))
        return true;
    return volume->saved &&
           value_equal(source_of(arena, volume->saved->body), source_of(arena, live));
}

static const char *key_of_claim(struct arena *arena, const struct binding *binding)
{
    return object_key(arena, binding->claim->id.namespace, binding->claim->id.name);
}

/* Why the claim cannot have this volume, as a clause; NULL if it can. */
static const char *why_taken(struct arena *arena, const struct binding *binding,
                             const struct value *live)
{
    if (!is_same_storage(arena, binding->volume, live))
        return "its name now stands for other storage";
    const char *key = key_of_holder(arena, live);
    if (!value_at(live, "spec.claimRef") || text_equal(key, key_of_claim(arena, binding)))
        return NULL;
    return text_format(arena, "it has gone to the claim %s since", key);
}

static void add_volume_gone(const struct restore *restore, const struct binding *binding,
                            const struct value *live, struct findings *findings)
{
    struct arena *arena = restore->arena;
    const struct saved_object *saved = binding->volume->saved;
    struct finding *finding =
        finding_add(arena, findings, &VOLUME_GONE, object_id_ref(arena, &binding->volume->id),
                    "This volume %s, so the claim %s cannot have its data back.",
                    live ? "is being deleted" : "is gone", key_of_claim(arena, binding));
    bool can_recreate = saved && !live;
    bool was_retained = binding->old_policy ||
                        (saved && text_equal(value_text(saved->body, RECLAIM_POLICY), "Retain"));
    if (can_recreate && was_retained)
        finding->advice = "Its reclaim policy was Retain, so its storage may still exist. If it "
                          "does, and no other cluster uses it, add --recreate-volumes.";
    else if (can_recreate)
        finding->advice = "Its storage was probably deleted with it. If the storage still exists, "
                          "add --recreate-volumes.";
    finding->group_key = text_or(finding->advice, "all");
    offer_to_accept(restore, finding, STARTS_EMPTY);
}

static void add_volume_taken(const struct restore *restore, const struct binding *binding,
                             const char *why, struct findings *findings)
{
    struct arena *arena = restore->arena;
    struct finding *finding = finding_add(
        arena, findings, &VOLUME_TAKEN, object_id_ref(arena, &binding->volume->id),
        "This was the volume of the claim %s, but %s.", key_of_claim(arena, binding), why);
    finding->advice = "Find out whose data it holds now. A restore takes no volume from a claim.";
    offer_to_accept(restore, finding, STARTS_EMPTY);
}

static void add_claim_terminating(const struct restore *restore, const struct binding *binding,
                                  const struct value *volume, struct findings *findings)
{
    struct arena *arena = restore->arena;
    struct finding *finding =
        finding_add(arena, findings, &CLAIM_IN_THE_WAY, object_id_ref(arena, &binding->claim->id),
                    "This claim is being deleted, and goes when its last pod has ended.");
    finding->group_key = "terminating";
    finding->advice = "Stop its pods, and restore once it has gone.";
    if (!volume || text_equal(value_text(volume, RECLAIM_POLICY), "Retain"))
        return;
    finding->group_key = NULL;
    finding->advice = "Its volume would go with it, so first run this command. Then stop its pods, "
                      "and restore once the claim has gone.";
    struct strings names = {0};
    VEC_ADD(arena, &names, binding->volume->id.name);
    finding->command = retain_volumes(arena, &names);
}

/* Deleting the new claim may destroy what was written since, so that is the user's to type. */
static void add_claim_bound_elsewhere(const struct restore *restore, const struct binding *binding,
                                      bool is_old_volume_free, struct findings *findings)
{
    struct arena *arena = restore->arena;
    const struct restored_object *claim = binding->claim;
    struct finding *finding = finding_add(
        arena, findings, &CLAIM_IN_THE_WAY, object_id_ref(arena, &claim->id),
        "This is a new claim, with the volume %s. The old data %s on the volume %s.",
        claim->live->volume_name, is_old_volume_free ? "is" : "was", binding->volume->id.name);
    finding->group_key = is_old_volume_free ? "free" : "not free";
    if (!is_old_volume_free) {
        finding->severity = SEVERITY_WARNING;
        return;
    }
    finding->advice = "Stop the operator, and scale down what mounts the claim. If the new volume "
                      "holds nothing that you need, delete the claim. Then restore again.";
    offer_to_accept(restore, finding, "the old data stays unused");
}

static void give_volume(const struct restore *restore, struct binding *binding,
                        const struct value *volume)
{
    const struct restored_object *claim = binding->claim;
    const char *holder_uid = value_text(volume, "spec.claimRef.uid");
    bool is_bound = claim->live && text_equal(holder_uid, claim->live->uid);
    /* A volume that is created again is kept for the claim's name from the start. */
    binding->reserves = claim->live != NULL;
    if (volume)
        binding->reserves = reserve_patch(restore->arena, volume, binding) != NULL;
    binding->is_awaited = !is_bound || claim->need == NEEDS_FINISHING;
    if (claim->need == NEEDS_CREATING)
        value_put_text(restore->arena, value_ensure(restore->arena, claim->saved->body, "spec"),
                       "volumeName", binding->volume->id.name);
}

/* Returns whether the claim can have the volume. */
static bool judge_binding(struct restore *restore, struct binding *binding,
                          const struct value *volume, struct findings *findings)
{
    const struct object *claim = binding->claim->live;
    bool is_there = volume && !object_is_terminating(volume);
    const char *taken = is_there ? why_taken(restore->arena, binding, volume) : NULL;
    bool has_other_volume =
        claim && claim->volume_name && !text_equal(claim->volume_name, binding->volume->id.name);
    bool is_recreated = !volume && binding->volume->saved && restore->scope.recreates_volumes;
    bool is_available = is_recreated || (is_there && !taken);
    if (claim && claim->deleted_at)
        add_claim_terminating(restore, binding, has_other_volume ? NULL : volume, findings);
    else if (has_other_volume)
        add_claim_bound_elsewhere(restore, binding, is_available, findings);
    else if (is_available)
        return true;
    else if (taken)
        add_volume_taken(restore, binding, taken, findings);
    else
        add_volume_gone(restore, binding, volume, findings);
    return false;
}

/* Only the user knows whether the data has moved there, or an operator has made it empty. */
static void check_other_volumes_of(const struct restore *restore, const struct lookup *lookup,
                                   const struct binding *binding, struct findings *findings)
{
    struct arena *arena = restore->arena;
    const char *claim = key_of_claim(arena, binding);
    const struct values *namesakes = map_get(&lookup->volumes_by_claim, claim);
    if (!namesakes)
        return;
    FOR_EACH (other, namesakes) {
        const char *name = value_text(*other, "metadata.name");
        if (text_equal(name, binding->volume->id.name) || object_is_terminating(*other))
            continue;
        struct finding *finding = finding_add(
            arena, findings, &VOLUME_RELEASED, resource_ref(arena, &VOLUMES, NULL, name),
            "This volume has also belonged to a claim %s. The claim gets %s, as in the backup.",
            claim, binding->volume->id.name);
        finding->group_key = "namesake";
        finding->advice = "If the data has moved to this volume since the backup, do not go on: "
                          "create the claim by hand with this volume, or use a later backup.";
        finding->stays_warning = true;
    }
}

static bool is_untouched(const struct binding *binding, const struct value *volume)
{
    const struct object *claim = binding->claim->live;
    if (!claim || claim->deleted_at || binding->claim->need)
        return false;
    return text_equal(value_text(volume, "spec.claimRef.uid"), claim->uid);
}

void judge_bindings(struct restore *restore, struct findings *findings)
{
    struct lookup lookup = lookup_of(restore);
    take_saved_claims(restore, &lookup);
    take_named_claims(restore, &lookup);
    FOR_EACH (binding, &restore->bindings) {
        const struct value *volume = map_get(&lookup.volumes, binding->volume->id.name);
        if (!is_untouched(binding, volume) && !judge_binding(restore, binding, volume, findings)) {
            binding->claim->is_left_out = true;
            continue;
        }
        restore_take(restore, &restore->volumes, binding->volume);
        give_volume(restore, binding, volume);
        if (binding->is_awaited)
            check_other_volumes_of(restore, &lookup, binding, findings);
    }
}
