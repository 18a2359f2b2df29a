#include "cmd/nsaudit/model/index.h"

#include "common/base/buf.h"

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

static const struct objects *look_up(const struct map *map, const char *kind, const char *first,
                                     const char *second)
{
    struct arena *scratch = arena_new();
    const struct objects *found = map_get(map, key_of(scratch, kind, first, second));
    arena_free(scratch);
    return found ? found : &NONE;
}

static void add_under(struct arena *arena, struct map *map, const char *key, struct object *object)
{
    struct objects *objects = map_get(map, key);
    if (!objects) {
        objects = NEW(arena, struct objects);
        map_set(arena, map, key, objects);
    }
    VEC_ADD(arena, objects, object);
}

static void add_name(struct object_index *index, const char *kind, const char *name,
                     struct object *object)
{
    struct arena *arena = index->arena;
    add_under(arena, &index->by_name, key_of(arena, kind, name, NULL), object);
    add_under(arena, &index->by_full_name, key_of(arena, kind, name, object->id.namespace), object);
}

/* Each label goes in twice: for a search of all namespaces, and for a search of the object's. */
static void add_labels(struct object_index *index, const char *kind, const struct labels *labels,
                       struct object *object)
{
    struct arena *arena = index->arena;
    const char *namespace = object->id.namespace;
    FOR_EACH (label, labels) {
        const char *key = key_of(arena, kind, label->key, label->value);
        add_under(arena, &index->by_label, key_of(arena, key, NULL, NULL), object);
        if (namespace)
            add_under(arena, &index->by_label, key_of(arena, key, namespace, NULL), object);
    }
}

static void add_object(struct object_index *index, struct object *object)
{
    object->links.neighbours.count = 0;
    object->links.users.count = 0;
    add_name(index, object->id.kind, object->id.name, object);
    FOR_EACH (name, &object->generated_names)
        add_name(index, object->generated_kind, *name, object);
    /* A reference whose kind is unknown looks for the name alone. */
    if (object->id.namespace && !index->is_live)
        add_name(index, NULL, object->id.name, object);
    add_labels(index, "Pod", &object->pod_labels, object);
    if (object_is(object, "Service"))
        add_labels(index, "Service", &object->labels, object);

    const char *namespace = object_is(object, "Namespace") ? object->id.name : object->id.namespace;
    if (namespace)
        map_add_key(index->arena, &index->namespaces, namespace);
    const char *chart_namespace = text_or(object->chart_namespace, object->id.namespace);
    if (object->installs_chart && chart_namespace)
        map_add_key(index->arena, &index->unopened, chart_namespace);
    add_under(index->arena, &index->by_namespace, text_or(object->id.namespace, ""), object);
}

const char *install_namespace_of(const struct object_index *index, const struct object *object)
{
    return index->has_many_roots ? object->file.root->namespace : index->install_namespace;
}

bool install_namespace_is_inferred(const struct object_index *index, const struct object *object)
{
    if (index->has_many_roots)
        return object->file.root->namespace_is_inferred;
    return index->namespace_is_inferred;
}

const struct objects *index_named(const struct object_index *index, const char *kind,
                                  const char *name)
{
    return look_up(&index->by_name, kind, name, NULL);
}

const struct objects *index_in(const struct object_index *index, const char *namespace)
{
    const struct objects *found = map_get(&index->by_namespace, namespace);
    return found ? found : &NONE;
}

struct object *index_find(const struct object_index *index, const char *kind, const char *namespace,
                          const char *name)
{
    const struct objects *found = look_up(&index->by_full_name, kind, name, namespace);
    return found->count ? found->items[0] : NULL;
}

bool index_has_listed(const struct object_index *index, const char *kind, const char *namespace)
{
    if (!index->is_live)
        return true;
    struct arena *scratch = arena_new();
    bool is_listed = map_has(&index->listed, key_of(scratch, kind, NULL, NULL)) ||
                     map_has(&index->listed, key_of(scratch, kind, namespace, NULL));
    arena_free(scratch);
    return is_listed;
}

void index_set_listed(struct object_index *index, const char *kind, const char *namespace)
{
    map_set(index->arena, &index->listed, key_of(index->arena, kind, namespace, NULL), NULL);
}

static const struct objects *labelled(const struct object_index *index, const char *kind,
                                      const char *key, const char *value, const char *namespace)
{
    return look_up(&index->by_label, key_of(index->arena, kind, key, value), namespace, NULL);
}

/* The "in" requirement that the fewest objects meet, or NULL. */
static const struct requirement *rarest_requirement(const struct object_index *index,
                                                    const struct reference *reference,
                                                    const char *namespace)
{
    const struct requirement *rarest = NULL;
    size_t fewest = SIZE_MAX;
    FOR_EACH (requirement, reference->selector) {
        size_t count = 0;
        FOR_EACH (value, &requirement->values)
            count += labelled(index, reference->kind, requirement->key, *value, namespace)->count;
        if (requirement->operation == SELECT_IN && count < fewest) {
            rarest = requirement;
            fewest = count;
        }
    }
    return rarest;
}

/* Tests only the objects that have the selector's rarest label. NULL is every namespace. */
static struct objects selected_by(const struct object_index *index,
                                  const struct reference *reference, const char *namespace)
{
    struct objects selected = {0};
    const struct requirement *rarest = rarest_requirement(index, reference, namespace);
    if (!rarest)
        return selected;
    bool selects_pods = text_equal(reference->kind, "Pod");
    FOR_EACH (value, &rarest->values) {
        const struct objects *objects =
            labelled(index, reference->kind, rarest->key, *value, namespace);
        FOR_EACH (each, objects) {
            struct object *object = *each;
            const struct labels *labels = selects_pods ? &object->pod_labels : &object->labels;
            if (selector_matches(reference->selector, labels))
                VEC_ADD(index->arena, &selected, object);
        }
    }
    return selected;
}

