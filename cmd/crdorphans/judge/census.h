/* The rows of list: what is known of each CRD, and of each API group. */
#pragma once

#include "cmd/crdorphans/judge/operator_state.h"
#include "cmd/crdorphans/model/census.h"

enum shelter {
    SHELTER_TERMINATING,
    SHELTER_UNKNOWN,
    SHELTER_NONE,
    SHELTER_KEPT, /* its installers are told to keep it, but anyone can delete it */
    SHELTER_GUARDED,
    SHELTER_COUNT
};

/* A CRD, or the sum of a group's. */
struct census_row {
    const char *name;
    size_t resources;
    bool has_unlisted; /* so `resources` and `written_at` are unknown */
    millis written_at;
    struct operator_verdict verdict;
    struct strings installers;
    size_t sheltered[SHELTER_COUNT];              /* how many CRDs have each kind of protection */
    const struct finalizer_evidence *last_status; /* of the CRD whose status is newest, or NULL */
    struct census_rows {
        VEC(struct census_row);
    } crds; /* of a group */
};

/* A row for each group, by name. Its operator is also that of its CRDs that were not chosen. */
struct census_rows census_groups(const struct census *census);
/* "guarded", "kept", "unprotected", "terminating" or "unknown"; of a mix, "1 kept, 2 guarded". */
const char *census_protection(struct arena *arena, const struct census_row *row);
/* Warns of each group without an operator in which something still writes a status. */
void check_status_writers(const struct census *census, const struct census_rows *groups,
                          struct findings *findings);
