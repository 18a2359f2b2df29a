/* The parts of a scan, each of which adds findings about one subject. */
#pragma once

#include "cmd/crdorphans/gather/backends.h"
#include "cmd/crdorphans/model/crds.h"
#include "cmd/crdorphans/model/owner_graph.h"

struct scan {
    struct run *run;
    struct cluster *cluster;
    struct arena *arena;
    struct findings *findings;
    const char *namespace; /* NULL for all */
    bool is_narrowed;      /* to the CRDs that the user named */
    struct crd_entries crds;
    const struct owner_graph *graph;
    struct backends backends;
    millis now; /* wall time */
};

/* scan_deletions.c */
void scan_deletions(struct scan *scan);
void scan_finalizers(struct scan *scan);
/* scan_crds.c */
void scan_versions(struct scan *scan);
void scan_exposure(struct scan *scan);
/* scan_leftovers.c */
void scan_owners(struct scan *scan);
void scan_webhooks(struct scan *scan);
void scan_api_services(struct scan *scan);
void scan_namespaces(struct scan *scan);

/* The CRD's resources that the scan covers; none if they could not be listed. */
const struct objects *scan_resources(const struct scan *scan, const struct crd_entry *crd);
/* Whether the scan covers a CRD of this group, and of this kind unless that is NULL. */
bool scan_covers(const struct scan *scan, const char *group, const char *kind);
/* "5m2s", since a wall time. */
const char *scan_age(const struct scan *scan, millis since);
