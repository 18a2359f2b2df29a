#include "cmd/crdorphans/judge/deletions.h"

#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/keep_manifest.h"
#include "common/base/escape.h"

#define SOURCE_COMMENT "# Source: "

static const struct object *find_live(const struct cascade *cascade,
                                      const struct document *document, const char *namespace)
{
    const struct value *object = document->object;
    struct resource type = {
        .group = api_version_group(cascade->arena, value_text(object, "apiVersion")),
        .kind = value_text(object, "kind"),
    };
    return owner_graph_find(cascade->graph, &type,
                            text_or(value_text(object, "metadata.namespace"), namespace),
                            value_text(object, "metadata.name"));
}

/* Whatever keep says, Helm deletes a hook's object before or after it runs; only a CRD is spared.
 */
static void follow_hook(struct cascade *cascade, const struct document *document,
                        const char *namespace, const char *action)
{
    struct arena *arena = cascade->arena;
    const char *events =
        text_lower(arena, text_or(object_annotation(document->object, "helm.sh/hook"), ""));
    const char *policy =
        text_or(object_annotation(document->object, "helm.sh/hook-delete-policy"), "");
    if (text_contains(events, action) && !document_crd_name(document) &&
        !text_equal(text_trim(arena, policy), "hook-failed"))
        cascade_delete(cascade, find_live(cascade, document, namespace),
                       "it is a hook, which Helm deletes when it runs it");
}

void deletions_of_files(struct cascade *cascade, const struct documents *documents,
                        const char *namespace)
{
    FOR_EACH (document, documents)
        cascade_delete(cascade, find_live(cascade, document, namespace), NULL);
}

