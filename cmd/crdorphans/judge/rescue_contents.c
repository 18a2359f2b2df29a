/* Decides what goes into a rescue's backup, and whether the rescue has work to do. */
#include "cmd/crdorphans/judge/rescue.h"
#include "common/model/api_types.h"

/* A reference has only the kind, so take "KIND.GROUP", and the plurals that English makes of it. */
static bool names_kind(struct arena *arena, const char *crd_name, const char *group,
                       const char *kind)
{
    if (!*group || !text_equal(text_after(crd_name, "."), group))
        return false;
    const char *typed = text_lower(arena, text_before(arena, crd_name, "."));
    return is_singular_or_plural(typed, text_lower(arena, kind));
}

/* A CRD that was gone is known only by what the user typed, until it is installed again. */
static const char *current_name(const struct rescue_state *state, const char *name)
{
    if (rescue_find(state, &CRDS, NULL, name) || map_has(&state->crd_list->by_name, name))
        return name;
    FOR_EACH (entry, &state->graph->kinds) {
        const struct kind *kind = entry->value;
        if (kind->crd && names_kind(state->arena, name, kind->resource.group, kind->resource.kind))
            return kind->crd->name;
    }
    return name;
}

void note_crd_names(struct rescue_state *state)
{
    state->has_work = false;
    state->crds.count = 0;
    FOR_EACH (name, &state->backup->crds) {
        struct rescued_crd crd = {
            .name = current_name(state, *name),
            .was_missing = strings_contain(&state->backup->missing_crds, *name),
        };
        VEC_ADD(state->arena, &state->crds, crd);
    }
}

static void note_seen(struct arena *arena, struct live_state *state, const struct value *live)
{
    state->seen = object_is_terminating(live) ? SEEN_TERMINATING : SEEN_ALIVE;
    if (!text_equal(state->uid, value_text(live, "metadata.uid")))
        state->uid = value_text_copy(arena, live, "metadata.uid");
}

/* An object that terminates under another UID than the saved one was deleted after its rescue. */
static bool awaits_rescue(const struct rescued_object *known, const struct value *live)
{
    if (!object_is_terminating(live))
        return false;
    if (!known)
        return true;
    return known->saved->was_terminating &&
           text_equal(known->saved->id.uid, value_text(live, "metadata.uid"));
}

/* A new rescue, if it is allowed to, also takes over the lock of a rescue whose backup is lost. */
static bool has_lock_to_remove(const struct rescue_state *state, const struct rescued_crd *crd)
{
    if (is_lock_of_other_rescue(state->backup, crd->lock))
        return !state->scope.is_resume;
    return crd->lock != NULL;
}

void note_crd(struct rescue_state *state, struct rescued_crd *crd, const struct value *live)
{
    crd->object = rescue_find(state, &CRDS, NULL, crd->name);
    if (!live) {
        state->has_work = true;
        if (crd->object) {
            crd->object->live.seen = SEEN_ABSENT;
            crd->spec = crd_from(state->arena, crd->object->saved->body);
        }
        return;
    }
    crd->spec = crd_from(state->arena, live);
    crd->lock = object_annotation(live, RESCUE_ANNOTATION);
    if (has_lock_to_remove(state, crd) || awaits_rescue(crd->object, live))
        state->has_work = true;
    if (!crd->object || crd->spec.deleted_at)
        crd->object = rescue_record(state, &CRDS, live);
    note_seen(state->arena, &crd->object->live, live);
}

void forget_resources(struct rescue_state *state, const struct rescued_crd *crd)
{
    FOR_EACH (entry, &state->objects) {
        struct rescued_object *object = entry->value;
        if (is_resource_of(object, crd))
            object->live.seen = SEEN_ABSENT;
    }
}

/* Whether to take in a terminating resource that the backup does not have yet. */
static bool is_in_scope(const struct rescue_state *state, const struct rescued_crd *crd,
                        const struct resource *type, const struct value *live)
{
    /* Once the backup is written, the only news is what a missing CRD had hidden. */
    if (state->backup->revision)
        return crd->was_missing;
    const struct rescue_scope *scope = &state->scope;
    if (!scope_covers_namespace(scope, type, value_text(live, "metadata.namespace")))
        return false;
    return !scope->names.count || strings_contain(&scope->names, value_text(live, "metadata.name"));
}

void note_resource(struct rescue_state *state, const struct rescued_crd *crd,
                   const struct resource *type, const struct value *live)
{
    struct rescued_object *object = rescue_find(state, type, value_text(live, "metadata.namespace"),
                                                value_text(live, "metadata.name"));
    bool is_wanted = object || is_in_scope(state, crd, type, live);
    if (crd->object->live.seen == SEEN_TERMINATING) {
        /* The CRD's cleanup may reach any resource, even one that is still alive. */
        object = rescue_record(state, type, live);
    } else if (is_wanted && object_is_terminating(live)) {
        if (awaits_rescue(object, live))
            state->has_work = true;
        object = rescue_record(state, type, live);
    }
    if (object)
        note_seen(state->arena, &object->live, live);
}

static bool is_terminating_namespace(const struct owner_graph *graph, const char *name)
{
    const struct kind *namespaces = owner_graph_kind(graph, "", NAMESPACES.kind);
    if (!name || !namespaces || !namespaces->listed)
        return false;
    const struct object *namespace = owner_graph_find(graph, &NAMESPACES, NULL, name);
    return !namespace || namespace->deleted_at;
}

void note_terminating_namespaces(struct rescue_state *state)
{
    FOR_EACH (entry, &state->objects) {
        struct rescued_object *object = entry->value;
        object->live.is_left_out =
            is_terminating_namespace(state->graph, object->saved->id.namespace);
    }
}

