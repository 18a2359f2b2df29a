/* Dry runs of built-in objects that failed for a reason which the real apply need not meet. */
#include "cmd/crdwait/judge/exchange.h"

static bool is_own_check_of_server(enum admission_outcome outcome)
{
    return outcome == ADMISSION_REFUSED || outcome == ADMISSION_NOT_SERVED ||
           outcome == ADMISSION_OTHER;
}

static bool names(struct arena *arena, const char *message, const char *name)
{
    return text_contains(message, text_format(arena, "\"%s\"", name)) ||
           text_contains(message, text_format(arena, " name %s was", name));
}

/* The object of the file, such as a pod's ServiceAccount, that the server says is absent; or NULL.
 */
static const struct document *object_to_come(const struct exchange *exchange)
{
    const char *message =
        text_or(text_after(exchange->reply->message, "forbidden: "), exchange->reply->message);
    if (!text_contains(message, " found"))
        return NULL;
    const char *lowered = text_lower(exchange->arena, message);
    FOR_EACH (document, &exchange->judge->cache->spec->install) {
        const char *kind = text_lower(exchange->arena, value_text(document->object, "kind"));
        const char *name = text_or(value_text(document->object, "metadata.name"), "");
        if (text_contains(lowered, kind) && names(exchange->arena, message, name))
            return document;
    }
    return NULL;
}

/* NULL if the reply stands. */
static const char *why_untried(const struct exchange *exchange)
{
    struct arena *arena = exchange->arena;
    const struct probe_reply *reply = exchange->reply;
    enum admission_outcome outcome = reply->admission.outcome;
    if (outcome == ADMISSION_FORBIDDEN || reply->lacks_patch) {
        const char *verb = reply->lacks_patch ? "patch" : "create";
        return text_format(arena, "you lack the permission %s",
                           describe_permission(exchange, verb));
    }
    if (text_contains(reply->message, "attempting to grant RBAC permissions"))
        return "you lack the permissions that it grants";
    if (outcome == ADMISSION_NO_DRY_RUN)
        return text_format(arena, "the webhook '%s' does not support dry runs",
                           reply->admission.name);
    if (outcome == ADMISSION_NAMESPACE_MISSING && exchange->judge->controller_cache)
        return "its namespace is not in this cluster, so it may be meant for the controller's";

    bool is_in_stand_in = exchange->probe->attributes.future_labels.count > 0;
    if (is_in_stand_in && (is_own_check_of_server(outcome) || outcome == ADMISSION_QUOTA_EXCEEDED))
        return "its namespace does not exist yet";
    const struct document *needed =
        is_own_check_of_server(outcome) ? object_to_come(exchange) : NULL;
    if (!needed)
        return NULL;
    return text_format(arena, "it needs %s, which the file has yet to create",
                       object_ref_format(arena, object_ref_of(arena, NULL, needed->object)));
}

bool note_if_untried(const struct exchange *exchange)
{
    struct verdict *verdict = exchange->verdict;
    if (!target_is_incidental(exchange->judge->cache->spec, &verdict->target))
        return false;
    bool is_user_object = exchange->probe->kind == PROBE_USER_OBJECT;
    bool is_forbidden_sample = verdict->target.kind == TARGET_WEBHOOK &&
                               exchange->reply->admission.outcome == ADMISSION_FORBIDDEN;
    const char *reason = is_user_object || is_forbidden_sample ? why_untried(exchange) : NULL;
    if (!reason)
        return false;

    const char *message = text_format(exchange->arena, "It could not be tried: %s.", reason);
    struct finding *finding;
    if (is_user_object) {
        finding = add_for_object(exchange, &NOT_TRIED, message);
        verdict->untried_objects++;
    } else {
        finding = verdict_add(exchange->arena, verdict, &NOT_TRIED, "%s", message);
    }
    finding->group_key = text_before(exchange->arena, reason, " permission");
    return true;
}
