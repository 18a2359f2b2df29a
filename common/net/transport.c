#include "common/net/transport.h"

#include "common/base/file.h"
#include "common/base/url_text.h"
#include "common/net/proxy.h"

#include <string.h>

enum {
    CONNECT_SECONDS = 10,
    KEEPALIVE_SECONDS = 30
};

#ifdef __APPLE__
#define PRIVATE_CA_ADVICE "the keychain is not read, so name a private CA's file in SSL_CERT_FILE"
#else
#define PRIVATE_CA_ADVICE "to trust a private CA, name its file in SSL_CERT_FILE"
#endif

static const struct failure {
    CURLcode code;
    bool permanent;
    const char *advice;
} failures[] = {
    {CURLE_COULDNT_RESOLVE_HOST, false, "check the server's name, and your VPN"},
    {CURLE_COULDNT_CONNECT, false, "check that the server, or your tunnel to it, is running"},
    {CURLE_SSL_CONNECT_ERROR, false, "check that the server is up, and speaks TLS on this port"},
    {CURLE_OPERATION_TIMEDOUT, false, "check your network, VPN or proxy"},
    {CURLE_PEER_FAILED_VERIFICATION, true,
     "check the cluster's certificate-authority and tls-server-name in the kubeconfig"},
    {CURLE_SSL_CACERT_BADFILE, true, "check the cluster's certificate-authority in the kubeconfig"},
    {CURLE_SSL_CERTPROBLEM, true, "check the user's client-certificate and client-key"},
    {CURLE_BAD_FUNCTION_ARGUMENT, true, "check the user's client-certificate and client-key"},
    {CURLE_URL_MALFORMAT, true, "check the server's address"},
    {CURLE_UNSUPPORTED_PROTOCOL, true, "check the server's address"},
};

static const struct failure *find_failure(CURLcode code)
{
    FOR_EACH_IN (failure, failures)
        if (failure->code == code)
            return failure;
    return NULL;
}

bool transport_failure_is_transient(CURL *handle, CURLcode code)
{
    long from_proxy = 0;
    curl_easy_getinfo(handle, CURLINFO_HTTP_CONNECTCODE, &from_proxy);
    if (from_proxy / 100 == 4)
        return false;
    const struct failure *known = find_failure(code);
    return !known || !known->permanent;
}

static const char *proxy_setting(const struct transport *transport)
{
    if (transport->connection->proxy_url)
        return "proxy-url in the kubeconfig";
    return text_starts_with(transport->base_url, "https") ? "HTTPS_PROXY" : "HTTP_PROXY";
}

/* Leaves out the proxy's user and password. */
static const char *name_proxy(struct arena *arena, const struct transport *transport)
{
    struct url url;
    bool is_url = !url_is_ambiguous(transport->proxy) && url_parse(arena, transport->proxy, &url);
    return text_format(arena, "the proxy %s (from %s)", is_url ? url.authority : "address",
                       proxy_setting(transport));
}

const char *transport_explain(struct arena *arena, const struct transport *transport, CURL *handle,
                              CURLcode code, const char *detail)
{
    long os_error = 0;
    long from_proxy = 0;
    curl_easy_getinfo(handle, CURLINFO_OS_ERRNO, &os_error);
    curl_easy_getinfo(handle, CURLINFO_HTTP_CONNECTCODE, &from_proxy);
    if (from_proxy >= 300)
        return text_format(arena, "%s refused the tunnel with HTTP %ld; %s",
                           name_proxy(arena, transport), from_proxy,
                           from_proxy == 407 ? "check the user and password in its address"
                                             : "check that it can and may reach the server");

    /* libcurl's own text can hold the proxy's password, or a time that differs at every try. */
    const char *cause = os_error ? strerror((int)os_error) : "the address is not usable";
    if (code == CURLE_COULDNT_RESOLVE_PROXY)
        return text_format(arena, "cannot resolve %s; check its spelling, and your VPN",
                           name_proxy(arena, transport));
    if (code == CURLE_COULDNT_CONNECT && *transport->proxy)
        return text_format(arena, "cannot connect to %s: %s", name_proxy(arena, transport), cause);
    if (code == CURLE_COULDNT_CONNECT)
        detail = cause;
    if (code == CURLE_OPERATION_TIMEDOUT)
        detail = "no answer in time";
    detail = text_or(detail, curl_easy_strerror(code));
    const struct failure *known = find_failure(code);
    if (known && !transport->is_download)
        detail = text_format(arena, "%s; %s", detail, known->advice);
    if (code == CURLE_PEER_FAILED_VERIFICATION && !transport->connection->ca)
        return text_format(arena, "%s; %s", detail, PRIVATE_CA_ADVICE);
    return text_copy(arena, detail);
}