static void add_unserved_owners(const struct rescue_state *state, const char *crd_name,
                                struct map *uids)
{
    struct arena *arena = state->arena;
    FOR_EACH (entry, &state->graph->by_uid) {
        const struct object *object = entry->value;
        FOR_EACH (owner, &object->owners) {
            if (owner->state != OWNER_UNSERVED)
                continue;
            const char *group = api_version_group(arena, owner->api_version);
            if (names_kind(arena, crd_name, group, owner->kind))
                map_add_key(arena, uids, owner->uid);
        }
    }
}

bool has_unserved_owners(const struct rescue_state *state, const char *crd_name)
{
    struct map uids = {0};
    add_unserved_owners(state, crd_name, &uids);
    return uids.count > 0;
}

/*
 * A resource without a finalizer went as soon as its CRD was deleted. What it owned may still be
 * there, as a claim is until its pod has ended, and then the claim's volume can be saved.
 */
static void add_lost_owners(const struct rescue_state *state, const struct resource *type,
                            struct map *uids)
{
    FOR_EACH (entry, &state->graph->by_uid) {
        const struct object *object = entry->value;
        FOR_EACH (owner, &object->owners) {
            if (owner->state != OWNER_ABSENT || !text_equal_ignoring_case(owner->kind, type->kind))
                continue;
            if (text_equal(api_version_group(state->arena, owner->api_version), type->group))
                map_add_key(state->arena, uids, owner->uid);
        }
    }
}

struct map rescued_uids(const struct rescue_state *state)
{
    struct map uids = {0};
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        bool is_healthy_crd = is_crd(object) && !object->saved->was_terminating;
        if (!is_healthy_crd && !object->live.is_left_out)
            map_add_key(state->arena, &uids, object->saved->id.uid);
    }
    FOR_EACH (entry, &state->backup->dependents) {
        const struct dependent *dependent = entry->value;
        FOR_EACH (uid, &dependent->detached)
            map_add_key(state->arena, &uids, *uid);
    }
    FOR_EACH (crd, &state->crds) {
        if (!crd->object || crd->object->live.seen == SEEN_ABSENT)
            add_unserved_owners(state, crd->name, &uids);
        else if (crd->object->live.seen == SEEN_TERMINATING)
            add_lost_owners(state, &crd->spec.resource, &uids);
    }
    return uids;
}

static bool is_owned_by_any(const struct object *object, const struct map *uids)
{
    FOR_EACH (owner, &object->owners)
        if (map_has(uids, owner->uid))
            return true;
    return false;
}

struct objects dependents_of_uids(const struct rescue_state *state, const struct map *uids)
{
    struct objects dependents = {0};
    FOR_EACH (entry, &state->graph->by_uid)
        if (is_owned_by_any(entry->value, uids))
            VEC_ADD(state->arena, &dependents, entry->value);
    return dependents;
}

/* By kind and name, since the owner's UID may have changed. */
static bool has_owner(const struct object *object, const struct value *reference)
{
    FOR_EACH (owner, &object->owners)
        if (text_equal(owner->kind, value_text(reference, "kind")) &&
            text_equal(owner->name, value_text(reference, "name")))
            return true;
    return false;
}

static bool awaits_readoption(const struct rescue_state *state, const struct dependent *dependent)
{
    const struct object *object = map_get(&state->graph->by_uid, dependent->id.uid);
    if (!object || object->deleted_at)
        return false;
    FOR_EACH_ITEM (reference, dependent->owners)
        if (rescue_find_owner(state, dependent, reference) && !has_owner(object, reference))
            return true;
    return false;
}

void note_detached_dependents(struct rescue_state *state)
{
    FOR_EACH (entry, &state->backup->dependents)
        if (awaits_readoption(state, entry->value))
            state->has_work = true;
}

static const struct object *in_graph(const struct rescue_state *state, const struct object_id *id)
{
    return owner_graph_find(state->graph, &id->type, id->namespace, id->name);
}

/* The graph does not tie a detached dependent to its owner, so the backup says where to start. */
static struct cascade cascade_of_backup(const struct rescue_state *state, bool only_operands)
{
    struct cascade cascade = {
        .arena = state->arena, .graph = state->graph, .ignores_inventories = only_operands};
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        if (!is_crd(object))
            cascade_delete(&cascade, in_graph(state, &object->saved->id), NULL);
    }
    FOR_EACH (entry, &state->backup->dependents) {
        const struct dependent *dependent = entry->value;
        if (only_operands && value_find(dependent->owners, "kind", CRDS.kind))
            continue;
        struct cascade_node *node = cascade_delete(&cascade, in_graph(state, &dependent->id), NULL);
        if (node)
            node->operated = true;
    }
    cascade_run(&cascade);
    return cascade;
}

void note_volumes(struct rescue_state *state)
{
    struct cascade cascade = cascade_of_backup(state, false);
    FOR_EACH (entry, &cascade.by_uid) {
        const struct cascade_node *node = entry->value;
        const struct volume *volume = node->object->volume;
        if (volume && node->fate >= FATE_AT_RISK && !text_equal(volume->reclaim_policy, "Retain"))
            record_volume(state->backup, node->object);
    }
}

struct cascade rescue_operands(const struct rescue_state *state)
{
    return cascade_of_backup(state, true);
}

void note_new_uids(struct rescue_state *state)
{
    FOR_EACH (entry, &state->backup->dependents) {
        const struct dependent *dependent = entry->value;
        FOR_EACH_ITEM (reference, dependent->owners) {
            const struct rescued_object *owner = rescue_find_owner(state, dependent, reference);
            if (owner && owner->live.seen == SEEN_ALIVE && !owner->live.is_left_out)
                map_set(state->arena, &state->new_uids, value_text(reference, "uid"),
                        text_copy(state->arena, owner->live.uid));
        }
    }
}
