/* The dry runs that stand for the next apply of one target, and what the server replied. */
#pragma once

#include "cmd/crdwait/model/webhooks.h"
#include "common/model/admission.h"

enum probe_kind {
    PROBE_USER_OBJECT, /* apply the user's object */
    PROBE_SYNTHETIC,   /* create an object under a random name: a copy, or one that is made up */
    PROBE_STORED,      /* patch a stored object with nothing, to call UPDATE webhooks */
    PROBE_READ,        /* list one object, which tries an aggregated API */
    PROBE_CONVERT,     /* get a stored object of any namespace, which tries a conversion */
};

struct probe {
    enum probe_kind kind;
    struct request_attributes attributes;
    const struct user_object *user_object; /* may be NULL, unless it is PROBE_USER_OBJECT */
    const char *selector;                  /* for PROBE_STORED */
};

static inline bool probe_only_reads(const struct probe *probe)
{
    return probe->kind == PROBE_READ || probe->kind == PROBE_CONVERT;
}

struct probe_plan {
    VEC(struct probe);
    struct hooks hooks;
    size_t unguarded_objects;  /* built-in objects that no webhook or policy would see */
    const char *hooks_unknown; /* why there may be other webhooks; NULL if there are none */
    const char *fingerprint;   /* changes with anything that could change a reply */
};

struct probe_reply {
    struct admission admission; /* ADMISSION_NO_ANSWER without a detail: there was nothing to try */
    const char *message;
    const char *operation; /* CREATE or UPDATE; NULL if the reply does not show which */
    bool lacks_patch;      /* the object is stored, and only a create of it could be tried */
    bool is_stored;        /* an object has the name of the user's */
    bool is_terminating;   /* that object is being deleted */
    struct strings warnings;
    struct labels labels;       /* of the object that came back */
    const struct value *object; /* a synthetic object after its repairs, to start from next time */
    bool is_beyond_repair, is_stored_copy;
    struct strings
        managed_versions; /* the apiVersion of each of the stored object's managedFields */
};

/* The outcome of one probe_plan. */
struct probe_results {
    struct arena *arena;
    const char *fingerprint;
    struct probe_reply *replies; /* one for each probe */
    size_t reply_count;
    bool metered;            /* the server's counters were asked for, before and after */
    struct map calls;        /* struct hook_calls by hook_key */
    bool without_controller; /* the controller was not up when the probes were sent */
    millis finished_at;
};

/* Accepts NULL. */
static inline void probe_results_free(struct probe_results *results)
{
    if (results)
        arena_free(results->arena);
}
