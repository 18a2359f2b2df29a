/* What the whole index says for or against one reference. It is read once, before the checks. */
#pragma once

#include "cmd/nsaudit/judge/grants.h"

/* How much of one install is in one namespace. */
struct census {
    size_t objects, workloads;
};

struct evidence {
    const struct object_index *index;
    struct map purposes;              /* what the references already achieve, as written */
    struct map domains;               /* the cluster domains of the host names that resolve */
    struct map services;              /* samples, by install */
    struct map webhook_installs;      /* the installs that have a Service for webhooks */
    struct map prefixed;              /* samples, by kind and by name without the release's name */
    struct map workloads;             /* samples, by namespace */
    struct map default_account_users; /* the same, of those that run as "default" */
    struct map censuses;              /* by root, install and namespace, and also by kind */
    struct map supported_guesses; /* the inferred namespaces in which something finds an object */
    struct map users; /* samples of workloads, by the Secret or ConfigMap that they mount or name */
    struct map used;  /* "Kind/name/namespace" of the same */
    struct grants grants;
};

extern const char DOUBT_OTHER_DOMAIN[], DOUBT_PLACEHOLDER[], DOUBT_SETTING_NAME[], DOUBT_GUESS[];

struct evidence evidence_of(const struct object_index *index);

/* Counts the objects in `namespace` that have the root and the install of `object`. */
struct census census_beside(const struct evidence *evidence, const struct object *object,
                            const char *namespace);
/* Of those, the objects of the same kind. Only monitors, rules and dashboards are counted. */
size_t count_alike(const struct evidence *evidence, const struct object *object,
                   const char *namespace);
/* Whether the object has no namespace, and the one that it was given is inferred. */
bool is_placed_by_guess(const struct object_index *index, const struct object *object);
/*
 * The workloads of the reference's install that mount or name its target in their own namespace,
 * which is then where that is made at run time. None if one uses it where the reference looks.
 */
struct objects users_elsewhere(const struct evidence *evidence, const struct reference *reference);
/* Whether it is a host name under a domain that may not be this cluster's. */
bool may_leave_cluster(const struct evidence *evidence, const struct reference *reference);
/* Whether another reference already does what this one would do if it looked in `namespace`. */
bool is_also_named(const struct evidence *evidence, const struct reference *reference,
                   const char *namespace);
/* A sample of the Services of the object's install, or of all Services if it has no install. */
struct objects services_beside(const struct evidence *evidence, const struct object *object);
/* Whether any Service of that install, in the sample or not, is named like a webhook's. */
bool has_webhook_service(const struct evidence *evidence, const struct object *object);
/* The objects in other namespaces whose names differ from the target's only in the release name. */
struct objects same_name_but_for_release(const struct evidence *evidence,
                                         const struct reference *reference);
/* Why the reference may be as its author meant it, though it misses `targets`; or NULL. */
const char *doubt_about_reference(const struct evidence *evidence,
                                  const struct reference *reference, const struct objects *targets);
