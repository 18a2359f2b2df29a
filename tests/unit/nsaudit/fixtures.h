/* Objects in one line each, and what the audit makes of them. */
#pragma once

#include "cmd/nsaudit/judge/fix_text.h"

#define OURS "ours"  /* the install namespace of every case */
#define UNSET "null" /* for an object without a namespace */

/* `name`, `ns` and `rest` are YAML, so more metadata can follow the name. */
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
#define RBAC(kind, ns, rest) OBJECT("rbac.authorization.k8s.io/v1", kind, "access", ns, rest)
#define SUBJECT(name, ns) "{kind: ServiceAccount, name: " name ", namespace: " ns "}"
#define BINDING(subjects)                                                                          \
    RBAC("ClusterRoleBinding", UNSET,                                                              \
         "roleRef: {kind: ClusterRole, name: view}, subjects: [" subjects "]")
#define ROLE_BINDING(ns, role, subjects)                                                           \
    RBAC("RoleBinding", ns, "roleRef: {kind: Role, name: " role "}, subjects: [" subjects "]")
#define RULES(group, resource, verbs)                                                              \
    "rules: [{apiGroups: [" group "], resources: [" resource "], verbs: [" verbs "]}]"
/* Gives the account "app" of OURS the rules everywhere. */
#define CLUSTER_GRANT(rules)                                                                       \
    RBAC("ClusterRole", UNSET, rules)                                                              \
    RBAC("ClusterRoleBinding", UNSET,                                                              \
         "roleRef: {kind: ClusterRole, name: access}, subjects: [" SUBJECT("app", OURS) "]")
#define WEBHOOK(name, ns)                                                                          \
    OBJECT("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "hook", UNSET,     \
           "webhooks: [{clientConfig: {service: {name: " name ", namespace: " ns "}}}]")

#define TEST_FILE "test.yaml"

struct documents documents_from(struct arena *arena, const char *path, const char *yaml);
struct object_index *index_from(struct arena *arena, const char *yaml,
                                const char *install_namespace);
/* As an audit of OURS would read these objects from a cluster, with every list permitted. */
struct object_index *live_index_from(struct arena *arena, const char *yaml);
/* The same text as Helm would render it, from one chart. */
const char *from_chart(struct arena *arena, const char *yaml);
const char *replace_all(struct arena *arena, const char *text, const char *old, const char *new);
/* Each error and warning as "error wrong-namespace Kind field", joined by "; ". */
const char *findings_in(const struct object_index *index);
/* Whether one of the errors and warnings would fail the audit under --strict. */
bool fails_strict(const struct object_index *index);
/* The same as findings_in, for an audit of files. */
const char *findings_on(struct arena *arena, const char *yaml);
/* Each finding as "warning not-checked NAME", joined by "; ". */
const char *findings_summary(struct arena *arena, const struct findings *findings);
/* As --fix -n ours does. */
struct text_fix fix_yaml(struct arena *arena, const char *yaml);
