/* The second stage: the server offers the wanted versions, of the wanted CRD. */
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
    if (api)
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

static void check_matches_file(struct judge_context *judge, struct verdict *verdict)
{
    struct arena *arena = judge->arena;
    const struct target *target = &verdict->target;
    const struct document *file = target->wanted->crd_document;
    if (!target->live_crd) {
        verdict_add(arena, verdict, &FORBIDDEN, "It cannot be compared with the file: %s.",
                    read_problem(arena, &target->lookup->read));
        return;
    }
    if (!target->live_crd->difference)
        return;
    struct finding *finding = verdict_add(
        arena, verdict, &CRD_DIFFERS,
        "The live CRD is not the one in the file, so new fields would be refused or dropped.");
    finding->field = text_copy(arena, target->live_crd->difference);
    finding->location = document_location(file, NULL);
    finding->group_key = file->source->name;
    suggest_crd_fix(judge, target, finding);
}

static bool is_in_discovery(const struct cache *cache, const struct target *target,
                            const char *version)
{
    const struct resource *listed = discovery_find_plural(cache->discovery, target->resource.group,
                                                          version, target->resource.plural);
    if (!listed)
        return false;
    return target->has_no_crd || strings_contain(&listed->verbs, "create");
}

static void report_not_served(struct arena *arena, struct verdict *verdict, const char *version)
{
    const struct strings *served = &verdict->target.versions;
    if (served->count) {
        struct finding *finding = verdict_add(arena, verdict, &VERSION_NOT_SERVED,
                                              "Version %s is not served; it serves %s.", version,
                                              strings_join(arena, served, ", "));
        finding->advice = "Use a version that is served, or upgrade the CRD.";
    } else {
        struct finding *finding =
            verdict_add(arena, verdict, &VERSION_NOT_SERVED,
                        "Version %s is not served, nor is any other.", version);
        finding->advice = "Set served: true on one of the CRD's versions.";
    }
}

static void check_version(struct judge_context *judge, struct verdict *verdict, const char *version)
{
    const struct target *target = &verdict->target;
    if (is_in_discovery(judge->cache, target, version))
        return;

    bool is_declared = strings_contain(&target->versions, version);
    /* If the CRD itself rules the version out, neither discovery nor an APIService matters. */
    if (is_declared || !target->live_crd) {
        judge->cache->wants_discovery = true;
        if (blame_api_service(judge, verdict, target->resource.group, version))
            return;
    }
    if (is_declared)
        verdict_add(
            judge->arena, verdict, &NOT_IN_DISCOVERY,
            "Version %s is not in discovery yet, so kubectl would find no matches for the kind.",
            version);
    else
        report_not_served(judge->arena, verdict, version);
}

/* With no version named and no object given, the next apply may use any version. */
static struct strings versions_to_check(struct arena *arena, const struct target *target)
{
    struct strings versions = {0};
    strings_add_once(arena, &versions, target->resource.version);
    FOR_EACH (user_object, &target->wanted->user_objects)
        strings_add_once(arena, &versions, user_object->version);
    if (!target->version && !target->wanted->user_objects.count)
        FOR_EACH (version, &target->versions)
            strings_add_once(arena, &versions, *version);
    return versions;
}

void check_served(struct judge_context *judge, struct verdict *verdict)
{
    if (verdict->target.wanted->crd_document)
        check_matches_file(judge, verdict);
    if (verdict_blockers(judge->cache->spec, verdict))
        return;
    struct strings versions = versions_to_check(judge->arena, &verdict->target);
    FOR_EACH (version, &versions)
        check_version(judge, verdict, *version);
}
