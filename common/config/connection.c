#include "common/config/connection.h"

#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/base/suggest.h"
#include "common/config/identity.h"
#include "common/config/url.h"

#define POD_FILES "/var/run/secrets/kubernetes.io/serviceaccount/"

static const struct kubeconfig_entry no_entry;

/* The three entries that one connection is made from. */
struct choice {
    const struct kubeconfig_entry *context, *cluster, *user;
};

static bool find_entry(struct arena *arena, const struct kubeconfig *config,
                       const struct map *entries, const char *noun, const char *name,
                       const struct kubeconfig_entry **entry, struct error *err)
{
    *entry = text_is_empty(name) ? &no_entry : map_get(entries, name);
    if (*entry)
        return true;
    struct strings names = kubeconfig_names(arena, entries);
    const char *known = names.count ? strings_summary(arena, &names, 5) : "none";
    return error_set(
        err, "no %s '%s' in %s%s", noun, name, strings_join(arena, &config->searched, ", "),
        text_or(did_you_mean(arena, name, &names), text_format(arena, "; it has %s", known)));
}

static bool choose(struct arena *arena, const struct kubeconfig *config,
                   const struct connection_flags *flags, const char *context, struct choice *choice,
                   struct error *err)
{
    context = text_or(context, config->current_context);
    if (!find_entry(arena, config, &config->contexts, "context", context, &choice->context, err))
        return false;

    /* As in kubectl, a context may name a missing user or cluster if flags stand in for it. */
    const char *cluster = value_text(choice->context->fields, "cluster");
    const char *user = value_text(choice->context->fields, "user");
    if (!text_is_empty(flags->server) && !map_has(&config->clusters, cluster))
        cluster = NULL;
    if (!map_has(&config->users, user))
        user = NULL;
    return find_entry(arena, config, &config->clusters, "cluster", text_or(flags->cluster, cluster),
                      &choice->cluster, err) &&
           find_entry(arena, config, &config->users, "user", text_or(flags->user, user),
                      &choice->user, err);
}

static bool runs_in_pod(void)
{
    return !text_is_empty(getenv("KUBERNETES_SERVICE_HOST")) &&
           !text_is_empty(getenv("KUBERNETES_SERVICE_PORT")) && file_exists(POD_FILES "token");
}

/* The pod's service account, as the entries that a kubeconfig would hold for it. */
static void choose_pod(struct arena *arena, const struct connection_flags *flags,
                       struct choice *choice)
{
    const char *host = getenv("KUBERNETES_SERVICE_HOST"), *port = getenv("KUBERNETES_SERVICE_PORT");
    struct value *fields = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, fields, "server",
                   text_contains(host, ":") ? text_format(arena, "https://[%s]:%s", host, port)
                                            : text_format(arena, "https://%s:%s", host, port));
    value_put_text(arena, fields, "certificate-authority", POD_FILES "ca.crt");
    if (text_is_empty(flags->token))
        value_put_text(arena, fields, "tokenFile", POD_FILES "token");

    struct kubeconfig_entry *entry = NEW(arena, struct kubeconfig_entry);
    *entry = (struct kubeconfig_entry){"in-cluster", fields, {.file = POD_FILES}};
    choice->cluster = choice->user = entry;
}

static const char *pod_namespace(struct arena *arena)
{
    struct buf content;
    struct error unreadable;
    if (!runs_in_pod())
        return NULL;
    if (!text_is_empty(getenv("POD_NAMESPACE")))
        return getenv("POD_NAMESPACE");
    if (!file_read(arena, POD_FILES "namespace", MAX_CONFIG_BYTES, &content, &unreadable))
        return NULL;
    return text_trim(arena, buf_text(&content));
}

static bool explain_missing_server(struct arena *arena, const struct kubeconfig *config,
                                   const struct choice *choice, struct error *err)
{
    const char *files = strings_join(arena, &config->searched, ", ");
    if (!config->files.count)
        return error_set(
            err, "no kubeconfig: %s does not exist; set KUBECONFIG or pass --kubeconfig", files);
    if (!choice->context->name)
        return error_set(err,
                         "no current context in %s; pass --context, or run 'kubectl config "
                         "use-context NAME'",
                         files);
    return error_set(err, "%s: context '%s' has no cluster with a server",
                     location_format(arena, choice->context->location), choice->context->name);
}

