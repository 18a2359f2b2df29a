/* Says which other context has a missing CRD, and which contexts could not be asked. */
#include "cmd/crdwait/report/report.h"

#include "common/base/escape.h"

/* Lists the contexts that gave no answer, and returns how many others did. */
static size_t add_unanswered(struct arena *arena, const struct search *search, const char *own,
                             struct finding *finding)
{
    size_t answered = 0;
    FOR_EACH (context, search) {
        const char *failure = searched_context_failure(context);
        if (failure)
            VEC_ADD(arena, &finding->details,
                    text_format(arena, "context '%s' could not be searched: %s", context->name,
                                failure));
        else if (!text_equal(context->name, own))
            answered++;
    }
    return answered;
}

static void point_to(struct arena *arena, const struct strings *found, struct sought sought,
                     const char *own, struct finding *finding)
{
    finding->message =
        text_format(arena, "It is not in '%s'; it is in '%s'.", text_or(own, "this cluster"),
                    strings_join(arena, found, "', '"));
    finding->group_key = finding->message;
    finding->advice = "Install the CRD in this cluster, or point this command and the controller "
                      "at the cluster that has it.";
    if (sought.name)
        finding->command =
            shell_command(arena, "kubectl crdwait %s --context %s", sought.name, found->items[0]);
    else
        finding->command = shell_command(arena, "kubectl crdwait --group %s --context %s",
                                         sought.group, found->items[0]);
}

void explain_missing_crd(struct arena *arena, const struct search *search, struct sought sought,
                         const char *own, struct finding *finding)
{
    if (!search->started) {
        finding->advice = text_or(
            finding->advice, "Apply it, or check that this is the right cluster: "
                             "--search-contexts looks for it in the kubeconfig's other contexts.");
        return;
    }
    if (!sought.name && !sought.group) {
        finding->advice = "Check that this is the right cluster. The other contexts can be "
                          "searched only for a name or a --group.";
        return;
    }
    size_t answered = add_unanswered(arena, search, own, finding);
    struct strings found = search_find(arena, search, sought, own);
    if (found.count)
        point_to(arena, &found, sought, own, finding);
    else if (answered)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "nor is it in the %s that answered",
                            text_count(arena, answered, "other context")));
    else
        VEC_ADD(arena, &finding->details, "there is no other context that could be searched");
}
