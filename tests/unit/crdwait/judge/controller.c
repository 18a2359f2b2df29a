#include "tests/unit/crdwait/fixture.h"

/* Gives the default ServiceAccount of the namespace `name` a ClusterRole of the same name. */
#define GRANT(name, rule)                                                                          \
    DOCUMENT("rbac.authorization.k8s.io/v1", "ClusterRole",                                        \
             "metadata: {name: " name "}, rules: [" rule "]")                                      \
    DOCUMENT("rbac.authorization.k8s.io/v1", "RoleBinding",                                        \
             "metadata: {name: b, namespace: " name "}, roleRef: {kind: ClusterRole, name: " name  \
             "}, subjects: [{kind: ServiceAccount, name: default}]")
#define WRITES_STATUS "{apiGroups: [example.com], resources: ['*/status'], verbs: [patch]}"
#define WATCHES "{apiGroups: [example.com], resources: [widgets], verbs: [watch]}"
#define CREATES "{apiGroups: [example.com], resources: [widgets], verbs: [create]}"
#define EVERYTHING "{apiGroups: ['*'], resources: ['*'], verbs: ['*']}"

#define UP(namespace) WORKLOAD("Deployment", namespace, "manager", "", "availableReplicas: 1")
#define DOWN(namespace) WORKLOAD("Deployment", namespace, "manager", "", "")
#define ROLLING_OUT                                                                                \
    WORKLOAD("Deployment", "op", "manager", "",                                                    \
             "availableReplicas: 1, replicas: 2, updatedReplicas: 1")
#define AGENT(name, status) WORKLOAD("DaemonSet", "op", name, "", status)
#define AGENT_UP "desiredNumberScheduled: 1, numberAvailable: 1"
#define NO_NODE "desiredNumberScheduled: 0"

Test(controller, is_guessed_from_permissions_that_name_the_group)
{
    const struct example examples[] = {
        {"a writer is down",
         {.live = WIDGET_CRD GRANT("op", WRITES_STATUS) DOWN("op")},
         "controller-unavailable",
         "at a guess|deployment/manager -n op has no available pod"},
        {"a writer is up", {.live = WIDGET_CRD GRANT("op", WRITES_STATUS) UP("op")}, ""},
        {"a writer is rolling out",
         {.live = WIDGET_CRD GRANT("op", WRITES_STATUS) ROLLING_OUT},
         "controller-unavailable",
         "is still rolling out"},
        {"one of two writers is up",
         {.live = WIDGET_CRD GRANT("op", WRITES_STATUS) DOWN("op")
              WORKLOAD("StatefulSet", "op", "other", "", "availableReplicas: 1")},
         ""},
        {"a watcher is down",
         {.live = WIDGET_CRD GRANT("op", WATCHES) DOWN("op")},
         "controller-unavailable"},
        {"a writer comes before a watcher",
         {.live = WIDGET_CRD GRANT("ui", WATCHES) UP("ui") GRANT("op", WRITES_STATUS) DOWN("op")},
         "controller-unavailable",
         "deployment/manager -n op"},
        {"a client",
         {.live = WIDGET_CRD GRANT("op", CREATES) DOWN("op")},
         "no-controller",
         "note["},
        {"a holder of a wildcard",
         {.live = WIDGET_CRD GRANT("op", EVERYTHING) DOWN("op")},
         "no-controller"},
        {"a holder of admin",
         {.live = WIDGET_CRD GRANT("admin", WRITES_STATUS) DOWN("admin")},
         "no-controller"},
        {"a holder of edit is up",
         {.live = WIDGET_CRD GRANT("op", WRITES_STATUS) DOWN("op") GRANT("edit", WRITES_STATUS)
              UP("edit")},
         "controller-unavailable"},
        {"roles cannot be read",
         {.live = WIDGET_CRD, .forbidden = "clusterroles,roles"},
         "controller-unchecked",
         "list on clusterroles|--controller"},
        {"some roles cannot be read, but a writer is up",
         {.live = WIDGET_CRD GRANT("op", WRITES_STATUS) UP("op"), .forbidden = "roles"},
         ""},
    };
    EXPECT_EXAMPLES(STAGE_READY, examples);
}

