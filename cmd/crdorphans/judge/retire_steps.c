/* What a retirement deletes, what goes with that, and what must be made safe first. */
#include "cmd/crdorphans/judge/backup.h"
#include "cmd/crdorphans/judge/deletions.h"
#include "cmd/crdorphans/judge/retire.h"

static void add_step(struct round *round, enum retire_action action, const struct object *object)
{
    VEC_ADD(round->arena, &round->steps, (struct retire_step){.action = action, .object = object});
}

const struct object *round_crd(const struct round *round, const char *name)
{
    return owner_graph_find(round->graph, &CRDS, NULL, name);
}

static const struct object *namespace_of(const struct round *round)
{
    return owner_graph_find(round->graph, &NAMESPACES, NULL, round->retirement->namespace);
}

bool round_has_uninstall(const struct round *round)
{
    return round->named.revision && !helm_revision_is_uninstalled(round->named.revision);
}

static bool is_of_type(struct arena *arena, const struct kind *kind, const char *api_version,
                       const char *kind_name)
{
    return text_equal_ignoring_case(kind_name, kind->resource.kind) &&
           text_equal(api_version_group(arena, text_or(api_version, "")), kind->resource.group);
}

bool is_needed_by_uninstall(const struct round *round, const struct object *crd)
{
    const struct kind *kind = owner_graph_kind_defined_by(round->graph, crd);
    if (!kind || !round_has_uninstall(round))
        return false;
    FOR_EACH (document, &round->named.release->objects)
        if (is_of_type(round->arena, kind, value_text(document->object, "apiVersion"),
                       value_text(document->object, "kind")))
            return true;
    return false;
}

bool is_other_resource(const struct round *round, const struct cascade_node *node)
{
    if (node->fate < FATE_AT_RISK || !node->object->kind->crd)
        return false;
    if (node->parent && object_is(node->parent->object, &PODS))
        return false;
    return !retirement_covers(round->retirement, node->object);
}

bool is_other_crd(const struct round *round, const struct object *object)
{
    return object_is(object, &CRDS) && !strings_contain(&round->retirement->crds, object->name);
}

/* An operator would make a resource again while its owner lives, so the owner goes first. */
static void order_resources(struct round *round)
{
    struct objects all = {0};
    FOR_EACH (name, &round->retirement->crds) {
        const struct kind *kind = map_get(&round->graph->kinds_by_crd, *name);
        if (kind)
            FOR_EACH (object, &kind->objects)
                if (retirement_covers(round->retirement, *object))
                    VEC_ADD(round->arena, &all, *object);
    }
    struct map placed = {0};
    struct objects *ordered = &round->resources;
    FOR_EACH (object, &all) {
        bool is_owned = false;
        FOR_EACH (owner, &(*object)->owners)
            if (owner->object && retirement_covers(round->retirement, owner->object))
                is_owned = true;
        if (!is_owned && map_add_key(round->arena, &placed, (*object)->uid))
            VEC_ADD(round->arena, ordered, *object);
    }
    for (size_t i = 0; i < ordered->count; i++)
        FOR_EACH (dependent, &ordered->items[i]->dependents) {
            if (!retirement_covers(round->retirement, *dependent))
                continue;
            if (map_add_key(round->arena, &placed, (*dependent)->uid))
                VEC_ADD(round->arena, ordered, *dependent);
        }
    /* These own each other. */
    FOR_EACH (object, &all)
        if (!map_has(&placed, (*object)->uid))
            VEC_ADD(round->arena, ordered, *object);
}

static const char *reference_key(struct arena *arena, const struct object *dependent,
                                 const char *owner_uid)
{
    return text_format(arena, "%s %s", dependent->uid, owner_uid);
}

static void note_fatal_references(struct round *round)
{
    struct retirement *retirement = round->retirement;
    FOR_EACH (resource, &round->resources)
        FOR_EACH (dependent, &(*resource)->dependents)
            if (cascade_fate(&round->cascade, (*dependent)->uid) == FATE_DELETED)
                map_add_key(retirement->arena, &retirement->fatal_references,
                            reference_key(round->arena, *dependent, (*resource)->uid));
}

static bool was_retired_resource(const struct round *round, const struct object *dependent,
                                 const struct owner *owner)
{
    if (owner->object)
        return false;
    /* A CRD that was terminating goes with its last resource, and the reference leads nowhere. */
    if (map_has(&round->retirement->fatal_references,
                reference_key(round->arena, dependent, owner->uid)))
        return true;
    if (owner->state != OWNER_ABSENT)
        return false;
    const char *group = api_version_group(round->arena, owner->api_version);
    const struct kind *kind = owner_graph_kind(round->graph, group, owner->kind);
    return kind && kind->crd && strings_contain(&round->retirement->crds, kind->crd->name);
}

