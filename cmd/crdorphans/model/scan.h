/* All that a scan has read. gather/scan.c fills it, and the judges look at nothing else. */
#pragma once

#include "cmd/crdorphans/model/crds.h"
#include "cmd/crdorphans/model/guard.h"
#include "cmd/crdorphans/model/operators.h"
#include "cmd/crdorphans/model/owner_graph.h"
#include "cmd/crdorphans/model/releases.h"
#include "common/model/snapshot.h"

/* One resource that stands for its CRD, read again for the managers of its finalizers. */
struct finalizer_sample {
    const struct crd_entry *crd;
    const struct object *held;
    struct read_result read;
};

/* A list of one CRD's resources at one version, which its conversion webhook must answer. */
struct conversion_probe {
    const struct crd_entry *crd;
    const char *version;
    const char *failure; /* NULL if it worked */
};

/* An owner reference that leads to no object in the graph. */
struct broken_reference {
    const struct object *object;
    const struct owner *owner;
    /* The lists were not made at one instant, so both ends are read again, the owner first. */
    struct read_result owner_read, object_read;
};

struct scan {
    struct arena *arena;
    const char *namespace; /* NULL for all */
    bool is_narrowed;      /* to the CRDs that the user named */
    const struct crd_list *crd_list;
    struct crd_entries crds; /* those that it covers */
    const struct owner_graph *graph;
    millis now; /* wall time */

    struct finalizer_samples {
        VEC(struct finalizer_sample);
    } samples;
    const struct operator_index *operators;           /* NULL if there are no samples */
    const struct operator_index *operators_of_unused; /* NULL if every CRD has resources */
    struct {
        VEC(struct conversion_probe);
    } conversion_probes;
    struct guard guard;
    struct release_crds release_crds;
    struct broken_references {
        VEC(struct broken_reference);
    } broken_references;
    struct snapshot snapshot; /* webhooks and their Services, APIServices, and namespaces */
};

/* The CRD's resources that the scan covers; none if they could not be listed. */
const struct objects *scan_resources(const struct scan *scan, const struct crd_entry *crd);
/* Whether the CRD is known to have no resources in any namespace. */
bool scan_shows_unused(const struct scan *scan, const struct crd_entry *crd);
/* "5m2s", since a wall time. */
const char *age_format(struct arena *arena, millis now, millis since);
const char *scan_age(const struct scan *scan, millis since);

/* What to read, and then to judge. The results have no reads in them yet. */
bool scan_covers_versions(const struct scan *scan, const struct crd_entry *crd);
bool scan_covers_hook(const struct scan *scan, const struct webhook *hook);
bool scan_covers_namespace(const struct scan *scan, const char *name);
bool scan_covers_reference(const struct scan *scan, const struct object *object,
                           const struct owner *owner);
struct finalizer_samples scan_pick_samples(const struct scan *scan);
struct broken_references scan_find_broken_references(const struct scan *scan);
/* Whether the graph has no such owner although it could have, and the object is still alive. */
bool reference_is_suspect(const struct broken_reference *reference);
/* Whether `owner_read` confirms that. */
bool reference_owner_is_gone(const struct broken_reference *reference);
