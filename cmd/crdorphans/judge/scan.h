/* The checks of a scan. Each adds findings about one subject. */
#pragma once

#include "cmd/crdorphans/model/scan.h"

/* A detail that starts with this ends with a command. */
#define TRIM_DETAIL "to trim the list: "

/* terminating.c */
void check_terminating(const struct scan *scan, struct findings *findings);
/* finalizers.c */
void check_finalizers(const struct scan *scan, struct findings *findings);
/* crd_health.c */
void check_stored_versions(const struct scan *scan, struct findings *findings);
void check_exposure(const struct scan *scan, struct findings *findings);
/* webhooks.c */
void check_conversion_webhooks(const struct scan *scan, struct findings *findings);
void check_admission_webhooks(const struct scan *scan, struct findings *findings);
/* leftovers.c */
void check_owners(const struct scan *scan, struct findings *findings);
void check_api_services(const struct scan *scan, struct findings *findings);
void check_namespaces(const struct scan *scan, struct findings *findings);

/* priorities.c: both revise the findings of the checks above. */
void advise_rescue_first(const struct scan *scan, struct findings *findings);
void put_worst_first(struct arena *arena, struct findings *findings);
