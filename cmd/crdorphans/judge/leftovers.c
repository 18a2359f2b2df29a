/* What a removed operator leaves behind: APIServices and stuck namespaces. */
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/judge/rescue_command.h"
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/model/codes.h"

/* Emptying a namespace takes a while even when all is well. */
#define USUAL_NAMESPACE_DELETION (5 * MINUTE)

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
    finding->advice = "Bring its Service back.";
    finding->command = object_ref_command(arena, "describe", ref);
    if (text_equal(value_text(available, "reason"), "ServiceNotFound"))
        finding->accept = (struct acceptance){"the API is gone for good",
                                              object_ref_command(arena, "delete", ref)};
}

void check_api_services(const struct scan *scan, struct findings *findings)
{
    const struct read_result *read = snapshot_get(&scan->snapshot, &API_SERVICES, NULL, NULL);
    check_read(scan->arena, read, findings);
    FOR_EACH (api_service, &read->items)
        check_api_service(scan->arena, *api_service, findings);
}

static bool has_held_resource(const struct cascade *namespace)
{
    FOR_EACH (entry, &namespace->by_uid) {
        const struct object *object = ((const struct cascade_node *)entry->value)->object;
        if (object->namespace && object->kind->crd && object_operator_finalizer(object))
            return true;
    }
    return false;
}

static void check_namespace(const struct scan *scan, const struct value *namespace,
                            struct findings *findings)
{
    struct arena *arena = scan->arena;
    millis deleted_at = value_time(namespace, "metadata.deletionTimestamp");
    const char *name = value_text(namespace, "metadata.name");
    if (!deleted_at || !scan_covers_namespace(scan, name))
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
    struct cascade cascade =
        cascade_from(arena, scan->graph, owner_graph_find(scan->graph, &NAMESPACES, NULL, name));
    finding->command = retain_command(arena, &cascade);
    if (finding->command) {
        losses_describe(arena, &cascade, &finding->details);
        finding->advice = text_format(
            arena, "First retain its volumes, if their data should live. After that: %s",
            finding->advice);
    }
    if (!has_held_resource(&cascade))
        return;
    finding->advice =
        text_format(arena,
                    "%s No rescue can undo a namespace's deletion, but you can finish it with "
                    "retire, create the namespace again, and restore retire's backup. Scan for "
                    "Released volumes before you start the operator.",
                    finding->advice);
    finding->accept =
        (struct acceptance){"the deletion is finished", retire_terminating_command(arena, name)};
}

void check_namespaces(const struct scan *scan, struct findings *findings)
{
    const struct read_result *read =
        snapshot_get(&scan->snapshot, &NAMESPACES, NULL, scan->namespace);
    check_read(scan->arena, read, findings);
    FOR_EACH (namespace, &read->items)
        check_namespace(scan, *namespace, findings);
}
