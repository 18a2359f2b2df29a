/* Bundles as YAML, and their plans. The context's namespace is "shop"; operators are in "op". */
#pragma once

#include "cmd/crdwait/judge/apply/apply.h"
#include "tests/unit/crdwait/fixture.h"

/* clang-format off */
#define RBAC "rbac.authorization.k8s.io/v1"
#define OBJECT(api_version, kind, name, fields) DOCUMENT(api_version, kind, "metadata: {name: " name "}, " fields)
#define IN_OP(api_version, kind, name, fields) DOCUMENT(api_version, kind, "metadata: {name: " name ", namespace: op}, " fields)
#define NAMESPACES_EXIST OBJECT("v1", "Namespace", "op", "") OBJECT("v1", "Namespace", "shop", "")
#define TYPE(plural, kind) CRD_OF(plural, "example.com", "kind: " kind, "", "scope: Namespaced", ESTABLISHED)
#define RESOURCE_OF(kind, name, spec) IN_OP("example.com/v1", kind, name, "spec: {" spec "}")

#define RUNS(name, pod, status) IN_OP("apps/v1", "Deployment", name, \
    "spec: {selector: {matchLabels: {app: " name "}}, template: {metadata: {labels: {app: " name "}}, " \
    "spec: {serviceAccountName: " name ", containers: [{name: main}], " pod "}}}, status: {" status "}")
#define MOUNTS(secret, more) "volumes: [{secret: {secretName: " secret ", " more "}}]"
#define SERVICE_OF(name) IN_OP("v1", "Service", name, "spec: {selector: {app: " name "}, ports: [{port: 443}]}")
/* A Deployment with its Service. */
#define SERVER(name, pod) RUNS(name, pod, "") SERVICE_OF(name)
#define MAY(name, group, resource, verb) \
    IN_OP(RBAC, "Role", name, "rules: [{apiGroups: [" group "], resources: [" resource "], verbs: [" verb "]}]") \
    IN_OP(RBAC, "RoleBinding", name, "roleRef: {kind: Role, name: " name "}, subjects: [{kind: ServiceAccount, name: " name "}]")
#define CONTROLS(name, plural) MAY(name, "example.com", plural "/status", "update")
/* The configuration NAME, whose webhook calls the Service NAME. */
#define GUARD(name, group, resources, more) OBJECT("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", name, \
    "webhooks: [{name: " name ", clientConfig: {service: {namespace: op, name: " name "}, caBundle: '" CA_BUNDLE "'}, " \
    "rules: [{apiGroups: [" group "], apiVersions: ['*'], operations: ['*'], resources: [" resources "]}], " more "}]")
#define STUB(name) OBJECT("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", name, "")
/* clang-format on */

struct planned {
    struct judge_context judge;
    struct bundle bundle;
    struct findings findings; /* the cycles and the refusals */
};

/* `world->file` is the bundle. With a seed other than 0, its documents are shuffled. */
struct planned plan_of(const struct world *world, unsigned seed);
/* By "Kind/name". */
struct step *step_named(const struct bundle *bundle, const char *name);
/* "Kind/name" of each, joined by "|". */
const char *names_of(const struct steps *steps);
