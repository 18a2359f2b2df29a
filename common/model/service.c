#include "common/model/service.h"

#include "common/model/resource.h"

static struct service_port service_port_from(struct arena *arena, const struct value *port)
{
    const char *target = text_or(value_text(port, "targetPort"), value_text(port, "port"));
    return (struct service_port){
        .name = text_or(value_text_copy(arena, port, "name"), ""),
        .number = value_int(port, "port", 0),
        .target = text_copy(arena, target),
    };
}

struct service service_from(struct arena *arena, const struct value *object)
{
    struct service service = {
        .namespace = value_text_copy(arena, object, "metadata.namespace"),
        .name = value_text_copy(arena, object, "metadata.name"),
        .headless = text_equal(value_text(object, "spec.clusterIP"), "None"),
        .external = text_equal(value_text(object, "spec.type"), "ExternalName"),
        .selector = selector_from_labels(arena, value_at(object, "spec.selector")),
    };
    FOR_EACH_ITEM (port, value_at(object, "spec.ports"))
        VEC_ADD(arena, &service.ports, service_port_from(arena, port));
    return service;
}

struct endpoint_slice endpoint_slice_from(struct arena *arena, const struct value *object)
{
    struct endpoint_slice slice = {
        .namespace = value_text_copy(arena, object, "metadata.namespace"),
        .service = text_copy(arena, object_label(object, SERVICE_NAME_LABEL)),
    };
    FOR_EACH_ITEM (port, value_get(object, "ports"))
        VEC_ADD(arena, &slice.port_names, text_or(value_text_copy(arena, port, "name"), ""));
    /* An endpoint with no `ready` condition counts as ready. */
    FOR_EACH_ITEM (endpoint, value_get(object, "endpoints")) {
        if (text_equal(value_text(endpoint, "conditions.ready"), "false"))
            continue;
        slice.ready++;
        if (text_equal(value_text(endpoint, "targetRef.kind"), "Pod"))
            VEC_ADD(arena, &slice.ready_pods, value_text_copy(arena, endpoint, "targetRef.name"));
    }
    return slice;
}

const struct service_port *service_port(const struct service *service, int64_t number)
{
    FOR_EACH (port, &service->ports)
        if (port->number == number)
            return port;
    return NULL;
}

size_t endpoint_slice_ready(const struct endpoint_slice *slice, const struct service *service,
                            const struct service_port *port)
{
    bool belongs = text_equal(slice->service, service->name) &&
                   text_equal(slice->namespace, service->namespace);
    if (!belongs)
        return 0;
    if (port && !strings_contain(&slice->port_names, port->name))
        return 0;
    return slice->ready;
}
