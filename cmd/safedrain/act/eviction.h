/* The request that takes a pod off its node, and what each answer to it means. */
#pragma once

#include "cmd/safedrain/model/options.h"
#include "cmd/safedrain/model/pod.h"
#include "common/kube/request.h"

/* An eviction, or a delete under --disable-eviction; always by UID. */
struct kube_request eviction_request(struct arena *arena, const struct drain_config *config,
                                     const struct pod *pod, bool is_dry);

enum eviction_outcome {
    ANSWER_ACCEPTED,
    ANSWER_GONE,    /* the pod was gone already, or goes with its namespace */
    ANSWER_BLOCKED, /* by a budget */
    ANSWER_DENIED,  /* by a webhook, or because a webhook is down */
    ANSWER_UNSURE,  /* a transient fault; the eviction may have taken effect */
    ANSWER_REFUSED, /* for good */
};

struct eviction_answer {
    enum eviction_outcome outcome;
    const char *text;   /* the server's most telling words */
    const char *budget; /* its name, if the server gives it */
};

/* The result lives as long as the reply. */
struct eviction_answer eviction_classify(const struct kube_reply *reply);
