/* The ways in which a webhook can be down: how the server words each, and how we do. */
#include "cmd/crdwait/judge/service_trace.h"

#include "common/base/escape.h"

static const struct {
    const char *marker;
    const struct finding_type *type;
} markers[] = {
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

static const struct wording {
    const struct finding_type *type;
    const char *what, *advice;
} wordings[] = {
    {&WEBHOOK_SERVICE_MISSING, "has no Service"},
    {&WEBHOOK_PORT_WRONG, "cannot be reached through its Service"},
    {&WEBHOOK_NO_ENDPOINTS, "has no ready pod"},
    {&WEBHOOK_REFUSED, "refuses connections",
     "Check that its pod listens on the Service's targetPort; it may still be starting."},
    {&WEBHOOK_TIMEOUT, "does not answer in time",
     "If its pod is ready and idle, a firewall or network policy keeps the API server from its "
     "port."},
    {&WEBHOOK_CA_EMPTY, "has no caBundle to check its certificate with"},
    {&WEBHOOK_CA_WRONG, "has a caBundle that does not fit its certificate"},
    {&WEBHOOK_CERTIFICATE_EXPIRED, "has a certificate that has expired or is not valid yet",
     "Renew it, and restart the pod if it does not reload certificates."},
    {&WEBHOOK_CERTIFICATE_NAME, "has a certificate for another name",
     "Issue one for SERVICE.NAMESPACE.svc; was the operator moved to another namespace?"},
    {&WEBHOOK_FAILING, "fails when it is called",
     "Check its path and its log. If only a made-up object upsets it, pass a real one with -f."},
};

const struct finding_type *call_fault(struct judge_context *judge, const struct hook *hook,
                                      const char *error)
{
    const struct finding_type *fault = &WEBHOOK_FAILING;
    if (text_contains(error, "service \"") && text_ends_with(error, "\" not found"))
        fault = &WEBHOOK_SERVICE_MISSING;
    FOR_EACH_IN (row, markers)
        if (fault == &WEBHOOK_FAILING && text_contains(error, row->marker))
            fault = row->type;
    if (hook && fault == &WEBHOOK_CA_WRONG && hook->address->ca == CA_EMPTY)
        return &WEBHOOK_CA_EMPTY;
    if (hook && fault == &WEBHOOK_REFUSED &&
        address_outlook(judge, hook->address).fault == &WEBHOOK_NO_ENDPOINTS)
        return &WEBHOOK_NO_ENDPOINTS;
    return fault;
}

static void add_ca_details(struct arena *arena, const struct hook *hook, struct finding *finding)
{
    const struct webhook_address *address = hook->address;
    bool is_the_cause = finding->type == &WEBHOOK_CA_EMPTY || finding->type == &WEBHOOK_CA_WRONG;
    if (!is_the_cause && (address->ca == CA_PRESENT || !address->service))
        return;
    static const char *const states[] = {"is empty", "holds no certificate", "is of another CA"};
    VEC_ADD(arena, &finding->details,
            text_format(arena, "%sthe caBundle in %s %s; %s should fill it in",
                        is_the_cause ? "" : "also, ", object_ref_format(arena, hook->owner),
                        states[address->ca],
                        text_or(hook->injector, "the operator or its installer")));
    if (is_the_cause && hook->injector &&
        !text_starts_with(finding->command, "kubectl describe pod"))
        finding->command = object_ref_command(arena, "describe", hook->owner);
}

void report_hook_down(struct judge_context *judge, struct verdict *verdict, const struct hook *hook,
                      const struct finding_type *fault, const char *error)
{
    struct arena *arena = judge->arena;
    const struct webhook_address *address = hook->address;
    const char *cause = address && address->service
                            ? object_key(arena, address->namespace, address->service)
                            : hook->name;
    if (verdict_has(verdict, fault, cause))
        return;
    const struct wording *wording = &wordings[COUNT_OF(wordings) - 1];
    FOR_EACH_IN (row, wordings)
        if (row->type == fault)
            wording = row;

    const char *consequence = hook->type == HOOK_CONVERSION
                                  ? "requests in another version than the stored one fail"
                              : hook->webhook && hook->webhook->fails_open
                                  ? "objects would be stored without it (failurePolicy: Ignore)"
                                  : "an apply would fail";
    const char *subject =
        !address ? text_format(arena, "webhook '%s'", hook->name) : hook_describe(arena, hook);
    struct finding *finding =
        verdict_add(judge, verdict, fault, "The %s %s, so %s.",
                    text_starts_with(subject, "the ") ? text_after(subject, "the ") : subject,
                    wording->what, consequence);
    finding->group_key = cause;
    finding->advice = hook->type == HOOK_CONVERSION && fault == &WEBHOOK_FAILING
                          ? "Check its path and its log. If only a made-up object upsets it, pass "
                            "a real one with -f, in another version than the stored one."
                          : wording->advice;
    if (address)
        finding->command = object_ref_command(arena, "describe", hook->owner);
    if (address && address->service)
        follow_service(judge, address, finding);
    if (address)
        add_ca_details(arena, hook, finding);
    if (error)
        VEC_ADD(arena, &finding->details, text_format(arena, QUOTED "%s", error));
}
