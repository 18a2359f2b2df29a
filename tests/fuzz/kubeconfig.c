/* No kubeconfig yields credentials for plain HTTP, or a header with a line break. */
#include "common/config/identity.h"
#include "common/config/url.h"
#include "common/net/proxy.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <unistd.h>

static const char *save(struct arena *arena, const char *text, size_t length)
{
    static FILE *file;
    if (!file)
        file = must_exist(tmpfile());
    bool emptied = ftruncate(fileno(file), 0) == 0;
    bool saved = pwrite(fileno(file), text, length, 0) >= 0;
    assert(emptied && saved);
    return text_format(arena, "/dev/fd/%d", fileno(file));
}

/* The input must not make us open files of this machine. */
static void drop_paths(const struct map *entries)
{
    static const char *const fields[] = {"certificate-authority", "client-certificate",
                                         "client-key"};
    FOR_EACH (named, entries) {
        const struct kubeconfig_entry *entry = named->value;
        FOR_EACH_IN (field, fields)
            value_remove((struct value *)entry->fields, *field);
    }
}

static void check(struct arena *arena, const struct connection *connection)
{
    const struct identity *identity = &connection->identity;
    if (!text_starts_with(connection->server, "https://")) {
        assert(!identity->token && !identity->password);
        assert(!identity->key && !identity->exec);
    }
    assert(is_header_safe(connection->server));
    FOR_EACH (header, &connection->impersonation)
        assert(is_header_safe(*header));
    struct url url;
    if (url_parse(arena, connection->server, &url)) {
        proxy_choose(arena, &url, connection->proxy_url);
        proxy_is_bypassed(arena, &url, connection->namespace);
    }
}

FUZZ(arena, text, length)
{
    struct kubeconfig config;
    struct connection connection;
    struct error err;
    if (!kubeconfig_load(arena, save(arena, text, length), &config, &err))
        return;
    drop_paths(&config.clusters);
    drop_paths(&config.users);
    FOR_EACH (context, &config.contexts)
        if (connection_resolve(arena, &config, &(struct connection_flags){0}, context->key,
                               &connection, &err))
            check(arena, &connection);
}
