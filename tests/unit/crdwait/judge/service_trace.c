#include "tests/unit/crdwait/fixture.h"

#define GUARDED WIDGET_CRD HOOK("Validating", "v", AT_SERVICE FAILS_OPEN)
#define WAITING(reason) "containerStatuses: [{name: main, state: {waiting: {reason: " reason "}}}]"
#define UNSCHEDULABLE "conditions: [{type: PodScheduled, status: 'False'}]"
#define DEPLOYMENT(spec, status) WORKLOAD("Deployment", "op", "hook", spec, status)

Test(service_trace, follows_a_webhook_that_is_down_to_its_cause)
{
    const struct example examples[] = {
        {"no Service",
         {.live = GUARDED},
         "webhook-service-missing",
         "service/hook -n op does not exist|fix: kubectl get services -n op"},
        {"a Service of the same name elsewhere",
         {.live = GUARDED SERVICE_IN("moved", "")},
         "webhook-service-missing",
         "of that name in namespace moved|fix: kubectl nsaudit -n moved"},
        {"another port",
         {.live = GUARDED SERVICE_IN("op", "ports: [{port: 80}, {port: 81}]")},
         "webhook-port-wrong",
         "has no port 443; it has 80, 81"},
        {"headless",
         {.live = GUARDED SERVICE_IN("op", "clusterIP: None")},
         "webhook-port-wrong",
         "service/hook -n op is headless"},
        {"no selector",
         {.live = GUARDED SERVICE_IN("op", "selector: {}")},
         "webhook-no-endpoints",
         "it has no selector"},
        {"no pod and no workload",
         {.live = GUARDED SERVICE},
         "webhook-no-endpoints",
         "no pod matches its selector, app=hook"},
        {"a workload with no pod yet",
         {.live = GUARDED SERVICE DEPLOYMENT("", "")},
         "webhook-no-endpoints",
         "deployment/hook -n op has no available pod|it has no pod yet"},
        {"a workload that is scaled down",
         {.live = GUARDED SERVICE DEPLOYMENT("replicas: 0", "")},
         "webhook-no-endpoints",
         "is scaled to 0|fix: kubectl describe deployment/hook -n op"},
        {"a workload that cannot make pods",
         {.live = GUARDED SERVICE DEPLOYMENT(
              "", "conditions: [{type: ReplicaFailure, status: 'True', message: no account}]")},
         "webhook-no-endpoints",
         "its pods cannot be created: no account"},
        {"a pod with no node",
         {.live = GUARDED SERVICE POD("p", UNSCHEDULABLE)},
         "webhook-no-endpoints",
         "pod/p -n op is Unschedulable|fix: kubectl describe pod/p -n op"},
        {"a pod that crashes",
         {.live = GUARDED SERVICE POD("p", WAITING("CrashLoopBackOff"))},
         "webhook-no-endpoints",
         "pod/p -n op is in CrashLoopBackOff|fix: kubectl logs p -n op"},
        {"a pod that has ended, and its replacement",
         {.live = GUARDED SERVICE POD("a", "phase: Failed") POD("b", WAITING("ImagePullBackOff"))},
         "webhook-no-endpoints",
         "pod/b -n op is in ImagePullBackOff"},
        {"ready pods",
         {.live = GUARDED SERVICE POD("p", "conditions: [{type: Ready, status: 'True'}]")},
         "webhook-no-endpoints",
         "they lack the port that its targetPort names"},
        {"pods that cannot be read",
         {.live = GUARDED SERVICE, .forbidden = "pods"},
         "webhook-no-endpoints",
         "its pods are unknown: you lack the permission list on pods"},
        {"a Service that cannot be read",
         {.live = GUARDED, .forbidden = "services", .wall_time = NEVER},
         "webhook-certificate-expired",
         "cannot be followed: you lack the permission get on services"},
    };
    EXPECT_EXAMPLES(STAGE_ADMITTED, examples);
}
