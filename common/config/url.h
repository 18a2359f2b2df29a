/* The parts of a server's or a proxy's address. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>

struct url {
    const char *scheme;
    const char *host;      /* an IPv6 address keeps its brackets */
    const char *port;      /* the scheme's default where none is given */
    const char *authority; /* host[:port] as it was written, without any user and password */
    const char *path;      /* without a slash at the end, so often empty */
};

/* With no scheme it is http, as in kubectl. */
bool url_parse(struct arena *arena, const char *text, struct url *url);
