/* What the replies to the dry runs say of the next apply. grading.c reads them for the webhooks. */
#include "cmd/crdwait/judge/readiness.h"

#include "common/base/escape.h"
#include "common/base/suggest.h"
#include "common/cli/report.h"
#include "common/kube/access.h"

struct reading {
    struct judge_context *judge;
    struct verdict *verdict;
    const struct probe *probe;
    const struct probe_reply *reply;
};

/* Adds a finding about the probe's sample. */
static struct finding *add_for_sample(const struct reading *reading,
                                      const struct finding_type *type, const char *message)
{
    const struct user_object *user_object = reading->probe->user_object;
    struct finding *finding = verdict_add(reading->judge, reading->verdict, type, "%s", message);
    finding->object = object_ref_of(reading->judge->arena, NULL, user_object->object);
    finding->object.namespace =
        reading->probe->attributes.namespace
            ? text_or(user_object->namespace, reading->judge->cache->namespace)
            : NULL;
    finding->location = user_object->location;
    finding->group_key = NULL;
    return finding;
}

static void judge_sample(const struct reading *reading)
{
    struct arena *arena = reading->judge->arena;
    const struct wait_spec *spec = reading->judge->cache->spec;
    const struct admission *admission = &reading->reply->admission;
    bool denied = admission->outcome == ADMISSION_DENIED ||
                  admission->outcome == ADMISSION_POLICY_DENIED ||
                  admission->outcome == ADMISSION_CONDITION_ERROR;
    bool invalid =
        admission->outcome == ADMISSION_INVALID || admission->outcome == ADMISSION_UNDECODABLE;
    bool must_be_denied = reading->probe->user_object->must_be_denied;
    struct finding *finding = NULL;

    if (must_be_denied && admission->outcome == ADMISSION_PASSED) {
        add_for_sample(
            reading, &OBJECT_NOT_DENIED,
            "It is accepted, so the webhook or policy that should refuse it is not at work.")
            ->advice = "Check that it is registered, that its pod is up, and that its rules and "
                       "selectors match this object.";
    } else if (must_be_denied && invalid) {
        finding = add_for_sample(
            reading, &DENIED_BY_SCHEMA,
            text_format(arena, "The schema refuses it before any validating webhook sees it: %s",
                        admission->detail));
        finding->advice = "Use an object that only the webhook refuses, or accept this with "
                          "--allow denied-by-schema.";
        reading->verdict->permanent_errors += finding_blocks(spec, finding);
    } else if (!must_be_denied && denied) {
        const char *who = !admission->name ? "A webhook's matchConditions refuse"
                                           : text_format(arena, "The %s '%s' refuses",
                                                         admission->outcome == ADMISSION_DENIED
                                                             ? "webhook"
                                                             : "admission policy",
                                                         admission->name);
        finding = add_for_sample(reading, &OBJECT_DENIED,
                                 text_format(arena, "%s it: %s", who, admission->detail));
        finding->advice = "Change the object as it says.";
        reading->verdict->ends_wait |= finding_blocks(spec, finding);
    } else if (!must_be_denied && reading->reply->is_terminating) {
        finding = add_for_sample(
            reading, &OBJECT_TERMINATING,
            "The stored one is being deleted, so what is applied now would go with it.");
        finding->advice = "Wait until it has gone. Its finalizers say what it waits for.";
        finding->command =
            text_format(arena, "%s -o yaml", object_ref_command(arena, "get", finding->object));
    } else if (reading->reply->lacks_patch) {
        struct access permission = {"patch", &reading->verdict->target.resource,
                                    .namespace = reading->probe->attributes.namespace};
        add_for_sample(
            reading, &FORBIDDEN,
            text_format(
                arena,
                "It is stored already, and its update cannot be tried: you lack the right %s.",
                access_describe(arena, &permission)));
    } else if (invalid) {
        finding = add_for_sample(
            reading, &OBJECT_INVALID,
            text_format(arena, "It does not fit the live CRD: %s", admission->detail));
        finding->advice = text_starts_with(admission->detail, "metadata.resourceVersion")
                              ? "Its last apply had a resourceVersion. Clear that with 'kubectl "
                                "apply set-last-applied -f FILE'."
                              : "Correct the object, or upgrade the CRD if the field is new.";
    }
}

