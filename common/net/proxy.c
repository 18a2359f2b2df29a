#include "common/net/proxy.h"

#include "common/base/text.h"
#include "common/base/url_text.h"

#include <arpa/inet.h>
#include <string.h>

struct address {
    unsigned char bytes[16];
    int64_t bits;
};

static bool parse_address(const char *text, struct address *address)
{
    *address = (struct address){.bits = strchr(text, ':') ? 128 : 32};
    return inet_pton(address->bits == 32 ? AF_INET : AF_INET6, text, address->bytes) == 1;
}

static bool share_prefix(const struct address *a, const struct address *b, int64_t bits)
{
    for (int64_t bit = 0; bit < bits; bit++)
        if ((a->bytes[bit / 8] ^ b->bytes[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return true;
}

/* `network` is an address, with or without "/BITS". */
static bool is_in_network(struct arena *arena, const char *host, const char *network)
{
    struct address address, base;
    if (!parse_address(host, &address))
        return false;
    if (!parse_address(text_before(arena, network, "/"), &base))
        return false;
    if (address.bits != base.bits)
        return false;
    int64_t prefix = base.bits;
    if (strchr(network, '/')) {
        if (!text_to_int(text_after(network, "/"), &prefix))
            return false;
    }
    return prefix >= 0 && prefix <= base.bits && share_prefix(&address, &base, prefix);
}

static const char *without_brackets(struct arena *arena, const char *host)
{
    return *host == '[' ? text_or(text_between(arena, host, "[", "]"), "") : host;
}

static bool entry_matches(struct arena *arena, const char *entry, const char *host,
                          const char *port)
{
    if (text_equal(entry, "*") || is_in_network(arena, host, entry))
        return true;
    const char *entry_port = text_after(entry, *entry == '[' ? "]:" : ":");
    const char *name =
        *entry == '[' ? without_brackets(arena, entry) : text_before(arena, entry, ":");
    bool port_matches = text_is_empty(entry_port) || text_equal(entry_port, port);
    if (!*name || !port_matches)
        return false;

    struct address address;
    if (parse_address(host, &address))
        return is_in_network(arena, host, name);
    if (text_starts_with(name, "*."))
        name++;
    if (*name == '.')
        return text_ends_with(host, name);
    return text_equal(host, name) || text_ends_with(host, text_format(arena, ".%s", name));
}

bool proxy_is_bypassed(struct arena *arena, const struct url *server, const char *no_proxy)
{
    const char *host = text_lower(arena, without_brackets(arena, server->host));
    if (text_equal(host, "localhost") || is_in_network(arena, host, "127.0.0.0/8") ||
        is_in_network(arena, host, "::1"))
        return true;
    struct strings entries = strings_split(arena, text_lower(arena, no_proxy), ',');
    FOR_EACH (entry, &entries)
        if (entry_matches(arena, text_trim(arena, *entry), host, server->port))
            return true;
    return false;
}

static const char *variable(struct arena *arena, const char *name)
{
    return text_or(getenv(name), getenv(text_lower(arena, name)));
}

/* Without a port, libcurl would take 1080. */
static const char *with_http_port(struct arena *arena, const char *proxy)
{
    struct url url;
    if (!url_parse(arena, proxy, &url))
        return proxy;
    bool has_port = !text_equal(url.authority, url.host);
    if (has_port)
        return proxy;
    const char *user_and_host = text_before(arena, text_after(proxy, "://"), "/");
    return text_format(arena, "http://%s:%s", user_and_host, url.port);
}

const char *proxy_choose(struct arena *arena, const struct url *server, const char *configured)
{
    const char *proxy = configured;
    if (!proxy && !proxy_is_bypassed(arena, server, variable(arena, "NO_PROXY")))
        proxy = variable(arena, text_equal(server->scheme, "https") ? "HTTPS_PROXY" : "HTTP_PROXY");
    if (text_is_empty(proxy))
        return "";
    proxy = url_for_libcurl(arena, proxy);
    if (text_starts_with(proxy, "socks5://")) /* Go lets the proxy resolve the name */
        proxy = text_format(arena, "socks5h://%s", text_after(proxy, "://"));
    if (!text_contains(proxy, "://"))
        proxy = text_format(arena, "http://%s", proxy);
    if (text_starts_with(proxy, "http://"))
        return with_http_port(arena, proxy);
    return proxy;
}
