/* Mending text in memory, so that every other byte stays. */
#pragma once

#include "cmd/nsaudit/judge/fix_plan.h"

struct sources {
    VEC(const struct source *);
};

struct rewrite {
    struct sources sources; /* each is replaced by its mended form */
    const char *home;
    const char *read_only; /* the name of a source that only gives context, or NULL */
    /* Whether the user wants this problem mended. */
    bool (*wants)(void *context, struct problem *problem);
    void *context;

    struct changes made;
    /* What is left, with the reason for it in each error's details. */
    struct inventory *inventory;
    struct problems problems;
};

/* Goes on until nothing more can be mended, so that a second run changes nothing. */
bool rewrite_run(struct arena *arena, struct rewrite *rewrite, struct error *err);
/* For a dry run: puts back the problems of the unmended text, with the reasons for those left. */
void rewrite_rewind(struct arena *arena, struct rewrite *rewrite, const struct documents *original);
/* The objects of all of them, without CRD schemas. */
bool sources_parse(struct arena *arena, const struct sources *sources, struct documents *documents,
                   struct error *err);
