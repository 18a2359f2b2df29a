/* Findings are the one way in which a plugin reports. common/cli/report.h prints them. */
#pragma once

#include "common/base/text.h"

#include <stdarg.h>

enum severity {
    SEVERITY_ERROR,
    SEVERITY_WARNING,
    SEVERITY_NOTE
};

/* A row in a plugin's table of codes. docs/findings.md is generated from those tables. */
struct finding_type {
    const char *code; /* kebab-case, and kept for ever */
    enum severity severity;
    const char *meaning, *remedy;
    /* Something could not be checked. The result is "incomplete", and as an error it is exit 2. */
    bool unchecked;
    /* --allow refuses this code: there is no going on past it. */
    bool cannot_allow;
};

struct object_ref {
    const char *api_version, *kind, *namespace, *name;
};

/* Lines and columns count from 1; 0 is unknown. */
struct location {
    const char *file;
    unsigned line, column;
};

/* A way past a finding that repairs nothing. It is shown as "to accept that DAMAGE: COMMAND". */
struct acceptance {
    const char *damage;  /* a clause, such as "kafka-2 stays down" */
    const char *command; /* from shell_command(); --context is added for you */
    const char *flags;   /* as in struct rerun */
};

/* For a command that is this run's own with more flags, so that one command can join several. */
struct rerun {
    const char *flags;
    const char *risk; /* a clause, if only the user can know that the flags do no damage */
};

struct finding {
    const struct finding_type *type;
    enum severity severity; /* finding_add takes it from the type; change it afterwards */
    struct object_ref object;
    const char *field;
    struct location location;
    const char *context;    /* the kubeconfig context, in a run on several clusters */
    const char *message;    /* one sentence: what is wrong, and what follows from it */
    struct strings details; /* the evidence, a line each */
    const char *advice;     /* what to do, in words */
    const char *command;    /* a repair to type, from shell_command(); --context is added for you */
    struct rerun rerun;     /* if `command` is one */
    struct acceptance accept;
    const char *group_key; /* text output folds findings that share a code and this key */
    bool stays_warning;    /* also under --strict, for a new doubt about what may be healthy */

    /* For JSON, in a run that judges many nodes: where it arose, and whose it is. */
    const char *node, *group;
    struct object_ref workload;
};

struct findings {
    VEC(struct finding);
};

/* The result is for filling in the other fields, and is valid until the next addition. */
PRINTF_LIKE(5, 6)
struct finding *finding_add(struct arena *arena, struct findings *findings,
                            const struct finding_type *type, struct object_ref object,
                            const char *format, ...);
PRINTF_LIKE(5, 0)
struct finding *finding_vadd(struct arena *arena, struct findings *findings,
                             const struct finding_type *type, struct object_ref object,
                             const char *format, va_list arguments);
/* Appends a copy that shares no text with `finding`. */
struct finding *finding_copy(struct arena *arena, struct findings *findings,
                             const struct finding *finding);
void findings_copy(struct arena *arena, struct findings *findings, const struct findings *more);
/* The first with this code, or NULL. */
const struct finding *findings_find(const struct findings *findings, const char *code);
size_t findings_count(const struct findings *findings, enum severity severity);

const char *severity_name(enum severity severity);
struct object_ref object_ref_copy(struct arena *arena, struct object_ref object);
/* As kubectl takes it: "pod/debug -n shop", "crd/widgets.example.com", "widget.example.com/w". */
const char *object_ref_format(struct arena *arena, struct object_ref object);
/* "kubectl VERB pod/debug -n shop", quoted for the shell. */
const char *object_ref_command(struct arena *arena, const char *verb, struct object_ref object);
/* "file:12:5", with as much as is known. */
const char *location_format(struct arena *arena, struct location location);
