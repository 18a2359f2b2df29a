/* What the replies to the dry runs say of the next apply. webhook_grades.c reads them too. */
#include "cmd/crdwait/judge/judge.h"

#include "cmd/crdwait/judge/exchange.h"
#include "common/base/escape.h"
#include "common/base/suggest.h"

static void report_namespace_missing(const struct exchange *exchange)
{
    struct arena *arena = exchange->arena;
    const char *name = exchange->probe->attributes.namespace;
    const struct collection *all = cache_namespaces(exchange->judge->cache, NULL);
    struct strings others = {0};
    FOR_EACH (entry, &all->objects)
        if (!text_equal(entry->key, name))
            VEC_ADD(arena, &others, entry->key);
    const char *message = text_format(arena, "Namespace %s does not exist%s", name,
                                      text_or(did_you_mean(arena, name, &others), "."));
    add_once(exchange, &NAMESPACE_MISSING, message,
             shell_command(arena, "kubectl create namespace %s", name));
}

static void report_namespace_terminating(const struct exchange *exchange)
{
    struct arena *arena = exchange->arena;
    const char *name = exchange->probe->attributes.namespace;
    const char *message =
        text_format(arena, "Namespace %s is terminating, so nothing can be created in it.", name);
    add_once(exchange, &NAMESPACE_TERMINATING, message,
             shell_command(arena, "kubectl describe namespace %s", name));
}

static void report_quota(const struct exchange *exchange)
{
    struct arena *arena = exchange->arena;
    const char *name = exchange->reply->admission.name;
    const char *namespace = text_or(exchange->probe->attributes.namespace, "?");
    const char *problem = "has no room for another object";
    if (text_contains(exchange->reply->message, "status unknown for quota"))
        problem = "has not counted this type yet, and refuses it until then";
    const char *message =
        text_format(arena, "The quota '%s' in namespace %s %s.", name, namespace, problem);
    const char *command =
        shell_command(arena, "kubectl describe resourcequota %s -n %s", name, namespace);
    struct finding *finding = add_once(exchange, &QUOTA_EXCEEDED, message, command);
    if (finding)
        quote_server(arena, finding, exchange->reply->message);
}

static void report_crd_terminating(const struct exchange *exchange)
{
    const char *command = shell_command(exchange->arena, "kubectl crdorphans scan %s",
                                        exchange->verdict->target.name);
    add_once(exchange, &CRD_TERMINATING, "It is terminating, so nothing can be created.", command);
}

static void report_not_served(const struct exchange *exchange)
{
    const char *message = text_format(exchange->arena, "The server answers 404 for version %s.",
                                      exchange->probe->attributes.version);
    add_once(exchange, &NOT_IN_DISCOVERY, message, NULL);
    exchange->judge->cache->wants_discovery = true;
}

static void report_failure(const struct exchange *exchange)
{
    static const char message[] = "The server fails the dry run, and would fail an apply.";
    const struct probe *probe = exchange->probe;
    struct finding *finding;
    if (probe->kind == PROBE_USER_OBJECT)
        finding = add_for_object(exchange, &DRY_RUN_FAILED, message);
    else
        finding = add_once(exchange, &DRY_RUN_FAILED, message, NULL);
    if (!finding)
        return;
    quote_server(exchange->arena, finding, exchange->reply->message);
    bool is_conflict = text_starts_with(exchange->reply->message, "Operation cannot be fulfilled");
    if (probe->kind == PROBE_SYNTHETIC)
        finding->advice = "If only a made-up object fails so, pass a real object with -f.";
    else if (probe->user_object && is_conflict)
        finding->advice = "Remove metadata.resourceVersion and metadata.uid from the file.";
}

