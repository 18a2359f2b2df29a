/* Services, and whether anything stands behind one of their ports. */
#pragma once

#include "common/model/selector.h"

#define SERVICE_NAME_LABEL "kubernetes.io/service-name"

struct service_port {
    const char *name;
    int64_t number;
    const char *target; /* the pod's port, as a number or a name */
};

struct service {
    const char *namespace, *name;
    bool headless;
    bool external; /* an ExternalName, which has no endpoints to read */
    struct {
        VEC(struct service_port);
    } ports;
    struct selector selector; /* no requirements if its endpoints are managed by hand */
};

struct endpoint_slice {
    const char *namespace, *service;
    struct strings port_names; /* "" for an unnamed port */
    size_t ready;
    struct strings ready_pods;
};

struct service service_from(struct arena *arena, const struct value *object);
struct endpoint_slice endpoint_slice_from(struct arena *arena, const struct value *object);

/* NULL if the Service has no such port. */
const struct service_port *service_port(const struct service *service, int64_t number);
/* The ready endpoints that this slice gives the Service: on `port`, or on any if that is NULL. */
size_t endpoint_slice_ready(const struct endpoint_slice *slice, const struct service *service,
                            const struct service_port *port);
