#include "common/model/access.h"

#include "common/base/buf.h"

const char *access_describe(struct arena *arena, const struct access *access)
{
    struct buf text = buf_new(arena);
    buf_format(&text, "%s on %s", access->verb, resource_name(arena, access->resource));
    if (access->subresource)
        buf_format(&text, "/%s", access->subresource);
    if (access->name)
        buf_format(&text, " '%s'", access->name);
    if (access->resource->namespaced && access->namespace)
        buf_format(&text, " in namespace %s", access->namespace);
    else if (access->resource->namespaced)
        buf_add(&text, " in all namespaces");
    return buf_text(&text);
}
