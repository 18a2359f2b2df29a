/* The webhooks of a cluster, and whether one applies to a request for a target. */
#pragma once

#include "cmd/crdwait/model/targets.h"
#include "common/model/service.h"
#include "common/model/webhook_health.h"

#define LIST_CONFIGS "kubectl get mutatingwebhookconfigurations,validatingwebhookconfigurations"

enum hook_type {
    HOOK_MUTATING,
    HOOK_VALIDATING,
    HOOK_CONVERSION
};
extern const char *const hook_type_names[];

enum grade {
    GRADE_UNCHECKED,
    GRADE_DOWN,
    GRADE_INFERRED,
    GRADE_PROVED
};
extern const char *const grade_names[];

/* An admission or conversion webhook that the next apply would call. */
struct hook {
    enum hook_type type;
    const char *name;                      /* the CRD's, for a conversion webhook */
    struct object_ref owner;               /* its configuration, or the CRD */
    const struct webhook *webhook;         /* NULL for a conversion webhook */
    const struct webhook_address *address; /* NULL if it is known only from the server's error */
    const char *injector;

    enum grade grade;
    const char *reason; /* for the grade */
};

struct hooks {
    VEC(struct hook);
};

struct hook admission_hook(struct arena *arena, const struct webhook_config *config,
                           const struct webhook *webhook);
struct hook conversion_hook(struct arena *arena, const struct crd *crd);
/* Only for an address that names a Service. */
struct object_ref service_ref(struct arena *arena, const struct webhook_address *address);
/* "NAMESPACE/NAME" of the Service, or NULL for a url. */
const char *service_key(struct arena *arena, const struct webhook_address *address);
/* A Service without a selector selects no pods. */
bool service_selects(const struct service *service, const struct labels *pod_labels);
bool hook_fails_open(const struct hook *hook);
const char *hook_key(struct arena *arena, enum hook_type type, const char *name);
/* "mutating webhook 'defaults.example.com'", "the conversion webhook". */
const char *hook_describe(struct arena *arena, const struct hook *hook);

struct live_configs {
    VEC(const struct live_config *);
    const char *problem; /* why some are missing, or NULL */
};

/* Mutating first, and then by name: the order in which the server calls them. */
struct live_configs live_configs(struct arena *arena, struct cache *cache);
/* The live configuration with the type and name of `wanted`, or NULL. */
const struct webhook_config *live_config_like(const struct live_configs *configs,
                                              const struct webhook_config *wanted);
/* A stub is a configuration with no rules at all. */
bool config_is_stub(const struct webhook_config *config);
/*
 * An operator that writes its own CA writes the rules with it, and may have none to write. Knative,
 * for one, has no rule for its SinkBinding webhook until there is a binding.
 */
bool config_was_left_empty(const struct webhook_config *wanted, const struct webhook_config *live);
bool config_has_rule_for(const struct webhook_config *config, const struct target *target);
/* The server exempts admission's own objects, so that a bad webhook can always be removed. */
bool type_skips_admission(const struct resource *resource);
bool type_is_namespace(const struct resource *resource);

/* Where a request goes, and with what: all that a webhook's rules and selectors look at. */
struct request_attributes {
    const char *version, *namespace; /* no namespace for a cluster-wide type */
    struct labels labels, namespace_labels;
    bool namespace_is_unknown;   /* only its name is among its labels */
    struct labels future_labels; /* of the namespace that this one stands in for, if any */
    struct labels final_labels;  /* of the user's object after a dry run: stored and mutated too */
    const struct labels *stored_labels; /* from labels_selected_in_store, or NULL */
};

/*
 * An update also goes to a webhook that selects only the stored object. Returns that object's
 * labels if so; NULL if not, or if the type cannot be listed.
 */
const struct labels *labels_selected_in_store(struct arena *arena, struct cache *cache,
                                              const struct webhook *webhook,
                                              const struct resource *resource,
                                              struct object_ref object);

/* With no operation, the answer is "maybe" where CREATE and UPDATE differ. */
enum match webhook_applies(const struct webhook *webhook, const struct target *target,
                           const struct request_attributes *attributes, const char *operation);
/* Whether a rule matches a create or an update of the type, in any version. */
bool webhook_has_rule_for(const struct webhook *webhook, const struct target *target);
/* The same, by naming the type or its group, and not only through wildcards. */
bool webhook_names(const struct webhook *webhook, const struct target *target);
