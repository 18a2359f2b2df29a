/* Small clusters, written as YAML. */
#pragma once

#include "cmd/crdorphans/judge/cascade.h"
#include "common/data/manifest.h"
#include "tests/unit/common/check.h"

/*
 * `yaml` maps "KIND/NAME" to an object, whose UID is its name and whose namespace is "ns". Its
 * member `owners` is short for references, as "KIND/NAME". The CRD "ws.x.io" defines the kind W.
 */
struct owner_graph *owner_graph_of(const char *yaml);
struct documents documents_of(const char *yaml);
/* "NAME=FATE ..." for each node, sorted. */
const char *fates_of(struct cascade *cascade);
