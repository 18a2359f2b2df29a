/*
 * Fates only rise, and an object whose fate has risen is looked at again. So this finds the least
 * that must go, as the garbage collector does: objects that own each other keep each other alive.
 */
#include "cmd/crdorphans/judge/cascade.h"

static struct cascade_node *node_for(struct cascade *cascade, const struct object *object)
{
    struct cascade_node *node = map_get(&cascade->by_uid, object->uid);
    if (!node) {
        node = NEW(cascade->arena, struct cascade_node);
        node->object = object;
        map_set(cascade->arena, &cascade->by_uid, object->uid, node);
    }
    return node;
}

static bool is_operated(const struct object *object, const struct cascade_node *parent)
{
    if (object->kind->crd)
        return true;
    /* A GitOps tool deletes what it lists, and does not look for claims as an operator does. */
    return parent && parent->operated && !type_has_inventory(&parent->object->kind->resource);
}

static struct cascade_node *raise_fate(struct cascade *cascade, const struct object *object,
                                       enum fate fate, struct cascade_node *parent,
                                       const char *reason)
{
    struct cascade_node *node = node_for(cascade, object);
    bool rises = fate > node->fate;
    bool becomes_operated = !node->operated && is_operated(object, parent);
    if (becomes_operated)
        node->operated = true;
    if (rises) {
        node->fate = fate;
        node->parent = parent;
        node->reason = reason;
    }
    if (rises || becomes_operated)
        VEC_ADD(cascade->arena, &cascade->pending, node);
    return node;
}

struct cascade_node *cascade_delete(struct cascade *cascade, const struct object *object,
                                    const char *reason)
{
    if (!object)
        return NULL;
    struct cascade_node *node = raise_fate(cascade, object, FATE_DELETED, NULL, reason);
    node->has_explicit_policy = true;
    return node;
}

struct cascade_node *cascade_endanger(struct cascade *cascade, const struct object *object,
                                      const char *reason)
{
    return object ? raise_fate(cascade, object, FATE_AT_RISK, NULL, reason) : NULL;
}

void cascade_keep(struct cascade *cascade, const struct object *object, const char *reason)
{
    if (object)
        raise_fate(cascade, object, FATE_STAYS, NULL, reason);
}

enum fate cascade_fate(const struct cascade *cascade, const char *uid)
{
    const struct cascade_node *node = map_get(&cascade->by_uid, uid);
    return node ? node->fate : FATE_UNTOUCHED;
}

/* The worst that this one reference lets happen to the dependent. */
static enum fate fate_through(const struct cascade *cascade, const struct object *dependent,
                              const struct owner *owner, const char **reason)
{
    static const char *const blocked[] = {
        [OWNER_UNKNOWN] = "it has an owner whose kind could not be listed",
        [OWNER_UNSERVED] = "it has an owner whose kind or version is not served",
        [OWNER_OUT_OF_SCOPE] = "it names a namespaced owner, so it is never collected",
    };
    if (owner->state == OWNER_ABSENT)
        return FATE_DELETED;
    if (!owner->object) {
        *reason = blocked[owner->state];
        return owner->state == OWNER_UNKNOWN ? FATE_AT_RISK : FATE_STAYS;
    }
    const struct cascade_node *node = map_get(&cascade->by_uid, owner->uid);
    if (!node || node->fate < FATE_AT_RISK) {
        bool is_terminating = owner->object->deleted_at;
        *reason = text_format(cascade->arena, "%s %s also owns it%s", owner->kind, owner->name,
                              is_terminating ? ", but is terminating" : "");
        return is_terminating ? FATE_AT_RISK : FATE_STAYS;
    }
    if (node->has_explicit_policy || !strings_contain(&owner->object->finalizers, "orphan"))
        return node->fate;
    /* With a second owner, it depends on which of the two goes first. */
    *reason =
        text_format(cascade->arena, "%s %s has the orphan finalizer", owner->kind, owner->name);
    return dependent->owners.count > 1 ? FATE_AT_RISK : FATE_STAYS;
}

