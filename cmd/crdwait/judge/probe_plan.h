/* Which webhooks the next apply would meet, and which dry runs would call them all. */
#pragma once

#include "cmd/crdwait/model/targets.h"
#include "common/model/admission.h"

enum hook_type {
    HOOK_MUTATING,
    HOOK_VALIDATING,
    HOOK_CONVERSION
};
enum grade {
    GRADE_UNCHECKED,
    GRADE_DOWN,
    GRADE_INFERRED,
    GRADE_PROVED
};
extern const char *const hook_type_names[], *const grade_names[];

struct hook {
    enum hook_type type;
    const char *name;              /* the CRD's, for a conversion webhook */
    struct object_ref owner;       /* its configuration, or the CRD */
    const struct webhook *webhook; /* NULL for a conversion webhook */
    const struct webhook_address *address;
    const char *injector;

    enum grade grade;
    const char *reason;
};

struct hooks {
    VEC(struct hook);
};

/* Where a request goes, and with what: all that a webhook's rules and selectors look at. */
struct request_attributes {
    const char *version, *namespace; /* no namespace for a cluster-wide type */
    struct labels labels, namespace_labels;
    bool namespace_is_unknown;   /* only its name is among its labels */
    struct labels future_labels; /* of the namespace that this one stands in for, if any */
    struct labels final_labels;  /* of the user's object after a dry run: stored and mutated too */
};

enum probe_kind {
    PROBE_USER_OBJECT, /* apply the user's object */
    PROBE_SYNTHETIC,   /* create one under a random name: from the schema, or a copy of `sample` */
    PROBE_STORED,      /* patch a stored object with nothing, to call UPDATE hooks */
    PROBE_READ,        /* list one object, which tries an aggregated API or a conversion */
};

struct probe {
    enum probe_kind kind;
    struct request_attributes attributes;
    const struct user_object *user_object;
    const char *selector; /* for PROBE_STORED */
};

struct probe_plan {
    VEC(struct probe);
    struct hooks hooks;
    const char *hooks_unknown; /* why there may be others; NULL if there are none */
    const char *fingerprint;   /* changes with anything that could change a reply */
};

struct probe_reply {
    struct admission admission; /* ADMISSION_NO_ANSWER without a detail: there was nothing to try */
    const char *message;
    const char *operation; /* CREATE or UPDATE; NULL if the reply does not show which */
    bool lacks_patch;      /* the object is stored, and only a create of it could be tried */
    bool is_terminating;   /* the object is stored, and is being deleted */
    struct strings warnings;
    struct labels labels;       /* of the object that came back */
    const struct value *object; /* a made-up one after its repairs, to start from next time */
    bool is_beyond_repair;
};

/* From the server's counters, across the dry runs. */
struct hook_calls {
    int64_t answered, failed;
};

/* The outcome of one plan. */
struct probe_results {
    struct arena *arena;
    const char *fingerprint;
    struct probe_reply *replies; /* one for each probe */
    size_t reply_count;
    bool metered;
    struct map calls; /* struct hook_calls by hook_key */
    bool without_controller;
    millis finished_at;
};

struct live_configs {
    VEC(const struct live_config *);
    const char *problem; /* why some are missing, or NULL */
};

/* Mutating first, and then by name: the order in which the server calls them. */
struct live_configs live_configs(struct arena *arena, struct cache *cache);
/* `last` is the proof of any earlier plan, or NULL. */
struct probe_plan plan_probes(struct arena *arena, struct cache *cache, const struct target *target,
                              const struct probe_results *last);

enum match {
    MATCH_NO,
    MATCH_MAYBE,
    MATCH_YES
};
/* With no operation, it is the weaker answer where CREATE and UPDATE differ. */
enum match webhook_applies(const struct webhook *webhook, const struct target *target,
                           const struct request_attributes *attributes, const char *operation);
/* Whether a rule matches a create or an update of the type, in any version. */
bool webhook_has_rule_for(const struct webhook *webhook, const struct target *target);
/* The same, by naming the type or its group, and not only through wildcards. */
bool webhook_names(const struct webhook *webhook, const struct target *target);

struct hook conversion_hook(struct arena *arena, const struct crd *crd);
const char *hook_key(struct arena *arena, enum hook_type type, const char *name);
/* "mutating webhook 'defaults.example.com'", "the conversion webhook". */
const char *hook_describe(struct arena *arena, const struct hook *hook);
