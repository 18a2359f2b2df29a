/* What the reader of a scan must do first, and so must read first. */
#include "cmd/crdorphans/judge/cascade.h"
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/model/codes.h"

static bool awaits_rescue(const struct scan *scan, const struct findings *findings)
{
    FOR_EACH (finding, findings)
        if (finding->type == &RESOURCE_TERMINATING || finding->type == &RESCUE_UNFINISHED)
            return true;
    /* A CRD that the scan does not cover counts too, since it may have the same operator. */
    return objects_any_terminating(owner_graph_objects(scan->graph, &CRDS));
}

static bool is_fixed_by_starting_an_operator(const struct finding *finding)
{
    static const struct finding_type *const types[] = {
        &FINALIZER_UNATTENDED,   &CONVERSION_WEBHOOK_DOWN, &ADMISSION_WEBHOOK_DOWN,
        &APISERVICE_UNAVAILABLE, &API_UNAVAILABLE,
    };
    FOR_EACH_IN (type, types)
        if (finding->type == *type)
            return true;
    return false;
}

/* A deletion with data at stake that Kubernetes itself would carry out, or NULL. */
static const struct finding *held_deletion(const struct findings *findings)
{
    FOR_EACH (finding, findings) {
        bool is_deletion =
            finding->type == &OWNER_MISSING || finding->type == &DEPENDENT_TERMINATING;
        if (is_deletion && finding->severity == SEVERITY_ERROR)
            return finding;
    }
    return NULL;
}

void advise_saving_first(const struct scan *scan, struct findings *findings)
{
    struct arena *arena = scan->arena;
    bool needs_rescue = awaits_rescue(scan, findings);
    const struct finding *held = held_deletion(findings);
    FOR_EACH (finding, findings) {
        if (!is_fixed_by_starting_an_operator(finding))
            continue;
        if (needs_rescue)
            finding->advice = text_format(
                arena,
                "First rescue what is terminating and should live, because an operator that "
                "comes back finishes its deletions. After that: %s",
                finding->advice);
        /* An admission hook's rules tell what it holds back, so its finding has said that. */
        if (held && finding->type != &ADMISSION_WEBHOOK_DOWN)
            finding->advice = text_format(
                arena, "First save %s, whose deletion this repair may set off. After that: %s",
                object_ref_format(arena, held->object), finding->advice);
    }
}

struct ranked_finding {
    struct finding finding;
    struct stake stake;
    size_t type_rank, place;
};

/* The order is that of codes.def, with what could not be checked at the end. */
static size_t rank_of(const struct finding_type *type)
{
    size_t rank = 0;
    while (finding_types[rank] && finding_types[rank] != type)
        rank++;
    return type->unchecked ? SIZE_MAX : rank;
}

static bool is_about_a_deletion(const struct finding *finding)
{
    static const struct finding_type *const types[] = {&CRD_TERMINATING, &RESOURCE_TERMINATING,
                                                       &DEPENDENT_TERMINATING, &OWNER_MISSING};
    FOR_EACH_IN (type, types)
        if (finding->type == *type)
            return true;
    return false;
}

struct stake finding_stake(const struct scan *scan, const struct finding *finding)
{
    if (!is_about_a_deletion(finding))
        return (struct stake){0};
    const struct object *object = owner_graph_find_ref(scan->graph, finding->object);
    if (!object || !(object->deleted_at || object_is_doomed(object)))
        return (struct stake){0};
    /* What is at stake in a chain counts once, for its top. */
    bool is_link = object->owners.count == 1 && object->dependents.count;
    if (is_link && finding->type == &RESOURCE_TERMINATING &&
        has_terminating_owner_of_its_kind(object))
        return (struct stake){0};
    struct arena *scratch = arena_new();
    struct cascade cascade = cascade_from(scratch, scan->graph, object);
    struct stake stake = cascade_stake(&cascade);
    arena_free(scratch);
    return stake;
}

static int compare_findings(const void *first, const void *second)
{
    const struct ranked_finding *a = first;
    const struct ranked_finding *b = second;
    int order = stake_compare(b->stake, a->stake);
    if (order)
        return order;
    if (a->type_rank != b->type_rank)
        return a->type_rank < b->type_rank ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

void put_worst_first(const struct scan *scan, struct findings *findings)
{
    struct ranked_finding *ranked = NEW_ARRAY(scan->arena, struct ranked_finding, findings->count);
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        ranked[i] = (struct ranked_finding){
            .finding = *finding,
            .stake = finding_stake(scan, finding),
            .type_rank = rank_of(finding->type),
            .place = i,
        };
    }
    vec_sort(ranked, findings->count, sizeof *ranked, compare_findings);
    for (size_t i = 0; i < findings->count; i++)
        findings->items[i] = ranked[i].finding;
}
