/* Says that a pass proves little when objects were put in a namespace that is only a guess. */
#include "cmd/nsaudit/judge/judge.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/well_known.h"

/*
 * In Helm's output, a hard-coded namespace looks just like the release's. If we infer that one, we
 * hide the very fault that we look for. Charts mostly hard-code default or kube-system.
 */
static bool may_hide_hard_coded_namespace(const struct object_index *index)
{
    bool is_from_chart = index->placed_by_guess.items[0]->install != NULL;
    return is_from_chart && TEXT_IS(index->install_namespace, "default", KUBE_SYSTEM);
}

void check_inferred_namespace(const struct object_index *index, bool has_errors,
                              struct findings *findings)
{
    if (!index->placed_by_guess.count)
        return;
    struct arena *arena = index->arena;
    struct finding *finding = finding_add(
        arena, findings, &NAMESPACE_GUESSED, (struct object_ref){0},
        "The input has %s without a namespace, and names %s elsewhere; if it is not installed "
        "there, the references between them break, and that was not checked.",
        text_count(arena, index->placed_by_guess.count, "object"), index->install_namespace);
    finding->location.file = index->placed_by_guess.items[0]->file.document->source->name;
    finding->advice = NAMESPACE_GUESSED.remedy;
    if (has_errors || !may_hide_hard_coded_namespace(index))
        finding->severity = SEVERITY_WARNING;
}
