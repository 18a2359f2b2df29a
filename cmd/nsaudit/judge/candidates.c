#include "cmd/nsaudit/judge/candidates.h"

bool same_install(const struct object *a, const struct object *b)
{
    return a->install && text_equal(a->install, b->install);
}

bool is_at_home(const struct inventory *inventory, const struct object *object)
{
    /* Across a whole cluster, each release has a home of its own. */
    const char *home =
        text_or(inventory->home, text_before(inventory->arena, object->install, "/"));
    return home && text_equal(object->id.namespace, home);
}

static bool is_in_use(const struct object *object)
{
    return object->users.count || object->neighbours.count;
}

static bool serves_workload(const struct object *object)
{
    FOR_EACH (neighbour, &object->neighbours)
        if ((*neighbour)->runs_pods)
            return true;
    return false;
}

static bool is_related_live(const struct inventory *inventory, const struct reference *reference,
                            const struct object *target)
{
    const struct object *from = reference->from;
    if (reference->implicit)
        return false;
    if (text_equal(target->id.namespace, from->id.namespace) ||
        (from->in_scope && inventory->home && is_at_home(inventory, target)))
        return true;
    return target->in_scope && !from->install &&
           (has_trait(reference, CALLED | INJECTS_CA | GRANTS) || reference->selector);
}

/* Plain files can hold many applications, each with a Secret called "tls" and a Service "db". */
static bool is_related_in_files(const struct inventory *inventory,
                                const struct reference *reference, const struct object *target)
{
    const struct object *from = reference->from;
    if (reference->implicit)
        return !is_in_use(target) ||
               (!from->neighbours.count && !(from->runs_pods && serves_workload(target)));
    bool expects_it_home = !from->id.namespace && !inventory->home_is_inferred &&
                           text_equal(reference->namespace, inventory->home);
    return expects_it_home || is_at_home(inventory, target) || !is_in_use(target) ||
           text_equal(target->id.namespace, from->id.namespace) ||
           has_trait(reference, CALLED | INJECTS_CA);
}

bool is_related(const struct inventory *inventory, const struct reference *reference,
                const struct object *target)
{
    if (reference->from->install && target->install)
        return same_install(reference->from, target);
    return inventory->is_live ? is_related_live(inventory, reference, target)
                              : is_related_in_files(inventory, reference, target);
}

/* Samples of the namesakes of one reference. */
struct crowd {
    struct map by_sort, by_install, by_namespace;
};

/* All that the judges ask of a namesake, apart from its install and its namespace. */
static const char *sort_of(struct arena *arena, const struct object *object)
{
    return text_format(arena, "%d%d%d%d%d%d", object->install != NULL, object->in_scope,
                       object->is_alias, object->is_copied, is_in_use(object),
                       serves_workload(object));
}

static const struct crowd *crowd_of(const struct inventory *inventory, const struct objects *all)
{
    struct arena *arena = inventory->arena;
    const char *key = address_key(arena, all);
    struct crowd *crowd = map_get(inventory->crowds, key);
    if (crowd)
        return crowd;
    crowd = NEW(arena, struct crowd);
    map_set(arena, inventory->crowds, key, crowd);
    FOR_EACH (each, all) {
        struct object *object = *each;
        samples_add(arena, &crowd->by_sort, sort_of(arena, object), object);
        if (object->install)
            samples_add(arena, &crowd->by_install, object->install, object);
        if (object->id.namespace)
            samples_add(arena, &crowd->by_namespace, object->id.namespace, object);
    }
    return crowd;
}

static void add_missing(struct arena *arena, struct objects *list, struct objects more)
{
    FOR_EACH (object, &more) {
        bool is_there = false;
        FOR_EACH (other, list)
            is_there |= *other == *object;
        if (!is_there)
            VEC_ADD(arena, list, *object);
    }
}

static struct objects sample_namesakes(const struct inventory *inventory,
                                       const struct reference *reference)
{
    const struct objects *all = inventory_candidates(inventory, reference);
    if (all->count <= SAMPLE_SIZE)
        return *all;
    struct arena *arena = inventory->arena;
    const struct crowd *crowd = crowd_of(inventory, all);
    struct objects sample = {0};
    add_missing(arena, &sample, samples_get(&crowd->by_install, reference->from->install));
    add_missing(arena, &sample, samples_get(&crowd->by_namespace, reference->from->id.namespace));
    add_missing(arena, &sample, samples_get(&crowd->by_namespace, inventory->home));
    FOR_EACH (sort, &crowd->by_sort)
        add_missing(arena, &sample, samples_get(&crowd->by_sort, sort->key));
    return sample;
}