static bool resolve_trust(struct arena *arena, const struct kubeconfig_entry *cluster,
                          const struct connection_flags *flags, struct connection *connection,
                          struct error *err)
{
    /* Either flag replaces all of the entry's trust settings. */
    if (flags->insecure || !text_is_empty(flags->certificate_authority))
        cluster = &no_entry;
    connection->insecure =
        flags->insecure || value_is_true(cluster->fields, "insecure-skip-tls-verify");
    if (!pem_resolve(arena, cluster, "certificate-authority", flags->certificate_authority,
                     &connection->ca, err))
        return false;
    return !connection->insecure || !connection->ca ||
           error_set(err,
                     "a certificate-authority and insecure-skip-tls-verify are both set; keep one");
}

static bool resolve_server(struct arena *arena, const struct kubeconfig_entry *cluster,
                           const struct connection_flags *flags, struct connection *connection,
                           struct error *err)
{
    struct url url;
    if (!url_parse(arena, text_or(flags->server, value_text(cluster->fields, "server")), &url) ||
        !TEXT_IS(url.scheme, "http", "https"))
        return error_set(err, "the server is not an http:// or https:// address");
    connection->server = text_format(arena, "%s://%s%s", url.scheme, url.authority, url.path);

    const char *name =
        text_is_empty(flags->server) ? value_text(cluster->fields, "tls-server-name") : NULL;
    connection->tls_server_name = text_or(flags->tls_server_name, text_or(name, NULL));
    if (connection->tls_server_name && !url_parse(arena, connection->tls_server_name, &url))
        return error_set(err, "tls-server-name is not a host name");

    connection->proxy_url = text_or(value_text(cluster->fields, "proxy-url"), NULL);
    if (connection->proxy_url && (!text_contains(connection->proxy_url, "://") ||
                                  !url_parse(arena, connection->proxy_url, &url) ||
                                  !TEXT_IS(url.scheme, "http", "https", "socks5")))
        return error_set(err, "proxy-url must start with http://, https:// or socks5://");

    connection->disable_compression =
        flags->disable_compression || value_is_true(cluster->fields, "disable-compression");
    return resolve_trust(arena, cluster, flags, connection, err);
}

static bool resolve_timeout(const char *text, millis *timeout, struct error *err)
{
    int64_t seconds = 0;
    bool is_bare = text_is_empty(text) || text_to_int(text, &seconds);
    *timeout = MAX(MIN(seconds, INT32_MAX), 0) * SECOND;
    return is_bare || duration_parse(text, timeout) ||
           error_set(err, "--request-timeout takes seconds or a duration such as 30s, not '%s'",
                     text);
}

static bool has_credentials(const struct identity *identity)
{
    return identity->token || identity->username || identity->certificate;
}

static bool blame(struct arena *arena, const char *noun, const struct kubeconfig_entry *entry,
                  struct error *err)
{
    return entry->name && error_wrap(err, "%s: %s '%s'", location_format(arena, entry->location),
                                     noun, entry->name);
}

bool connection_resolve(struct arena *arena, const struct kubeconfig *config,
                        const struct connection_flags *flags, const char *context,
                        struct connection *connection, struct error *err)
{
    struct choice choice;
    *connection = (struct connection){0};
    if (!choose(arena, config, flags, context, &choice, err) ||
        !resolve_timeout(flags->request_timeout, &connection->request_timeout, err))
        return false;
    if (text_is_empty(text_or(flags->server, value_text(choice.cluster->fields, "server")))) {
        if (!runs_in_pod())
            return explain_missing_server(arena, config, &choice, err);
        choose_pod(arena, flags, &choice);
    }
    connection->context = choice.context->name;
    connection->namespace =
        text_or(flags->namespace, value_text(choice.context->fields, "namespace"));
    if (text_is_empty(connection->namespace))
        connection->namespace = text_or(pod_namespace(arena), "default");

    if (!resolve_server(arena, choice.cluster, flags, connection, err))
        return blame(arena, "cluster", choice.cluster, err);
    if (!identity_resolve(arena, choice.user, choice.cluster, flags, &connection->identity, err) ||
        !impersonation_resolve(arena, choice.user, flags, &connection->impersonation, err))
        return blame(arena, "user", choice.user, err);
    if (!text_starts_with(connection->server, "https://")) {
        connection->identity = (struct identity){0};
        return true;
    }
    /* Going on as nobody would hide the mistake behind "forbidden". */
    return choice.user->name || has_credentials(&connection->identity) ||
           find_entry(arena, config, &config->users, "user",
                      value_text(choice.context->fields, "user"), &choice.user, err);
}

const char *connection_describe(struct arena *arena, const struct connection *connection)
{
    if (!connection->context)
        return text_format(arena, "server %s", connection->server);
    return text_format(arena, "context '%s' (%s)", connection->context, connection->server);
}
