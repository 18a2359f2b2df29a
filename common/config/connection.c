#include "common/config/connection.h"

#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/base/suggest.h"
#include "common/base/url_text.h"
#include "common/config/ca_bundle.h"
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
    const char *hint =
        text_or(did_you_mean(arena, name, &names), text_format(arena, "; it has %s", known));
    return error_set(err, "no %s '%s' in %s%s", noun, name,
                     strings_join(arena, &config->searched, ", "), hint);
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
    if (!find_entry(arena, config, &config->clusters, "cluster", text_or(flags->cluster, cluster),
                    &choice->cluster, err))
        return false;
    return find_entry(arena, config, &config->users, "user", text_or(flags->user, user),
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
    const char *host = getenv("KUBERNETES_SERVICE_HOST");
    const char *port = getenv("KUBERNETES_SERVICE_PORT");
    if (text_contains(host, ":"))
        host = text_format(arena, "[%s]", host);
    struct value *fields = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, fields, "server", text_format(arena, "https://%s:%s", host, port));
    value_put_text(arena, fields, "certificate-authority", POD_FILES "ca.crt");
    if (text_is_empty(flags->token))
        value_put_text(arena, fields, "tokenFile", POD_FILES "token");

    struct kubeconfig_entry *entry = NEW(arena, struct kubeconfig_entry);
    *entry = (struct kubeconfig_entry){
        .name = "in-cluster", .fields = fields, .location = {.file = POD_FILES}};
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
    if (connection->insecure && connection->ca)
        return error_set(
            err, "a certificate-authority and insecure-skip-tls-verify are both set; keep one");
    if (connection->ca)
        connection->ca = ca_bundle_intact(arena, connection->ca);
    return true;
}

static bool is_host_name(struct arena *arena, const char *text)
{
    struct url url;
    return url_parse(arena, text, &url);
}

static bool is_proxy_url(struct arena *arena, const char *text)
{
    struct url url;
    if (!url_parse(arena, text, &url))
        return false;
    return text_contains(text, "://") && TEXT_IS(url.scheme, "http", "https", "socks5");
}

static const char *server_address(const struct kubeconfig_entry *cluster,
                                  const struct connection_flags *flags)
{
    return text_or(flags->server, value_text(cluster->fields, "server"));
}

static bool resolve_server(struct arena *arena, const struct kubeconfig_entry *cluster,
                           const struct connection_flags *flags, struct connection *connection,
                           struct error *err)
{
    struct url url;
    if (url_is_ambiguous(server_address(cluster, flags)))
        return error_set(err, "the server's address has an '@' after a '/', '?' or '#'; "
                              "percent-encode its password, or write the '@' as %%40");
    bool is_url = url_parse(arena, server_address(cluster, flags), &url);
    if (!is_url || !TEXT_IS(url.scheme, "http", "https"))
        return error_set(err, "the server is not an http:// or https:// address");
    connection->server = text_format(arena, "%s://%s%s", url.scheme, url.authority, url.path);

    const char *name =
        text_is_empty(flags->server) ? value_text(cluster->fields, "tls-server-name") : NULL;
    connection->tls_server_name = text_or(flags->tls_server_name, text_or(name, NULL));
    if (connection->tls_server_name && !is_host_name(arena, connection->tls_server_name))
        return error_set(err, "tls-server-name is not a host name");

    connection->proxy_url = text_or(value_text(cluster->fields, "proxy-url"), NULL);
    if (connection->proxy_url && !is_proxy_url(arena, connection->proxy_url))
        return error_set(err, "proxy-url must start with http://, https:// or socks5://");

    connection->disable_compression =
        flags->disable_compression || value_is_true(cluster->fields, "disable-compression");
    return resolve_trust(arena, cluster, flags, connection, err);
}

static bool resolve_timeout(const char *text, millis *timeout, struct error *err)
{
    int64_t seconds;
    if (text_to_int(text_or(text, "0"), &seconds))
        *timeout = MAX(MIN(seconds, INT32_MAX), 0) * SECOND;
    else if (!duration_parse(text, timeout))
        return error_set(err, "--request-timeout takes seconds or a duration such as 30s, not '%s'",
                         text);
    return true;
}

static bool has_credentials(const struct identity *identity)
{
    return identity->token || identity->username || identity->certificate;
}

/* Puts the entry's place before the error, if there is an entry. Returns false. */
static bool fail_in_entry(struct arena *arena, const char *noun,
                          const struct kubeconfig_entry *entry, struct error *err)
{
    if (entry->name)
        error_prefix(err, "%s: %s '%s'", location_format(arena, entry->location), noun,
                     entry->name);
    return false;
}

bool connection_resolve(struct arena *arena, const struct kubeconfig *config,
                        const struct connection_flags *flags, const char *context,
                        struct connection *connection, struct error *err)
{
    struct choice choice;
    *connection = (struct connection){0};
    if (!choose(arena, config, flags, context, &choice, err))
        return false;
    if (!resolve_timeout(flags->request_timeout, &connection->request_timeout, err))
        return false;
    if (text_is_empty(server_address(choice.cluster, flags))) {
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
        return fail_in_entry(arena, "cluster", choice.cluster, err);
    if (!identity_resolve(arena, choice.user, choice.cluster, flags, &connection->identity, err))
        return fail_in_entry(arena, "user", choice.user, err);
    if (!impersonation_resolve(arena, choice.user, flags, &connection->impersonation, err))
        return fail_in_entry(arena, "user", choice.user, err);
    if (!text_starts_with(connection->server, "https://")) {
        connection->identity = (struct identity){0};
        return true;
    }
    if (choice.user->name || has_credentials(&connection->identity))
        return true;
    /* If the context names a missing user, going on as nobody would hide that behind "forbidden".
     */
    return find_entry(arena, config, &config->users, "user",
                      value_text(choice.context->fields, "user"), &choice.user, err);
}

const char *connection_describe(struct arena *arena, const struct connection *connection)
{
    if (!connection->context)
        return text_format(arena, "server %s", connection->server);
    return text_format(arena, "context '%s' (%s)", connection->context, connection->server);
}
