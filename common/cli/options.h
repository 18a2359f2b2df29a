/* Flags in kubectl's syntax. One table gives the parser, --help, completion and the manual. */
#pragma once

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/text.h"

enum option_kind {
    OPTION_BOOL,     /* bool */
    OPTION_TEXT,     /* const char *; the last one wins */
    OPTION_LIST,     /* struct strings; it repeats */
    OPTION_CSV,      /* struct strings; it repeats, and splits at commas */
    OPTION_INT,      /* int64_t */
    OPTION_DURATION, /* millis */
    OPTION_IGNORED,  /* one of kubectl's own, which a script may pass to any command */
};

/* What the shell offers for a value or an argument, where there are no `choices`. */
enum completion {
    COMPLETE_NOTHING,
    COMPLETE_FILES,
    COMPLETE_DIRECTORIES,
    COMPLETE_CODES,
    COMPLETE_FORMATS,
    COMPLETE_CONTEXTS,
    COMPLETE_CLUSTERS,
    COMPLETE_USERS,
    COMPLETE_NAMESPACES,
    COMPLETE_NODES,
    COMPLETE_CRDS,
    COMPLETE_CRDS_OR_OBJECTS, /* after "TYPE/", the objects of that type */
    COMPLETE_GROUPS,
    COMPLETE_RELEASES,
};

struct option {
    const char *name; /* without dashes; a table ends with a row that has none */
    char letter;
    enum option_kind kind;
    size_t offset;           /* of its field, by offsetof */
    const char *placeholder; /* "FILE" */
    const char *help;        /* a short phrase, with no full stop */
    const char *initial;     /* the default, as it would be typed */
    const char *bare;        /* makes the value optional: what it is without "=VALUE" */
    const char *const *choices;
    enum completion completes;
    const char *heading; /* starts a group of flags in --help */
};

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A table, and the struct that its offsets refer to. */
struct option_group {
    const struct option *options;
    void *fields;
};

struct command_line {
    struct strings arguments;
    struct strings passed_on; /* what follows "--" */
    bool past_dashes;
    const struct option *awaiting; /* the last word is this flag, and lacks its value */
    const char *unknown_flag;      /* if that is the first mistake */
    const char *flag_meant;        /* the known flag that it resembles, or NULL */
};

/* The first group that has a name wins. It goes on after a mistake, so that -o still counts. */
bool options_parse(struct arena *arena, const struct option_group *groups, size_t group_count,
                   const struct strings *words, struct command_line *line, struct error *err);

/*
 * The group's flags that differ from their defaults, as they would be typed: " --force
 * --timeout=5m". It is for suggesting the same command again. `except` names flags to leave out,
 * and ends with NULL.
 */
const char *command_line_format(struct arena *arena, struct option_group group,
                                const char *const *except);
