/* What the user is shown of --apply. */
#pragma once

#include "cmd/crdwait/model/bundle.h"
#include "common/cli/report.h"

/* A zeroed one is empty. */
struct apply_display {
    struct arena *arena;
    struct map subjects; /* those that had a cause at the last display */
};

/* One row for each cause that has lasted since the last display. */
void show_apply_progress(struct apply_display *display, const struct bundle *bundle,
                         const struct findings *causes, millis deadline);
void apply_display_end(struct apply_display *display);

/* kubectl's line. */
void say_applied(struct report *report, const struct step *step);
/* For --dry-run. */
void say_waves(struct report *report, const struct bundle *bundle);
/* The JSON field, and the last lines. */
void report_applied(struct report *report, const struct bundle *bundle,
                    const struct apply_flags *flags, const struct wait_spec *spec);