Test(controller, is_the_workload_that_the_flag_names)
{
    const struct example examples[] = {
        {"in place of a guess",
         {.controller = "shop/deploy/manager",
          .live = WIDGET_CRD GRANT("op", WRITES_STATUS) DOWN("op") UP("shop")},
         ""},
        {"absent",
         {.controller = "deploy/manager", .live = WIDGET_CRD},
         "controller-unavailable",
         "deployment/manager does not exist|fix: kubectl get deployment -A"},
        {"in another namespace", {.controller = "deploy/manager", .live = WIDGET_CRD UP("op")}, ""},
        {"in ours first",
         {.controller = "deploy/manager", .live = WIDGET_CRD DOWN("op") UP("shop")},
         ""},
        {"in two others",
         {.controller = "deploy/manager", .live = WIDGET_CRD UP("a") DOWN("b") UP("c")},
         "controller-unavailable",
         "deployment/manager -n b"},
        {"rolling out",
         {.controller = "op/deploy/manager", .live = WIDGET_CRD ROLLING_OUT},
         "controller-unavailable",
         "is still rolling out"},
        {"unreadable",
         {.controller = "op/deploy/manager", .live = WIDGET_CRD, .forbidden = "deployments"},
         "controller-unchecked",
         "get on deployments.apps in namespace op|Grant get, list and watch"},
    };
    EXPECT_EXAMPLES(STAGE_READY, examples);
}

#define TWO_AGENTS WIDGET_CRD GRANT("op", WRITES_STATUS) AGENT("linux", "") AGENT("windows", "")

Test(controller, is_found_in_the_manifest)
{
    const struct example examples[] = {
        {"by a wildcard, before it is applied",
         {.file = WIDGET_CRD GRANT("op", EVERYTHING) DOWN("op"), .live = WIDGET_CRD},
         "controller-unavailable",
         "Its controller is not up|deployment/manager -n op does not exist"},
        {"not by a wildcard, if the CRD comes from elsewhere",
         {.file = WIDGET GRANT("op", EVERYTHING) DOWN("op"), .live = WIDGET_CRD},
         "no-controller"},
        {"any workload, as a last guess",
         {.file = WIDGET_CRD DOWN("op"), .live = WIDGET_CRD},
         "controller-unavailable",
         "at a guess"},
        {"not an agent beside a Deployment",
         {.file = TWO_AGENTS DOWN("op"), .live = WIDGET_CRD UP("op")},
         ""},
        {"a DaemonSet with no node, beside one that is up",
         {.file = TWO_AGENTS,
          .live = WIDGET_CRD AGENT("linux", AGENT_UP) AGENT("windows", NO_NODE)},
         ""},
        {"a DaemonSet that is down, beside one that is up",
         {.file = TWO_AGENTS,
          .live =
              WIDGET_CRD AGENT("linux", AGENT_UP) AGENT("windows", "desiredNumberScheduled: 1")},
         "controller-unavailable"},
        {"no DaemonSet has a node",
         {.file = TWO_AGENTS, .live = WIDGET_CRD AGENT("linux", NO_NODE) AGENT("windows", NO_NODE)},
         "controller-unavailable",
         "daemonset/linux|daemonset/windows"},
    };
    EXPECT_EXAMPLES(STAGE_READY, examples);
}

#define REGISTERS                                                                                  \
    "{apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], "     \
    "verbs: [create]}"
#define OPERATOR(rules) WIDGET_CRD GRANT("op", WRITES_STATUS ", " rules) UP("op")
#define SELECTING(name, port)                                                                      \
    DOCUMENT("v1", "Service",                                                                      \
             "metadata: {name: " name                                                              \
             ", namespace: op}, spec: {selector: {app: hook}, ports: [{name: " port "}]}")

