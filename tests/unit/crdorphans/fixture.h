/* Small clusters, written as YAML. */
#pragma once

#include "cmd/crdorphans/judge/cascade.h"
#include "cmd/crdorphans/model/scan.h"
#include "tests/unit/common/check.h"

#define W_CRD(body) "CustomResourceDefinition/ws.x.io: {" body "}, "
#define W_CRD_MANIFEST(annotations)                                                                \
    "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, "                       \
    "metadata: {name: ws.x.io, annotations: {" annotations "}}}\n"
#define DELETED_AT_NOON "deletionTimestamp: '2025-01-01T12:00:00Z'"

/*
 * `yaml` maps "KIND/NAME" to an object, whose UID is its name and whose namespace is "ns". Its
 * member `owners` is short for references, as "KIND/NAME". The CRD "ws.x.io" defines the kind W.
 */
struct owner_graph *owner_graph_of(const char *yaml);
/* The same objects, of one type. */
struct values objects_in(const char *yaml, const struct resource *type);
struct crd_list *crd_list_in(const char *yaml);

/* What revision 4 of the release ns/op holds. */
struct release_crds release_crds_in(const char *status, const char *manifest);
/* As protect writes it for these CRDs, which have commas between them. */
struct guard guard_over(const char *crds);
struct documents documents_of(const char *yaml);
/* "NAME=FATE ..." for each node, sorted. */
const char *fates_of(struct cascade *cascade);
/* `codes` is "CODE:SEVERITY ...". One of the findings must say `words`, unless that is NULL. */
void expect_findings_are(const char *row, const struct findings *findings, const char *codes,
                         const char *words);