/* Whether an owner allows nothing worse than `fate`. Fates only rise, so the search resumes. */
static bool is_held_at(struct cascade *cascade, const struct object *dependent, enum fate fate,
                       const char **reason)
{
    size_t *past = &node_for(cascade, dependent)->owners_past[fate];
    for (; *past < dependent->owners.count; (*past)++) {
        *reason = NULL;
        if (fate_through(cascade, dependent, &dependent->owners.items[*past], reason) <= fate)
            return true;
    }
    return false;
}

bool cascade_detaches(const struct cascade *cascade, const struct object *object)
{
    if (object->deleted_at)
        return false;
    if (object->volume)
        return cascade->keeps_volumes;
    return cascade->keeps_secrets && object_is(object, &SECRETS);
}

static void follow_dependent(struct cascade *cascade, struct cascade_node *from,
                             const struct object *dependent)
{
    const char *reason = NULL;
    if (cascade_detaches(cascade, dependent))
        raise_fate(cascade, dependent, FATE_STAYS, from, "it is detached first");
    else if (is_held_at(cascade, dependent, FATE_STAYS, &reason))
        raise_fate(cascade, dependent, FATE_STAYS, from, reason);
    else if (is_held_at(cascade, dependent, FATE_AT_RISK, &reason))
        raise_fate(cascade, dependent, FATE_AT_RISK, from, reason);
    else
        raise_fate(cascade, dependent, FATE_DELETED, from, NULL);
}

/* Kubernetes leaves a claim that is only mounted, but an operator may delete it. */
static void follow_claims(struct cascade *cascade, struct cascade_node *from,
                          const struct objects *claims, const char *reason)
{
    if (!claims)
        return;
    FOR_EACH (claim, claims) {
        if (from->operated)
            raise_fate(cascade, *claim, FATE_AT_RISK, from, reason);
        else
            raise_fate(cascade, *claim, FATE_STAYS, from, "nothing that is deleted owns it");
    }
}

static void follow_volume(struct cascade *cascade, struct cascade_node *claim)
{
    const struct object *bound = owner_graph_volume_of(cascade->graph, claim->object);
    if (!bound)
        return;
    bool is_retained = text_equal(bound->volume->reclaim_policy, "Retain");
    if (is_retained)
        raise_fate(cascade, bound, FATE_STAYS, claim, NULL);
    else if (cascade->keeps_volumes && claim->fate >= FATE_AT_RISK)
        raise_fate(cascade, bound, FATE_STAYS, claim, "it is set to Retain first");
    else
        raise_fate(cascade, bound, claim->fate, claim, NULL);
}

/* For a controller that deletes with a propagation policy of its own. */
static void delete_explicitly(struct cascade *cascade, const struct object *object, enum fate fate,
                              struct cascade_node *parent, const char *reason)
{
    struct cascade_node *node = raise_fate(cascade, object, fate, parent, reason);
    if (!node->has_explicit_policy)
        VEC_ADD(cascade->arena, &cascade->pending, node);
    node->has_explicit_policy = true;
}

static void empty_namespace(struct cascade *cascade, struct cascade_node *namespace,
                            bool with_owned)
{
    FOR_EACH (entry, &cascade->graph->kinds) {
        FOR_EACH (object, &((const struct kind *)entry->value)->objects) {
            if (!text_equal((*object)->namespace, namespace->object->name))
                continue;
            if (with_owned || !(*object)->owners.count)
                delete_explicitly(cascade, *object, namespace->fate, namespace, NULL);
        }
    }
}

/* Owned objects are left for later, so that the tree shows most of them below their owners. */
static void follow_namespace(struct cascade *cascade, struct cascade_node *namespace)
{
    empty_namespace(cascade, namespace, false);
    VEC_ADD(cascade->arena, &cascade->half_emptied, namespace);
}

