/* CRDs and resources that are being deleted, and what would go with them. */
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/escape.h"

/* Whether more goes than the object itself. */
static bool takes_others(const struct cascade *cascade)
{
    size_t count = 0;
    FOR_EACH (entry, &cascade->by_uid) {
        const struct cascade_node *node = entry->value;
        if (node->fate >= FATE_AT_RISK)
            count++;
    }
    return count > 1;
}

static void add_terminating_crd(const struct scan *scan, const struct crd_entry *entry,
                                struct findings *findings)
{
    struct arena *arena = scan->arena;
    const struct crd *crd = &entry->crd;
    const struct object *object = owner_graph_find(scan->graph, &CRDS, NULL, crd->name);
    struct cascade cascade = cascade_from(arena, scan->graph, object);
    const struct kind *kind = map_get(&scan->graph->kinds_by_crd, crd->name);
    bool saw_all = kind && kind->listed && !scan->namespace;
    const char *age = scan_age(scan, crd->deleted_at);
    struct object_ref ref = crd_ref(arena, crd->name);
    struct finding *finding;
    if (saw_all && !takes_others(&cascade)) {
        finding =
            finding_add(arena, findings, &CRD_TERMINATING, ref,
                        "This CRD has been terminating for %s, and has no resources left.", age);
        finding->severity = SEVERITY_WARNING;
    } else {
        finding = finding_add(arena, findings, &CRD_TERMINATING, ref,
                              "Do not start the operator. This CRD has been terminating for %s, "
                              "and only finalizers hold its resources: the operator would finish "
                              "the deletion, and this is what it would delete%s%s.",
                              age, scan->namespace ? " in the namespace " : "",
                              text_or(scan->namespace, ""));
        losses_describe(arena, &cascade, &finding->details);
    }
    if (crd->cleanup.reason)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "the server's cleanup is at %s", crd->cleanup.reason));
    installers_describe(arena, &entry->installers, &finding->details);
    finding->advice = "A rescue undoes the deletion while the pods keep running.";
    finding->command = shell_command(arena, "kubectl crdorphans rescue %s", crd->name);
}

static const char *rescue_command(struct arena *arena, const char *crd, const struct object *object)
{
    struct buf command = buf_new(arena);
    shell_command_add(&command, "kubectl crdorphans rescue %s", crd);
    if (object->namespace)
        shell_command_add(&command, " -n %s", object->namespace);
    shell_command_add(&command, " --name %s", object->name);
    return buf_text(&command);
}

static void add_terminating_resource(const struct scan *scan, const struct crd_entry *crd,
                                     const struct object *object, struct findings *findings)
{
    struct arena *arena = scan->arena;
    struct cascade cascade = cascade_from(arena, scan->graph, object);
    const char *age = scan_age(scan, object->deleted_at);
    struct object_ref ref = object_ref(arena, object);
    struct finding *finding;
    if (takes_others(&cascade)) {
        finding = finding_add(arena, findings, &RESOURCE_TERMINATING, ref,
                              "Unless you mean it to go, do not start the operator. This resource "
                              "has been terminating for %s: the operator would finish the "
                              "deletion, and this is what it would delete.",
                              age);
        losses_describe(arena, &cascade, &finding->details);
    } else {
        finding = finding_add(
            arena, findings, &RESOURCE_TERMINATING, ref,
            "This resource has been terminating for %s. It owns nothing in the cluster.", age);
        finding->severity = SEVERITY_WARNING;
    }
    VEC_ADD(arena, &finding->details,
            text_format(arena, "held by %s", strings_join(arena, &object->finalizers, ", ")));
    installers_describe(arena, &crd->installers, &finding->details);
    finding->group_key = crd->crd.name;
    finding->command = rescue_command(arena, crd->crd.name, object);
}

void check_terminating(const struct scan *scan, struct findings *findings)
{
    FOR_EACH (item, &scan->crds) {
        const struct crd_entry *crd = *item;
        check_unfinished_rescue(scan->arena, crd->crd.name,
                                object_annotation(crd->object, RESCUE_ANNOTATION), findings);
        if (crd->crd.deleted_at) {
            add_terminating_crd(scan, crd, findings);
            continue;
        }
        FOR_EACH (object, scan_resources(scan, crd))
            if ((*object)->deleted_at)
                add_terminating_resource(scan, crd, *object, findings);
    }
}
