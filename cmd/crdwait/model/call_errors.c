#include "cmd/crdwait/model/call_errors.h"
#include "common/model/resource.h"

static const struct {
    const char *marker;
    const struct finding_type *type;
} markers[] = {
    /* Konnectivity over HTTP and over gRPC, and the tunnel of k3s. */
    {"proxy error from ", &TUNNEL_BROKEN},
    {"dialing proxy ", &TUNNEL_BROKEN},
    {"No agent available", &TUNNEL_BROKEN},
    {"No backend available", &TUNNEL_BROKEN},
    {"failed to find Session for client", &TUNNEL_BROKEN},
    {"no service port", &WEBHOOK_PORT_WRONG},
    {"cannot route to service with ClusterIP", &WEBHOOK_PORT_WRONG},
    {"no endpoints available", &WEBHOOK_NO_ENDPOINTS},
    {"unable to load root certificates", &WEBHOOK_CA_WRONG},
    {"signed by unknown authority", &WEBHOOK_CA_WRONG},
    {"has expired or is not yet valid", &WEBHOOK_CERTIFICATE_EXPIRED},
    {"certificate is valid for", &WEBHOOK_CERTIFICATE_NAME},
    {"certificate is not valid for any names", &WEBHOOK_CERTIFICATE_NAME},
    {"relies on legacy Common Name", &WEBHOOK_CERTIFICATE_NAME},
    {"connection refused", &WEBHOOK_REFUSED},
    {"no route to host", &WEBHOOK_REFUSED},
    {"operation not permitted", &WEBHOOK_REFUSED},
    {"deadline exceeded", &WEBHOOK_TIMEOUT},
    {"i/o timeout", &WEBHOOK_TIMEOUT},
    {"Client.Timeout", &WEBHOOK_TIMEOUT},
    {"handshake timeout", &WEBHOOK_TIMEOUT},
};

const struct finding_type *fault_in_error(const char *error)
{
    if (text_contains(error, "service \"") && text_ends_with(error, "\" not found"))
        return &WEBHOOK_SERVICE_MISSING;
    FOR_EACH_IN (row, markers)
        if (text_contains(error, row->marker))
            return row->type;
    return &WEBHOOK_FAILING;
}

const struct finding_type *code_of_fault(enum webhook_fault fault)
{
    static const struct finding_type *const codes[] = {
        [WEBHOOK_FAULT_NO_SERVICE] = &WEBHOOK_SERVICE_MISSING,
        [WEBHOOK_FAULT_NO_PORT] = &WEBHOOK_PORT_WRONG,
        [WEBHOOK_FAULT_HEADLESS] = &WEBHOOK_PORT_WRONG,
        [WEBHOOK_FAULT_NO_ENDPOINTS] = &WEBHOOK_NO_ENDPOINTS,
        [WEBHOOK_FAULT_CA_UNREADABLE] = &WEBHOOK_CA_WRONG,
        [WEBHOOK_FAULT_CA_EMPTY] = &WEBHOOK_CA_EMPTY,
        [WEBHOOK_FAULT_CA_EXPIRED] = &WEBHOOK_CERTIFICATE_EXPIRED,
    };
    return codes[fault];
}

bool is_webhook_crash(const struct admission *admission)
{
    if (admission->outcome != ADMISSION_WEBHOOK_FAILED &&
        admission->outcome != ADMISSION_CONVERSION_FAILED)
        return false;
    return fault_in_error(admission->detail) == &WEBHOOK_FAILING;
}

const char *dropped_version_in_error(struct arena *arena, const char *error)
{
    const char *rest = text_after(error, "convert CR from an invalid group/version: ");
    return rest ? api_version_version(text_before(arena, rest, " ")) : NULL;
}

void describe_dropped_version(struct arena *arena, const char *version, struct finding *finding)
{
    finding->message = text_format(arena,
                                   "An object is stored in %s, which the CRD has dropped, so it "
                                   "can be neither read nor updated.",
                                   version);
    finding->advice = text_format(
        arena, "Put %s back into the CRD, write each object again, and only then drop %s.", version,
        version);
    finding->group_key = finding->message;
}
