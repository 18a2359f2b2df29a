/* What a removed operator leaves behind: owner references, webhooks, APIServices, namespaces. */
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/report/report.h"
#include "cmd/crdorphans/scan.h"
#include "common/base/escape.h"

/* Emptying a namespace takes a while even when all is well. */
#define USUAL_NAMESPACE_DELETION (5 * MINUTE)

/* Lists are not one snapshot, so ask for the owner, and see that the dependent still names it. */
static bool is_really_missing(struct scan *scan, const struct object *object,
                              const struct owner *owner, const struct kind *kind)
{
    struct arena *scratch = arena_new();
    struct kube_reply reply = cluster_get(scratch, scan->cluster, &kind->resource,
                                          object->namespace, owner->name, ACCEPT_METADATA);
    bool missing =
        reply_says_absent(&reply) ||
        (kube_ok(&reply) && !text_equal(value_text(reply.body, "metadata.uid"), owner->uid));
    if (missing) {
        reply = cluster_get(scratch, scan->cluster, &object->kind->resource, object->namespace,
                            object->name, ACCEPT_METADATA);
        missing = value_find(value_at(reply.body, "metadata.ownerReferences"), "uid", owner->uid);
    }
    arena_free(scratch);
    return missing;
}

static struct finding *judge_unserved(struct scan *scan, const struct object *object,
                                      const struct owner *owner, const char *group)
{
    struct arena *arena = scan->arena;
    struct finding *finding = finding_add(
        arena, scan->findings, &OWNER_KIND_UNSERVED, object_ref(arena, object),
        "Its owner, the %s %s, is of a type that is not served (%s). That keeps it for now, but "
        "serving the type again without the owner deletes it.",
        owner->kind, owner->name, owner->api_version);
    if (owner_graph_kind(scan->graph, group, owner->kind) || !text_contains(group, ".")) {
        /* Only the version is gone, or it was never a CRD: no install will bring it back. */
        finding->severity = SEVERITY_WARNING;
        finding->advice = "Correct the reference's apiVersion, or remove the reference.";
        finding->command = object_ref_command(arena, "edit", finding->object);
    } else {
        finding->advice = "Do not install the CRD again before this has detached its dependents.";
        finding->command =
            shell_command(arena, "kubectl crdorphans rescue %s",
                          text_format(arena, "%s.%s", text_lower(arena, owner->kind), group));
    }
    return finding;
}

static void judge_owner(struct scan *scan, const struct object *object, const struct owner *owner)
{
    struct arena *arena = scan->arena;
    const char *group = api_version_group(arena, owner->api_version);
    const struct kind *kind = owner_graph_kind(scan->graph, group, owner->kind);
    struct object_ref ref = object_ref(arena, object);
    struct finding *finding;
    if (!scan_covers(scan, group, owner->kind) &&
        !scan_covers(scan, object->kind->resource.group, object->kind->resource.kind))
        return;
    if (owner->state == OWNER_UNSERVED) {
        finding = judge_unserved(scan, object, owner, group);
    } else if (owner->state == OWNER_OUT_OF_SCOPE) {
        finding = finding_add(arena, scan->findings, &OWNER_INVALID, ref,
                              "It is cluster-wide, but names the namespaced %s %s as its owner, so "
                              "it is never collected.",
                              owner->kind, owner->name);
    } else if (!object->deleted_at && is_really_missing(scan, object, owner, kind)) {
        finding =
            finding_add(arena, scan->findings, &OWNER_MISSING, ref,
                        "Its owner, the %s %s, does not exist under that UID. Without another "
                        "owner, the garbage collector deletes it.",
                        owner->kind, owner->name);
    } else {
        return;
    }
    finding->field =
        text_format(arena, "metadata.ownerReferences[%td]", owner - object->owners.items);
    finding->group_key = text_format(arena, "%s %s", owner->api_version, owner->kind);
    if (!finding->command) {
        finding->advice = "Remove the reference if the object should live on its own.";
        finding->command = object_ref_command(arena, "edit", ref);
    }
}

void scan_owners(struct scan *scan)
{
    FOR_EACH (entry, &scan->graph->kinds)
        FOR_EACH (object, &((const struct kind *)entry->value)->objects)
            FOR_EACH (owner, &(*object)->owners)
                if (owner->state != OWNER_PRESENT && owner->state != OWNER_UNKNOWN &&
                    (!scan->namespace || (*object)->namespace))
                    judge_owner(scan, *object, owner);
}

static bool covers_hook(const struct scan *scan, const struct webhook *hook)
{
    FOR_EACH (rule, &hook->rules)
        FOR_EACH (group, &rule->groups)
            if (text_equal(*group, "*") || scan_covers(scan, *group, NULL))
                return true;
    return false;
}

