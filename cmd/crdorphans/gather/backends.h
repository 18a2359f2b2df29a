/* Webhook configurations, and whether anything stands behind their Services. */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"
#include "common/model/service.h"
#include "common/model/webhook.h"

struct backend {
    bool is_unknown;     /* it could not be read, or is not a Service with endpoints */
    const char *problem; /* as in "the Service x/y does not exist"; NULL if it is up or unknown */
};

/* Set `cluster`, and leave the rest zeroed. */
struct backends {
    struct cluster *cluster;
    struct findings *findings;
    struct {
        VEC(struct webhook_config);
    } configs;
    struct map by_service;
};

/* Starts reading what backends_check needs, so that many Services can be read at once. */
void backends_ask(struct backends *backends, const struct webhook_address *address);
/* Both add a finding for what they could not read. */
void backends_load_webhooks(struct backends *backends);
struct backend backends_check(struct backends *backends, const struct webhook_address *address);
/* Makes the hook let requests through when it cannot be called. */
const char *webhook_fail_open_command(struct arena *arena, const struct webhook_config *config,
                                      const struct webhook *hook);
