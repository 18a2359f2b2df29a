/* Says what a live audit could not list, and so has not checked. */
#include "cmd/nsaudit/judge/judge.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/reference_table.h"
#include "common/base/allowance.h"

/* Few accounts may list every custom type, so such a type counts only if a reference seeks it. */
static bool answer_depends_on(const struct list_request *request)
{
    if (request->is_sought)
        return true;
    return request->is_needed && rules_cover_group(request->query.resource->group);
}

static void add_unlisted(struct arena *arena, const struct list_request *request,
                         struct findings *findings)
{
    const struct query *query = &request->query;
    struct object_ref type = {
        .namespace = query->namespace,
        .name = resource_name(arena, query->resource),
    };
    bool is_forbidden = request->result.status == 403;
    bool spans_namespaces = query->resource->namespaced && !query->namespace;
    struct finding *finding =
        finding_add(arena, findings, &NOT_CHECKED, type,
                    "%s%s, so references from and to them were not checked.",
                    is_forbidden ? "You may not list them" : "They could not be listed",
                    spans_namespaces ? " in all namespaces" : "");
    VEC_ADD(arena, &finding->details, request->result.failure);
    if (request->is_optional)
        finding->severity = SEVERITY_NOTE;
    else if (!answer_depends_on(request))
        finding->severity = SEVERITY_WARNING;
    /* In a healthy cluster, a CRD can be deleted between discovery and the list. */
    finding->stays_warning = request->result.status == 404;
    if (is_forbidden) {
        finding->group_key = "forbidden";
        finding->advice =
            text_format(arena, "Use an account that can list them, or pass %s to accept this.",
                        allow_flag(arena, finding->type, type));
    } else {
        finding->group_key = request->result.failure;
        finding->advice = "Run the audit again when the API answers.";
    }
}

void check_unlisted(const struct object_index *index, const struct list_requests *requests,
                    struct findings *findings)
{
    struct arena *arena = index->arena;
    FOR_EACH (request, requests)
        if ((*request)->result.failure)
            add_unlisted(arena, *request, findings);
    allow_flags_widen(arena, findings);
    FOR_EACH (api, &index->types->stale) {
        struct finding *finding =
            finding_add(arena, findings, &NOT_CHECKED, (struct object_ref){.name = *api},
                        "This API is down, so its objects were not checked.");
        finding->severity = SEVERITY_WARNING;
        finding->group_key = "down";
        finding->command = "kubectl get apiservices";
    }
}
