#include "tests/unit/crdwait/judge/apply/bundles.h"

static struct discovery *with_built_in_types(const char *live)
{
    static const struct resource *const types[] = {
        &NAMESPACES, &SERVICES,      &SECRETS,           &CONFIG_MAPS,  &DEPLOYMENTS, &CRDS,
        &ROLES,      &ROLE_BINDINGS, &MUTATING_WEBHOOKS, &API_SERVICES, &JOBS,
    };
    struct discovery *discovery = discovery_of(live);
    FOR_EACH_IN (type, types) {
        if (discovery_find_kind(discovery, (*type)->group, "v1", (*type)->kind))
            continue;
        struct resource *copy = NEW(scratch(), struct resource);
        *copy = **type;
        discovery_add(discovery, copy);
    }
    return discovery;
}

static void shuffle(struct documents *documents, unsigned seed)
{
    for (size_t i = documents->count; seed && i > 1; i--) {
        size_t other = (size_t)rand_r(&seed) % i;
        struct document swapped = documents->items[i - 1];
        documents->items[i - 1] = documents->items[other];
        documents->items[other] = swapped;
    }
}

struct planned plan_of(const struct world *world, unsigned seed)
{
    struct world flags = *world;
    flags.file = NULL;
    struct cache *cache = cache_of(&flags);
    struct wait_spec *spec = NEW(scratch(), struct wait_spec);
    *spec = *cache->spec;
    spec->stage = STAGE_READY;
    spec->timeout = MINUTE;
    cache->spec = spec;
    cache->discovery = with_built_in_types(world->live);
    struct documents documents = documents_of(world->file);
    shuffle(&documents, seed);

    struct planned planned;
    do {
        load_what_was_asked(cache, world);
        cache->incomplete = false;
        planned = (struct planned){.judge = {.arena = scratch(), .cache = cache}};
        planned.bundle =
            bundle_of(scratch(), &documents, cache->discovery, "shop", &planned.findings);
        plan_needs(&planned.judge, &planned.bundle, &planned.findings);
        plan_waves(&planned.bundle);
        check_destinations(&planned.judge, &planned.bundle, &planned.findings);
        check_terminating_crds(&planned.judge, &planned.bundle, &planned.findings);
    } while (cache->incomplete);
    return planned;
}

static const char *name_of(const struct step *step)
{
    return object_key(scratch(), step->ref.kind, step->ref.name);
}

struct step *step_named(const struct bundle *bundle, const char *name)
{
    FOR_EACH (step, &bundle->steps)
        if (text_equal(name_of(*step), name))
            return *step;
    cr_assert_fail("the bundle has no %s", name);
    return NULL;
}

const char *names_of(const struct steps *steps)
{
    struct strings names = {0};
    FOR_EACH (step, steps)
        VEC_ADD(scratch(), &names, name_of(*step));
    return joined(names);
}
