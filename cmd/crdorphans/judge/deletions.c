#include "cmd/crdorphans/judge/deletions.h"

#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/keep_manifest.h"
#include "common/base/allowance.h"
#include "common/base/escape.h"
#include "common/model/built_in.h"
#include "common/model/owner.h"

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

/* Helm deletes a hook's object before or after it runs, whatever keep says. It spares only CRDs. */
static void follow_hook(struct cascade *cascade, const struct document *document,
                        const struct documents *files, const char *namespace, const char *action)
{
    struct arena *arena = cascade->arena;
    const char *events = text_or(object_annotation(document->object, HELM_HOOK_ANNOTATION), "");
    if (cascade->skips_hooks)
        return;
    if (!text_contains(text_lower(arena, events), action) || document_crd_name(document))
        return;
    deletions_of_hook(cascade, document->object, files, namespace);
    const char *policy =
        text_or(object_annotation(document->object, "helm.sh/hook-delete-policy"), "");
    if (text_equal(text_trim(arena, policy), "hook-failed"))
        return;
    cascade_delete(cascade, find_live(cascade, document, namespace),
                   "it is a hook, which Helm deletes when it runs it");
}

void deletions_of_files(struct cascade *cascade, const struct documents *documents,
                        const char *namespace)
{
    FOR_EACH (document, documents)
        cascade_delete(cascade, find_live(cascade, document, namespace), NULL);
}

static struct documents all_files_of(struct arena *arena, const struct helm_release *release)
{
    struct documents files = {0};
    FOR_EACH (document, &release->objects)
        VEC_ADD(arena, &files, *document);
    FOR_EACH (document, &release->crds)
        VEC_ADD(arena, &files, *document);
    FOR_EACH (hook, &release->hooks)
        FOR_EACH (document, &hook->objects)
            VEC_ADD(arena, &files, *document);
    return files;
}

void deletions_of_uninstall(struct cascade *cascade, const struct helm_release *release,
                            const struct strings *to_be_kept)
{
    FOR_EACH (document, &release->objects) {
        const struct object *live = find_live(cascade, document, release->namespace);
        const char *crd = document_crd_name(document);
        bool will_be_kept = crd && to_be_kept && strings_contain(to_be_kept, crd);
        if (keep_is_stored(document) || will_be_kept)
            cascade_keep(cascade, live, "the stored manifest has a resource policy");
        else if (live && live->marked_keep)
            cascade_delete(cascade, live,
                           "uninstall ignores a keep that is only on the live object");
        else
            cascade_delete(cascade, live, NULL);
    }
    struct documents files = all_files_of(cascade->arena, release);
    FOR_EACH (hook, &release->hooks)
        FOR_EACH (document, &hook->objects)
            follow_hook(cascade, document, &files, release->namespace, "-delete");
    FOR_EACH (document, &release->crds)
        cascade_keep(cascade, find_live(cascade, document, release->namespace),
                     "it is in the chart's crds/");
}

void inventory_add_release(struct arena *scratch, const struct owner_graph *graph,
                           const struct helm_release *release, struct inventory *inventory)
{
    struct cascade uninstall = {.arena = scratch, .graph = graph};
    deletions_of_uninstall(&uninstall, release, NULL);
    FOR_EACH (item, &uninstall.by_uid) {
        const struct cascade_node *node = item->value;
        const struct object *object = node->object;
        struct inventory_entry entry = {
            .group = object->kind->resource.group,
            .kind = object->kind->resource.kind,
            .namespace = object->namespace,
            .name = object->name,
            .is_uncertain = node->fate == FATE_AT_RISK,
        };
        if (node->fate >= FATE_AT_RISK)
            VEC_ADD(graph->arena, inventory, entry);
    }
}

/* Why Helm takes a rendered object to be no part of the manifest, or NULL. */
static const char *why_not_in_manifest(const struct document *document, const char *source)
{
    if (helm_source_is_in_crds(source))
        return "it moved to crds/, which Helm counts as leaving the release";
    if (object_annotation(document->object, HELM_HOOK_ANNOTATION))
        return "it became a hook, which Helm counts as leaving the release";
    return NULL;
}

