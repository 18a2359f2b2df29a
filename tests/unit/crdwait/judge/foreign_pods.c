#include "tests/unit/crdwait/fixture.h"

#define RUNNING(name, containers)                                                                  \
    DOCUMENT("v1", "Pod",                                                                          \
             "metadata: {name: " name                                                              \
             ", namespace: op, labels: {app: hook}}, spec: {containers: [" containers "]}")
#define ENDPOINT(pod) "{targetRef: {kind: Pod, name: " pod "}}"
#define TWO_ENDPOINTS                                                                              \
    DOCUMENT("discovery.k8s.io/v1", "EndpointSlice",                                               \
             "metadata: {name: s, namespace: op, labels: {kubernetes.io/service-name: hook}}, "    \
             "ports: [{}], endpoints: [" ENDPOINT("a") ", " ENDPOINT("b") "]")
#define BEHIND_SERVICE(a, b)                                                                       \
    WIDGET_CRD HOOK("Validating", "h", AT_SERVICE)                                                 \
    SERVICE TWO_ENDPOINTS RUNNING("a", a) RUNNING("b", b)
#define LISTENS "ports: [{containerPort: 443}]"

Test(foreign_pods, are_those_of_another_program)
{
    const struct example examples[] = {
        {"a canary",
         {.live = BEHIND_SERVICE("{image: 'ours:1'}", "{image: 'ours:2'}, {image: mesh}")},
         ""},
        {"a stranger without the port",
         {.live = BEHIND_SERVICE("{image: theirs}", "{image: ours, " LISTENS "}")},
         "webhook-foreign-pods",
         "error[|the pods of pod/a have no port 443|app=hook"},
        {"a stranger that may well answer",
         {.live =
              BEHIND_SERVICE("{image: ours}, {image: proxy}", "{image: theirs}, {image: proxy}")},
         "webhook-foreign-pods",
         "warning[|stays a warning"},
        {"a stranger that has answered",
         {.live = BEHIND_SERVICE("{image: ours}", "{image: theirs}"),
          .replies = REPLIES(CALL_FAILED("h", "x509: certificate is valid for theirs, not hook"))},
         "webhook-foreign-pods|webhook-certificate-name",
         "error[webhook-foreign-pods]"},
    };
    EXPECT_EXAMPLES(STAGE_ADMITTED, examples);
}
