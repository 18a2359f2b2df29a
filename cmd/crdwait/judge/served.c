/* The second stage: the server offers the wanted versions, of the wanted CRD. */
#include "cmd/crdwait/judge/readiness.h"

#include "cmd/crdwait/judge/service_trace.h"
#include "common/base/escape.h"
#include "common/cli/report.h"

bool judge_api_service(struct judging *judging, struct verdict *verdict, const char *group,
                       const char *version)
{
    struct arena *arena = judging->arena;
    const char *name = text_format(arena, "%s.%s", version, group);
    const struct collection *found =
        facts_ask(judging->facts, (struct query){&API_SERVICES, .name = name});
    const struct api_service *api = collection_only(found);
    if (api ? !api->address.service
            : !strings_contain(&judging->facts->discovery->stale,
                               object_key(arena, group, version)))
        return false;

    struct finding *finding = verdict_add(
        judging, verdict, &API_UNAVAILABLE,
        "%s/%s is served through apiservice/%s, which is not available (%s).", group, version, name,
        api && !api->available ? text_or(api->reason, "not checked yet") : "it does not answer");
    finding->command = shell_command(arena, "kubectl describe apiservice %s", name);
    if (api)
        follow_service(judging, &api->address, finding);
    if (api && api->message && !api->available)
        VEC_ADD(arena, &finding->details, text_format(arena, QUOTED "%s", api->message));
    if (verdict->target.definition)
        finding->advice =
            "It takes this group and version away from the CRD; delete it if it is left over.";
    judging->facts->wants_discovery = true;
    return true;
}

static void judge_file(struct judging *judging, struct verdict *verdict)
{
    const struct target *target = &verdict->target;
    const struct document *file = target->wish->definition;
    if (!target->definition) {
        verdict_add(judging, verdict, &FORBIDDEN, "It cannot be compared with the file: %s.",
                    collection_problem(judging->arena, target->lookup));
    } else if (target->definition->difference) {
        struct finding *finding = verdict_add(
            judging, verdict, &CRD_DIFFERS,
            "The live CRD is not the one in the file, so new fields would be refused or dropped.");
        finding->field = text_copy(judging->arena, target->definition->difference);
        finding->location = document_location(file, NULL);
        finding->group_key = file->source->name;
        finding->advice = "If the file is the newer one, apply it; that takes its fields over from "
                          "whoever set them. Helm does not upgrade a CRD that is under crds/.";
        /* Whoever created the CRD owns spec.versions, so a plain apply would conflict. */
        if (target->wish->apply)
            finding->command =
                text_format(judging->arena, "%s --force-conflicts", target->wish->apply);
    }
}

static void judge_version(struct judging *judging, struct verdict *verdict, const char *version)
{
    struct arena *arena = judging->arena;
    const struct target *target = &verdict->target;
    const struct resource *resource = &target->resource;
    const struct resource *listed = discovery_find_plural(
        judging->facts->discovery, resource->group, version, resource->plural);
    if (listed && (target->has_no_crd || strings_contain(&listed->verbs, "create")))
        return;

    judging->facts->wants_discovery |= !target->definition;
    bool is_declared = strings_contain(&target->versions, version);
    if ((is_declared || !target->definition) &&
        judge_api_service(judging, verdict, resource->group, version))
        return;
    if (is_declared) {
        judging->facts->wants_discovery = true;
        verdict_add(
            judging, verdict, &NOT_IN_DISCOVERY,
            "Version %s is not in discovery yet, so kubectl would find no matches for the kind.",
            version);
    } else if (target->versions.count) {
        verdict_add(judging, verdict, &VERSION_NOT_SERVED,
                    "Version %s is not served; it serves %s.", version,
                    strings_join(arena, &target->versions, ", "))
            ->advice = "Use a version that is served, or upgrade the CRD.";
    } else {
        verdict_add(judging, verdict, &VERSION_NOT_SERVED,
                    "Version %s is not served, nor is any other.", version)
            ->advice = "Set served: true on one of the CRD's versions.";
    }
}

void judge_served(struct judging *judging, struct verdict *verdict)
{
    const struct target *target = &verdict->target;
    if (target->wish->definition)
        judge_file(judging, verdict);
    if (verdict_blockers(judging->facts->wishes, verdict))
        return;

    /* With no version named, the next apply may use any of them. */
    struct strings versions = {0};
    strings_add_once(judging->arena, &versions, target->resource.version);
    FOR_EACH (sample, &target->wish->samples)
        strings_add_once(judging->arena, &versions, sample->version);
    if (!target->version && !target->wish->samples.count)
        FOR_EACH (version, &target->versions)
            strings_add_once(judging->arena, &versions, *version);
    FOR_EACH (version, &versions)
        judge_version(judging, verdict, *version);
}
