/* Rescues in small clusters, written as YAML. */
#pragma once

#include "cmd/crdorphans/judge/rescue.h"
#include "tests/unit/common/check.h"

/*
 * A cluster maps "KIND/NAME" to an object, whose UID is its name and whose namespace is "ns". Four
 * members are short for metadata: `uid`, `namespace`, `deleted: true`, and `owners: [KIND/NAME]`.
 * The CRDs ws.x.io, ts.x.io and vs.y.io define the kinds W, T and V. Namespace/ns and CRD/ws.x.io
 * are there unless the cluster sets them to null.
 */

#define DELETED_CRD "CRD/ws.x.io: {deleted: true}, "
#define DELETED_W "W/w: {deleted: true}, "
/* The claim "data" of the Pod "db", and the volume "pv" with this reclaim policy. */
#define DATABASE(policy)                                                                           \
    "Pod/db: {owners: [W/w], spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}}, "     \
    "PersistentVolumeClaim/data: {owners: [W/w], spec: {volumeName: pv}}, "                        \
    "PersistentVolume/pv: {spec: {persistentVolumeReclaimPolicy: " policy ", "                     \
    "claimRef: {namespace: ns, name: data}}}, "
#define LOCKED_BY(id)                                                                              \
    "CRD/ws.x.io: {metadata: {annotations: {kubectl-crdorphans.rescue: " id " /b.json}}}, "

/* One object of a cluster, in full. */
struct value *live_object(const char *key, const char *yaml);

/* A new rescue with the id "ours", which has listed the cluster and chosen no CRD yet. */
struct rescue_state *rescue_looking_at(const char *cluster);
/* Reads the chosen CRDs into the backup, as rescue_read_objects does. */
void read_into_backup(struct rescue_state *state, const char *cluster);
/* Both, for a rescue of ws.x.io. */
struct rescue_state *rescue_of(const char *cluster);
/* A resume from that rescue's file, when the cluster has become `later`. */
struct rescue_state *resume_of(const char *cluster, const char *later);

struct rescued_object *rescued_named(const struct rescue_state *state, const char *name);
/* "CODE:NAME|..." for each finding and its object. */
const char *codes_of(const struct findings *findings);
/* Everything that the findings say. */
const char *words_of(const struct findings *findings);

/* The ServiceAccount ns/op may update all resources of these API groups. */
#define OPERATOR_ROLE(groups)                                                                      \
    "ClusterRole/op: {rules: [{apiGroups: [" groups "], resources: ['*'], verbs: [update]}]}, "    \
    "ClusterRoleBinding/op: {roleRef: {name: op}, "                                                \
    "subjects: [{kind: ServiceAccount, namespace: ns, name: op}]}, "

/* From roles and bindings, then workloads, then pods, written as a cluster is. */
const struct operator_index *operators_from(const char *yaml);
