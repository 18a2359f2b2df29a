#include "cmd/safedrain/report/node_return.h"

#include "cmd/safedrain/model/codes.h"
#include "common/base/escape.h"

const char *describe_awaited_pods(struct arena *arena, const struct pods *pods)
{
    const struct pod *first = pods->items[0];
    return text_format(arena, "waiting for %s: %s %s", text_count(arena, pods->count, "pod"),
                       object_key(arena, first->namespace, first->name),
                       text_or(first->problem, "is not Ready"));
}

void report_node_not_back(struct arena *arena, struct findings *findings, const char *node,
                          const char *problem, bool is_deleted)
{
    struct finding *finding =
        finding_add(arena, findings, &NODE_NOT_BACK, resource_ref(arena, &NODES, NULL, node),
                    "It did not return in time: it %s.", problem);
    if (is_deleted) {
        finding->advice = "Add a node, and then run the same command again.";
        finding->command = "kubectl get nodes --show-labels";
        return;
    }
    finding->advice = "Look at the machine, and then run the same command again. For a slow "
                      "reboot, give a longer --timeout. If it needed no reboot, give --no-reboot "
                      "in place of --wait-reboot.";
    finding->command = object_ref_command(arena, "describe", finding->object);
}

void report_pod_not_back(struct arena *arena, struct findings *findings,
                         const struct drain_config *config, const struct pod *pod, const char *node)
{
    struct finding *finding = finding_add(arena, findings, &POD_NOT_BACK, pod_ref(pod),
                                          "It should be running on %s again, but it %s.", node,
                                          text_or(pod->problem, "is not Ready"));
    finding->workload = pod_workload_ref(pod);
    finding->advice = "Repair it, and then run the same command again.";
    finding->command = object_ref_command(arena, pod->crashed ? "logs" : "describe", pod_ref(pod));
    finding->accept =
        drain_acceptance(arena, config, allow_flag(arena, finding->type, finding->workload),
                         text_format(arena, "%s stays down", pod->name));
}

void report_reboot_unknown(struct arena *arena, struct findings *findings, const char *node)
{
    struct finding *finding =
        finding_add(arena, findings, &REBOOT_UNKNOWN, resource_ref(arena, &NODES, NULL, node),
                    "No boot ID was stored with its cordon, so there is no telling whether it has "
                    "rebooted. It stays cordoned.");
    finding->advice = "Once you know that it has rebooted:";
    finding->command = shell_command(arena, "kubectl safedrain %s --undo --wait", node);
}
