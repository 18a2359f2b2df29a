/* Admission webhooks: where they are, and which requests they get. See admission.h for replies. */
#pragma once

#include "common/model/resource.h"
#include "common/model/selector.h"

enum ca_state {
    CA_EMPTY,
    CA_UNREADABLE,
    CA_PRESENT
};

/* A clientConfig, of an admission or a conversion webhook. */
struct webhook_address {
    const char *namespace, *service; /* NULL for a url */
    int64_t port;
    enum ca_state ca;
    millis ca_expires_at; /* wall time; of the bundle's longest-lived certificate */
};

struct webhook_rule {
    struct strings groups, versions, resources, operations;
    const char *scope;
};

struct webhook {
    const char *name;
    struct webhook_address address;
    struct {
        VEC(struct webhook_rule);
    } rules;
    struct selector namespace_selector, object_selector;
    bool fails_open;     /* failurePolicy: Ignore */
    bool exact_version;  /* matchPolicy: Exact */
    bool has_conditions; /* matchConditions are CEL, so it only may match */
    int64_t timeout_seconds;
};

struct webhook_config {
    const char *name;
    bool mutating;
    struct labels labels;
    const char *injector; /* see ca_injector */
    struct {
        VEC(struct webhook);
    } hooks;
};

struct webhook_config webhook_config_from(struct arena *arena, const struct value *object,
                                          bool mutating);
/* An admission policy's matchConstraints, as a webhook with no address. Bindings may narrow them.
 */
struct webhook policy_constraints_from(struct arena *arena, const struct value *policy);
struct webhook_address webhook_address_from(struct arena *arena, const struct value *client_config);
struct object_ref webhook_config_ref(struct arena *arena, const struct webhook_config *config);
/* Who is asked, by an annotation on `object`, to fill in its caBundle; NULL if nobody. */
const char *ca_injector(struct arena *arena, const struct value *object);

struct admission_request {
    const char *operation; /* CREATE, UPDATE or DELETE */
    const struct resource *resource;
    const char *subresource;
    const struct strings *versions; /* all that it has, for matchPolicy: Equivalent; or NULL */
};

/* The first rule that matches, or NULL. Selectors and conditions are the caller's to test. */
const struct webhook_rule *webhook_matching_rule(const struct webhook *hook,
                                                 const struct admission_request *request);
