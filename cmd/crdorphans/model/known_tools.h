/* Where roles alone mislead about who serves an API group. The reference lists both tables. */
#pragma once

#include "common/model/resource.h"

/* A program with permissions on many groups, of which it serves only its own. */
struct general_tool {
    const char *image;  /* the end of its repository's name */
    const char *group;  /* its own, or a domain above them; NULL if it has none */
    const char *prefix; /* how its own plurals start, if other programs share the group */
};

/* The tool that a pod or template runs in its first container, or NULL. */
const struct general_tool *general_tool_of(struct arena *arena, const struct value *pod);
bool general_tool_serves(const struct general_tool *tool, const struct resource *type);

/* The platform that runs this group's controller where no list shows it, or NULL. */
const char *platform_that_serves(const char *group);
