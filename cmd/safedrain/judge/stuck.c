#include "cmd/safedrain/judge/stuck.h"

#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/model/nodes.h"
#include "common/base/escape.h"

#include <string.h>

#define FAULT_TAINT_PREFIX "node.kubernetes.io/"
#define OUT_OF_SERVICE FAULT_TAINT_PREFIX "out-of-service"

bool node_is_silent(const struct value *node)
{
    return text_equal(value_text(object_condition(node, "Ready"), "status"), "Unknown");
}

void advise_on_silent_node(struct arena *arena, struct finding *finding, const struct value *node)
{
    if (node_is_out_of_service(node)) {
        finding->advice = "The node is marked out of service, so the control plane removes its "
                          "terminating pods within about 20s. Drain again then.";
        return;
    }
    advise_on_dead_node(arena, finding, value_text(node, "metadata.name"));
}

void advise_on_dead_node(struct arena *arena, struct finding *finding, const char *node)
{
    finding->advice =
        "Bring the kubelet back. Or, only if the machine is off, mark it out of service.";
    finding->accept = (struct acceptance){
        .damage = "its volumes detach at once, which corrupts any still in use",
        .command = shell_command(arena, "kubectl taint node %s %s", node,
                                 OUT_OF_SERVICE "=nodeshutdown:NoExecute"),
    };
}

static void explain_finalizer(struct arena *arena, struct finding *finding, const struct pod *pod)
{
    finding->message = text_format(arena, "The finalizer %s holds it.",
                                   strings_join(arena, &pod->finalizers, ", "));
    finding->advice = "Repair the controller that owns the finalizer.";
    finding->accept = (struct acceptance){
        .damage = "its clean-up is skipped, which may leak or lose data",
        .command = shell_command(arena, "kubectl patch pod %s -n %s --type=merge -p %s", pod->name,
                                 pod->namespace, "{\"metadata\":{\"finalizers\":null}}"),
    };
}

static void explain_kubelet(struct arena *arena, struct finding *finding, const struct pod *pod,
                            const struct value *node, millis wall)
{
    if (!node) {
        finding->message = text_format(
            arena, "The node %s has been deleted, so no kubelet stops the pod.", pod->node);
        finding->group_key = finding->message;
        finding->advice = "The control plane removes the pods of such a node in about a minute.";
    } else if (node_is_silent(node)) {
        finding->message = text_format(
            arena,
            "The kubelet of %s does not report (Ready is Unknown), so the pod stays Terminating.",
            pod->node);
        finding->group_key = finding->message;
        advise_on_silent_node(arena, finding, node);
    } else if (wall < pod->deleted_at) {
        finding->message = text_format(arena, "It is still shutting down, with %s of grace left.",
                                       duration_format(arena, pod->deleted_at - wall));
        finding->advice = "Drain again, with a longer --timeout or a shorter --grace-period.";
    } else {
        finding->message = text_format(
            arena,
            "Its grace period is over, but the kubelet of %s (Ready is %s) has not stopped it.",
            pod->node, text_or(value_text(object_condition(node, "Ready"), "status"), "not known"));
        finding->advice =
            "Look for a hung container or a volume that does not unmount. Forcing "
            "the deletion removes the record, not the process, so it could run twice.";
        finding->command = object_ref_command(arena, "describe", pod_ref(pod));
    }
}

struct finding *report_stuck(struct arena *arena, struct findings *findings,
                             const struct finding_type *type, const struct pod *pod,
                             const struct value *node, millis wall)
{
    struct finding *finding = finding_add(arena, findings, type, pod_ref(pod), "It is terminating");
    /* The kubelet sets the grace period to 0 once it has stopped the pod. */
    if (pod->finalizers.count && pod->grace_is_zero) {
        explain_finalizer(arena, finding, pod);
        return finding;
    }
    explain_kubelet(arena, finding, pod, node, wall);
    if (pod->finalizers.count)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "it also has the finalizer %s",
                            strings_join(arena, &pod->finalizers, ", ")));
    return finding;
}

/* The control plane's taints for faults. Those that mirror Ready or the cordon are left out. */
static void add_fault_taints(struct arena *arena, const struct value *node, struct strings *faults)
{
    FOR_EACH_ITEM (taint, value_at(node, "spec.taints")) {
        const char *key = value_text(taint, "key");
        if (!text_starts_with(key, FAULT_TAINT_PREFIX))
            continue;
        if (!TEXT_IS(key + strlen(FAULT_TAINT_PREFIX), "not-ready", "unreachable", "unschedulable"))
            strings_add_once(arena, faults, text_format(arena, "has the taint %s", key));
    }
}

void check_node_usable(struct arena *arena, struct findings *findings, const struct value *node)
{
    struct strings faults = {0};
    if (node_is_down(node))
        VEC_ADD(arena, &faults, "is not Ready");
    add_fault_taints(arena, node, &faults);
    if (!faults.count)
        return;
    struct object_ref ref = object_ref_of(arena, &NODES, node);
    struct finding *finding =
        finding_add(arena, findings, &NODE_UNUSABLE, ref, "It %s, so pods still cannot use it.",
                    strings_join(arena, &faults, " and "));
    finding->stays_warning = true;
    finding->command = object_ref_command(arena, "describe", ref);
    if (!node_is_out_of_service(node))
        return;
    if (node_is_down(node))
        finding->advice = "Bring the kubelet back, and only then remove the out-of-service taint.";
    else
        finding->command =
            shell_command(arena, "kubectl taint node %s %s", ref.name, OUT_OF_SERVICE "-");
}
