/* Aggregated APIs: as the cause of a version that does not answer, and as targets of their own. */
#include "cmd/crdwait/judge/judge.h"
#include "cmd/crdwait/judge/service_trace.h"
#include "common/base/escape.h"

/* `api` is NULL if the APIService cannot be read. */
static void report_api_unavailable(struct judge_context *judge, struct verdict *verdict,
                                   const char *group, const char *version,
                                   const struct api_service *api)
{
    struct arena *arena = judge->arena;
    const char *name = text_format(arena, "%s.%s", version, group);
    bool is_marked_down = api && !api->available;
    const char *reason =
        is_marked_down ? text_or(api->reason, "not checked yet") : "it does not answer";
    struct finding *finding =
        verdict_add(arena, verdict, &API_UNAVAILABLE,
                    "%s/%s is served through apiservice/%s, which is not available (%s).", group,
                    version, name, reason);
    finding->command = shell_command(arena, "kubectl describe apiservice %s", name);
    if (api && api->address.service)
        follow_service(judge, &api->address, finding);
    if (is_marked_down && api->message)
        quote_server(arena, finding, api->message);
    if (verdict->target.live_crd)
        finding->advice = "The APIService takes this group and version away from the CRD; delete "
                          "the APIService if it is left over.";
}

bool blame_api_service(struct judge_context *judge, struct verdict *verdict, const char *group,
                       const char *version)
{
    struct cache *cache = judge->cache;
    const struct api_service *api =
        collection_only(cache_api_service(judge->arena, cache, group, version));
    bool is_aggregated;
    if (api)
        is_aggregated = api->address.service != NULL;
    else
        is_aggregated =
            strings_contain(&cache->discovery->stale, object_key(judge->arena, group, version));
    if (!is_aggregated)
        return false;
    report_api_unavailable(judge, verdict, group, version, api);
    cache->wants_discovery = true;
    return true;
}

static bool is_in_discovery(const struct discovery *discovery, const char *group,
                            const char *version)
{
    FOR_EACH (entry, &discovery->resources)
        if (text_equal((*entry)->group, group) && text_equal((*entry)->version, version))
            return true;
    return false;
}

static void report_unreadable(struct judge_context *judge, struct verdict *verdict,
                              const struct read_result *read)
{
    const struct finding_type *type = code_of_failed_read(read);
    if (target_is_incidental(judge->cache->spec, &verdict->target))
        type = &NOT_TRIED;
    else
        judge->cache->wants_discovery = true;
    verdict_add(judge->arena, verdict, type, "Whether it is available is unknown: %s.",
                read_problem(judge->arena, read));
}

static void report_absent(struct judge_context *judge, struct verdict *verdict)
{
    const struct document *document = verdict->target.api_service->document;
    struct finding *finding = verdict_add(judge->arena, verdict, &API_UNAVAILABLE,
                                          "It does not exist in %s.", judge->cache->description);
    if (document) {
        finding->location = document_location(document, NULL);
        finding->advice = "Apply the manifest.";
    } else {
        finding->command = "kubectl get apiservices";
    }
}

/* Discovery needs no permission, and shows most of what an unreadable APIService would. */
void check_api_service(struct judge_context *judge, struct verdict *verdict)
{
    struct arena *arena = judge->arena;
    struct cache *cache = judge->cache;
    const char *name = verdict->target.api_service->name;
    const char *version = text_before(arena, name, ".");
    const char *group = text_or(text_after(name, "."), "");
    const struct collection *lookup = cache_api_service(arena, cache, group, version);
    const struct api_service *api = collection_only(lookup);
    bool is_local = api && !api->address.service;
    bool is_stale =
        !is_local && strings_contain(&cache->discovery->stale, object_key(arena, group, version));

    if (cache->spec->stage == STAGE_DELETED) {
        if (api)
            verdict_add(arena, verdict, &CRD_STILL_PRESENT, "It still exists.");
        else if (lookup->read.failure)
            report_unreadable(judge, verdict, &lookup->read);
    } else if (!api && !lookup->read.failure) {
        report_absent(judge, verdict);
    } else if (is_stale || (api && !api->available)) {
        report_api_unavailable(judge, verdict, group, version, api);
        cache->wants_discovery = true;
    } else if (!api && !is_in_discovery(cache->discovery, group, version)) {
        report_unreadable(judge, verdict, &lookup->read);
    }
}
