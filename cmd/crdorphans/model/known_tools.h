/* Where roles alone mislead about who serves an API group. docs/reference/crdorphans.md has both.
 */
#pragma once

#include "common/data/value.h"

/* A program with permissions on many groups, of which it serves only its own. */
struct general_tool {
    const char *image; /* the end of its repository's name */
    const char *group; /* its own, or a domain above them; NULL if it has none */
};

/* The tool that a pod or template runs in its first container, or NULL. */
const struct general_tool *general_tool_of(struct arena *arena, const struct value *pod);
bool general_tool_serves(const struct general_tool *tool, const char *group);

/* The platform that runs this group's controller where no list shows it, or NULL. */
const char *platform_that_serves(const char *group);
