/* The second stage: the server offers the wanted versions, of the wanted CRD. */
#include "cmd/crdwait/judge/readiness.h"

#include "cmd/crdwait/judge/service_trace.h"
#include "common/base/escape.h"
#include "common/cli/report.h"

bool check_api_service(struct judge_context *judge, struct verdict *verdict, const char *group,
                       const char *version)
{
    struct arena *arena = judge->arena;
    const char *name = text_format(arena, "%s.%s", version, group);
    const struct collection *found =
        cache_get(judge->cache, (struct query){&API_SERVICES, .name = name});
    const struct api_service *api = collection_only(found);
    if (api ? !api->address.service
            : !strings_contain(&judge->cache->discovery->stale, object_key(arena, group, version)))
        return false;

    struct finding *finding = verdict_add(
        judge, verdict, &API_UNAVAILABLE,
        "%s/%s is served through apiservice/%s, which is not available (%s).", group, version, name,
        api && !api->available ? text_or(api->reason, "not checked yet") : "it does not answer");
    finding->command = shell_command(arena, "kubectl describe apiservice %s", name);
    if (api)
        follow_service(judge, &api->address, finding);
    if (api && api->message && !api->available)
        VEC_ADD(arena, &finding->details, text_format(arena, QUOTED "%s", api->message));
    if (verdict->target.live_crd)
        finding->advice =
            "It takes this group and version away from the CRD; delete it if it is left over.";
    judge->cache->wants_discovery = true;
    return true;
}

static void judge_file(struct judge_context *judge, struct verdict *verdict)
{
    const struct target *target = &verdict->target;
    const struct document *file = target->wanted->crd_document;
    if (!target->live_crd) {
        verdict_add(judge, verdict, &FORBIDDEN, "It cannot be compared with the file: %s.",
                    collection_problem(judge->arena, target->lookup));
    } else if (target->live_crd->difference) {
        struct finding *finding = verdict_add(
            judge, verdict, &CRD_DIFFERS,
            "The live CRD is not the one in the file, so new fields would be refused or dropped.");
        finding->field = text_copy(judge->arena, target->live_crd->difference);
        finding->location = document_location(file, NULL);
        finding->group_key = file->source->name;
        finding->advice = "If the file is the newer one, apply it; that takes its fields over from "
                          "whoever set them. Helm does not upgrade a CRD that is under crds/.";
        /* Whoever created the CRD owns spec.versions, so a plain apply would conflict. */
        if (target->wanted->apply)
            finding->command =
                text_format(judge->arena, "%s --force-conflicts", target->wanted->apply);
    }
}

static void judge_version(struct judge_context *judge, struct verdict *verdict, const char *version)
{
    struct arena *arena = judge->arena;
    const struct target *target = &verdict->target;
    const struct resource *resource = &target->resource;
    const struct resource *listed =
        discovery_find_plural(judge->cache->discovery, resource->group, version, resource->plural);
    if (listed && (target->has_no_crd || strings_contain(&listed->verbs, "create")))
        return;

    judge->cache->wants_discovery |= !target->live_crd;
    bool is_declared = strings_contain(&target->versions, version);
    if ((is_declared || !target->live_crd) &&
        check_api_service(judge, verdict, resource->group, version))
        return;
    if (is_declared) {
        judge->cache->wants_discovery = true;
        verdict_add(
            judge, verdict, &NOT_IN_DISCOVERY,
            "Version %s is not in discovery yet, so kubectl would find no matches for the kind.",
            version);
    } else if (target->versions.count) {
        verdict_add(judge, verdict, &VERSION_NOT_SERVED, "Version %s is not served; it serves %s.",
                    version, strings_join(arena, &target->versions, ", "))
            ->advice = "Use a version that is served, or upgrade the CRD.";
    } else {
        verdict_add(judge, verdict, &VERSION_NOT_SERVED,
                    "Version %s is not served, nor is any other.", version)
            ->advice = "Set served: true on one of the CRD's versions.";
    }
}

void check_served(struct judge_context *judge, struct verdict *verdict)
{
    const struct target *target = &verdict->target;
    if (target->wanted->crd_document)
        judge_file(judge, verdict);
    if (verdict_blockers(judge->cache->spec, verdict))
        return;

    /* With no version named, the next apply may use any of them. */
    struct strings versions = {0};
    strings_add_once(judge->arena, &versions, target->resource.version);
    FOR_EACH (user_object, &target->wanted->user_objects)
        strings_add_once(judge->arena, &versions, user_object->version);
    if (!target->version && !target->wanted->user_objects.count)
        FOR_EACH (version, &target->versions)
            strings_add_once(judge->arena, &versions, *version);
    FOR_EACH (version, &versions)
        judge_version(judge, verdict, *version);
}