void deletions_of_uninstall(struct cascade *cascade, const struct helm_release *release,
                            const struct strings *to_be_kept)
{
    FOR_EACH (document, &release->objects) {
        const struct object *live = find_live(cascade, document, release->namespace);
        const char *crd = document_crd_name(document);
        if (keep_is_stored(document) || (crd && to_be_kept && strings_contain(to_be_kept, crd)))
            cascade_keep(cascade, live, "the stored manifest has a resource policy");
        else if (live && live->marked_keep)
            cascade_delete(cascade, live,
                           "uninstall ignores a keep that is only on the live object");
        else
            cascade_delete(cascade, live, NULL);
    }
    FOR_EACH (hook, &release->hooks)
        FOR_EACH (document, &hook->objects)
            follow_hook(cascade, document, release->namespace, "-delete");
    FOR_EACH (document, &release->crds)
        cascade_keep(cascade, find_live(cascade, document, release->namespace),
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

/* By live UID: each object of a rendered chart's manifest, and why any other is beside it. */
static void sort_rendered(struct cascade *cascade, const struct documents *rendered,
                          const char *namespace, struct map *in_manifest, struct map *beside)
{
    static char in_crds[] = "it moved to crds/, which Helm counts as leaving the release";
    static char is_hook[] = "it became a hook, which Helm counts as leaving the release";
    const struct document *previous = NULL;
    const char *source = NULL;
    FOR_EACH (document, rendered) {
        bool same_file = previous && previous->source == document->source;
        source = last_source(cascade->arena, document->source->text,
                             same_file ? previous->object->span->start : 0,
                             document->object->span->start, same_file ? source : NULL);
        previous = document;
        const struct object *live = find_live(cascade, document, namespace);
        char *why = source_is_in_crds(source)                             ? in_crds
                    : object_annotation(document->object, "helm.sh/hook") ? is_hook
                                                                          : NULL;
        if (live)
            map_set(cascade->arena, why ? beside : in_manifest, live->uid,
                    why ? (void *)why : document->object);
    }
}

/* A field that leaves the chart gets its default; one that was never there is left alone. */
static bool is_charted(const struct value *stored, const struct value *rendered, const char *path)
{
    return value_at(stored, path) || value_at(rendered, path);
}

/* The StatefulSet's controller deletes these claims with their pods, though nothing owns them yet.
 */
static void follow_scaling(struct cascade *cascade, const struct object *set,
                           const struct value *stored, const struct value *rendered)
{
    struct scaling scaling = *set->scaling;
    if (is_charted(stored, rendered, FIRST_ORDINAL))
        scaling.first_ordinal = value_int(rendered, FIRST_ORDINAL, 0);
    if (is_charted(stored, rendered, WHEN_SCALED))
        scaling.deletes_claims = text_equal(value_text(rendered, WHEN_SCALED), "Delete");
    int64_t replicas =
        value_int(rendered, "spec.replicas", value_int(stored, "spec.replicas", -1) < 0 ? -1 : 1);
    int64_t start = scaling.first_ordinal, ordinal;
    if (replicas < 0 || start < 0 || !scaling.deletes_claims)
        return;
    FOR_EACH (item, &set->dependents) {
        const struct object *pod = *item;
        const char *dash = strrchr(pod->name, '-');
        if (!object_is(pod, &PODS) || !dash || !text_to_int(dash + 1, &ordinal) ||
            (ordinal >= start && ordinal - start < replicas))
            continue;
        FOR_EACH_ITEM (template, value_at(rendered, "spec.volumeClaimTemplates")) {
            const char *name =
                text_format(cascade->arena, "%s-%s",
                            text_or(value_text(template, "metadata.name"), ""), pod->name);
            cascade_delete(cascade,
                           owner_graph_find(cascade->graph, &VOLUME_CLAIMS, set->namespace, name),
                           "its StatefulSet is scaled down, with whenScaled: Delete");
        }
    }
}

/* Only some versions of Helm do this, so it has a code that can be allowed on its own. */
static void judge_version(struct arena *arena, const struct object *live,
                          const struct value *stored, const struct value *rendered,
                          struct findings *findings)
{
    const char *from = value_text(stored, "apiVersion"), *to = value_text(rendered, "apiVersion");
    if (!live->kind->crd || live->marked_keep || text_equal(from, to))
        return;
    struct finding *finding =
        finding_add(arena, findings, &API_VERSION_CHANGED, object_ref(arena, live),
                    "The chart moves this custom resource from %s to %s. The first releases of "
                    "Helm 4 take that for a removal, and delete it.",
                    from, to);
    finding->group_key = finding->message;
    finding->advice =
        "Upgrade with Helm 3, or with 4.2 or later, and pass --allow api-version-changed.";
}

static struct finding *warn_of_hook(struct arena *arena, const struct value *object,
                                    const struct strings *events, struct findings *findings)
{
    return finding_add(arena, findings, &DELETE_HOOK, object_ref_of(arena, NULL, object),
                       "Helm runs this %s hook, and a hook can delete anything; the forecast "
                       "leaves it out.",
                       strings_join(arena, events, " and "));
}

/* An upgrade runs the hooks of the new chart, not the stored ones. */
static void judge_upgrade_hook(struct arena *arena, const struct value *object,
                               struct findings *findings)
{
    const char *annotation = text_or(object_annotation(object, "helm.sh/hook"), "");
    struct strings all = strings_split(arena, text_lower(arena, annotation), ','), events = {0};
    FOR_EACH (item, &all) {
        const char *event = text_trim(arena, *item);
        if (TEXT_IS(event, "pre-upgrade", "post-upgrade"))
            VEC_ADD(arena, &events, event);
    }
    if (events.count)
        warn_of_hook(arena, object, &events, findings)->advice =
            "Read it in the rendered chart, or upgrade with --no-hooks.";
}

void deletions_of_upgrade(struct cascade *cascade, const struct helm_release *release,
                          const struct documents *rendered, struct findings *findings)
{
    struct map in_manifest = {0}, beside = {0};
    sort_rendered(cascade, rendered, release->namespace, &in_manifest, &beside);
    FOR_EACH (document, rendered) {
        follow_hook(cascade, document, release->namespace, "-upgrade");
        judge_upgrade_hook(cascade->arena, document->object, findings);
    }
    FOR_EACH (document, &release->objects) {
        const struct object *live = find_live(cascade, document, release->namespace);
        if (!live)
            continue;
        const struct value *successor = map_get(&in_manifest, live->uid);
        if (successor && object_is(live, &STATEFUL_SETS))
            follow_scaling(cascade, live, document->object, successor);
        else if (successor)
            judge_version(cascade->arena, live, document->object, successor, findings);
        else if (live->marked_keep)
            cascade_keep(cascade, live, "the live object is marked keep");
        else
            cascade_delete(cascade, live,
                           text_or(map_get(&beside, live->uid), "the new manifest lacks it"));
    }
}

void check_uninstall_hooks(struct arena *arena, const struct helm_release *release,
                           struct findings *findings)
{
    FOR_EACH (hook, &release->hooks) {
        struct strings events = {0};
        FOR_EACH (event, &hook->events)
            if (TEXT_IS(*event, "pre-delete", "post-delete"))
                VEC_ADD(arena, &events, *event);
        for (size_t i = 0; events.count && i < hook->objects.count; i++) {
            struct finding *finding =
                warn_of_hook(arena, hook->objects.items[i].object, &events, findings);
            finding->advice = "Read it, or uninstall with --no-hooks.";
            finding->command =
                shell_command(arena, "helm get hooks %s -n %s", release->name, release->namespace);
        }
    }
}
