/* Whether the API server can call a webhook, judged from the cluster's objects and with no call. */
#pragma once

#include "common/model/service.h"
#include "common/model/snapshot.h"
#include "common/model/webhook.h"

/* What stands behind a webhook's Service. A zeroed one suits a url. */
struct webhook_backend {
    const struct read_result *service_read, *slices_read;
    const struct service *service; /* NULL if it is absent or unknown */
    struct {
        VEC(const struct endpoint_slice *);
    } slices;
};

/* The two reads behind a webhook_backend, for an address that names a Service. */
struct query webhook_service_query(const struct webhook_address *address);
struct query webhook_slices_query(struct arena *arena, const struct webhook_address *address);
/* From what load_webhook_backend has read. */
struct webhook_backend webhook_backend_in(struct arena *arena, const struct snapshot *snapshot,
                                          const struct webhook_address *address);

/* In the order in which a call would meet them. */
enum webhook_fault {
    WEBHOOK_FAULT_NONE,
    WEBHOOK_FAULT_NO_SERVICE,
    WEBHOOK_FAULT_NO_PORT,
    WEBHOOK_FAULT_HEADLESS, /* a server with --enable-aggregator-routing can call it */
    WEBHOOK_FAULT_NO_ENDPOINTS,
    WEBHOOK_FAULT_CA_UNREADABLE,
    WEBHOOK_FAULT_CA_EMPTY, /* a server whose own trust roots hold the CA can call it */
    WEBHOOK_FAULT_CA_EXPIRED,
};

struct webhook_health {
    enum {
        WEBHOOK_STATE_UP,
        WEBHOOK_STATE_DOWN,
        WEBHOOK_STATE_UNKNOWN
    } state;
    enum webhook_fault fault;              /* the first, if it is down */
    enum webhook_fault certain_fault;      /* the first that stops every API server, if any */
    const struct read_result *failed_read; /* if it is unknown; NULL if it is outside the cluster */
};

struct webhook_health webhook_health(const struct webhook_address *address,
                                     const struct webhook_backend *backend, millis wall);
/* The first fault of the Service alone, whatever the caBundle holds. */
enum webhook_fault webhook_service_fault(const struct webhook_address *address,
                                         const struct webhook_backend *backend);
/* "the Service shop/hook has no ready endpoint", or "its caBundle holds no certificate". */
const char *webhook_fault_describe(struct arena *arena, const struct webhook_address *address,
                                   enum webhook_fault fault);

/* The admission webhook configurations that load_webhooks has read, mutating ones first. */
struct webhook_configs {
    VEC(struct webhook_config);
    const struct read_result *mutating_read, *validating_read;
};

struct webhook_configs webhook_configs_in(struct arena *arena, const struct snapshot *snapshot);

enum match {
    MATCH_NO,
    MATCH_MAYBE,
    MATCH_YES
};

/* An object, as a webhook's selectors see it. */
struct webhook_subject {
    struct labels labels;
    const char *namespace; /* NULL for a cluster-wide object */
    struct labels namespace_labels;
    bool namespace_is_unknown; /* it may have more labels than those */
};

/* By its two selectors and its matchConditions. For its rules, see webhook_matching_rule. */
enum match webhook_selects(const struct webhook *hook, const struct webhook_subject *subject);
