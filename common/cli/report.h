/* What a run has found, and the exit code and output that follow from it. */
#pragma once

#include "common/base/finding.h"
#include "common/cli/shared_options.h"
#include "common/cli/terminal.h"
#include "common/model/shared_codes.h"

enum {
    EXIT_HOLDS = 0,
    EXIT_FAILS = 1,
    EXIT_UNKNOWN = 2,
    EXIT_SIGNAL_BASE = 128
};

struct report {
    struct arena *arena;
    const char *tool;
    const struct general_flags *flags;
    const struct connection_flags *connection_flags;
    const char *context, *server; /* set by run_connect */

    FILE *stream;         /* for findings as text: stdout, unless stdout carries something else */
    bool hides_notes;     /* in text; the plugin says how many there are */
    struct value *fields; /* the plugin's own top-level JSON fields; put them in `arena` */

    struct findings findings;
    size_t printed;
};

bool report_is_text(const struct report *report);
/* Applies --allow and --strict, so that a plugin can decide on findings before it reports them. */
void report_weigh(const struct report *report, struct findings *findings);
/* Copies and weighs them, and carries the connection flags into their commands. */
void report_add(struct report *report, const struct findings *findings);
/* Prints the findings added since the last flush, worst first, if the output is text. */
void report_flush(struct report *report);
/* A line of the result, if the output is text and not -q. */
PRINTF_LIKE(3, 4)
void report_say(struct report *report, enum colour colour, const char *format, ...);
/* As report_say, for the verdict: it follows the findings, and is wrapped to the terminal. */
void report_conclude(struct report *report, enum colour colour, const char *text);
/* "LABEL: COMMAND" after the findings, unwrapped and with the connection flags carried into it. */
void report_suggest(struct report *report, const char *label, const char *command);
/* A command from shell_command(), made ready to paste. For output other than findings. */
const char *report_command(const struct report *report, const char *command);

/* 1 for an error; else 2 for an error that says "could not check"; else 0. */
int report_exit_code(const struct report *report);
/* "ok", "failed" or "incomplete". */
const char *report_result(const struct report *report);
/* Prints what is left, or the JSON document. Other formats are the plugin's to print. */
void report_finish(struct report *report);

/* Also for a plugin's own JSON fields. */
void object_ref_put(struct arena *arena, struct value *parent, const char *key,
                    struct object_ref object);
