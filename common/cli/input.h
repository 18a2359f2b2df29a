/* What -f, -k and -n name. Each function that returns false has reported why. */
#pragma once

#include "common/cli/run.h"
#include "common/data/manifest.h"

struct input {
    struct strings paths;      /* files, directories, globs, URLs and "-" */
    const char *kustomization; /* the directory of -k, or NULL */
    bool recursive;
    struct strings *skipped; /* as in manifest_options */
    const char *const *skip; /* as in read_options */
    bool stdin_must_count;   /* an empty stdin is an error even if another path holds objects */
};

/* Appends the objects. Paths that hold none are an error; no paths at all are not. */
bool input_read(struct run *run, const struct input *input, struct documents *documents);
/* Its two halves, for a caller that adds to the error, or to the documents. */
bool input_parse(struct run *run, const struct input *input, struct documents *documents,
                 struct error *err);
bool input_check_not_empty(struct run *run, const struct input *input,
                           const struct documents *documents);
/* The paths, for a message. */
const char *input_describe(struct arena *arena, const struct input *input);

/* Tells a mistyped -n from a namespace in which nothing is wrong. It passes if it may not look. */
bool namespace_check(struct run *run, struct client *client, const char *typed);
/* The same, for a caller that has listed the namespaces. */
bool namespace_check_among(struct run *run, const struct strings *names, const char *typed);
