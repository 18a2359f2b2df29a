/* Which CRDs a new rescue covers: those named, and the terminating ones of the same operator. */
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/rescue.h"

static bool owns_any(const struct kind *owners, const struct kind *dependents)
{
    for (size_t i = 0; owners && dependents && i < dependents->objects.count; i++)
        FOR_EACH (owner, &dependents->objects.items[i]->owners)
            if (owner->object && (owner->object->kind == owners || owner->object == owners->crd))
                return true;
    return false;
}

static bool share_an_account(const struct workforce *workforce, const struct crd *a,
                             const struct crd *b)
{
    struct accounts first = workforce_accounts(workforce, &a->resource, NULL);
    struct accounts second = workforce_accounts(workforce, &b->resource, NULL);
    FOR_EACH (account, &first)
        if (accounts_contain(&second, account->namespace, account->name))
            return true;
    return false;
}

/* Why the two are one operator's, or NULL. */
static const char *kinship(struct rescue *rescue, const struct workforce *workforce,
                           const struct definition *a, const struct definition *b)
{
    const char *release = definition_release(rescue->arena, a);
    const struct kind *first = map_get(&rescue->inventory->kinds_by_crd, a->crd.name);
    const struct kind *second = map_get(&rescue->inventory->kinds_by_crd, b->crd.name);
    if (text_equal(a->crd.resource.group, b->crd.resource.group))
        return "is in the same API group as";
    if (release && text_equal(release, definition_release(rescue->arena, b)))
        return "came with the same Helm release as";
    if (owns_any(first, second) || owns_any(second, first))
        return "has resources that own, or are owned by, those of";
    return share_an_account(workforce, &a->crd, &b->crd) ? "has the same operator as" : NULL;
}

static void widen(struct rescue *rescue, struct definitions *set)
{
    struct arena *arena = rescue->arena;
    struct definitions others = {0};
    FOR_EACH (crd, &rescue->catalogue->all)
        if ((*crd)->crd.deleted_at && !strings_contain(&rescue->backup->crds, (*crd)->crd.name))
            VEC_ADD(arena, &others, *crd);
    if (!others.count)
        return;
    const struct workforce *workforce = workforce_load(rescue->cluster, &(struct resources){0});
    for (size_t i = 0; i < set->count; i++) {
        FOR_EACH (other, &others) {
            const char *name = (*other)->crd.name;
            const char *why = strings_contain(&rescue->backup->crds, name)
                                  ? NULL
                                  : kinship(rescue, workforce, set->items[i], *other);
            if (!why)
                continue;
            finding_add(arena, &rescue->cluster->findings, &RESCUE_WIDENED, crd_ref(arena, name),
                        "This CRD is terminating too, and %s %s, so it is rescued with it.", why,
                        set->items[i]->crd.name)
                ->group_key = why;
            VEC_ADD(arena, set, *other);
            VEC_ADD(arena, &rescue->backup->crds, name);
        }
    }
}

bool rescue_choose(struct rescue *rescue)
{
    struct cluster *cluster = rescue->cluster;
    struct definitions set = {0};
    FOR_EACH (typed, &cluster->run->arguments) {
        struct error err;
        bool ambiguous;
        struct definition *crd =
            catalogue_find(rescue->catalogue, cluster->discovery, *typed, &ambiguous, &err);
        if (!crd && (ambiguous || !rescue_has_strays(rescue, *typed)))
            return run_fail(cluster->run, &USAGE, "%s%s", err.message,
                            ambiguous ? "" : " (a rescue that was cut short needs --resume FILE)");
        strings_add_once(rescue->arena, &rescue->backup->crds, crd ? crd->crd.name : *typed);
        if (crd)
            definitions_add_once(rescue->arena, &set, crd);
        else
            strings_add_once(rescue->arena, &rescue->backup->missing_crds, *typed);
    }
    widen(rescue, &set);
    /* Two rescues at once then mark the CRDs in one order, so that one of them gets all. */
    strings_sort(&rescue->backup->crds);

    bool narrows = cluster->run->connection_flags.namespace || rescue->options->names.count;
    FOR_EACH (crd, &set) {
        if (narrows && (*crd)->crd.deleted_at)
            finding_add(rescue->arena, &cluster->findings, &RESCUE_WIDENED,
                        crd_ref(rescue->arena, (*crd)->crd.name),
                        "The CRD itself is terminating, so -n and --name do not apply: all of its "
                        "resources are rescued.")
                ->group_key = "not narrowed";
    }
    return true;
}
