#include "cmd/nsaudit/judge/candidates.h"

bool same_install(const struct object *a, const struct object *b)
{
    return a->install && text_equal(a->install, b->install);
}

bool same_root(const struct object *a, const struct object *b)
{
    return a->file.root == b->file.root;
}

bool is_in_install_namespace(const struct object_index *index, const struct object *object)
{
    /* Across a whole cluster, each release has its own install namespace. */
    const char *namespace = text_or(install_namespace_of(index, object),
                                    text_before(index->arena, object->install, "/"));
    return namespace && text_equal(object->id.namespace, namespace);
}

bool is_in_use(const struct object *object)
{
    return object->links.users.count || object->links.neighbours.count;
}

bool serves_workload(const struct object *object)
{
    FOR_EACH (neighbour, &object->links.neighbours)
        if ((*neighbour)->runs_pods)
            return true;
    return false;
}

static bool is_related_live(const struct object_index *index, const struct reference *reference,
                            const struct object *target)
{
    const struct object *from = reference->from;
    if (reference->implicit)
        return false;
    if (text_equal(target->id.namespace, from->id.namespace))
        return true;
    if (from->in_scope && index->install_namespace && is_in_install_namespace(index, target))
        return true;
    if (!target->in_scope || from->install)
        return false;
    return has_trait(reference, CALLED | INJECTS_CA | GRANTS) || reference->selector;
}

static bool is_related_implicitly(const struct object *from, const struct object *target)
{
    if (!is_in_use(target))
        return true;
    if (from->links.neighbours.count)
        return false;
    /* A target that serves another workload is that workload's. */
    return !from->runs_pods || !serves_workload(target);
}

static bool names_given_namespace(const struct object_index *index,
                                  const struct reference *reference)
{
    return !install_namespace_is_inferred(index, reference->from) &&
           text_equal(reference->namespace, install_namespace_of(index, reference->from));
}

/* Plain files can hold many applications, each with a Secret called "tls" and a Service "db". */
static bool is_related_in_files(const struct object_index *index, const struct reference *reference,
                                const struct object *target)
{
    const struct object *from = reference->from;
    /* A repository has all of its cluster's sources, so no other file can bring this one. */
    if (index->has_many_roots && has_trait(reference, MAY_CROSS))
        return true;
    if (reference->implicit)
        return is_related_implicitly(from, target);
    if (!from->id.namespace && names_given_namespace(index, reference))
        return true;
    if (is_in_install_namespace(index, target) || !is_in_use(target))
        return true;
    return text_equal(target->id.namespace, from->id.namespace) ||
           has_trait(reference, CALLED | INJECTS_CA);
}

bool is_related(const struct object_index *index, const struct reference *reference,
                const struct object *target)
{
    if (!same_root(reference->from, target))
        return !reference->implicit || has_trait(reference, MAY_CROSS) || !is_in_use(target);
    if (reference->from->install && target->install)
        return same_install(reference->from, target);
    if (index->is_live)
        return is_related_live(index, reference, target);
    return is_related_in_files(index, reference, target);
}

/* Samples of the many objects that have one name. */
struct same_name_samples {
    struct map by_category, by_install, by_namespace;
};

/* Sums up all that the checks ask about a candidate, apart from its install and its namespace. */
static const char *category_of(struct arena *arena, const struct object *object)
{
    return text_format(arena, "%d%d%d%d%d%d", object->install != NULL, object->in_scope,
                       object->is_alias, object->is_copied, is_in_use(object),
                       serves_workload(object));
}

static const struct same_name_samples *samples_of(const struct object_index *index,
                                                  const struct objects *all)
{
    struct arena *arena = index->arena;
    const char *key = address_key(arena, all);
    struct same_name_samples *samples = map_get(index->same_name_samples, key);
    if (samples)
        return samples;
    samples = NEW(arena, struct same_name_samples);
    map_set(arena, index->same_name_samples, key, samples);
    FOR_EACH (each, all) {
        struct object *object = *each;
        samples_add(arena, &samples->by_category, category_of(arena, object), object);
        if (object->install)
            samples_add(arena, &samples->by_install, object->install, object);
        if (object->id.namespace)
            samples_add(arena, &samples->by_namespace, object->id.namespace, object);
    }
    return samples;
}

static bool contains(const struct objects *list, const struct object *object)
{
    FOR_EACH (other, list)
        if (*other == object)
            return true;
    return false;
}

static void add_missing(struct arena *arena, struct objects *list, struct objects more)
{
    FOR_EACH (object, &more)
        if (!contains(list, *object))
            VEC_ADD(arena, list, *object);
}

