#include "cmd/nsaudit/model/index.h"

#include "cmd/nsaudit/model/well_known.h"
#include "common/model/resource.h"

#include <string.h>

/* For the inference of a home: what runs there says more than what is merely put there. */
enum {
    WORKLOAD_VOTES = 6,
    REFERENCE_VOTES = 4,
};

static const struct objects NONE;

static const char *key_of(struct arena *arena, const char *kind, const char *first,
                          const char *second)
{
    struct buf key = buf_new(arena);
    const char *const parts[] = {kind, "/", first, "/", second};
    FOR_EACH_IN (part, parts)
        buf_add(&key, text_or(*part, ""));
    return buf_text(&key);
}

static const struct objects *look_up(const struct map *index, const char *kind, const char *first,
                                     const char *second)
{
    struct arena *scratch = arena_new();
    const struct objects *found = map_get(index, key_of(scratch, kind, first, second));
    arena_free(scratch);
    return found ? found : &NONE;
}

static void file_under(struct arena *arena, struct map *index, const char *key,
                       struct object *object)
{
    struct objects *objects = map_get(index, key);
    if (!objects) {
        objects = NEW(arena, struct objects);
        map_set(arena, index, key, objects);
    }
    VEC_ADD(arena, objects, object);
}

static void index_name(struct inventory *inventory, const char *kind, const char *name,
                       struct object *object)
{
    struct arena *arena = inventory->arena;
    file_under(arena, &inventory->by_name, key_of(arena, kind, name, NULL), object);
    file_under(arena, &inventory->by_place, key_of(arena, kind, name, object->id.namespace),
               object);
}

/* Each goes in twice: for a search of its own namespace, and for one of all. */
static void index_labels(struct inventory *inventory, const char *kind, const struct labels *labels,
                         struct object *object)
{
    struct arena *arena = inventory->arena;
    FOR_EACH (label, labels) {
        const char *key = key_of(arena, kind, label->key, label->value);
        file_under(arena, &inventory->by_label, key_of(arena, key, NULL, NULL), object);
        if (object->id.namespace)
            file_under(arena, &inventory->by_label, key_of(arena, key, object->id.namespace, NULL),
                       object);
    }
}

static void index_object(struct inventory *inventory, struct object *object)
{
    object->neighbours.count = object->users.count = 0;
    index_name(inventory, object->id.kind, object->id.name, object);
    if (object->product_kind)
        index_name(inventory, object->product_kind, object->product_name, object);
    /* For references whose kind is unknown. */
    if (object->id.namespace && !inventory->is_live)
        index_name(inventory, NULL, object->id.name, object);
    index_labels(inventory, "Pod", &object->pod_labels, object);
    if (object_is(object, "Service"))
        index_labels(inventory, "Service", &object->labels, object);

    const char *namespace = object_is(object, "Namespace") ? object->id.name : object->id.namespace;
    if (namespace)
        map_add_key(inventory->arena, &inventory->namespaces, namespace);
    file_under(inventory->arena, &inventory->by_namespace, text_or(object->id.namespace, ""),
               object);
}

const struct objects *inventory_named(const struct inventory *inventory, const char *kind,
                                      const char *name)
{
    return look_up(&inventory->by_name, kind, name, NULL);
}

const struct objects *inventory_in(const struct inventory *inventory, const char *namespace)
{
    const struct objects *found = map_get(&inventory->by_namespace, namespace);
    return found ? found : &NONE;
}

struct object *inventory_find(const struct inventory *inventory, const char *kind,
                              const char *namespace, const char *name)
{
    const struct objects *found = look_up(&inventory->by_place, kind, name, namespace);
    return found->count ? found->items[0] : NULL;
}

bool inventory_has_listed(const struct inventory *inventory, const char *kind,
                          const char *namespace)
{
    struct arena *scratch = arena_new();
    bool listed = !inventory->is_live ||
                  map_has(&inventory->listed, key_of(scratch, kind, "", "")) ||
                  map_has(&inventory->listed, key_of(scratch, kind, namespace, ""));
    arena_free(scratch);
    return listed;
}

void inventory_set_listed(struct inventory *inventory, const char *kind, const char *namespace)
{
    map_set(inventory->arena, &inventory->listed, key_of(inventory->arena, kind, namespace, ""),
            NULL);
}

static const struct objects *labelled(const struct inventory *inventory, const char *kind,
                                      const char *key, const char *value, const char *namespace)
{
    return look_up(&inventory->by_label, key_of(inventory->arena, kind, key, value), namespace,
                   NULL);
}

