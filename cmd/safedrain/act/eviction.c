#include "cmd/safedrain/act/eviction.h"

#include "common/model/admission.h"

struct kube_request eviction_request(struct arena *arena, const struct drain_options *options,
                                     const struct pod *pod)
{
    bool deletes = options->disable_eviction;
    struct value *body = value_new(arena, VALUE_OBJECT), *settings = body;
    value_put_text(arena, body, "apiVersion", deletes ? "v1" : "policy/v1");
    value_put_text(arena, body, "kind", deletes ? "DeleteOptions" : "Eviction");
    if (!deletes) {
        struct value *metadata = value_ensure(arena, body, "metadata");
        value_put_text(arena, metadata, "name", pod->name);
        value_put_text(arena, metadata, "namespace", pod->namespace);
        settings = value_ensure(arena, body, "deleteOptions");
    }
    value_put_text(arena, value_ensure(arena, settings, "preconditions"), "uid", pod->uid);
    if (options->grace_period >= 0)
        value_put_int(arena, settings, "gracePeriodSeconds", options->grace_period);

    /* Webhooks hear of a dry run only from the URL, and a DELETE with a body ignores the URL. */
    if (options->is_dry)
        value_put_text(arena, value_put(arena, settings, "dryRun", VALUE_ARRAY), NULL, "All");
    const char *suffix = text_format(arena, "%s%s", deletes ? "" : "/eviction",
                                     options->is_dry ? "?dryRun=All" : "");
    return (struct kube_request){
        .method = deletes ? "DELETE" : "POST",
        .path = object_path(arena, &PODS, pod->namespace, pod->name, suffix),
        .body = body,
        .no_retry = true,
    };
}

struct eviction_answer eviction_judge(const struct kube_reply *reply)
{
    const char *message = reply->message;
    int status = reply->status;
    enum admission_outcome admission = admission_classify(reply->arena, status, message).outcome;
    if (kube_ok(reply))
        return (struct eviction_answer){ANSWER_ACCEPTED};
    if (admission == ADMISSION_DENIED || admission == ADMISSION_WEBHOOK_FAILED ||
        admission == ADMISSION_POLICY_DENIED)
        return (struct eviction_answer){ANSWER_DENIED, message};
    if (status == 404 || (status == 409 && text_contains(message, "UID")) ||
        kube_has_cause(reply, "NamespaceTerminating"))
        return (struct eviction_answer){ANSWER_GONE, message};

    const struct value *cause =
        value_find(value_at(reply->body, "details.causes"), "reason", "DisruptionBudget");
    const char *words = text_or(value_text(cause, "message"), message);
    if (cause || text_contains(message, "pdb disruptions allowed is negative") ||
        text_contains(message, "DisruptedPods map too big"))
        return (struct eviction_answer){
            ANSWER_BLOCKED, words,
            text_between(reply->arena, words, "The disruption budget ", " ")};

    bool is_transient = (status == 0 && reply->is_transient) || status == 408 || status == 409 ||
                        status == 429 || status >= 500;
    if (is_transient && !text_contains(message, "more than one PodDisruptionBudget"))
        return (struct eviction_answer){ANSWER_UNSURE, message};
    return (struct eviction_answer){ANSWER_REFUSED, message};
}