struct objects namesakes_anywhere(const struct inventory *inventory,
                                  const struct reference *reference)
{
    struct objects all = sample_namesakes(inventory, reference), kept = {0};
    FOR_EACH (each, &all) {
        struct object *object = *each;
        /* An alias is named after what it stands for, which is elsewhere by design. */
        bool stands_in = object->is_alias && has_trait(reference, IN_TEXT);
        if (object != reference->from && object->id.namespace && !stands_in)
            VEC_ADD(inventory->arena, &kept, object);
    }
    return kept;
}

struct objects namesakes_in_scope(const struct inventory *inventory,
                                  const struct reference *reference)
{
    struct objects all = namesakes_anywhere(inventory, reference), kept = {0};
    FOR_EACH (object, &all)
        if (reference->from->in_scope || (*object)->in_scope)
            VEC_ADD(inventory->arena, &kept, *object);
    return kept;
}

static bool share_application(const struct object *a, const struct object *b)
{
    /* An instance tells two installs of one application apart, so it goes first. */
    static const char *const keys[] = {"app.kubernetes.io/instance", "app.kubernetes.io/name",
                                       "app"};
    FOR_EACH_IN (key, keys) {
        const char *first = labels_get(&a->labels, *key), *second = labels_get(&b->labels, *key);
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
    FOR_EACH (user, &workload->users)
        if ((*user)->from == service)
            return true;
    return false;
}

/* As "db-0.db.shop.svc" does. */
static bool names_one_pod(const struct site *site)
{
    size_t dots = 0;
    for (size_t at = site->phrase.start; at < site->namespace.start; at++)
        dots += site->text[at] == '.';
    return dots > 1;
}

bool would_call_itself(const struct reference *reference, const struct objects *services)
{
    const struct object *from = reference->from;
    if (!has_trait(reference, IN_TEXT) || names_one_pod(&reference->site))
        return false;
    FOR_EACH (service, services) {
        if (selects(*service, from))
            return true;
        FOR_EACH (reader, &from->neighbours)
            if (object_is(from, "ConfigMap") && selects(*service, *reader))
                return true;
    }
    return false;
}

bool may_be_misplaced(const struct inventory *inventory, const struct objects *targets)
{
    FOR_EACH (target, targets) {
        if (!object_is(*target, "Service") || is_at_home(inventory, *target))
            continue;
        FOR_EACH (reference, &(*target)->references)
            if ((*reference)->selector && !(*reference)->targets.count)
                return true;
    }
    return false;
}

bool targets_have_twin(const struct inventory *inventory, const struct reference *reference,
                       const struct objects *targets)
{
    const struct object *from = reference->from;
    FOR_EACH (target, targets)
        if (!inventory_find(inventory, from->id.kind, (*target)->id.namespace, from->id.name))
            return false;
    return text_equal(reference->namespace, from->id.namespace);
}

bool was_ousted(const struct inventory *inventory, const struct reference *reference,
                const struct object *namesake)
{
    if (!has_trait(reference, GRANTS | CALLED) || !namesake->in_scope || namesake->install)
        return false;
    FOR_EACH (user, &namesake->users)
        if (!(*user)->from->id.namespace)
            return false;
    FOR_EACH (each, &namesake->neighbours) {
        const struct object_ref *id = &(*each)->id;
        if ((*each)->runs_pods && !(*each)->has_owner &&
            inventory_find(inventory, id->kind, reference->namespace, id->name))
            return true;
    }
    return false;
}

/* A Service for pods that the input does not have is where it must be. */
static bool fronts_other_pods(const struct inventory *inventory, const struct object *object)
{
    FOR_EACH (reference, &object->references)
        if ((*reference)->selector && !inventory_candidates(inventory, *reference)->count)
            return true;
    return false;
}

/* In a chart that ignores its namespace neither end is at home, and the lonelier one has left. */
static bool strays_more(const struct inventory *inventory, const struct object *a,
                        const struct object *b)
{
    if (is_at_home(inventory, a) || is_at_home(inventory, b))
        return !is_at_home(inventory, a);
    return inventory_in(inventory, a->id.namespace)->count <
           inventory_in(inventory, b->id.namespace)->count;
}

struct object *stray_end(const struct inventory *inventory, const struct reference *reference,
                         const struct objects *targets)
{
    struct object *target = targets->items[0];
    if (reference->selector && fronts_other_pods(inventory, target))
        return reference->implicit ? reference->from : NULL;
    if (reference->implicit)
        return only_namespace(targets) && strays_more(inventory, target, reference->from)
                   ? target
                   : reference->from;
    bool looks_home = inventory->home && text_equal(reference->namespace, inventory->home);
    return looks_home && targets->count == 1 && !target->runs_pods && !serves_workload(target) &&
                   !target->users.count && !inventory->is_live
               ? target
               : NULL;
}