/* Tests only the objects that have the selector's rarest label. NULL is every namespace. */
static struct objects selected_by(const struct inventory *inventory,
                                  const struct reference *reference, const char *namespace)
{
    const char *kind = reference->kind;
    const struct requirement *rarest = NULL;
    size_t fewest = SIZE_MAX;
    FOR_EACH (requirement, reference->selector) {
        size_t count = 0;
        FOR_EACH (value, &requirement->values)
            count += labelled(inventory, kind, requirement->key, *value, namespace)->count;
        if (requirement->operation == SELECT_IN && count < fewest) {
            rarest = requirement;
            fewest = count;
        }
    }
    struct objects selected = {0};
    bool of_pods = text_equal(kind, "Pod");
    for (size_t i = 0; rarest && i < rarest->values.count; i++) {
        const struct objects *objects =
            labelled(inventory, kind, rarest->key, rarest->values.items[i], namespace);
        FOR_EACH (object, objects)
            if (selector_matches(reference->selector,
                                 of_pods ? &(*object)->pod_labels : &(*object)->labels))
                VEC_ADD(inventory->arena, &selected, *object);
    }
    return selected;
}

static bool fits_group(const struct reference *reference, const struct object *object)
{
    return !reference->group || text_equal(reference->group, object->group);
}

const struct objects *inventory_candidates(const struct inventory *inventory,
                                           const struct reference *reference)
{
    struct arena *arena = inventory->arena;
    const char *key = reference->selector ? key_of(arena, "selector", reference->kind,
                                                   selector_format(arena, reference->selector))
                                          : key_of(arena, reference->kind,
                                                   text_or(reference->group, "*"), reference->name);
    struct objects *candidates = map_get(inventory->candidates, key);
    if (candidates)
        return candidates;
    candidates = NEW(arena, struct objects);
    map_set(arena, inventory->candidates, key, candidates);
    if (reference->selector) {
        *candidates = selected_by(inventory, reference, NULL);
        return candidates;
    }
    const struct objects *named = inventory_named(inventory, reference->kind, reference->name);
    FOR_EACH (object, named)
        if (fits_group(reference, *object))
            VEC_ADD(arena, candidates, *object);
    return candidates;
}

static void tie(struct arena *arena, struct reference *reference, struct object *target)
{
    VEC_ADD(arena, &reference->targets, target);
    VEC_ADD(arena, &target->users, reference);
    if (reference->implicit && target != reference->from && target->id.namespace) {
        VEC_ADD(arena, &target->neighbours, reference->from);
        VEC_ADD(arena, &reference->from->neighbours, target);
    }
}

/* The parameters of an admission policy's binding are of the kind that the policy says. */
static void take_kind_from_policy(const struct inventory *inventory, struct reference *reference)
{
    const struct object *binding = reference->from;
    const struct object *policy =
        inventory_find(inventory, text_before(inventory->arena, binding->id.kind, "Binding"), NULL,
                       binding->policy);
    if (policy)
        reference->kind = policy->defined_kind;
    if (!reference->kind)
        reference->traits |= GUESSED;
}

static void resolve(struct inventory *inventory, struct reference *reference)
{
    struct arena *arena = inventory->arena;
    reference->targets.count = 0;
    if (reference->implicit)
        reference->namespace = reference->from->id.namespace;
    if (!reference->namespaces.count && reference->namespace)
        VEC_ADD(arena, &reference->namespaces, reference->namespace);
    if (is_dns_label(reference->namespace) && !has_trait(reference, AMBIGUOUS))
        map_add_key(arena, &inventory->namespaces, reference->namespace);
    if (reference->name && !reference->kind && reference->from->policy)
        take_kind_from_policy(inventory, reference);

    if (reference->selector) {
        FOR_EACH (namespace, &reference->namespaces) {
            struct objects selected = selected_by(inventory, reference, *namespace);
            FOR_EACH (object, &selected)
                tie(arena, reference, *object);
        }
    } else if (reference->name) {
        const char *places[] = {reference->namespace, NULL};
        for (size_t i = 0; i < COUNT_OF(places) && !reference->targets.count; i++) {
            const struct objects *there =
                look_up(&inventory->by_place, reference->kind, reference->name, places[i]);
            FOR_EACH (object, there)
                if (fits_group(reference, *object) && !reference->targets.count)
                    tie(arena, reference, *object);
        }
    }
}

void inventory_link(struct inventory *inventory)
{
    inventory->by_name = inventory->by_place = inventory->by_label = (struct map){0};
    inventory->by_namespace = (struct map){0};
    inventory->candidates = NEW(inventory->arena, struct map);
    inventory->crowds = NEW(inventory->arena, struct map);
    if (inventory->home)
        map_add_key(inventory->arena, &inventory->namespaces, inventory->home);
    FOR_EACH (object, &inventory->objects)
        index_object(inventory, *object);
    FOR_EACH (object, &inventory->objects)
        FOR_EACH (reference, &(*object)->references)
            resolve(inventory, *reference);
}

/*
 * From the "# Source:" comment that Helm puts first, or what Helm 4 gives a post-renderer. If the
 * file starts with its own "---", the comment stands before that, so the search begins where the
 * last object ended.
 */
