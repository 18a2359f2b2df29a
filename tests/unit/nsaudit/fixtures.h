/* Objects in one line each, and what the audit makes of them. */
#pragma once

#include "cmd/nsaudit/judge/fix_text.h"

/* The home namespace of every case. `ns` and `rest` are YAML; AT_HOME leaves the namespace out. */
#define HOME "home"
#define AT_HOME "null"
#define OBJECT(api, kind, name, ns, rest)                                                          \
    "---\n{apiVersion: " api ", kind: " kind ", metadata: {name: " name ", namespace: " ns         \
    "}, " rest "}\n"

#define CORE(kind, name, ns, rest) OBJECT("v1", kind, name, ns, rest)
#define CUSTOM(kind, ns, spec) OBJECT("example.com/v1", kind, "it", ns, "spec: {" spec "}")
#define SERVICE(name, ns) CORE("Service", name, ns, "")
#define ACCOUNT(name, ns) CORE("ServiceAccount", name, ns, "")
#define SECRET(name, ns) CORE("Secret", name, ns, "")
#define CONFIG(ns, data) CORE("ConfigMap", "config", ns, "data: {" data "}")
#define WORKLOAD(name, ns, container, pod)                                                         \
    OBJECT("apps/v1", "Deployment", name, ns,                                                      \
           "spec: {template: {metadata: {labels: {app: " name                                      \
           "}}, spec: {containers: [{" container "}], " pod "}}}")
#define RBAC(kind, ns, rest) OBJECT("rbac.authorization.k8s.io/v1", kind, "rights", ns, rest)
#define SUBJECT(name, ns) "{kind: ServiceAccount, name: " name ", namespace: " ns "}"
#define BINDING(subjects)                                                                          \
    RBAC("ClusterRoleBinding", AT_HOME,                                                            \
         "roleRef: {kind: ClusterRole, name: view}, subjects: [" subjects "]")
#define ROLE_BINDING(ns, role, subjects)                                                           \
    RBAC("RoleBinding", ns, "roleRef: {kind: Role, name: " role "}, subjects: [" subjects "]")
#define WEBHOOK(name, ns)                                                                          \
    OBJECT("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "hook", AT_HOME,   \
           "webhooks: [{clientConfig: {service: {name: " name ", namespace: " ns "}}}]")

struct inventory *inventory_from(struct arena *arena, const char *yaml, const char *home);
/* The same text as Helm would render it, from one chart. */
const char *from_chart(struct arena *arena, const char *yaml);
const char *replace_all(struct arena *arena, const char *text, const char *old, const char *new);
/* Each error and warning as "error wrong-namespace Kind field", joined by "; ". */
const char *verdicts_on(struct arena *arena, const char *yaml);
/* As --fix -n home does. */
struct rewrite mend(struct arena *arena, const char *yaml);