void transport_init(struct arena *arena, const struct connection *connection,
                    struct transport *transport)
{
    *transport =
        (struct transport){.connection = connection, .base_url = connection->server, .proxy = ""};
    struct url url;
    if (!url_parse(arena, connection->server, &url))
        return;
    transport->proxy = proxy_choose(arena, &url, connection->proxy_url);
    if (connection->tls_server_name && text_equal(url.scheme, "https")) {
        /* libcurl checks the certificate against the URL, so the name goes there. */
        transport->base_url =
            text_format(arena, "https://%s:%s%s", connection->tls_server_name, url.port, url.path);
        transport->host_header = text_format(arena, "Host: %s", url.authority);
        transport->connect_to =
            must_exist(curl_slist_append(NULL, text_format(arena, "::%s:%s", url.host, url.port)));
    }
}

void transport_free(struct transport *transport)
{
    curl_slist_free_all(transport->connect_to);
}

static void set_pem(struct arena *arena, CURL *handle, CURLoption option, const char *pem)
{
    struct curl_blob blob = {
        .data = text_copy(arena, pem),
        .len = strlen(pem),
        .flags = CURL_BLOB_NOCOPY,
    };
    curl_easy_setopt(handle, option, &blob);
}

/* libcurl has one set of these for the server, and one for a proxy. */
struct trust_options {
    CURLoption file, directory, pem, verify_peer, verify_host;
};

/* A static libcurl has no roots of its own, so look for them where Go does. */
static void set_system_roots(CURL *handle, const struct trust_options *options)
{
    static const char *const bundles[] = {
        "/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem",
        "/etc/pki/tls/cacert.pem",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/ssl/cert.pem", /* Alpine, and macOS */
    };
    const char *file = getenv("SSL_CERT_FILE");
    FOR_EACH_IN (bundle, bundles)
        if (text_is_empty(file) && file_exists(*bundle))
            file = *bundle;
    if (!text_is_empty(file))
        curl_easy_setopt(handle, options->file, file);
    if (!text_is_empty(getenv("SSL_CERT_DIR")))
        curl_easy_setopt(handle, options->directory, getenv("SSL_CERT_DIR"));
}

static void set_trust(struct arena *arena, CURL *handle, const struct connection *connection,
                      const struct trust_options *options)
{
    if (connection->ca || connection->insecure) {
        /* Otherwise a distribution's libcurl would trust the system's roots as well. */
        curl_easy_setopt(handle, options->file, NULL);
        curl_easy_setopt(handle, options->directory, NULL);
    } else {
        set_system_roots(handle, options);
    }
    if (connection->ca)
        set_pem(arena, handle, options->pem, connection->ca);
    if (connection->insecure) {
        curl_easy_setopt(handle, options->verify_peer, 0L);
        curl_easy_setopt(handle, options->verify_host, 0L);
    }
}

static void set_tls(struct arena *arena, CURL *handle, const struct transport *transport,
                    const struct credentials *credentials)
{
    static const struct trust_options server = {
        .file = CURLOPT_CAINFO,
        .directory = CURLOPT_CAPATH,
        .pem = CURLOPT_CAINFO_BLOB,
        .verify_peer = CURLOPT_SSL_VERIFYPEER,
        .verify_host = CURLOPT_SSL_VERIFYHOST,
    };
    static const struct trust_options proxy = {
        .file = CURLOPT_PROXY_CAINFO,
        .directory = CURLOPT_PROXY_CAPATH,
        .pem = CURLOPT_PROXY_CAINFO_BLOB,
        .verify_peer = CURLOPT_PROXY_SSL_VERIFYPEER,
        .verify_host = CURLOPT_PROXY_SSL_VERIFYHOST,
    };
    curl_easy_setopt(handle, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    set_trust(arena, handle, transport->connection, &server);
    /* kubectl checks a proxy's certificate with the cluster's settings too. */
    if (text_starts_with(transport->proxy, "https://"))
        set_trust(arena, handle, transport->connection, &proxy);
    if (credentials->certificate) {
        set_pem(arena, handle, CURLOPT_SSLCERT_BLOB, credentials->certificate);
        set_pem(arena, handle, CURLOPT_SSLKEY_BLOB, credentials->key);
    }
}

CURL *transport_open(struct arena *arena, const struct transport *transport,
                     const struct credentials *credentials, const char *path,
                     struct curl_slist **headers)
{
    const struct connection *connection = transport->connection;
    CURL *handle = must_exist(curl_easy_init());
    curl_easy_setopt(handle, CURLOPT_URL, text_format(arena, "%s%s", transport->base_url, path));
    curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECT_TO, transport->connect_to);
    curl_easy_setopt(handle, CURLOPT_PROXY, transport->proxy);
    curl_easy_setopt(handle, CURLOPT_NOPROXY, "");
    curl_easy_setopt(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_PIPEWAIT, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_SECONDS);
    if (!connection->disable_compression)
        curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "gzip");
    set_tls(arena, handle, transport, credentials);

    if (transport->host_header)
        *headers = must_exist(curl_slist_append(*headers, transport->host_header));
    if (credentials->authorization)
        *headers = must_exist(curl_slist_append(
            *headers, text_format(arena, "Authorization: %s", credentials->authorization)));
    FOR_EACH (header, &connection->impersonation)
        *headers = must_exist(curl_slist_append(*headers, *header));
    return handle;
}