static bool has_lost_its_resource(const struct round *round, const struct object *object)
{
    bool had_resource = false;
    FOR_EACH (owner, &object->owners) {
        if (was_retired_resource(round, object, owner))
            had_resource = true;
        else if (owner->state != OWNER_ABSENT)
            return false;
    }
    return had_resource;
}

/* What the resources that are gone have left to the garbage collector. */
static void follow_left_behind(struct round *round)
{
    struct cascade *cascade = &round->cascade;
    FOR_EACH (entry, &round->graph->by_uid) {
        const struct object *object = entry->value;
        if (!has_lost_its_resource(round, object))
            continue;
        if (!is_in_namespace(object, round->retirement->namespace))
            continue;
        if (cascade_detaches(cascade, object)) {
            cascade_keep(cascade, object, "it is detached first");
            continue;
        }
        struct cascade_node *node = cascade_delete(cascade, object, "its owner is gone");
        node->operated = true;
        node->has_explicit_policy = false;
    }
}

/* The cascade follows a label only from a finalizer, but a running operator needs none. */
static void follow_labels_without_finalizer(struct round *round)
{
    FOR_EACH (resource, &round->resources) {
        const struct objects *claims =
            owner_graph_claims_labelled(round->graph, (*resource)->namespace, (*resource)->name);
        if (claims && !object_operator_finalizer(*resource))
            FOR_EACH (claim, claims)
                cascade_endanger(&round->cascade, *claim, "a label names a retired resource");
    }
}

static void follow_uninstall(struct round *round)
{
    struct cascade *cascade = &round->cascade;
    deletions_of_uninstall(cascade, round->named.release, NULL);
    FOR_EACH (entry, &cascade->by_uid) {
        struct cascade_node *node = entry->value;
        if (node->fate == FATE_DELETED && !node->reason)
            node->reason = "by helm uninstall";
    }
}

static void follow_resources(struct round *round)
{
    FOR_EACH (resource, &round->resources) {
        struct cascade_node *node = cascade_delete(&round->cascade, *resource, NULL);
        node->has_explicit_policy = false;
    }
}

static void follow_crds(struct round *round)
{
    FOR_EACH (name, &round->retirement->crds) {
        const struct object *crd = round_crd(round, *name);
        struct cascade_node *node = cascade_delete(&round->cascade, crd, NULL);
        if (node)
            node->reason = is_needed_by_uninstall(round, crd) ? "last, since Helm needs it" : NULL;
    }
}

void follow_retirement(struct round *round, struct map idle_types)
{
    const struct retirement *retirement = round->retirement;
    order_resources(round);
    round->cascade = (struct cascade){
        .arena = round->arena,
        .graph = round->graph,
        .skips_hooks = true,
        .keeps_secrets = true,
        .keeps_volumes = !retirement->deletes_volumes,
        .idle_types = idle_types,
    };
    if (round_has_uninstall(round))
        follow_uninstall(round);
    if (retirement->frees_namespace) {
        cascade_delete(&round->cascade, namespace_of(round), NULL);
    } else {
        if (retirement->namespace)
            follow_resources(round);
        else
            follow_crds(round);
        follow_left_behind(round);
        follow_labels_without_finalizer(round);
    }
    cascade_run(&round->cascade);
}

/*
 * A running operator may adopt a Secret again as soon as it is detached, but it leaves other owners
 * alone. So the second time, the Secret gets its own namespace for an owner, which outlives the
 * rest.
 */
static void plan_detaching(struct round *round, const struct object *object)
{
    const struct object *namespace =
        owner_graph_find(round->graph, &NAMESPACES, NULL, object->namespace);
    struct retire_step step = {.action = RETIRE_DETACH, .object = object};
    FOR_EACH (owner, &object->owners) {
        if (namespace && owner->object == namespace)
            return;
        bool is_going = cascade_fate(&round->cascade, owner->uid) >= FATE_AT_RISK;
        bool is_terminating = owner->object && owner->object->deleted_at;
        /* An owner that is absent would have it collected all the same. */
        if (is_going || is_terminating || owner->state == OWNER_ABSENT)
            VEC_ADD(round->arena, &step.names, owner->uid);
    }
    if (retirement_attempts(round->retirement, step_key(round->arena, &step)))
        step.anchor = namespace;
    if (step.names.count)
        VEC_ADD(round->arena, &round->steps, step);
}

