/* What the reader of a scan must do first, and so must read first. */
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

void advise_rescue_first(const struct scan *scan, struct findings *findings)
{
    if (!awaits_rescue(scan, findings))
        return;
    FOR_EACH (finding, findings)
        if (is_fixed_by_starting_an_operator(finding))
            finding->advice = text_format(
                scan->arena,
                "First rescue what is terminating and should live, because an operator that "
                "comes back finishes its deletions. After that: %s",
                finding->advice);
}

/* The order is that of codes.def, with what could not be checked at the end. */
void put_worst_first(struct arena *arena, struct findings *findings)
{
    struct findings sorted = {0};
    for (const struct finding_type *const *type = finding_types; *type; type++)
        FOR_EACH (finding, findings)
            if (finding->type == *type && !(*type)->unchecked)
                VEC_ADD(arena, &sorted, *finding);
    FOR_EACH (finding, findings)
        if (finding->type->unchecked)
            VEC_ADD(arena, &sorted, *finding);
    *findings = sorted;
}