static void judge_hook(struct scan *scan, const struct webhook_config *config,
                       const struct webhook *hook)
{
    struct arena *arena = scan->arena;
    struct backend backend = backends_check(&scan->backends, &hook->address);
    struct object_ref ref = webhook_config_ref(arena, config);
    if (backend.is_unknown)
        finding_add(arena, scan->findings, &WEBHOOK_UNCHECKED, ref,
                    "The hook %s has no endpoints to read, so it was not checked.", hook->name)
            ->group_key = "admission";
    if (!backend.problem)
        return;
    struct finding *finding =
        finding_add(arena, scan->findings, &ADMISSION_WEBHOOK_DOWN, ref,
                    "The hook %s is down, because %s. %s", hook->name, backend.problem,
                    hook->fails_open ? "The writes that it matches go unchecked."
                                     : "Every write that it matches fails.");
    if (hook->fails_open)
        finding->severity = SEVERITY_WARNING;
    finding->field = text_format(arena, "webhooks[%td].clientConfig", hook - config->hooks.items);
    finding->group_key = backend.problem;
    finding->advice = "Bring the Service back. If its operator is gone for good, remove the hook.";
    finding->command = object_ref_command(arena, "edit", ref);
}

void scan_webhooks(struct scan *scan)
{
    backends_load_webhooks(&scan->backends);
    FOR_EACH (config, &scan->backends.configs)
        FOR_EACH (hook, &config->hooks)
            if (covers_hook(scan, hook))
                backends_ask(&scan->backends, &hook->address);
    FOR_EACH (config, &scan->backends.configs)
        FOR_EACH (hook, &config->hooks)
            if (covers_hook(scan, hook))
                judge_hook(scan, config, hook);
}

static void list_and_judge(struct scan *scan, const struct query *query, item_callback *judge)
{
    const struct listing *listing =
        list_start(scan->arena, scan->cluster->client, query, judge, scan);
    kube_wait(scan->cluster->client);
    check_listed(scan->cluster->arena, listing, scan->findings);
}

static const char *condition_line(struct arena *arena, const struct value *condition)
{
    return text_format(arena, "%s: %s", text_or(value_text(condition, "reason"), "no reason"),
                       text_or(value_text(condition, "message"), ""));
}

static void judge_api_service(void *context, const struct value *item)
{
    struct scan *scan = context;
    const struct value *available = object_condition(item, "Available");
    if (!text_equal(value_text(available, "status"), "False"))
        return;
    struct object_ref ref =
        object_ref_copy(scan->arena, object_ref_of(scan->arena, &API_SERVICES, item));
    struct finding *finding =
        finding_add(scan->arena, scan->findings, &APISERVICE_UNAVAILABLE, ref,
                    "This API is not available, so no namespace can finish its deletion.");
    VEC_ADD(scan->arena, &finding->details, condition_line(scan->arena, available));
    finding->advice = "Bring its Service back. Only if its server is gone for good, delete it.";
    bool is_gone = text_equal(value_text(available, "reason"), "ServiceNotFound");
    finding->command = object_ref_command(scan->arena, is_gone ? "delete" : "describe", ref);
}

void scan_api_services(struct scan *scan)
{
    if (!scan->is_narrowed)
        list_and_judge(scan, &(struct query){&API_SERVICES}, judge_api_service);
}

static bool covers_namespace(const struct scan *scan, const char *name)
{
    FOR_EACH (crd, &scan->crds)
        FOR_EACH (object, scan_resources(scan, *crd))
            if (text_equal((*object)->namespace, name))
                return true;
    return !scan->is_narrowed;
}

static void judge_namespace(void *context, const struct value *item)
{
    struct scan *scan = context;
    struct arena *arena = scan->arena;
    struct strings causes = {0};
    bool has_failed = false;
    FOR_EACH_ITEM (condition, value_at(item, "status.conditions")) {
        if (!text_equal(value_text(condition, "status"), "True"))
            continue;
        VEC_ADD(arena, &causes, condition_line(arena, condition));
        has_failed |= text_ends_with(value_text(condition, "type"), "Failure");
    }
    millis deleted_at = value_time(item, "metadata.deletionTimestamp");
    const char *name = value_text_copy(arena, item, "metadata.name");
    if (!deleted_at || !causes.count || !covers_namespace(scan, name))
        return;
    struct finding *finding = finding_add(
        arena, scan->findings, &NAMESPACE_STUCK, resource_ref(arena, &NAMESPACES, NULL, name),
        "This namespace has been terminating for %s, and cannot finish.",
        scan_age(scan, deleted_at));
    if (!has_failed && scan->now - deleted_at < USUAL_NAMESPACE_DELETION)
        finding->severity = SEVERITY_WARNING;
    finding->details = causes;
    finding->advice = "Remove the cause above. Stripping the namespace's own finalizer leaves its "
                      "objects in storage.";
}

void scan_namespaces(struct scan *scan)
{
    const struct kind *namespaces = owner_graph_kind(scan->graph, "", NAMESPACES.kind);
    bool any_terminates = false;
    for (size_t i = 0; namespaces && i < namespaces->objects.count; i++)
        any_terminates |= namespaces->objects.items[i]->deleted_at != 0;
    if (any_terminates)
        list_and_judge(scan, &(struct query){&NAMESPACES, .name = scan->namespace},
                       judge_namespace);
}