/* Several probes often fail for one reason, which is said once. NULL if it has been said. */
static struct finding *add_once(const struct reading *reading, const struct finding_type *type,
                                const char *message, const char *command)
{
    if (verdict_has(reading->verdict, type, message))
        return NULL;
    struct finding *finding = verdict_add(reading->judge, reading->verdict, type, "%s", message);
    finding->command = command;
    return finding;
}

static void quote_reply(const struct reading *reading, struct finding *finding)
{
    struct arena *arena = reading->judge->arena;
    VEC_ADD(arena, &finding->details, text_format(arena, QUOTED "%s", reading->reply->message));
}

static void judge_missing_namespace(const struct reading *reading)
{
    struct arena *arena = reading->judge->arena;
    const char *name = reading->probe->attributes.namespace;
    const struct collection *all =
        cache_get(reading->judge->cache, (struct query){&NAMESPACES, .metadata_only = true});
    struct strings others = {0};
    FOR_EACH (entry, &all->objects)
        if (!text_equal(entry->key, name))
            VEC_ADD(arena, &others, entry->key);
    add_once(reading, &NAMESPACE_MISSING,
             text_format(arena, "Namespace %s does not exist%s", name,
                         text_or(did_you_mean(arena, name, &others), ".")),
             shell_command(arena, "kubectl create namespace %s", name));
}

static void judge_quota(const struct reading *reading)
{
    struct arena *arena = reading->judge->arena;
    const char *name = reading->reply->admission.name,
               *namespace = text_or(reading->probe->attributes.namespace, "?");
    bool is_uncounted = text_contains(reading->reply->message, "status unknown for quota");
    struct finding *finding = add_once(
        reading, &QUOTA_EXCEEDED,
        text_format(arena, "The quota '%s' in namespace %s %s.", name, namespace,
                    is_uncounted ? "has not counted this type yet, and refuses it until then"
                                 : "has no room for another object"),
        shell_command(arena, "kubectl describe resourcequota %s -n %s", name, namespace));
    if (finding)
        quote_reply(reading, finding);
}

static void judge_failure(const struct reading *reading)
{
    static const char message[] = "The server fails the dry run, and would fail an apply.";
    const struct probe *probe = reading->probe;
    struct finding *finding = probe->kind == PROBE_USER_OBJECT
                                  ? add_for_sample(reading, &DRY_RUN_FAILED, message)
                                  : add_once(reading, &DRY_RUN_FAILED, message, NULL);
    if (!finding)
        return;
    quote_reply(reading, finding);
    if (probe->kind == PROBE_SYNTHETIC)
        finding->advice = "If only a made-up object fails so, pass a real one with -f.";
    else if (probe->user_object &&
             text_starts_with(reading->reply->message, "Operation cannot be fulfilled"))
        finding->advice = "Remove metadata.resourceVersion and metadata.uid from the file.";
}

static void judge_forbidden(const struct reading *reading)
{
    struct arena *arena = reading->judge->arena;
    const struct probe *probe = reading->probe;
    struct access permission = {"create", &reading->verdict->target.resource,
                                .namespace = probe->attributes.namespace};
    struct finding *finding =
        add_once(reading, &DRY_RUN_FORBIDDEN,
                 text_format(arena, "No dry run could be made: you lack the right %s.",
                             access_describe(arena, &permission)),
                 NULL);
    if (!finding)
        return;
    finding->advice =
        "Grant create and patch on it, which an apply needs too. A dry run stores nothing.";
    /* Only a dry run could say anything of the user's own object. */
    if (probe->kind == PROBE_USER_OBJECT)
        finding->type = &FORBIDDEN;
    finding->severity = finding->type->severity;
}