Test(controller, that_shows_signs_of_a_webhook_to_come_gets_a_warning)
{
    const struct example examples[] = {
        {"both signs",
         {.live = OPERATOR(REGISTERS) SERVICE},
         "webhook-expected",
         "may write webhook configurations|service/hook selects|--require-webhook|stays a warning"},
        {"only the permission",
         {.live = OPERATOR(REGISTERS) SELECTING("manager", "metrics")},
         "webhook-expected",
         "stays a warning"},
        {"only a webhook's Service",
         {.live = OPERATOR(CREATES) SELECTING("webhook", "https")},
         "webhook-expected",
         "stays a warning"},
        {"a webhook's Service, and then another",
         {.live = OPERATOR(CREATES) SELECTING("webhook", "https") SELECTING("xyz", "http")},
         "webhook-expected",
         "service/webhook selects"},
        {"only some Service", {.live = OPERATOR(CREATES) SERVICE}, ""},
        {"it has registered one for another type",
         {.live = OPERATOR(REGISTERS) SERVED_HOOK("Mutating", ON_CORE("CREATE", "pods"))},
         ""},
    };
    EXPECT_EXAMPLES(STAGE_READY, examples);
}

#define READY_AT(name, time)                                                                       \
    POD(name, "conditions: [{type: Ready, status: 'True', lastTransitionTime: "                    \
              "'1970-01-01T" time "Z'}]")
#define STRICT_AT_TEN_PAST .is_strict = true, .wall_time = 10 * MINUTE
#define JUST_STARTED OPERATOR(REGISTERS) SERVICE READY_AT("new", "00:09:31")

Test(controller, with_both_signs_holds_a_strict_wait_only_while_it_starts)
{
    static const struct {
        const char *about;
        struct world world;
        bool holds;
    } rows[] = {
        {"ready for 29s", {.live = JUST_STARTED, STRICT_AT_TEN_PAST}, true},
        {"ready for 30s",
         {.live = OPERATOR(REGISTERS) SERVICE READY_AT("old", "00:09:30"), STRICT_AT_TEN_PAST}},
        {"another pod is older",
         {.live = JUST_STARTED READY_AT("old", "00:01:00"), STRICT_AT_TEN_PAST}},
        {"one sign", {.live = OPERATOR(REGISTERS) READY_AT("new", "00:09:31"), STRICT_AT_TEN_PAST}},
        {"without --strict", {.live = JUST_STARTED, .wall_time = 10 * MINUTE}},
        {"allowed", {.live = JUST_STARTED, STRICT_AT_TEN_PAST, .allow = "webhook-expected"}},
        {"pods cannot be read", {.live = JUST_STARTED, STRICT_AT_TEN_PAST, .forbidden = "pods"}},
        {"the timeout is near",
         {.live = JUST_STARTED, STRICT_AT_TEN_PAST, .is_nearly_out_of_time = true}},
    };
    FOR_EACH_IN (row, rows) {
        struct verdict verdict = judge_world(STAGE_READY, &row->world);
        expect_findings(row->about, &verdict.findings, "webhook-expected",
                        row->holds ? "error[|ready for 30s" : "warning[|stays a warning");
        expect_number(row->about, verdict.awaits_time, row->holds);
    }
}

Test(controller, may_run_in_another_cluster)
{
    const struct example examples[] = {
        {"it is up there",
         {.live = WIDGET_CRD, .controller_live = GRANT("op", WATCHES) UP("op")},
         ""},
        {"it is up only here",
         {.live = WIDGET_CRD UP("op"),
          .controller_live = DOWN("op"),
          .controller = "op/deploy/manager"},
         "controller-unavailable",
         "in context other"},
        {"nothing there names the group",
         {.live = WIDGET_CRD, .controller_live = UP("op")},
         "controller-unchecked",
         "--controller NAMESPACE"},
        {"the CRD went there too",
         {.live = "", .controller_live = WIDGET_CRD},
         "crd-missing",
         "it is in 'other', where the controller runs"},
    };
    EXPECT_EXAMPLES(STAGE_READY, examples);
}
