/* What an upgrade does to CRDs, and which of the stored objects that hits. */
#pragma once

#include "cmd/crdorphans/model/hits.h"
#include "cmd/crdorphans/model/owner_graph.h"
#include "cmd/crdorphans/model/releases.h"
#include "common/model/crd_change.h"
#include "common/model/snapshot.h"

struct crd_upgrade {
    const char *name;
    const struct document *document;
    const struct value *live; /* NULL if the CRD is new */
    struct value *patch;      /* the merge patch that the installer's write comes to */
    struct crd_change change; /* zeroed if the CRD is new */
    bool is_in_crds;          /* of the chart, so Helm does not upgrade it */
    struct read_result dry_run;

    size_t resources;
    struct hits pruned;   /* by field */
    struct hits stranded; /* by the version that their managedFields name */
    struct hits invalid;  /* by the server's reason */
    bool was_tried;       /* by --prove */
};

struct upgrade {
    struct arena *arena;
    const struct documents *documents;
    const struct named_release *named; /* NULL for plain manifests */
    bool is_rollback, names_all;
    const char *command; /* this run, to be typed again with another flag */

    size_t crds_given;
    struct {
        VEC(struct crd_upgrade *);
    } crds; /* those that are new, or that change */
    /* These two are read only if a version stops being served. */
    struct release_resources release_resources;
    const struct owner_graph *graph;
};

/* NULL if the document changes nothing that bears on objects. `live` may be NULL, and is copied. */
struct crd_upgrade *crd_upgrade_new(const struct upgrade *upgrade, const struct document *document,
                                    const struct value *live);
/* The served versions in which the stored objects must be read. */
struct strings crd_upgrade_versions_to_read(struct arena *arena, const struct crd_upgrade *crd);
/* Notes what the change does to one object, which was read at one of those versions. */
void crd_upgrade_add_object(struct arena *scratch, struct crd_upgrade *crd,
                            const struct value *object);

/* "GROUP/VERSION", for each version that stops being served. */
struct strings upgrade_unserved_api_versions(const struct upgrade *upgrade);
