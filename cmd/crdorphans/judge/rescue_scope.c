/* Which CRDs a new rescue covers: those named, and the terminating ones of the same operator. */
#include "cmd/crdorphans/judge/rescue.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/model/helm.h"

bool choose_named_crds(struct rescue_state *state, const struct strings *typed,
                       struct crd_entries *chosen, struct error *err)
{
    struct arena *arena = state->arena;
    struct backup *backup = state->backup;
    FOR_EACH (name, typed) {
        struct error why;
        bool is_ambiguous;
        struct crd_entry *entry = crd_list_find(state->crd_list, *name, &is_ambiguous, &why);
        if (entry) {
            strings_add_once(arena, &backup->crds, entry->crd.name);
            crd_entries_add_once(arena, chosen, entry);
        } else if (is_ambiguous) {
            return error_set(err, "%s", why.message);
        } else if (has_unserved_owners(state, *name)) {
            strings_add_once(arena, &backup->crds, *name);
            strings_add_once(arena, &backup->missing_crds, *name);
        } else {
            return error_set(
                err,
                "%s (a rescue that was cut short needs --resume FILE; if the CRD's finalizer was "
                "removed, install the CRD alone, without the operator, and run this again)",
                why.message);
        }
    }
    return true;
}

/* Whether an object of `dependents` is owned by an object of `owners`, or by their CRD. */
static bool owns_any(const struct kind *owners, const struct kind *dependents)
{
    if (!owners || !dependents)
        return false;
    FOR_EACH (dependent, &dependents->objects) {
        FOR_EACH (owner, &(*dependent)->owners) {
            if (!owner->object)
                continue;
            if (owner->object->kind == owners || owner->object == owners->crd)
                return true;
        }
    }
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

/* The tie between two CRDs, as in "A is in the same API group as B"; or NULL if there is none. */
static const char *why_same_operator(const struct rescue_state *state,
                                     const struct operator_index *operator_index,
                                     const struct crd_entry *a, const struct crd_entry *b)
{
    if (text_equal(a->crd.resource.group, b->crd.resource.group))
        return "is in the same API group as";
    const char *release = helm_owner_key(state->arena, a->object);
    if (release && text_equal(release, helm_owner_key(state->arena, b->object)))
        return "came with the same Helm release as";
    const struct kind *first = map_get(&state->graph->kinds_by_crd, a->crd.name);
    const struct kind *second = map_get(&state->graph->kinds_by_crd, b->crd.name);
    if (owns_any(first, second) || owns_any(second, first))
        return "has resources that own, or are owned by, those of";
    if (share_an_account(operator_index, &a->crd, &b->crd))
        return "has the same operator as";
    return NULL;
}

static bool is_other_terminating(const struct rescue_state *state, const struct crd_entry *entry)
{
    return entry->crd.deleted_at && !strings_contain(&state->backup->crds, entry->crd.name);
}

bool has_other_terminating_crd(const struct rescue_state *state)
{
    FOR_EACH (entry, &state->crd_list->all)
        if (is_other_terminating(state, *entry))
            return true;
    return false;
}

void choose_related_crds(struct rescue_state *state, const struct operator_index *operator_index,
                         struct crd_entries *chosen, struct findings *findings)
{
    struct arena *arena = state->arena;
    /* `chosen` grows meanwhile, so a CRD that is added brings in its own relations. */
    for (size_t i = 0; i < chosen->count; i++) {
        const struct crd_entry *entry = chosen->items[i];
        FOR_EACH (other, &state->crd_list->all) {
            if (!is_other_terminating(state, *other))
                continue;
            const char *why = why_same_operator(state, operator_index, entry, *other);
            if (!why)
                continue;
            const char *name = (*other)->crd.name;
            struct finding *finding = finding_add(
                arena, findings, &RESCUE_WIDENED, crd_ref(arena, name),
                "This CRD is terminating too, and %s %s, so the two are rescued together.", why,
                entry->crd.name);
            finding->group_key = why;
            VEC_ADD(arena, chosen, *other);
            VEC_ADD(arena, &state->backup->crds, name);
        }
    }
}

void check_narrowing(const struct rescue_state *state, const struct crd_entries *chosen,
                     struct findings *findings)
{
    if (!state->scope.namespace && !state->scope.names.count)
        return;
    FOR_EACH (entry, chosen) {
        const struct crd *crd = &(*entry)->crd;
        if (!crd->deleted_at)
            continue;
        struct finding *finding =
            finding_add(state->arena, findings, &RESCUE_WIDENED, crd_ref(state->arena, crd->name),
                        "The CRD itself is terminating, so -n and --name do not apply: all of its "
                        "resources are rescued.");
        finding->group_key = "not narrowed";
    }
}

static bool has_resource_named(const struct rescue_state *state, const char *name)
{
    FOR_EACH (crd, &state->crds) {
        const struct kind *kind = map_get(&state->graph->kinds_by_crd, crd->name);
        if (!kind)
            continue;
        FOR_EACH (object, &kind->objects)
            if (text_equal((*object)->name, name) &&
                scope_covers_namespace(&state->scope, &kind->resource, (*object)->namespace))
                return true;
    }
    return false;
}

bool check_names_exist(const struct rescue_state *state, struct error *err)
{
    const char *namespace = state->scope.namespace;
    FOR_EACH (name, &state->scope.names) {
        if (has_resource_named(state, *name))
            continue;
        if (namespace)
            return error_set(err, "--name: there is no resource '%s' in the namespace %s", *name,
                             namespace);
        return error_set(err, "--name: there is no resource '%s'", *name);
    }
    return true;
}
