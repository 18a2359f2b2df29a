/* A cluster in a few lines of YAML. Nodes that start with "a" are drained. All pods are in "ns". */
#pragma once

#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/model/survey.h"
#include "tests/unit/common/check.h"

#define NODE(name, cpu, labels, spec)                                                              \
    "- {kind: Node, metadata: {name: " name ", labels: {kubernetes.io/hostname: " name ", " labels \
    "}}, spec: {" spec "}, status: {allocatable: {cpu: " cpu ", pods: 10}}}\n"
#define NODES_AB NODE("a", "8", "", "") NODE("b", "8", "", "")
#define POD_WITH(name, node, metadata, spec, status)                                               \
    "- {kind: Pod, metadata: {name: " name ", uid: " name ", namespace: ns, " metadata             \
    "}, spec: {nodeName: " node ", " spec "}, status: {" status "}}\n"
#define READY "phase: Running, conditions: [{type: Ready, status: 'True'}]"
#define POD(name, node, metadata, spec) POD_WITH(name, node, metadata, spec, READY)
#define OWNER(api, kind, name, controls)                                                           \
    "ownerReferences: [{apiVersion: " api ", kind: " kind ", name: " name ", uid: " name           \
    ", controller: " controls "}]"
#define OBJECT(api, kind, name, rest)                                                              \
    "- {apiVersion: " api ", kind: " kind ", metadata: {name: " name ", uid: " name                \
    ", namespace: ns}, " rest "}\n"

/* A ReplicaSet of two, and a pod of it. */
#define SET(app, spec)                                                                             \
    OBJECT("apps/v1", "ReplicaSet", app,                                                           \
           "spec: {replicas: 2, template: {metadata: {labels: {app: " app "}}, spec: {" spec       \
           "}}}, status: {readyReplicas: 2}")
#define MEMBER(app, name, node)                                                                    \
    POD(name, node, "labels: {app: " app "}, " OWNER("apps/v1", "ReplicaSet", app, "true"), "")
#define APP(app, spec) SET(app, spec) MEMBER(app, app "-1", "a")
#define CPU(amount) "containers: [{resources: {requests: {cpu: " amount "}}}]"

/* A Deployment that can surge. Its pod on "a" was admitted as `admitted`. */
#define HASHED(app) "labels: {app: " app ", pod-template-hash: h}"
#define REPLICA(app, name, node, spec)                                                             \
    POD(name, node, HASHED(app) ", " OWNER("apps/v1", "ReplicaSet", app "-h", "true"), spec)
#define DEPLOYMENT(app, replicas, spec, admitted)                                                  \
    OBJECT("apps/v1", "Deployment", app,                                                           \
           "spec: {replicas: " replicas                                                            \
           ", strategy: {rollingUpdate: {maxSurge: 1}}}, status: {readyReplicas: " replicas "}")   \
    "- {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: " app "-h, uid: " app              \
    "-h, namespace: ns, " OWNER(                                                                   \
        "apps/v1", "Deployment", app,                                                              \
        "true") "}, spec: {replicas: " replicas                                                    \
                ", selector: {matchLabels: {pod-template-hash: h}}, template: {metadata: "         \
                "{" HASHED(app) "}, spec: {" spec "}}}}\n" REPLICA(app, app "-1", "a", admitted)

/* The claim "disk" and its volume, and a pod on "a" that writes to it. */
#define DISK(mode, source)                                                                         \
    OBJECT("v1", "PersistentVolumeClaim", "disk",                                                  \
           "spec: {volumeName: pv, accessModes: [" mode "]}")                                      \
    "- {apiVersion: v1, kind: PersistentVolume, metadata: {name: pv}, spec: {accessModes: [" mode  \
    "], " source "}}\n"
#define MOUNT                                                                                      \
    "volumes: [{name: v, persistentVolumeClaim: {claimName: disk}}], containers: [{volumeMounts: " \
    "[{name: v}]}]"
#define WRITER(app, name) POD(name, "a", OWNER("apps/v1", "ReplicaSet", app, "true"), MOUNT)

/* What the server says to the dry run of every replacement. Without it, all pass. */
#define DRY_RUN(status, message) "- {kind: DryRun, status: " status ", message: '" message "'}\n"
#define REJECTED                                                                                   \
    DRY_RUN("403", "pods \"x\" is forbidden: violates PodSecurity \"restricted:latest\"")

/* Reads of this kind are refused: a dependency, or a list of the whole cluster. */
#define FORBIDDEN_TO_READ(kind) "- {kind: Forbidden, of: " kind "}\n"

struct value *parse(const char *yaml);
/* For drain_config.allowed_codes, from "a,b". */
struct strings allowing(const char *codes);
/* `config` may be NULL. What the YAML lacks does not exist. */
struct drain_plan *plan_of(const char *yaml, const struct drain_config *config);
/* Selects all nodes, which must come first. Free it with survey_free. */
struct survey *survey_of(const char *yaml);
struct drain_progress *progress_of(const char *yaml, const struct drain_config *config);
/* Shows the drain the pods of `cluster`. */
void look(struct drain_progress *progress, const char *cluster, millis now);
/* Evicts what may go, and names it. */
const char *first_wave(struct drain_progress *progress, millis now);
/* Each error and warning as "error no-room web-1", joined by "; ". */
const char *verdicts_of(const struct drain_plan *plan);
/* The message, details, advice and commands of every finding. */
const char *messages_of(const struct drain_plan *plan);

/* A row of a table of plans. */
struct plan_case {
    const char *name, *cluster;
    const char *verdicts; /* as verdicts_of gives them */
    const char *words;    /* that messages_of must have, joined by "|"; or NULL */
};

void expect_plan(const struct plan_case *row, const struct drain_config *config);