static bool is_endangered_volume(const struct round *round, const struct object *volume)
{
    if (cascade_fate(&round->cascade, volume->uid) >= FATE_AT_RISK)
        return true;
    const char *namespace = text_before(round->arena, volume->volume->claim, "/");
    /* The namespace may have taken the claim a moment ago. */
    if (round->retirement->frees_namespace && text_equal(namespace, round->retirement->namespace))
        return true;
    const struct object *claim = owner_graph_find(round->graph, &VOLUME_CLAIMS, namespace,
                                                  text_after(volume->volume->claim, "/"));
    return claim && cascade_fate(&round->cascade, claim->uid) >= FATE_AT_RISK;
}

static void plan_retaining(struct round *round)
{
    FOR_EACH (volume, owner_graph_objects(round->graph, &VOLUMES)) {
        if (text_equal((*volume)->volume->reclaim_policy, "Retain"))
            continue;
        if (is_endangered_volume(round, *volume))
            add_step(round, RETIRE_RETAIN, *volume);
    }
}

static void plan_cascade(struct round *round)
{
    FOR_EACH (entry, &round->cascade.by_uid) {
        const struct cascade_node *node = entry->value;
        const struct object *object = node->object;
        bool holds_data = object->volume || object_is(object, &VOLUME_CLAIMS);
        if (node->fate < FATE_AT_RISK) {
            if (cascade_detaches(&round->cascade, object))
                plan_detaching(round, object);
        } else if (holds_data || is_other_crd(round, object) || is_other_resource(round, node)) {
            add_step(round, RETIRE_LOSE, object);
        }
    }
}

/*
 * The garbage collector cannot follow a reference once its CRD has gone, and may be late or
 * stalled. So do its work first, but only for an owner that was seen alive and is now absent.
 */
static void plan_sweeping(struct round *round)
{
    struct map saved_uids = {0};
    FOR_EACH (entry, &round->retirement->backup->objects) {
        const struct saved_object *saved = entry->value;
        map_set(round->arena, &saved_uids, saved->id.uid, NULL);
    }
    FOR_EACH (entry, &round->graph->by_uid) {
        const struct object *object = entry->value;
        struct retire_step step = {.action = RETIRE_SWEEP, .object = object};
        FOR_EACH (owner, &object->owners)
            if (map_has(&saved_uids, owner->uid) && was_retired_resource(round, object, owner))
                VEC_ADD(round->arena, &step.names, owner->uid);
        if (!step.names.count || object->deleted_at)
            continue;
        bool deletes = step.names.count == object->owners.count;
        if (!deletes || !cascade_detaches(&round->cascade, object))
            VEC_ADD(round->arena, &round->steps, step);
    }
}

static void plan_mark(struct round *round, const struct object *object, const struct value *live)
{
    const char *mark = round->retirement->mark;
    if (!mark || !text_equal(object_annotation(live, RETIRE_ANNOTATION), mark))
        add_step(round, RETIRE_MARK, object);
}

static void plan_crd(struct round *round, const struct object *crd)
{
    const struct crd_entry *entry = map_get(&round->crd_list->by_name, crd->name);
    plan_mark(round, crd, entry ? entry->object : NULL);
    if (is_needed_by_uninstall(round, crd))
        return;
    if (!crd->deleted_at)
        add_step(round, RETIRE_DELETE_CRD, crd);
    add_step(round, RETIRE_AWAIT_END, crd);
}

static void plan_namespace(struct round *round, const struct object *namespace)
{
    const struct read_result *read =
        snapshot_get(&round->snapshot, &NAMESPACES, NULL, namespace->name);
    if (round->resources.count)
        plan_mark(round, namespace, read->object);
    add_step(round, RETIRE_AWAIT_END, namespace);
}

void plan_deletions(struct round *round)
{
    const struct retirement *retirement = round->retirement;
    if (!retirement->deletes_volumes)
        plan_retaining(round);
    plan_cascade(round);
    FOR_EACH (resource, &round->resources) {
        if (!(*resource)->deleted_at)
            add_step(round, RETIRE_DELETE, *resource);
        add_step(round, RETIRE_AWAIT, *resource);
    }
    if (retirement->frees_namespace && namespace_of(round))
        plan_namespace(round, namespace_of(round));
    if (retirement->namespace)
        return;
    note_fatal_references(round);
    plan_sweeping(round);
    FOR_EACH (name, &retirement->crds)
        if (round_crd(round, *name))
            plan_crd(round, round_crd(round, *name));
}
