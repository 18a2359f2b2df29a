/* The second stage: the server offers the wanted versions, of the wanted CRD. */
#include "cmd/crdwait/judge/judge.h"

#include "common/base/escape.h"

/* " (3 objects)", for a change that may harm them. */
static const char *count_at_stake(struct judge_context *judge, const struct live_crd *live)
{
    if (live->difference.harm == HARM_NONE || !live->crd.served_versions.count)
        return "";
    /* Their list may need the conversion webhook, which is often down during an upgrade. */
    if (live->crd.converts && live->crd.stored_versions.count > 1)
        return "";
    const struct collection *stored = cache_get(
        judge->cache, (struct query){.resource = &live->crd.resource, .metadata_only = true});
    if (!collection_is_known(stored))
        return "";
    return text_format(judge->arena, " (%s)",
                       text_count(judge->arena, stored->objects.count, "object"));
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
    const struct crd_difference *difference = &target->live_crd->difference;
    if (!difference->path)
        return;
    struct finding *finding =
        verdict_add(arena, verdict, &CRD_DIFFERS,
                    "The live CRD is not the one in the file. The file would change this:");
    VEC_ADD(arena, &finding->details,
            text_format(arena, "%s: %s%s", target->resource.plural, difference->summary,
                        count_at_stake(judge, target->live_crd)));
    finding->field = text_copy(arena, difference->path);
    finding->location = document_location(file, NULL);
    finding->group_key = file->source->name;
    if (difference->harm != HARM_DROPS_STORED_VERSION) {
        suggest_crd_fix(judge, target, finding);
        return;
    }
    finding->advice = "The server refuses to drop a version that objects may be stored in. Write "
                      "the objects again in another version first.";
    finding->command = shell_command(arena, "kubectl crdorphans scan %s", target->name);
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

static const char *describe_unserved(struct judge_context *judge, const struct target *target,
                                     const char *version)
{
    struct arena *arena = judge->arena;
    if (target->versions.count)
        return text_format(arena, "The server does not serve %s at %s; it serves %s.",
                           target->label, version, strings_join(arena, &target->versions, ", "));
    const char *nearest = target_nearest_name(arena, judge->cache, target);
    if (nearest)
        return text_format(arena, "The server has no kind %s; did you mean '%s'?", target->label,
                           nearest);
    return text_format(arena, "The server has no kind %s.", target->label);
}

void check_built_in_served(struct judge_context *judge, struct verdict *verdict)
{
    struct arena *arena = judge->arena;
    const struct target *target = &verdict->target;
    FOR_EACH (user_object, &target->wanted->user_objects) {
        if (strings_contain(&target->versions, user_object->version))
            continue;
        struct finding *finding =
            verdict_add(arena, verdict, &VERSION_NOT_SERVED, "%s",
                        describe_unserved(judge, target, user_object->version));
        finding->object = object_ref_of(arena, NULL, user_object->object);
        finding->location = user_object->location;
        finding->advice = "Correct its apiVersion and kind.";
        if (user_object->is_from_chart) {
            finding->advice = "A chart may pick another version when it is installed. To see "
                              "which, render it with 'helm template --validate'.";
            finding_soften(finding);
        } else {
            verdict->ends_wait = true;
        }
    }
}