static void report_forbidden(const struct exchange *exchange)
{
    if (exchange->probe->kind == PROBE_READ)
        return;
    const char *message =
        text_format(exchange->arena, "No dry run could be made: you lack the permission %s.",
                    describe_permission(exchange, "create"));
    struct finding *finding = add_once(exchange, &DRY_RUN_FORBIDDEN, message, NULL);
    if (!finding)
        return;
    finding->advice =
        "Grant create and patch on the type, which an apply needs too. A dry run stores nothing.";
    /* Only a dry run could say anything of the user's own object. */
    if (exchange->probe->kind == PROBE_USER_OBJECT) {
        finding->type = &FORBIDDEN;
        finding->severity = FORBIDDEN.severity;
    }
}

static void report_api_unavailable(const struct exchange *exchange)
{
    struct verdict *verdict = exchange->verdict;
    bool is_explained = blame_api_service(exchange->judge, verdict, verdict->target.resource.group,
                                          exchange->probe->attributes.version);
    if (!is_explained)
        report_failure(exchange);
}

/* Whether the next apply would meet whatever stopped this probe. */
static bool stands_for_apply(const struct exchange *exchange)
{
    const struct verdict *verdict = exchange->verdict;
    const struct probe *probe = exchange->probe;
    if (probe->kind == PROBE_USER_OBJECT)
        return true;
    /* A later probe only tries to reach one more webhook, and may fail for reasons of its own. */
    if (probe != &verdict->plan.items[0] || verdict->target.kind != TARGET_TYPE)
        return false;
    /* An aggregated type need not offer a list, which then shows only whether its server is up. */
    if (probe->kind == PROBE_READ && !strings_contain(&verdict->target.resource.verbs, "list"))
        return exchange->reply->admission.outcome == ADMISSION_API_UNAVAILABLE;
    return true;
}

/* What would stop any object, whatever is in it. */
static void check_obstacles(const struct exchange *exchange)
{
    const struct admission *admission = &exchange->reply->admission;
    switch (admission->outcome) {
    case ADMISSION_NAMESPACE_MISSING:
        report_namespace_missing(exchange);
        break;
    case ADMISSION_NAMESPACE_TERMINATING:
        report_namespace_terminating(exchange);
        break;
    case ADMISSION_QUOTA_EXCEEDED:
        report_quota(exchange);
        break;
    case ADMISSION_CRD_TERMINATING:
        report_crd_terminating(exchange);
        break;
    case ADMISSION_NOT_SERVED:
        report_not_served(exchange);
        break;
    case ADMISSION_FORBIDDEN:
        report_forbidden(exchange);
        break;
    case ADMISSION_API_UNAVAILABLE:
        report_api_unavailable(exchange);
        break;
    case ADMISSION_POLICY_DENIED:
        /* A policy that lacks its parameters denies everything. */
        if (text_starts_with(admission->detail, "failed to configure"))
            report_failure(exchange);
        break;
    case ADMISSION_REFUSED:
    case ADMISSION_OTHER:
        if (!blame_dropped_version(exchange))
            report_failure(exchange);
        break;
    default:
        break;
    }
}

static void check_reply(const struct exchange *exchange)
{
    const struct admission *admission = &exchange->reply->admission;
    if (admission->outcome == ADMISSION_NO_ANSWER && admission->detail) {
        const char *message =
            text_format(exchange->arena, "The dry run got no answer: %s.", admission->detail);
        add_once(exchange, &NO_CONNECTION, message, NULL);
        return;
    }
    if (note_if_untried(exchange))
        return;
    if (exchange->probe->kind == PROBE_USER_OBJECT)
        check_user_object(exchange);
    if (stands_for_apply(exchange))
        check_obstacles(exchange);
}

void check_dry_run_replies(struct judge_context *judge, struct verdict *verdict,
                           const struct probe_results *results)
{
    for (size_t i = 0; i < verdict->plan.count; i++) {
        struct exchange exchange = {
            .arena = judge->arena,
            .judge = judge,
            .verdict = verdict,
            .probe = &verdict->plan.items[i],
            .reply = &results->replies[i],
        };
        check_reply(&exchange);
    }
}
