/*
 * Fates only rise, and an object whose fate has risen is looked at again. So this finds the least
 * that must go, as the garbage collector does: objects that own each other keep each other alive.
 */
#include "cmd/crdorphans/judge/cascade.h"

#include "common/base/buf.h"
#include "common/data/quantity.h"

#include <ctype.h>
#include <string.h>

static struct outcome *raise_fate(struct forecast *forecast, const struct object *object,
                                  enum fate fate, struct outcome *parent, const char *reason)
{
    struct outcome *outcome = map_get(&forecast->by_uid, object->uid);
    if (!outcome) {
        outcome = NEW(forecast->arena, struct outcome);
        outcome->object = object;
        map_set(forecast->arena, &forecast->by_uid, object->uid, outcome);
    }
    bool operated = object->kind->crd || (parent && parent->operated);
    if (fate > outcome->fate || (operated && !outcome->operated))
        VEC_ADD(forecast->arena, &forecast->pending, outcome);
    outcome->operated |= operated;
    if (fate > outcome->fate) {
        outcome->fate = fate;
        outcome->parent = parent;
        outcome->reason = reason;
    }
    return outcome;
}

struct outcome *forecast_delete(struct forecast *forecast, const struct object *object,
                                const char *reason)
{
    struct outcome *outcome =
        object ? raise_fate(forecast, object, FATE_DELETED, NULL, reason) : NULL;
    if (outcome)
        outcome->cascades = true;
    return outcome;
}

void forecast_keep(struct forecast *forecast, const struct object *object, const char *reason)
{
    if (object)
        raise_fate(forecast, object, FATE_STAYS, NULL, reason);
}

enum fate forecast_fate(const struct forecast *forecast, const char *uid)
{
    const struct outcome *outcome = map_get(&forecast->by_uid, uid);
    return outcome ? outcome->fate : FATE_UNTOUCHED;
}

/* The worst that this one reference lets happen to the dependent. */
static enum fate fate_through(const struct forecast *forecast, const struct object *dependent,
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
    const struct outcome *outcome = map_get(&forecast->by_uid, owner->uid);
    if (!outcome || outcome->fate < FATE_AT_RISK) {
        bool going = owner->object->deleted_at;
        *reason = text_format(forecast->arena, "%s %s also owns it%s", owner->kind, owner->name,
                              going ? ", but is terminating" : "");
        return going ? FATE_AT_RISK : FATE_STAYS;
    }
    if (outcome->cascades || !strings_contain(&owner->object->finalizers, "orphan"))
        return outcome->fate;
    /* With a second owner, it depends on which of the two goes first. */
    *reason =
        text_format(forecast->arena, "%s %s has the orphan finalizer", owner->kind, owner->name);
    return dependent->owners.count > 1 ? FATE_AT_RISK : FATE_STAYS;
}

static void follow_dependent(struct forecast *forecast, struct outcome *from,
                             const struct object *dependent)
{
    enum fate fate = FATE_DELETED;
    const char *reason = NULL;
    FOR_EACH (owner, &dependent->owners) {
        const char *why = NULL;
        enum fate allowed = fate_through(forecast, dependent, owner, &why);
        if (allowed < fate) {
            fate = allowed;
            reason = why;
        }
    }
    raise_fate(forecast, dependent, fate, from, reason);
}

static void follow_claims(struct forecast *forecast, struct outcome *from,
                          const struct objects *claims, const char *reason)
{
    for (size_t i = 0; claims && i < claims->count; i++)
        raise_fate(forecast, claims->items[i], from->operated ? FATE_AT_RISK : FATE_STAYS, from,
                   from->operated ? reason : "nothing that is deleted owns it");
}

static void follow_volume(struct forecast *forecast, struct outcome *claim)
{
    const struct object *bound = inventory_volume_of(forecast->inventory, claim->object);
    if (bound)
        raise_fate(forecast, bound,
                   text_equal(bound->volume->reclaim_policy, "Retain") ? FATE_STAYS : claim->fate,
                   claim, NULL);
}

static void follow_namespace(struct forecast *forecast, struct outcome *namespace)
{
    FOR_EACH (entry, &forecast->inventory->kinds) {
        FOR_EACH (object, &((const struct kind *)entry->value)->objects) {
            if (!text_equal((*object)->namespace, namespace->object->name))
                continue;
            struct outcome *inside =
                raise_fate(forecast, *object, namespace->fate, namespace, NULL);
            if (!inside->cascades)
                VEC_ADD(forecast->arena, &forecast->pending, inside);
            inside->cascades = true;
        }
    }
}

