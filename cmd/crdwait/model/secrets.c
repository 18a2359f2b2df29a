#include "cmd/crdwait/model/secrets.h"

#include <string.h>

#include "common/base/buf.h"
#include "common/base/encoding.h"
#include "common/model/api_types.h"

enum {
    SHORTEST_SECRET = 4
};

static const char *without(struct arena *arena, const char *message, const char *secret)
{
    if (!secret || strlen(secret) < SHORTEST_SECRET)
        return message;
    struct buf kept = buf_new(arena);
    for (const char *at; (at = strstr(message, secret)); message = at + strlen(secret))
        buf_format(&kept, "%.*s***", (int)(at - message), message);
    buf_add(&kept, message);
    return buf_text(&kept);
}

const char *without_secrets(struct arena *arena, const struct value *object, const char *message)
{
    if (!message || !text_equal(value_text(object, "kind"), SECRETS.kind))
        return message;
    message = text_before(arena, message, ", got ");
    FOR_EACH_MEMBER (entry, value_get(object, "stringData"))
        message = without(arena, message, value_scalar(entry));
    FOR_EACH_MEMBER (entry, value_get(object, "data")) {
        struct buf plain;
        message = without(arena, message, value_scalar(entry));
        if (base64_decode(arena, text_or(value_scalar(entry), ""), &plain))
            message = without(arena, message, buf_text(&plain));
    }
    return message;
}
