/* The checks of a scan. Each adds findings about one subject. */
#pragma once

#include "cmd/crdorphans/judge/cascade.h"
#include "cmd/crdorphans/model/scan.h"

/* terminating.c */
void check_terminating(const struct scan *scan, struct findings *findings);
bool has_terminating_owner_of_its_kind(const struct object *resource);
/* finalizers.c */
void check_finalizers(const struct scan *scan, struct findings *findings);
/* A workload that looks like the CRD's operator and is not stopped, or NULL. */
const struct operator_workload *running_operator(const struct scan *scan,
                                                 const struct crd_entry *crd);
/* dependents.c */
void check_terminating_dependents(const struct scan *scan, struct findings *findings);
/* marks.c */
void check_marks(const struct scan *scan, struct findings *findings);
/* crd_health.c */
void check_stored_versions(const struct scan *scan, struct findings *findings);
void check_exposure(const struct scan *scan, struct findings *findings);
/* scratch_crds.c */
void check_scratch_crds(const struct scan *scan, struct findings *findings);
/* unfinished.c */
void check_unfinished_restores(const struct scan *scan, struct findings *findings);
/* webhooks.c */
void check_conversion_webhooks(const struct scan *scan, struct findings *findings);
void check_admission_webhooks(const struct scan *scan, struct findings *findings);
/* owners.c */
void check_owners(const struct scan *scan, struct findings *findings);
/* leftovers.c */
void check_api_services(const struct scan *scan, struct findings *findings);
void check_namespaces(const struct scan *scan, struct findings *findings);
/* released_volumes.c */
void check_released_volumes(const struct scan *scan, struct findings *findings);

/* priorities.c: both revise the findings of the checks above. */
void advise_saving_first(const struct scan *scan, struct findings *findings);
void put_worst_first(const struct scan *scan, struct findings *findings);
/* What goes with the finding's object, if the finding is that the object is going. */
struct stake finding_stake(const struct scan *scan, const struct finding *finding);