static void follow(struct forecast *forecast, struct outcome *outcome, const struct object *object)
{
    const struct inventory *inventory = forecast->inventory;
    if (object->volume_name)
        follow_volume(forecast, outcome);
    if (outcome->fate < FATE_AT_RISK)
        return;
    FOR_EACH (dependent, &object->dependents)
        follow_dependent(forecast, outcome, *dependent);
    FOR_EACH (key, &object->claim_keys)
        follow_claims(forecast, outcome, map_get(&inventory->claims_by_key, *key),
                      "an operator may delete it");

    const struct kind *defined =
        object_is(object, &CRDS) ? map_get(&inventory->kinds_by_crd, object->name) : NULL;
    for (size_t i = 0; defined && i < defined->objects.count; i++)
        raise_fate(forecast, defined->objects.items[i], outcome->fate, outcome, NULL);
    if (object_is(object, &NAMESPACES))
        follow_namespace(forecast, outcome);
}

static void drain(struct forecast *forecast)
{
    for (size_t i = 0; i < forecast->pending.count; i++) {
        struct outcome *outcome = forecast->pending.items[i];
        const struct object *object = map_get(&forecast->inventory->by_uid, outcome->object->uid);
        for (; object; object = object->alias)
            follow(forecast, outcome, object);
    }
    forecast->pending.count = 0;
}

/* Operators find claims by label too. This is the weakest link, so it is followed last. */
static void follow_labels(struct forecast *forecast)
{
    for (size_t i = 0; i < forecast->by_uid.count; i++) {
        struct outcome *outcome = forecast->by_uid.items[i].value;
        const struct object *object = outcome->object;
        if (outcome->fate >= FATE_AT_RISK && object->kind->crd && object_operator_finalizer(object))
            follow_claims(forecast, outcome, inventory_labelled_claims(forecast->inventory, object),
                          "a label names this resource, so its operator may delete it");
    }
}

void forecast_run(struct forecast *forecast)
{
    drain(forecast);
    follow_labels(forecast);
    drain(forecast);
    FOR_EACH (entry, &forecast->by_uid) {
        struct outcome *outcome = entry->value;
        struct outcomes *siblings = outcome->parent ? &outcome->parent->children : &forecast->roots;
        VEC_ADD(forecast->arena, siblings, outcome);
    }
}

const char *fate_name(enum fate fate)
{
    return fate == FATE_DELETED ? "deleted" : fate == FATE_AT_RISK ? "at-risk" : "stays";
}

struct kind_tally {
    const struct kind *kind;
    size_t count;
};

void tally_add(struct arena *arena, struct tally *tally, const struct object *object)
{
    struct kind_tally *row = map_get(&tally->by_kind, object->kind->resource.kind);
    if (!row) {
        row = NEW(arena, struct kind_tally);
        row->kind = object->kind;
        map_set(arena, &tally->by_kind, object->kind->resource.kind, row);
    }
    row->count++;
    tally->count++;
    if (object->volume)
        tally->size = quantity_add(tally->size, object->volume->size);
}

struct tally forecast_tally(struct arena *arena, const struct forecast *forecast, enum fate fate)
{
    struct tally tally = {0};
    FOR_EACH (entry, &forecast->by_uid) {
        const struct outcome *outcome = entry->value;
        if (outcome->fate == fate)
            tally_add(arena, &tally, outcome->object);
    }
    return tally;
}

const char *kind_count(struct arena *arena, const struct kind *kind, size_t count)
{
    const char *name = kind->resource.kind;
    if (count == 1)
        return text_format(arena, "1 %s", name);
    /* The plural, with the capitals of the kind. */
    char *plural = text_copy(arena, kind->resource.plural);
    for (size_t i = 0; plural[i] && tolower((unsigned char)name[i]) == plural[i]; i++)
        plural[i] = name[i];
    return text_format(arena, "%zu %s", count, plural);
}

const char *tally_format(struct arena *arena, const struct tally *tally)
{
    struct buf text = buf_new(arena);
    FOR_EACH (entry, &tally->by_kind) {
        const struct kind_tally *row = entry->value;
        buf_separate(&text, ", ");
        buf_add(&text, kind_count(arena, row->kind, row->count));
        if (tally->size && text_equal(entry->key, VOLUMES.kind))
            buf_format(&text, " (%s)", quantity_format_bytes(arena, tally->size));
    }
    return buf_text(&text);
}
