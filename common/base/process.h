/* Runs another program, with no shell, and collects what it prints. */
#pragma once

#include "common/base/buf.h"
#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/text.h"

struct process {
    struct strings arguments;   /* the first is the program, looked up on PATH */
    struct strings environment; /* NAME=VALUE, on top of ours; a later one wins */
    bool inherit_stdin;         /* otherwise it reads /dev/null */
    bool discard_stderr;        /* otherwise it writes to ours */
    bool collect_stderr;        /* into `complaints` */
    size_t output_limit;
    millis deadline; /* 0 for none */

    struct buf output, complaints;
    const char *failure; /* NULL if it exited 0 */
    bool not_found;
    int exit_code; /* set by child_has_exited; negative if it did not exit by itself */
};

struct processes {
    VEC(struct process *);
};

/* Fails unless the program exits 0. It is ended at the deadline, the limit, or a signal to us. */
bool process_run(struct arena *arena, struct process *process, struct error *err);
/* Runs them side by side, one for each core, and sets the `failure` of each. */
void processes_run(struct arena *arena, const struct processes *processes);

/* For a caller that has other work meanwhile. No deadline or signal ends such a child. */
struct child;
/* NULL if it could not be started, and then `failure` says why. */
struct child *child_start(struct arena *arena, struct process *process);
/*
 * Collects what it prints, waiting for that at most `patience`. Returns whether it has exited, even
 * if it has left a program behind that holds its output open.
 */
bool child_has_exited(struct arena *arena, struct child *child, millis patience);
void child_signal(const struct child *child, int signal);

/* The file that `program` names on PATH, or NULL. */
const char *process_find(struct arena *arena, const char *program);
