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

static bool share_an_account(const struct operator_index *operator_index, const struct crd *a,
                             const struct crd *b)
{
    struct accounts first = operator_index_accounts(operator_index, &a->resource, NULL);
    struct accounts second = operator_index_accounts(operator_index, &b->resource, NULL);
    FOR_EACH (account, &first)
        if (accounts_contain(&second, account->namespace, account->name))
            return true;
    return false;
}

/* Why the two are one operator's, or NULL. */
static const char *why_same_operator(struct rescue *rescue,
                                     const struct operator_index *operator_index,
                                     const struct crd_entry *a, const struct crd_entry *b)
{
    const char *release = helm_owner_key(rescue->arena, a->object);
    const struct kind *first = map_get(&rescue->graph->kinds_by_crd, a->crd.name);
    const struct kind *second = map_get(&rescue->graph->kinds_by_crd, b->crd.name);
    if (text_equal(a->crd.resource.group, b->crd.resource.group))
        return "is in the same API group as";
    if (release && text_equal(release, helm_owner_key(rescue->arena, b->object)))
        return "came with the same Helm release as";
    if (owns_any(first, second) || owns_any(second, first))
        return "has resources that own, or are owned by, those of";
    return share_an_account(operator_index, &a->crd, &b->crd) ? "has the same operator as" : NULL;
}

static void widen(struct rescue *rescue, struct crd_entries *set)
{
    struct arena *arena = rescue->arena;
    struct crd_entries others = {0};
    FOR_EACH (crd, &rescue->crd_list->all)
        if ((*crd)->crd.deleted_at && !strings_contain(&rescue->backup->crds, (*crd)->crd.name))
            VEC_ADD(arena, &others, *crd);
    if (!others.count)
        return;
    const struct operator_index *operator_index =
        operator_index_load(rescue->cluster, &(struct resources){0}, rescue->findings);
    for (size_t i = 0; i < set->count; i++) {
        FOR_EACH (other, &others) {
            const char *name = (*other)->crd.name;
            const char *why =
                strings_contain(&rescue->backup->crds, name)
                    ? NULL
                    : why_same_operator(rescue, operator_index, set->items[i], *other);
            if (!why)
                continue;
            finding_add(arena, rescue->findings, &RESCUE_WIDENED, crd_ref(arena, name),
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
    struct crd_entries set = {0};
    FOR_EACH (typed, &rescue->run->arguments) {
        struct error err;
        bool ambiguous;
        struct crd_entry *crd = crd_list_find(rescue->crd_list, *typed, &ambiguous, &err);
        if (!crd && (ambiguous || !rescue_has_unserved_owners(rescue, *typed)))
            return run_fail(rescue->run, &USAGE, "%s%s", err.message,
                            ambiguous ? "" : " (a rescue that was cut short needs --resume FILE)");
        strings_add_once(rescue->arena, &rescue->backup->crds, crd ? crd->crd.name : *typed);
        if (crd)
            crd_entries_add_once(rescue->arena, &set, crd);
        else
            strings_add_once(rescue->arena, &rescue->backup->missing_crds, *typed);
    }
    widen(rescue, &set);
    /* Two rescues at once then mark the CRDs in one order, so that one of them gets all. */
    strings_sort(&rescue->backup->crds);

    bool narrows = rescue->run->connection_flags.namespace || rescue->options->names.count;
    FOR_EACH (crd, &set) {
        if (narrows && (*crd)->crd.deleted_at)
            finding_add(rescue->arena, rescue->findings, &RESCUE_WIDENED,
                        crd_ref(rescue->arena, (*crd)->crd.name),
                        "The CRD itself is terminating, so -n and --name do not apply: all of its "
                        "resources are rescued.")
                ->group_key = "not narrowed";
    }
    return true;
}
