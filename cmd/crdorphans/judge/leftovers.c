/* What a removed operator leaves behind: owner references, APIServices and stuck namespaces. */
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/escape.h"

/* Emptying a namespace takes a while even when all is well. */
#define USUAL_NAMESPACE_DELETION (5 * MINUTE)

/* The finding points at the reference, and advises to remove it. */
static struct finding *add_reference_finding(struct arena *arena, const struct finding_type *type,
                                             const struct broken_reference *reference,
                                             const char *message, struct findings *findings)
{
    const struct owner *owner = reference->owner;
    struct object_ref ref = object_ref(arena, reference->object);
    struct finding *finding = finding_add(arena, findings, type, ref, "%s", message);
    finding->field = text_format(arena, "metadata.ownerReferences[%td]",
                                 owner - reference->object->owners.items);
    finding->group_key = text_format(arena, "%s %s", owner->api_version, owner->kind);
    finding->advice = "Remove the reference if the object should live on its own.";
    finding->command = object_ref_command(arena, "edit", ref);
    return finding;
}

static void add_unserved_owner(const struct scan *scan, const struct broken_reference *reference,
                               struct findings *findings)
{
    struct arena *arena = scan->arena;
    const struct owner *owner = reference->owner;
    const char *message = text_format(
        arena,
        "Its owner, the %s %s, is of a type that is not served (%s). That keeps the object for "
        "now, but serving the type again without the owner deletes it.",
        owner->kind, owner->name, owner->api_version);
    struct finding *finding =
        add_reference_finding(arena, &OWNER_KIND_UNSERVED, reference, message, findings);
    const char *group = api_version_group(arena, owner->api_version);
    if (owner_graph_kind(scan->graph, group, owner->kind) || !text_contains(group, ".")) {
        /* Only the version is gone, or it was never a CRD: no install will bring it back. */
        finding->severity = SEVERITY_WARNING;
        finding->advice = "Correct the reference's apiVersion, or remove the reference.";
    } else {
        finding->advice =
            "Do not install the CRD again before this command has detached its dependents.";
        finding->command =
            shell_command(arena, "kubectl crdorphans rescue %s",
                          text_format(arena, "%s.%s", text_lower(arena, owner->kind), group));
    }
}

static bool still_names_missing_owner(const struct broken_reference *reference)
{
    const struct value *owners =
        value_at(reference->object_read.object, "metadata.ownerReferences");
    return reference_owner_is_gone(reference) && value_find(owners, "uid", reference->owner->uid);
}

void check_owners(const struct scan *scan, struct findings *findings)
{
    struct arena *arena = scan->arena;
    FOR_EACH (reference, &scan->broken_references) {
        const struct owner *owner = reference->owner;
        if (owner->state == OWNER_UNSERVED) {
            add_unserved_owner(scan, reference, findings);
        } else if (owner->state == OWNER_OUT_OF_SCOPE) {
            const char *message =
                text_format(arena,
                            "It is cluster-wide, but names the namespaced %s %s as its owner, so "
                            "it is never collected.",
                            owner->kind, owner->name);
            add_reference_finding(arena, &OWNER_INVALID, reference, message, findings);
        } else if (still_names_missing_owner(reference)) {
            const char *message =
                text_format(arena,
                            "Its owner, the %s %s, does not exist under that UID. Without another "
                            "owner, the garbage collector deletes the object.",
                            owner->kind, owner->name);
            add_reference_finding(arena, &OWNER_MISSING, reference, message, findings);
        }
    }
}

static const char *condition_line(struct arena *arena, const struct value *condition)
{
    return text_format(arena, "%s: %s", text_or(value_text(condition, "reason"), "no reason"),
                       text_or(value_text(condition, "message"), ""));
}

static void check_api_service(struct arena *arena, const struct value *api_service,
                              struct findings *findings)
{
    const struct value *available = object_condition(api_service, "Available");
    if (!text_equal(value_text(available, "status"), "False"))
        return;
    struct object_ref ref = object_ref_of(arena, &API_SERVICES, api_service);
    struct finding *finding =
        finding_add(arena, findings, &APISERVICE_UNAVAILABLE, ref,
                    "This API is not available, so no namespace can finish its deletion.");
    VEC_ADD(arena, &finding->details, condition_line(arena, available));
    finding->advice =
        "Bring its Service back. Only if its server is gone for good, delete the APIService.";
    bool is_gone = text_equal(value_text(available, "reason"), "ServiceNotFound");
    finding->command = object_ref_command(arena, is_gone ? "delete" : "describe", ref);
}

void check_api_services(const struct scan *scan, struct findings *findings)
{
    const struct read_result *read = snapshot_get(&scan->snapshot, &API_SERVICES, NULL, NULL);
    check_read(scan->arena, read, findings);
    FOR_EACH (api_service, &read->items)
        check_api_service(scan->arena, *api_service, findings);
}

static bool covers_namespace(const struct scan *scan, const char *name)
{
    if (!scan->is_narrowed)
        return true;
    FOR_EACH (crd, &scan->crds)
        FOR_EACH (object, scan_resources(scan, *crd))
            if (text_equal((*object)->namespace, name))
                return true;
    return false;
}

static void check_namespace(const struct scan *scan, const struct value *namespace,
                            struct findings *findings)
{
    struct arena *arena = scan->arena;
    millis deleted_at = value_time(namespace, "metadata.deletionTimestamp");
    const char *name = value_text(namespace, "metadata.name");
    if (!deleted_at || !covers_namespace(scan, name))
        return;
    struct strings causes = {0};
    bool has_failed = false;
    FOR_EACH_ITEM (condition, value_at(namespace, "status.conditions")) {
        if (!text_equal(value_text(condition, "status"), "True"))
            continue;
        VEC_ADD(arena, &causes, condition_line(arena, condition));
        if (text_ends_with(value_text(condition, "type"), "Failure"))
            has_failed = true;
    }
    if (!causes.count)
        return;
    struct finding *finding =
        finding_add(arena, findings, &NAMESPACE_STUCK, resource_ref(arena, &NAMESPACES, NULL, name),
                    "This namespace has been terminating for %s, and cannot finish.",
                    scan_age(scan, deleted_at));
    if (!has_failed && scan->now - deleted_at < USUAL_NAMESPACE_DELETION)
        finding->severity = SEVERITY_WARNING;
    finding->details = causes;
    finding->advice = "Remove the cause above. Stripping the namespace's own finalizer leaves its "
                      "objects in storage.";
}

void check_namespaces(const struct scan *scan, struct findings *findings)
{
    const struct read_result *read =
        snapshot_get(&scan->snapshot, &NAMESPACES, NULL, scan->namespace);
    check_read(scan->arena, read, findings);
    FOR_EACH (namespace, &read->items)
        check_namespace(scan, *namespace, findings);
}
