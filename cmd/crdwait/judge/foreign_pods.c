/*
 * Two operators from one template often share the label of their webhook Service. Each Service then
 * spreads its calls over both, and one dry run that passes proves nothing.
 */
#include "cmd/crdwait/judge/judge.h"
#include "cmd/crdwait/judge/service_trace.h"
#include "common/base/escape.h"

struct pod_states {
    VEC(const struct pod_state *);
};

static struct pod_states pods_called(struct judge_context *judge,
                                     const struct webhook_backend *backend,
                                     const struct service_port *port)
{
    struct arena *arena = judge->arena;
    const struct service *service = backend->service;
    struct strings names = {0};
    FOR_EACH (slice, &backend->slices)
        if (strings_contain(&(*slice)->port_names, port->name))
            FOR_EACH (name, &(*slice)->ready_pods)
                strings_add_once(arena, &names, *name);
    struct pod_states called = {0};
    if (names.count < 2)
        return called;

    strings_sort(&names);
    const struct collection *pods = selected_pods(judge, service->namespace, &service->selector);
    FOR_EACH (name, &names) {
        const struct pod_state *pod =
            map_get(&pods->objects, object_key(arena, service->namespace, *name));
        if (pod)
            VEC_ADD(arena, &called, pod);
    }
    return called;
}

static bool runs_all_of(const struct pod_state *pod, const struct pod_state *other)
{
    FOR_EACH (program, &other->programs)
        if (!strings_contain(&pod->programs, *program))
            return false;
    return true;
}

/* A canary has another tag, and perhaps a sidecar more, but is the same program. */
static bool are_strangers(const struct pod_state *a, const struct pod_state *b)
{
    return !text_equal(a->workload, b->workload) && !runs_all_of(a, b) && !runs_all_of(b, a);
}

static void report_strangers(struct arena *arena, struct verdict *verdict, const struct hook *hook,
                             const struct service *service, const struct pod_state *const pair[2],
                             const char *port)
{
    struct object_ref ref = service_ref(arena, hook->address);
    const char *name = object_ref_format(arena, ref);
    if (verdict_has(verdict, &WEBHOOK_FOREIGN_PODS, name))
        return;
    struct finding *finding =
        verdict_add(arena, verdict, &WEBHOOK_FOREIGN_PODS,
                    "%s selects the pods of both %s and %s, so only some calls to %s reach it.",
                    name, pair[0]->workload, pair[1]->workload, hook_describe(arena, hook));
    finding->group_key = name;
    VEC_ADD(arena, &finding->details,
            text_format(arena, "its selector is %s", selector_format(arena, &service->selector)));
    finding->advice = "Add a label to the selector that only the webhook's own pods have.";
    finding->command = object_ref_command(arena, "edit", ref);

    bool only_first_listens =
        strings_contain(&pair[0]->ports, port) && !strings_contain(&pair[1]->ports, port);
    if (only_first_listens)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "the pods of %s have no port %s", pair[1]->workload, port));
    else if (hook->grade != GRADE_DOWN)
        finding_soften(finding);
}

static void check_hook(struct judge_context *judge, struct verdict *verdict,
                       const struct hook *hook)
{
    struct webhook_backend backend = find_backend(judge, hook->address);
    if (!backend.service || !backend.service->selector.count)
        return;
    const struct service_port *port = service_port(backend.service, hook->address->port);
    if (!port)
        return;
    struct pod_states pods = pods_called(judge, &backend, port);
    if (!pods.count)
        return;
    const struct pod_state *own = pods.items[0];
    FOR_EACH (pod, &pods)
        if (strings_contain(&(*pod)->ports, port->target))
            own = *pod;
    FOR_EACH (pod, &pods)
        if (are_strangers(own, *pod))
            report_strangers(judge->arena, verdict, hook, backend.service,
                             (const struct pod_state *const[]){own, *pod}, port->target);
}

void check_foreign_pods(struct judge_context *judge, struct verdict *verdict)
{
    FOR_EACH (hook, &verdict->plan.hooks)
        check_hook(judge, verdict, hook);
    /* They are the cause of any failed call, and so come first. */
    struct findings ordered = {0};
    FOR_EACH (finding, &verdict->findings)
        if (finding->type == &WEBHOOK_FOREIGN_PODS)
            VEC_ADD(judge->arena, &ordered, *finding);
    FOR_EACH (finding, &verdict->findings)
        if (finding->type != &WEBHOOK_FOREIGN_PODS)
            VEC_ADD(judge->arena, &ordered, *finding);
    verdict->findings = ordered;
}
