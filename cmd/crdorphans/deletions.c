#include "cmd/crdorphans/deletions.h"

#include "cmd/crdorphans/codes.h"
#include "cmd/crdorphans/keep.h"
#include "common/base/escape.h"

#define SOURCE_COMMENT "# Source: "

static const struct object *find_live(const struct forecast *forecast,
                                      const struct document *document, const char *namespace)
{
    const struct value *object = document->object;
    struct resource type = {
        .group = api_version_group(forecast->arena, value_text(object, "apiVersion")),
        .kind = value_text(object, "kind"),
    };
    return inventory_find(forecast->inventory, &type,
                          text_or(value_text(object, "metadata.namespace"), namespace),
                          value_text(object, "metadata.name"));
}

/* Whatever keep says, Helm deletes a hook's object before or after it runs; only a CRD is spared.
 */
static void follow_hook(struct forecast *forecast, const struct document *document,
                        const char *namespace, const char *action)
{
    struct arena *arena = forecast->arena;
    const char *events =
        text_lower(arena, text_or(object_annotation(document->object, "helm.sh/hook"), ""));
    const char *policy =
        text_or(object_annotation(document->object, "helm.sh/hook-delete-policy"), "");
    if (text_contains(events, action) && !document_crd_name(document) &&
        !text_equal(text_trim(arena, policy), "hook-failed"))
        forecast_delete(forecast, find_live(forecast, document, namespace),
                        "it is a hook, which Helm deletes when it runs it");
}

void deletions_of_files(struct forecast *forecast, const struct documents *documents,
                        const char *namespace)
{
    FOR_EACH (document, documents)
        forecast_delete(forecast, find_live(forecast, document, namespace), NULL);
}

void deletions_of_uninstall(struct forecast *forecast, const struct helm_release *release,
                            const struct strings *to_be_kept)
{
    FOR_EACH (document, &release->objects) {
        const struct object *live = find_live(forecast, document, release->namespace);
        const char *crd = document_crd_name(document);
        if (keep_is_stored(document) || (crd && to_be_kept && strings_contain(to_be_kept, crd)))
            forecast_keep(forecast, live, "the stored manifest has a resource policy");
        else if (live && live->marked_keep)
            forecast_delete(forecast, live,
                            "uninstall ignores a keep that is only on the live object");
        else
            forecast_delete(forecast, live, NULL);
    }
    FOR_EACH (hook, &release->hooks)
        FOR_EACH (document, &hook->objects)
            follow_hook(forecast, document, release->namespace, "-delete");
    FOR_EACH (document, &release->crds)
        forecast_keep(forecast, find_live(forecast, document, release->namespace),
                      "it is in the chart's crds/");
}

bool source_is_in_crds(const char *path)
{
    /* CHART/crds/..., with a "charts/NAME/" for each level of subchart. Any name may be "crds". */
    const char *rest = text_after(path, "/");
    while (text_starts_with(rest, "charts/"))
        rest = text_after(text_after(rest, "/"), "/");
    return text_starts_with(rest, "crds/") ||
           (text_starts_with(path, "crds/") && rest && !text_contains(path, "/templates/"));
}

/* Only the first document of a file in crds/ has the comment, so the last one seen holds. */
static const char *last_source(struct arena *arena, const char *text, size_t from, size_t to,
                               const char *source)
{
    for (size_t at = from; at < to; at++)
        if ((!at || text[at - 1] == '\n') && text_starts_with(text + at, SOURCE_COMMENT))
            source = text_copy_bytes(arena, text + at + strlen(SOURCE_COMMENT),
                                     strcspn(text + at + strlen(SOURCE_COMMENT), "\r\n"));
    return source;
}

/* Sorts the live objects of a rendered chart into those in its manifest, and those beside it. */
static void sort_rendered(struct forecast *forecast, const struct documents *rendered,
                          const char *namespace, struct map *in_manifest, struct map *beside)
{
    static char in_crds[] = "it moved to crds/, which Helm counts as leaving the release";
    static char is_hook[] = "it became a hook, which Helm counts as leaving the release";
    const struct document *previous = NULL;
    const char *source = NULL;
    FOR_EACH (document, rendered) {
        bool same_file = previous && previous->source == document->source;
        source = last_source(forecast->arena, document->source->text,
                             same_file ? previous->object->span->start : 0,
                             document->object->span->start, same_file ? source : NULL);
        previous = document;
        const struct object *live = find_live(forecast, document, namespace);
        char *why = source_is_in_crds(source)                             ? in_crds
                    : object_annotation(document->object, "helm.sh/hook") ? is_hook
                                                                          : NULL;
        if (live)
            map_set(forecast->arena, why ? beside : in_manifest, live->uid, why);
    }
}

void deletions_of_upgrade(struct forecast *forecast, const struct helm_release *release,
                          const struct documents *rendered)
{
    struct map in_manifest = {0}, beside = {0};
    sort_rendered(forecast, rendered, release->namespace, &in_manifest, &beside);
    FOR_EACH (document, rendered)
        follow_hook(forecast, document, release->namespace, "-upgrade");
    FOR_EACH (document, &release->objects) {
        const struct object *live = find_live(forecast, document, release->namespace);
        if (!live || map_has(&in_manifest, live->uid))
            continue;
        if (live->marked_keep)
            forecast_keep(forecast, live, "the live object is marked keep");
        else
            forecast_delete(forecast, live,
                            text_or(map_get(&beside, live->uid), "the new manifest lacks it"));
    }
}

void deletions_judge_hooks(struct arena *arena, const struct helm_release *release,
                           struct findings *findings)
{
    FOR_EACH (hook, &release->hooks) {
        struct strings events = {0};
        FOR_EACH (event, &hook->events)
            if (TEXT_IS(*event, "pre-delete", "post-delete"))
                VEC_ADD(arena, &events, *event);
        for (size_t i = 0; events.count && i < hook->objects.count; i++) {
            struct finding *finding =
                finding_add(arena, findings, &DELETE_HOOK,
                            object_ref_of(arena, NULL, hook->objects.items[i].object),
                            "Helm runs this %s hook, and a hook can delete anything; the forecast "
                            "leaves it out.",
                            strings_join(arena, &events, " and "));
            finding->advice = "Read it, or uninstall with --no-hooks.";
            finding->command =
                shell_command(arena, "helm get hooks %s -n %s", release->name, release->namespace);
        }
    }
}
