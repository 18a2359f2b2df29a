#include "cmd/safedrain/judge/stuck.h"

#include "common/base/escape.h"

#define OUT_OF_SERVICE "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"

bool node_is_silent(const struct value *node)
{
    return text_equal(value_text(object_condition(node, "Ready"), "status"), "Unknown");
}

void advise_on_dead_node(struct arena *arena, struct finding *finding, const char *node)
{
    finding->advice = "Bring the kubelet back. Or, only if the machine is off, mark it out of "
                      "service: that detaches its volumes at once, and corrupts any still in use.";
    finding->command = shell_command(arena, "kubectl taint node %s %s", node, OUT_OF_SERVICE);
}

static void explain_finalizer(struct arena *arena, struct finding *finding, const struct pod *pod)
{
    finding->message = text_format(arena, "The finalizer %s holds it.",
                                   strings_join(arena, &pod->finalizers, ", "));
    finding->advice = "Repair the controller that owns the finalizer. Removing it by hand "
                      "skips that controller's clean-up, which may leak or lose data:";
    finding->command =
        shell_command(arena, "kubectl patch pod %s -n %s --type=merge -p %s", pod->name,
                      pod->namespace, "{\"metadata\":{\"finalizers\":null}}");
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
        advise_on_dead_node(arena, finding, pod->node);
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