static const char *template_of(struct arena *arena, const struct document *document,
                               const struct object *last)
{
    const char *line = document->source->text, *found = NULL;
    if (last && last->document->start == document->start)
        return last->template;
    line += last ? last->document->end : 0;
    for (line += strspn(line, " \r\n"); *line == '#' || text_starts_with(line, "---");
         line += strspn(line, " \r\n")) {
        size_t length = strcspn(line, "\r\n");
        if (text_starts_with(line, "# Source: "))
            found = text_after(text_copy_bytes(arena, line, length), ": ");
        line += length;
    }
    /* A file under crds/ gets one comment for all its documents. */
    if (!found && last && object_is_under_crds(last))
        return last->template;
    return text_or(found,
                   object_annotation(document->object, "postrenderer.helm.sh/postrender-filename"));
}

static void read_documents(struct inventory *inventory, const struct documents *documents)
{
    struct arena *arena = inventory->arena;
    const struct object *last = NULL;
    FOR_EACH (document, documents) {
        struct object *object = object_read_identity(
            arena, object_ref_of(arena, NULL, document->object), document->object);
        object_read_references(arena, object, document->object);
        object->document = document;
        object->in_scope = true;
        object->template = template_of(
            arena, document, last && last->document->source == document->source ? last : NULL);
        if (object->template)
            object->install = text_before(arena, object->template, "/");
        VEC_ADD(arena, &inventory->objects, object);
        last = object;
    }
}

static void vote(struct arena *arena, struct map *votes, const char *namespace, size_t weight)
{
    if (text_is_empty(namespace))
        return;
    if (!map_has(votes, namespace))
        map_set(arena, votes, namespace, NEW(arena, size_t));
    *(size_t *)map_get(votes, namespace) += weight;
}

/* An object without a namespace lands in the home, so what refers to it tells where that is. */
static const char *infer_home(struct arena *arena, const struct objects *namespaced,
                              const struct objects *all)
{
    struct map votes = {0}, unplaced = {0};
    FOR_EACH (each, namespaced) {
        const struct object *object = *each;
        if (text_is_empty(object->id.namespace))
            map_set(arena, &unplaced, key_of(arena, object->id.kind, object->id.name, NULL), NULL);
        vote(arena, &votes, object->id.namespace, object->runs_pods ? WORKLOAD_VOTES : 1);
    }
    FOR_EACH (object, all) {
        FOR_EACH (each, &(*object)->references) {
            const struct reference *reference = *each;
            const struct well_known *known = well_known_find(reference->kind, reference->name);
            if (map_has(&unplaced, key_of(arena, reference->kind, reference->name, NULL)) &&
                !has_trait(reference, AMBIGUOUS))
                vote(arena, &votes, reference->namespace, REFERENCE_VOTES);
            else if (known && known->only_there && reference->implicit && !(*object)->id.namespace)
                vote(arena, &votes, known->namespace, 1);
        }
    }
    const struct map_entry *winner = NULL;
    FOR_EACH (entry, &votes)
        if (!winner || *(size_t *)entry->value > *(size_t *)winner->value)
            winner = entry;
    return winner ? winner->key : NULL;
}

static struct objects namespaced_objects(struct inventory *inventory)
{
    struct map definitions = {0};
    struct objects namespaced = {0};
    FOR_EACH (object, &inventory->objects)
        if (object_is(*object, "CustomResourceDefinition") && (*object)->defined_kind)
            map_set(inventory->arena, &definitions, (*object)->defined_kind, *object);
    FOR_EACH (each, &inventory->objects) {
        struct object *object = *each;
        const struct object *crd =
            group_is_built_in(object->group) ? NULL : map_get(&definitions, object->id.kind);
        if (crd ? crd->defines_cluster_wide : kind_is_cluster_wide(object->id.kind))
            object->id.namespace = NULL;
        else
            VEC_ADD(inventory->arena, &namespaced, object);
    }
    return namespaced;
}

struct inventory *inventory_of_documents(struct arena *arena, const struct documents *documents,
                                         const char *home)
{
    struct inventory *inventory = NEW(arena, struct inventory);
    *inventory = (struct inventory){.arena = arena, .home = home, .home_is_inferred = !home};
    read_documents(inventory, documents);
    struct objects namespaced = namespaced_objects(inventory);
    const char *inferred = home ? NULL : infer_home(arena, &namespaced, &inventory->objects);
    inventory->home = text_or(home, text_or(inferred, "default"));
    FOR_EACH (object, &namespaced) {
        if (inferred && text_is_empty((*object)->id.namespace))
            VEC_ADD(arena, &inventory->placed_by_guess, *object);
        (*object)->id.namespace = text_or((*object)->id.namespace, inventory->home);
    }
    inventory_link(inventory);
    return inventory;
}