static struct objects sample_candidates(const struct object_index *index,
                                        const struct reference *reference)
{
    const struct objects *all = index_candidates(index, reference);
    if (all->count <= SAMPLE_SIZE)
        return *all;
    struct arena *arena = index->arena;
    const struct object *from = reference->from;
    const struct same_name_samples *samples = samples_of(index, all);
    struct objects sample = {0};
    add_missing(arena, &sample, samples_get(&samples->by_install, from->install));
    add_missing(arena, &sample, samples_get(&samples->by_namespace, from->id.namespace));
    add_missing(arena, &sample,
                samples_get(&samples->by_namespace, install_namespace_of(index, from)));
    FOR_EACH (category, &samples->by_category)
        add_missing(arena, &sample, samples_get(&samples->by_category, category->key));
    return sample;
}

struct objects same_name_anywhere(const struct object_index *index,
                                  const struct reference *reference)
{
    struct objects all = sample_candidates(index, reference);
    struct objects kept = {0};
    FOR_EACH (each, &all) {
        struct object *object = *each;
        /* An alias is named after what it stands for, which is elsewhere by design. */
        bool stands_in = object->is_alias && has_trait(reference, IN_TEXT);
        if (object != reference->from && object->id.namespace && !stands_in)
            VEC_ADD(index->arena, &kept, object);
    }
    return kept;
}

struct objects same_name_in_scope(const struct object_index *index,
                                  const struct reference *reference)
{
    struct objects all = same_name_anywhere(index, reference);
    struct objects kept = {0};
    FOR_EACH (object, &all)
        if (reference->from->in_scope || (*object)->in_scope)
            VEC_ADD(index->arena, &kept, *object);
    return kept;
}

static bool share_application(const struct object *a, const struct object *b)
{
    /* An instance tells two installs of one application apart, so it goes first. */
    static const char *const keys[] = {"app.kubernetes.io/instance", "app.kubernetes.io/name",
                                       "app"};
    FOR_EACH_IN (key, keys) {
        const char *first = labels_get(&a->labels, *key);
        const char *second = labels_get(&b->labels, *key);
        if (!text_is_empty(first) && !text_is_empty(second))
            return text_equal(first, second);
    }
    return false;
}

bool shares_more_than_name(const struct object *from, const struct objects *targets)
{
    FOR_EACH (target, targets)
        if (same_install(from, *target) || share_application(from, *target) ||
            text_equal(from->id.namespace, (*target)->id.namespace))
            return true;
    return false;
}

static bool selects(const struct object *service, const struct object *workload)
{
    FOR_EACH (reference, &service->references)
        FOR_EACH (target, &(*reference)->targets)
            if (*target == workload)
                return true;
    return false;
}

/* As "db-0.db.shop.svc" does. */
static bool names_one_pod(const struct field_location *field)
{
    size_t dots = 0;
    for (size_t at = field->phrase.start; at < field->namespace.start; at++)
        if (field->text[at] == '.')
            dots++;
    return dots > 1;
}

bool would_call_itself(const struct reference *reference, const struct objects *services)
{
    const struct object *from = reference->from;
    if (!has_trait(reference, IN_TEXT) || names_one_pod(&reference->field))
        return false;
    FOR_EACH (service, services) {
        if (selects(*service, from))
            return true;
        FOR_EACH (reader, &from->links.neighbours)
            if (object_is(from, "ConfigMap") && selects(*service, *reader))
                return true;
    }
    return false;
}

bool may_be_misplaced(const struct object_index *index, const struct objects *targets)
{
    FOR_EACH (target, targets) {
        if (!object_is(*target, "Service") || is_in_install_namespace(index, *target))
            continue;
        FOR_EACH (reference, &(*target)->references)
            if ((*reference)->selector && !(*reference)->targets.count)
                return true;
    }
    return false;
}

bool targets_have_own_copy(const struct object_index *index, const struct reference *reference,
                           const struct objects *targets)
{
    const struct object *from = reference->from;
    FOR_EACH (target, targets)
        if (!index_find(index, from->id.kind, (*target)->id.namespace, from->id.name))
            return false;
    return text_equal(reference->namespace, from->id.namespace);
}

static bool any_has_copy_in(const struct object_index *index, const struct objects *objects,
                            const char *namespace)
{
    FOR_EACH (each, objects) {
        const struct object *workload = *each;
        if (!workload->runs_pods || workload->live.has_owner)
            continue;
        if (index_find(index, workload->id.kind, namespace, workload->id.name))
            return true;
    }
    return false;
}

bool was_taken_over(const struct object_index *index, const struct reference *reference,
                    const struct object *candidate)
{
    if (!has_trait(reference, GRANTS | CALLED) || !candidate->in_scope || candidate->install)
        return false;
    FOR_EACH (user, &candidate->links.users)
        if (!(*user)->from->id.namespace)
            return false;
    FOR_EACH (own, &candidate->references)
        if ((*own)->implicit && any_has_copy_in(index, &(*own)->targets, reference->namespace))
            return true;
    return any_has_copy_in(index, &candidate->links.neighbours, reference->namespace);
}
