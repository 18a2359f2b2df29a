#include "cmd/safedrain/act/eviction.h"

#include "common/model/admission.h"
#include "common/model/patch.h"

static struct value *eviction_body(struct arena *arena, const struct pod *pod,
                                   const struct value *options)
{
    struct value *body = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, body, "apiVersion", "policy/v1");
    value_put_text(arena, body, "kind", "Eviction");
    struct value *metadata = value_ensure(arena, body, "metadata");
    value_put_text(arena, metadata, "name", pod->name);
    value_put_text(arena, metadata, "namespace", pod->namespace);
    value_put_copy(arena, body, "deleteOptions", options);
    return body;
}

struct kube_request eviction_request(struct arena *arena, const struct drain_config *config,
                                     const struct pod *pod, bool is_dry)
{
    struct value *options = delete_options(arena, pod->uid, is_dry);
    if (config->grace_period >= 0)
        value_put_int(arena, options, "gracePeriodSeconds", config->grace_period);

    /* Webhooks hear of a dry run only from the URL. */
    const char *suffix = is_dry ? "?dryRun=All" : "";
    struct kube_request request = {.no_retry = true};
    if (config->disable_eviction) {
        value_put_text(arena, options, "apiVersion", "v1");
        value_put_text(arena, options, "kind", "DeleteOptions");
        request.method = "DELETE";
        request.body = options;
    } else {
        suffix = text_format(arena, "/eviction%s", suffix);
        request.method = "POST";
        request.body = eviction_body(arena, pod, options);
    }
    request.path = object_path(arena, &PODS, pod->namespace, pod->name, suffix);
    return request;
}

static bool is_denied(const struct kube_reply *reply)
{
    enum admission_outcome outcome =
        admission_classify(reply->arena, reply->status, reply->message).outcome;
    return outcome == ADMISSION_DENIED || outcome == ADMISSION_WEBHOOK_FAILED ||
           outcome == ADMISSION_POLICY_DENIED;
}

static bool is_gone(const struct kube_reply *reply)
{
    bool is_another_pod = reply->status == 409 && text_contains(reply->message, "UID");
    return kube_says_absent(reply) || is_another_pod ||
           kube_has_cause(reply, "NamespaceTerminating");
}

static bool is_blocked(const struct kube_reply *reply)
{
    return kube_has_cause(reply, "DisruptionBudget") ||
           text_contains(reply->message, "pdb disruptions allowed is negative") ||
           text_contains(reply->message, "DisruptedPods map too big");
}

static bool is_transient(const struct kube_reply *reply)
{
    /* The server says this with a 500, and never changes its mind. */
    if (text_contains(reply->message, "more than one PodDisruptionBudget"))
        return false;
    if (kube_says_unserved(reply))
        return true;
    switch (reply->status) {
    case 0:
        return reply->is_transient;
    case 408:
    case 409:
    case 429:
        return true;
    default:
        return reply->status >= 500;
    }
}

static enum eviction_outcome outcome_of(const struct kube_reply *reply)
{
    if (kube_ok(reply))
        return ANSWER_ACCEPTED;
    if (is_denied(reply))
        return ANSWER_DENIED;
    if (is_gone(reply))
        return ANSWER_GONE;
    if (is_blocked(reply))
        return ANSWER_BLOCKED;
    return is_transient(reply) ? ANSWER_UNSURE : ANSWER_REFUSED;
}

struct eviction_answer eviction_classify(const struct kube_reply *reply)
{
    struct eviction_answer answer = {.outcome = outcome_of(reply), .text = reply->message};
    if (answer.outcome == ANSWER_BLOCKED) {
        const struct value *cause =
            value_find(value_at(reply->body, "details.causes"), "reason", "DisruptionBudget");
        answer.text = text_or(value_text(cause, "message"), reply->message);
        answer.budget = text_between(reply->arena, answer.text, "The disruption budget ", " ");
    }
    return answer;
}
