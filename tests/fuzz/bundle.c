/* Any bundle can be planned for an empty cluster, with no step in a wave before one that it needs.
 */
#include "cmd/crdwait/judge/apply/apply.h"
#include "tests/fuzz/fuzz.h"

static struct discovery *built_in_types(struct arena *arena)
{
    static const struct resource *const types[] = {
        &NAMESPACES, &SERVICES,      &SECRETS,           &CONFIG_MAPS,  &DEPLOYMENTS, &CRDS,
        &ROLES,      &ROLE_BINDINGS, &MUTATING_WEBHOOKS, &API_SERVICES, &JOBS,
    };
    struct discovery *discovery = NEW(arena, struct discovery);
    *discovery = (struct discovery){.arena = arena, .done = true};
    FOR_EACH_IN (type, types) {
        struct resource *copy = NEW(arena, struct resource);
        *copy = **type;
        discovery_add(discovery, copy);
    }
    return discovery;
}

static struct bundle plan(struct arena *arena, const struct documents *documents)
{
    struct wait_spec spec = {.stage = STAGE_READY};
    struct cache cache = {.arena = arena, .spec = &spec, .discovery = built_in_types(arena)};
    struct bundle bundle;
    do {
        FOR_EACH (entry, &cache.collections)
            ((struct collection *)entry->value)->is_loading = false;
        cache.incomplete = false;
        struct judge_context judge = {.arena = arena, .cache = &cache};
        struct findings findings = {0};
        bundle = bundle_of(arena, documents, cache.discovery, "shop", &findings);
        plan_needs(&judge, &bundle, &findings);
        plan_waves(&bundle);
        check_destinations(&judge, &bundle, &findings);
    } while (cache.incomplete);
    return bundle;
}

FUZZ(arena, text, length)
{
    struct error err;
    struct documents input = documents_in(arena, text, length);
    struct documents selected = {0};
    struct documents hooks = {0};
    if (!bundle_select(arena, &input, false, &selected, &hooks, &err))
        return;
    struct bundle bundle = plan(arena, &selected);
    FOR_EACH (step, &bundle.steps)
        FOR_EACH (need, &(*step)->needs)
            assert(need->step->wave <= (*step)->wave);
}
