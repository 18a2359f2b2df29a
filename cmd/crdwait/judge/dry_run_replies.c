/* What the replies to the dry runs say of the next apply. webhook_grades.c reads them too. */
#include "cmd/crdwait/judge/judge.h"

#include "common/base/escape.h"
#include "common/base/suggest.h"
#include "common/model/access.h"

/* One probe and its reply. */
struct exchange {
    struct arena *arena;
    struct judge_context *judge;
    struct verdict *verdict;
    const struct probe *probe;
    const struct probe_reply *reply;
};

/* Adds a finding about the user's object that the probe sent. */
static struct finding *add_for_object(const struct exchange *exchange,
                                      const struct finding_type *type, const char *message)
{
    const struct user_object *user_object = exchange->probe->user_object;
    struct finding *finding = verdict_add(exchange->arena, exchange->verdict, type, "%s", message);
    finding->object = object_ref_of(exchange->arena, NULL, user_object->object);
    finding->object.namespace = NULL;
    /* The probe may have run in a stand-in for a namespace that the file has yet to create. */
    if (exchange->probe->attributes.namespace)
        finding->object.namespace =
            text_or(user_object->namespace, exchange->judge->cache->namespace);
    finding->location = user_object->location;
    finding->group_key = NULL;
    return finding;
}

/* Several probes often fail for one reason, which is said once. NULL if it has been said. */
static struct finding *add_once(const struct exchange *exchange, const struct finding_type *type,
                                const char *message, const char *command)
{
    if (verdict_has(exchange->verdict, type, message))
        return NULL;
    struct finding *finding = verdict_add(exchange->arena, exchange->verdict, type, "%s", message);
    finding->command = command;
    return finding;
}

static const char *describe_permission(const struct exchange *exchange, const char *verb)
{
    struct access permission = {
        .verb = verb,
        .resource = &exchange->verdict->target.resource,
        .namespace = exchange->probe->attributes.namespace,
    };
    return access_describe(exchange->arena, &permission);
}

static void report_not_denied(const struct exchange *exchange)
{
    struct finding *finding = add_for_object(
        exchange, &OBJECT_NOT_DENIED,
        "It is accepted, so the webhook or policy that should refuse it is not at work.");
    finding->advice = "Check that the webhook or policy is registered, that its pod is up, and "
                      "that its rules and selectors match this object.";
}

static void report_denied_by_schema(const struct exchange *exchange)
{
    const char *message = text_format(
        exchange->arena, "The schema refuses it before any validating webhook sees it: %s",
        exchange->reply->admission.detail);
    struct finding *finding = add_for_object(exchange, &DENIED_BY_SCHEMA, message);
    finding->advice = "Use an object that only the webhook refuses, or accept this with "
                      "--allow denied-by-schema.";
    if (finding_blocks(exchange->judge->cache->spec, finding))
        exchange->verdict->permanent_errors++;
}

static const char *describe_denial(struct arena *arena, const struct admission *admission)
{
    if (!admission->name)
        return text_format(arena, "A webhook's matchConditions refuse it: %s", admission->detail);
    const char *denier = admission->outcome == ADMISSION_DENIED ? "webhook" : "admission policy";
    return text_format(arena, "The %s '%s' refuses it: %s", denier, admission->name,
                       admission->detail);
}

static void report_denied(const struct exchange *exchange)
{
    const char *message = describe_denial(exchange->arena, &exchange->reply->admission);
    struct finding *finding = add_for_object(exchange, &OBJECT_DENIED, message);
    finding->advice = "Change the object as the message says.";
    if (finding_blocks(exchange->judge->cache->spec, finding))
        exchange->verdict->ends_wait = true;
}

static void report_terminating(const struct exchange *exchange)
{
    struct arena *arena = exchange->arena;
    struct finding *finding = add_for_object(
        exchange, &OBJECT_TERMINATING,
        "The stored object is being deleted, so what is applied now would go with it.");
    finding->advice = "Wait until it has gone. Its finalizers say what it waits for.";
    finding->command =
        text_format(arena, "%s -o yaml", object_ref_command(arena, "get", finding->object));
}

static void report_update_untried(const struct exchange *exchange)
{
    const char *message = text_format(
        exchange->arena,
        "It is stored already, and its update cannot be tried: you lack the permission %s.",
        describe_permission(exchange, "patch"));
    add_for_object(exchange, &FORBIDDEN, message);
}

static void report_invalid(const struct exchange *exchange)
{
    const char *detail = exchange->reply->admission.detail;
    const char *message = text_format(exchange->arena, "It does not fit the live CRD: %s", detail);
    struct finding *finding = add_for_object(exchange, &OBJECT_INVALID, message);
    if (text_starts_with(detail, "metadata.resourceVersion"))
        finding->advice = "Its last apply had a resourceVersion. Clear that with 'kubectl apply "
                          "set-last-applied -f FILE'.";
    else
        finding->advice = "Correct the object, or upgrade the CRD if the field is new.";
}

static bool is_denial(enum admission_outcome outcome)
{
    return outcome == ADMISSION_DENIED || outcome == ADMISSION_POLICY_DENIED ||
           outcome == ADMISSION_CONDITION_ERROR;
}

static bool is_invalid(enum admission_outcome outcome)
{
    return outcome == ADMISSION_INVALID || outcome == ADMISSION_UNDECODABLE;
}

/* An object of --expect-denied. */
static void check_is_denied(const struct exchange *exchange)
{
    enum admission_outcome outcome = exchange->reply->admission.outcome;
    if (outcome == ADMISSION_PASSED)
        report_not_denied(exchange);
    else if (is_invalid(outcome))
        report_denied_by_schema(exchange);
    else if (exchange->reply->lacks_patch)
        report_update_untried(exchange);
}

/* An object of -f. */
static void check_is_accepted(const struct exchange *exchange)
{
    enum admission_outcome outcome = exchange->reply->admission.outcome;
    if (is_denial(outcome))
        report_denied(exchange);
    else if (exchange->reply->is_terminating)
        report_terminating(exchange);
    else if (exchange->reply->lacks_patch)
        report_update_untried(exchange);
    else if (is_invalid(outcome))
        report_invalid(exchange);
}

static void check_user_object(const struct exchange *exchange)
{
    const struct admission *admission = &exchange->reply->admission;
    if (admission->outcome == ADMISSION_NO_DRY_RUN) {
        const char *message =
            text_format(exchange->arena,
                        "Your object cannot be tried: the webhook '%s' does not support dry runs.",
                        admission->name);
        add_once(exchange, &WEBHOOK_UNCHECKED, message, NULL);
    } else if (exchange->probe->user_object->must_be_denied) {
        check_is_denied(exchange);
    } else {
        check_is_accepted(exchange);
    }
}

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
    if (probe != &verdict->plan.items[0])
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