static void judge_obstacle(const struct reading *reading)
{
    struct judge_context *judge = reading->judge;
    struct arena *arena = judge->arena;
    const struct request_attributes *attributes = &reading->probe->attributes;
    const struct admission *admission = &reading->reply->admission;
    /* The other probes only try to reach one more webhook, and may fail for reasons of their own.
     */
    bool stands_for_apply =
        reading->probe->kind == PROBE_USER_OBJECT || reading->probe == reading->verdict->plan.items;
    /* An aggregated type need not offer a list, which then shows only whether its server is up. */
    bool cannot_be_listed = reading->probe->kind == PROBE_READ &&
                            !strings_contain(&reading->verdict->target.resource.verbs, "list");
    if (!stands_for_apply || (cannot_be_listed && admission->outcome != ADMISSION_API_UNAVAILABLE))
        return;

    /* A policy that lacks its parameters denies everything, and says so in its own way. */
    bool is_broken_policy = admission->outcome == ADMISSION_POLICY_DENIED &&
                            text_starts_with(admission->detail, "failed to configure");
    switch (is_broken_policy ? ADMISSION_OTHER : admission->outcome) {
    case ADMISSION_NAMESPACE_MISSING:
        judge_missing_namespace(reading);
        break;
    case ADMISSION_NAMESPACE_TERMINATING:
        add_once(reading, &NAMESPACE_TERMINATING,
                 text_format(arena, "Namespace %s is terminating, so nothing can be created in it.",
                             attributes->namespace),
                 shell_command(arena, "kubectl describe namespace %s", attributes->namespace));
        break;
    case ADMISSION_QUOTA_EXCEEDED:
        judge_quota(reading);
        break;
    case ADMISSION_CRD_TERMINATING:
        add_once(reading, &CRD_TERMINATING, "It is terminating, so nothing can be created.",
                 shell_command(arena, "kubectl crdorphans scan %s", reading->verdict->target.name));
        break;
    case ADMISSION_NOT_SERVED:
        judge->cache->wants_discovery = true;
        add_once(reading, &NOT_IN_DISCOVERY,
                 text_format(arena, "The server answers 404 for version %s.", attributes->version),
                 NULL);
        break;
    case ADMISSION_FORBIDDEN:
        if (reading->probe->kind != PROBE_READ)
            judge_forbidden(reading);
        break;
    case ADMISSION_API_UNAVAILABLE:
        if (check_api_service(judge, reading->verdict, reading->verdict->target.resource.group,
                              attributes->version))
            break;
        __attribute__((fallthrough));
    case ADMISSION_REFUSED:
    case ADMISSION_OTHER:
        judge_failure(reading);
        break;
    default:
        break;
    }
}

void check_dry_run_replies(struct judge_context *judge, struct verdict *verdict,
                           const struct probe_results *results)
{
    for (size_t i = 0; i < verdict->plan.count; i++) {
        struct reading reading = {judge, verdict, &verdict->plan.items[i], &results->replies[i]};
        const struct admission *admission = &reading.reply->admission;
        if (admission->outcome == ADMISSION_NO_ANSWER && admission->detail)
            add_once(&reading, &NO_CONNECTION,
                     text_format(judge->arena, "The dry run got no answer: %s.", admission->detail),
                     NULL);
        else if (admission->outcome == ADMISSION_NO_DRY_RUN &&
                 reading.probe->kind == PROBE_USER_OBJECT)
            add_once(&reading, &WEBHOOK_UNCHECKED,
                     text_format(
                         judge->arena,
                         "Your object cannot be tried: the webhook '%s' does not support dry runs.",
                         admission->name),
                     NULL);
        else if (reading.probe->kind == PROBE_USER_OBJECT)
            judge_sample(&reading);
        judge_obstacle(&reading);
    }
}