static bool fits_group(const struct reference *reference, const struct object *object)
{
    return !reference->group || text_equal(reference->group, object->group);
}

/* References with the same key have the same candidates. */
static const char *candidates_key(struct arena *arena, const struct reference *reference)
{
    if (reference->selector)
        return key_of(arena, "selector", reference->kind,
                      selector_format(arena, reference->selector));
    return key_of(arena, reference->kind, text_or(reference->group, "*"), reference->name);
}

const struct objects *index_candidates(const struct object_index *index,
                                       const struct reference *reference)
{
    struct arena *arena = index->arena;
    const char *key = candidates_key(arena, reference);
    struct objects *candidates = map_get(index->candidates, key);
    if (candidates)
        return candidates;
    candidates = NEW(arena, struct objects);
    map_set(arena, index->candidates, key, candidates);
    if (reference->selector) {
        *candidates = selected_by(index, reference, NULL);
        return candidates;
    }
    const struct objects *named = index_named(index, reference->kind, reference->name);
    FOR_EACH (object, named)
        if (fits_group(reference, *object))
            VEC_ADD(arena, candidates, *object);
    return candidates;
}

static void link_target(struct arena *arena, struct reference *reference, struct object *target)
{
    VEC_ADD(arena, &reference->targets, target);
    /* A query only watches its target, so it has no say in where that belongs. */
    if (has_trait(reference, IN_QUERY))
        return;
    VEC_ADD(arena, &target->links.users, reference);
    if (reference->implicit && target != reference->from && target->id.namespace) {
        VEC_ADD(arena, &target->links.neighbours, reference->from);
        VEC_ADD(arena, &reference->from->links.neighbours, target);
    }
}

/* The parameters of an admission policy's binding are of the kind that the policy says. */
static void take_kind_from_policy(const struct object_index *index, struct reference *reference)
{
    const struct object *binding = reference->from;
    const char *policy_kind = text_before(index->arena, binding->id.kind, "Binding");
    const struct object *policy = index_find(index, policy_kind, NULL, binding->policy);
    if (policy)
        reference->kind = policy->defined_kind;
    if (!reference->kind)
        reference->traits |= GUESSED;
}

static struct object *named_target(const struct object_index *index,
                                   const struct reference *reference, const char *namespace)
{
    const struct objects *named =
        look_up(&index->by_full_name, reference->kind, reference->name, namespace);
    FOR_EACH (object, named)
        if (fits_group(reference, *object))
            return *object;
    return NULL;
}

static void resolve_name(struct object_index *index, struct reference *reference)
{
    if (!reference->kind && reference->from->policy)
        take_kind_from_policy(index, reference);
    struct object *target = named_target(index, reference, reference->namespace);
    /* A cluster-wide target is found whichever namespace the reference gives. */
    if (!target)
        target = named_target(index, reference, NULL);
    if (target)
        link_target(index->arena, reference, target);
}

static void resolve_selector(struct object_index *index, struct reference *reference)
{
    FOR_EACH (namespace, &reference->namespaces) {
        struct objects selected = selected_by(index, reference, *namespace);
        FOR_EACH (object, &selected)
            link_target(index->arena, reference, *object);
    }
}

/*
 * Services with one selector share their targets. Each later one is linked to the first target
 * alone, which ties them all together without a link for every pair.
 */
static void resolve_service(struct object_index *index, struct reference *reference,
                            struct map *first_services)
{
    struct arena *arena = index->arena;
    const char *key = key_of(arena, reference->namespace, candidates_key(arena, reference), NULL);
    const struct reference *first = map_get(first_services, key);
    if (!first) {
        map_set(arena, first_services, key, reference);
        resolve_selector(index, reference);
    } else if (first->targets.count) {
        link_target(arena, reference, first->targets.items[0]);
        reference->targets = first->targets;
    }
}

static bool is_service_selector(const struct reference *reference)
{
    return reference->selector && reference->implicit && reference->namespaces.count == 1 &&
           text_equal(reference->namespaces.items[0], reference->namespace) &&
           object_is(reference->from, "Service");
}

static void resolve(struct object_index *index, struct reference *reference,
                    struct map *first_services)
{
    reference->targets = (struct objects){0};
    if (reference->implicit)
        reference->namespace = reference->from->id.namespace;
    if (!reference->namespaces.count && reference->namespace)
        VEC_ADD(index->arena, &reference->namespaces, reference->namespace);
    if (is_dns_label(reference->namespace) && !has_trait(reference, AMBIGUOUS))
        map_add_key(index->arena, &index->namespaces, reference->namespace);

    if (is_service_selector(reference))
        resolve_service(index, reference, first_services);
    else if (reference->selector)
        resolve_selector(index, reference);
    else if (reference->name)
        resolve_name(index, reference);
}

void index_link(struct object_index *index)
{
    index->by_name = (struct map){0};
    index->by_full_name = (struct map){0};
    index->by_label = (struct map){0};
    index->by_namespace = (struct map){0};
    index->candidates = NEW(index->arena, struct map);
    index->same_name_samples = NEW(index->arena, struct map);
    if (index->install_namespace)
        map_add_key(index->arena, &index->namespaces, index->install_namespace);
    FOR_EACH (object, &index->objects)
        add_object(index, *object);
    struct map first_services = {0};
    FOR_EACH (object, &index->objects)
        FOR_EACH (reference, &(*object)->references)
            resolve(index, *reference, &first_services);
}
