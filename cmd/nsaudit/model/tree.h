/* The files under a directory. A path is relative to the top, which is ".". */
#pragma once

#include "common/base/map.h"
#include "common/base/text.h"

struct directory {
    struct strings files, directories; /* their paths, in order */
};

struct tree {
    const char *top;        /* as the user gave it */
    const char *real_top;   /* absolute, and through no symbolic link */
    struct map directories; /* to `struct directory`; a parent comes before its children */
    /* What is excluded, what git ignores, and links to a directory or out of the tree. */
    struct strings left_out;
    struct strings links; /* those of them that are left out only for being such a link */
};

/* The path of `name` in a directory of the tree. */
static inline const char *tree_child(struct arena *arena, const char *directory, const char *name)
{
    return text_equal(directory, ".") ? name : text_format(arena, "%s/%s", directory, name);
}