static void follow_inventory(struct cascade *cascade, struct cascade_node *from,
                             const struct inventory *inventory)
{
    FOR_EACH (entry, inventory) {
        struct resource type = {.group = entry->group, .kind = entry->kind};
        const struct object *listed =
            owner_graph_find(cascade->graph, &type, entry->namespace, entry->name);
        if (!listed)
            continue;
        const char *why_spared = inventory_spares(inventory, entry->kind, listed->marks);
        enum fate fate = entry->is_uncertain ? FATE_AT_RISK : from->fate;
        if (why_spared)
            raise_fate(cascade, listed, FATE_STAYS, from, why_spared);
        else
            delete_explicitly(cascade, listed, fate, from, inventory_reason(inventory));
    }
}

static void follow(struct cascade *cascade, struct cascade_node *node, const struct object *object)
{
    const struct owner_graph *graph = cascade->graph;
    if (object->volume_name)
        follow_volume(cascade, node);
    if (node->fate < FATE_AT_RISK)
        return;
    FOR_EACH (dependent, &object->dependents)
        follow_dependent(cascade, node, *dependent);
    FOR_EACH (key, &object->claim_keys)
        follow_claims(cascade, node, map_get(&graph->claims_by_key, *key),
                      "an operator may delete it");

    const struct kind *defined = owner_graph_kind_defined_by(graph, object);
    if (defined)
        FOR_EACH (resource, &defined->objects)
            raise_fate(cascade, *resource, node->fate, node, NULL);
    if (object_is(object, &NAMESPACES))
        follow_namespace(cascade, node);
    if (!object->inventory || cascade->ignores_inventories)
        return;
    if (!map_has(&cascade->idle_types, resource_name(cascade->arena, &object->kind->resource)))
        follow_inventory(cascade, node, object->inventory);
}

static void drain_pending(struct cascade *cascade)
{
    for (size_t i = 0; i < cascade->pending.count; i++) {
        struct cascade_node *node = cascade->pending.items[i];
        const struct object *object = map_get(&cascade->graph->by_uid, node->object->uid);
        for (; object; object = object->alias)
            follow(cascade, node, object);
    }
    cascade->pending.count = 0;
}

static void follow_pending(struct cascade *cascade)
{
    drain_pending(cascade);
    for (size_t i = 0; i < cascade->half_emptied.count; i++) {
        empty_namespace(cascade, cascade->half_emptied.items[i], true);
        drain_pending(cascade);
    }
    cascade->half_emptied.count = 0;
}

/* Operators find claims by label too. This is the weakest link, so it is followed last. */
static void follow_labels(struct cascade *cascade)
{
    for (size_t i = 0; i < cascade->by_uid.count; i++) {
        struct cascade_node *node = cascade->by_uid.items[i].value;
        const struct object *object = node->object;
        if (node->fate < FATE_AT_RISK || !object->kind->crd || !object_operator_finalizer(object))
            continue;
        if (type_has_inventory(&object->kind->resource))
            continue;
        follow_claims(cascade, node,
                      owner_graph_claims_labelled(cascade->graph, object->namespace, object->name),
                      "a label names this resource, so its operator may delete it");
    }
}

void cascade_run(struct cascade *cascade)
{
    follow_pending(cascade);
    follow_labels(cascade);
    follow_pending(cascade);
    FOR_EACH (entry, &cascade->by_uid) {
        struct cascade_node *node = entry->value;
        struct cascade_nodes *siblings = node->parent ? &node->parent->children : &cascade->roots;
        VEC_ADD(cascade->arena, siblings, node);
    }
}

struct cascade cascade_from(struct arena *arena, const struct owner_graph *graph,
                            const struct object *object)
{
    struct cascade cascade = {.arena = arena, .graph = graph};
    cascade_delete(&cascade, object, NULL);
    cascade_run(&cascade);
    return cascade;
}

const char *fate_name(enum fate fate)
{
    if (fate == FATE_DELETED)
        return "deleted";
    return fate == FATE_AT_RISK ? "at-risk" : "stays";
}
