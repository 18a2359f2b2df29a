/* Fixing manifests in memory, so that every other byte stays. */
#pragma once

#include "cmd/nsaudit/judge/fix_plan.h"
#include "cmd/nsaudit/judge/ignore.h"

struct sources {
    VEC(const struct source *);
};

struct text_fix {
    struct sources sources; /* each that changes is replaced by its fixed form */
    const char *install_namespace;
    const char *read_only;     /* the name of a source that only gives context, or NULL */
    struct accepted *accepted; /* what to leave alone */

    struct changes made;
    struct map abandoned; /* the namespaces that those changes replaced */
    /* What is left, with the reason for it in each error's details. */
    struct object_index *index;
    struct problems problems;
};

/* Goes on until nothing more can be fixed, so that a second run changes nothing. */
bool text_fix_run(struct arena *arena, struct text_fix *fix, struct error *err);
/* For a dry run: puts back the problems of the unfixed text, with the reasons for those left. */
void text_fix_rewind(struct arena *arena, struct text_fix *fix, const struct documents *unfixed);

/* The sources that the documents come from. A file that was named twice is there once. */
struct sources sources_of(struct arena *arena, const struct documents *documents);
