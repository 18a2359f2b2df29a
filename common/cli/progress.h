/*
 * Progress on stderr. A terminal gets a live display, redrawn by the event loop and erased at the
 * end. A pipe or CI log gets one plain line per change, with the elapsed time, and each minute the
 * rows that still wait. Other output may be printed at any time.
 */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>

enum progress_state {
    PROGRESS_WAITING,
    PROGRESS_DONE,
    PROGRESS_FAILED,
    PROGRESS_QUEUED,
};

/* At the start of a run, from which the elapsed time counts. */
void progress_start(bool quiet);
bool progress_is_live(void);
/* Sets the row "SUBJECT: text". Setting the same text again does nothing. */
PRINTF_LIKE(3, 4)
void progress_set(const char *subject, enum progress_state state, const char *format, ...);
/* Forgets a row, and says nothing. */
void progress_remove(const char *subject);
/* The line above the rows, for counts and clocks. A log does not get it. */
PRINTF_LIKE(1, 2) void progress_headline(const char *format, ...);
/* Erases and forgets everything. A new display may follow. */
void progress_end(void);