/* Only the first document of a file in crds/ has a "# Source:" comment, so the last one holds. */
static const char *source_of(struct arena *arena, const struct document *document,
                             const struct document *previous, const char *previous_source)
{
    const char *text = document->source->text;
    size_t start = document->object->span->start;
    if (!previous || previous->source != document->source)
        return helm_source_between(arena, text, 0, start);
    const char *source = helm_source_between(arena, text, previous->object->span->start, start);
    return source ? source : previous_source;
}

/* The live objects of a rendered chart, by UID. */
struct rendered_objects {
    struct map in_manifest; /* the rendered object */
    struct map outside;     /* why_not_in_manifest */
};

static struct rendered_objects sort_rendered(const struct cascade *cascade,
                                             const struct documents *rendered,
                                             const char *namespace)
{
    struct arena *arena = cascade->arena;
    struct rendered_objects objects = {0};
    const struct document *previous = NULL;
    const char *source = NULL;
    FOR_EACH (document, rendered) {
        source = source_of(arena, document, previous, source);
        previous = document;
        const struct object *live = find_live(cascade, document, namespace);
        if (!live)
            continue;
        const char *why = why_not_in_manifest(document, source);
        if (why)
            map_set(arena, &objects.outside, live->uid, text_copy(arena, why));
        else
            map_set(arena, &objects.in_manifest, live->uid, document->object);
    }
    return objects;
}

/* A field that leaves the chart gets its default; one that was never there is left alone. */
static bool is_set_by_chart(const struct value *stored, const struct value *rendered,
                            const char *path)
{
    return value_at(stored, path) || value_at(rendered, path);
}

/* Negative if the chart leaves the number to someone else, such as an autoscaler. */
static int64_t replicas_after(const struct value *stored, const struct value *rendered)
{
    bool was_charted = value_int(stored, "spec.replicas", -1) >= 0;
    return value_int(rendered, "spec.replicas", was_charted ? 1 : -1);
}

static bool is_scaled_away(const struct object *pod, int64_t first_ordinal, int64_t replicas)
{
    int64_t ordinal = name_ordinal(pod->name);
    if (!object_is(pod, &PODS) || ordinal < 0)
        return false;
    return ordinal < first_ordinal || ordinal - first_ordinal >= replicas;
}

/* The StatefulSet's controller deletes these claims with their pods, though nothing owns them. */
static void follow_scaling(struct cascade *cascade, const struct object *set,
                           const struct value *stored, const struct value *rendered)
{
    struct scaling scaling = *set->scaling;
    if (is_set_by_chart(stored, rendered, FIRST_ORDINAL))
        scaling.first_ordinal = value_int(rendered, FIRST_ORDINAL, 0);
    if (is_set_by_chart(stored, rendered, WHEN_SCALED))
        scaling.deletes_claims = text_equal(value_text(rendered, WHEN_SCALED), "Delete");
    int64_t replicas = replicas_after(stored, rendered);
    if (replicas < 0 || scaling.first_ordinal < 0 || !scaling.deletes_claims)
        return;
    FOR_EACH (pod, &set->dependents) {
        if (!is_scaled_away(*pod, scaling.first_ordinal, replicas))
            continue;
        FOR_EACH_ITEM (template, value_at(rendered, "spec.volumeClaimTemplates")) {
            const char *name =
                text_format(cascade->arena, "%s-%s",
                            text_or(value_text(template, "metadata.name"), ""), (*pod)->name);
            cascade_delete(cascade,
                           owner_graph_find(cascade->graph, &VOLUME_CLAIMS, set->namespace, name),
                           "its StatefulSet is scaled down, with whenScaled: Delete");
        }
    }
}

/* Only some versions of Helm do this, so it has a code that can be allowed on its own. */
static void check_api_version(struct arena *arena, const struct object *live,
                              const struct value *stored, const struct value *rendered,
                              struct findings *findings)
{
    const char *from = value_text(stored, "apiVersion");
    const char *to = value_text(rendered, "apiVersion");
    if (!live->kind->crd || live->marked_keep || text_equal(from, to))
        return;
    struct finding *finding =
        finding_add(arena, findings, &API_VERSION_CHANGED, object_ref(arena, live),
                    "The chart moves this custom resource from %s to %s. Helm 4 before 4.1.1 "
                    "takes that for a removal, and deletes it.",
                    from, to);
    finding->group_key = finding->message;
    finding->advice =
        text_format(arena, "Upgrade with Helm 3, or with 4.1.1 or later, and pass %s.",
                    allow_flag(arena, finding->type, finding->object));
}

