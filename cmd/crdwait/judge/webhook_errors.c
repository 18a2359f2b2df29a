/* The ways in which a webhook can be down: how the server words each, and how we do. */
#include "cmd/crdwait/judge/judge.h"

#include "cmd/crdwait/judge/service_trace.h"
#include "cmd/crdwait/model/call_errors.h"
#include "common/base/escape.h"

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
    {&TUNNEL_BROKEN, "is never reached, since the API server's tunnel does not carry the call",
     "Check the tunnel's agents (konnectivity-agent, or the k3s agent on the pod's node). If other "
     "webhooks work, check that this pod listens on its port."},
    {&WEBHOOK_CA_EMPTY, "has no caBundle to check its certificate with"},
    {&WEBHOOK_CA_WRONG, "has a caBundle that does not fit its certificate"},
    {&WEBHOOK_CERTIFICATE_EXPIRED, "has a certificate that has expired or is not valid yet",
     "Renew the certificate, and restart the pod if it does not reload certificates."},
    {&WEBHOOK_CERTIFICATE_NAME, "has a certificate for another name",
     "Issue a certificate for SERVICE.NAMESPACE.svc; was the operator moved to another namespace?"},
    {&WEBHOOK_FAILING, "fails when it is called",
     "Check its path and its log. If only a made-up object upsets it, pass a real object with -f."},
};

const struct finding_type *call_fault(struct judge_context *judge, const struct hook *hook,
                                      const char *error)
{
    const struct finding_type *fault = fault_in_error(error);
    if (!hook)
        return fault;
    if (fault == &WEBHOOK_CA_WRONG && hook->address->ca == CA_EMPTY)
        return &WEBHOOK_CA_EMPTY;
    if (fault == &WEBHOOK_REFUSED || fault == &TUNNEL_BROKEN) {
        /* A Service with no endpoints refuses connections too, and a tunnel passes that on. */
        struct webhook_health health = hook_health(judge, hook);
        if (health.fault == WEBHOOK_FAULT_NO_ENDPOINTS)
            return &WEBHOOK_NO_ENDPOINTS;
    }
    return fault;
}

static const char *describe_ca(struct arena *arena, const struct hook *hook)
{
    static const char *const states[] = {
        [CA_EMPTY] = "is empty",
        [CA_UNREADABLE] = "holds no certificate",
        [CA_PRESENT] = "is of another CA",
    };
    return text_format(arena, "the caBundle in %s %s; %s should fill it in",
                       object_ref_format(arena, hook->owner), states[hook->address->ca],
                       text_or(hook->injector, "the operator or its installer"));
}

static void add_ca_details(struct arena *arena, const struct hook *hook, struct finding *finding)
{
    bool is_the_cause = finding->type == &WEBHOOK_CA_EMPTY || finding->type == &WEBHOOK_CA_WRONG;
    if (is_the_cause) {
        VEC_ADD(arena, &finding->details, describe_ca(arena, hook));
        if (hook->injector && !text_starts_with(finding->command, "kubectl describe pod"))
            finding->command = object_ref_command(arena, "describe", hook->owner);
    } else if (hook->address->service && hook->address->ca != CA_PRESENT) {
        VEC_ADD(arena, &finding->details, text_format(arena, "also, %s", describe_ca(arena, hook)));
    }
}

static const struct wording *wording_of(const struct finding_type *fault)
{
    FOR_EACH_IN (row, wordings)
        if (row->type == fault)
            return row;
    return &wordings[COUNT_OF(wordings) - 1];
}

static const char *subject_of(struct arena *arena, const struct hook *hook)
{
    if (!hook->address)
        return text_format(arena, "webhook '%s'", hook->name);
    if (hook->type == HOOK_CONVERSION)
        return "conversion webhook";
    return hook_describe(arena, hook);
}

static const char *consequence_of(const struct hook *hook)
{
    if (hook->type == HOOK_CONVERSION)
        return "requests in another version than the stored one fail";
    if (hook_fails_open(hook))
        return "objects would be stored without it (failurePolicy: Ignore)";
    return "an apply would fail";
}

/* Webhooks behind one Service go down together, so they share a finding. */
static const char *group_key_of(struct arena *arena, const struct hook *hook)
{
    if (!hook->address || !hook->address->service)
        return hook->name;
    return object_ref_format(arena, service_ref(arena, hook->address));
}

void report_hook_down(struct judge_context *judge, struct verdict *verdict, const struct hook *hook,
                      const struct finding_type *fault, const char *error)
{
    struct arena *arena = judge->arena;
    const char *group_key = group_key_of(arena, hook);
    if (verdict_has(verdict, fault, group_key))
        return;
    const struct wording *wording = wording_of(fault);
    struct finding *finding =
        verdict_add(arena, verdict, fault, "The %s %s, so %s.", subject_of(arena, hook),
                    wording->what, consequence_of(hook));
    finding->group_key = group_key;
    finding->advice = wording->advice;
    if (hook->type == HOOK_CONVERSION && fault == &WEBHOOK_FAILING)
        finding->advice = "Check its path and its log. If only a made-up object upsets it, pass a "
                          "real object with -f, in another version than the stored one.";
    if (hook->address) {
        finding->command = object_ref_command(arena, "describe", hook->owner);
        if (hook->address->service)
            follow_service(judge, hook->address, finding);
        add_ca_details(arena, hook, finding);
    }
    if (fault != &TUNNEL_BROKEN && fault_in_error(error) == &TUNNEL_BROKEN)
        VEC_ADD(arena, &finding->details,
                "also, the API server's tunnel did not carry the call, which never reached a pod");
    if (error)
        quote_server(arena, finding, error);
}