static struct finding *add_hook_warning(struct arena *arena, const struct value *object,
                                        const struct strings *events, struct findings *findings)
{
    return finding_add(arena, findings, &DELETE_HOOK, object_ref_of(arena, NULL, object),
                       "Helm runs this %s hook, and a hook can delete anything; only its plain "
                       "kubectl delete commands are followed.",
                       strings_join(arena, events, " and "));
}

/* `action` is "-upgrade" or "-rollback". Both run the hooks of the chart that they move to. */
static void check_upgrade_hook(struct arena *arena, const struct value *object, const char *action,
                               struct findings *findings)
{
    const char *annotation = text_or(object_annotation(object, HELM_HOOK_ANNOTATION), "");
    struct strings all = strings_split(arena, text_lower(arena, annotation), ',');
    struct strings events = {0};
    FOR_EACH (item, &all) {
        const char *event = text_trim(arena, *item);
        if (text_ends_with(event, action))
            VEC_ADD(arena, &events, event);
    }
    if (!events.count)
        return;
    struct finding *finding = add_hook_warning(arena, object, &events, findings);
    finding->advice =
        "Read the hook in the rendered chart, or pass --no-hooks to helm and to impact.";
}

void deletions_of_upgrade(struct cascade *cascade, const struct helm_release *release,
                          const struct documents *rendered, struct findings *findings)
{
    struct rendered_objects objects = sort_rendered(cascade, rendered, release->namespace);
    FOR_EACH (document, rendered) {
        follow_hook(cascade, document, rendered, release->namespace, "-upgrade");
        if (!cascade->skips_hooks)
            check_upgrade_hook(cascade->arena, document->object, "-upgrade", findings);
    }
    FOR_EACH (document, &release->objects) {
        const struct object *live = find_live(cascade, document, release->namespace);
        if (!live)
            continue;
        const struct value *upgraded = map_get(&objects.in_manifest, live->uid);
        if (upgraded && object_is(live, &STATEFUL_SETS))
            follow_scaling(cascade, live, document->object, upgraded);
        else if (upgraded)
            check_api_version(cascade->arena, live, document->object, upgraded, findings);
        else if (live->marked_keep)
            cascade_keep(cascade, live, "the live object is marked keep");
        else
            cascade_delete(
                cascade, live,
                text_or(map_get(&objects.outside, live->uid), "the new manifest lacks it"));
    }
}

void deletions_of_rollback(struct cascade *cascade, const struct helm_release *release,
                           const struct helm_release *target, struct findings *findings)
{
    struct documents files = all_files_of(cascade->arena, target);
    FOR_EACH (hook, &target->hooks) {
        FOR_EACH (document, &hook->objects) {
            follow_hook(cascade, document, &files, release->namespace, "-rollback");
            if (!cascade->skips_hooks)
                check_upgrade_hook(cascade->arena, document->object, "-rollback", findings);
        }
    }
    deletions_of_upgrade(cascade, release, &target->objects, findings);
}

void check_uninstall_hooks(struct arena *arena, const struct helm_release *release,
                           struct findings *findings)
{
    FOR_EACH (hook, &release->hooks) {
        struct strings events = {0};
        FOR_EACH (event, &hook->events)
            if (TEXT_IS(*event, "pre-delete", "post-delete"))
                VEC_ADD(arena, &events, *event);
        if (!events.count)
            continue;
        FOR_EACH (document, &hook->objects) {
            struct finding *finding = add_hook_warning(arena, document->object, &events, findings);
            finding->advice = "Read the hook, or pass --no-hooks to helm and to impact.";
            finding->command =
                shell_command(arena, "helm get hooks %s -n %s", release->name, release->namespace);
        }
    }
}
