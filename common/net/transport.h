/* Setting up a libcurl handle to reach a server the way kubectl would. Private to net/. */
#pragma once

#include "common/base/buf.h"
#include "common/config/credentials.h"

#include <curl/curl.h>

/* For the parameters that libcurl gives a callback. */
#define UNUSED __attribute__((unused))

/* Worked out once per server. */
struct transport {
    const struct connection *connection;
    const char *base_url, *proxy;
    const char *host_header;       /* only with tls-server-name */
    struct curl_slist *connect_to; /* likewise */
    bool is_download;              /* so advice about the kubeconfig would mislead */
};

void transport_init(struct arena *arena, const struct connection *connection,
                    struct transport *transport);
void transport_free(struct transport *transport);

/* A handle for `path`, with TLS, proxy and credentials set. Adds to `headers`, to be set later. */
CURL *transport_open(struct arena *arena, const struct transport *transport,
                     const struct credentials *credentials, const char *path,
                     struct curl_slist **headers);

/* Says why a transfer failed and what to check. `detail` is libcurl's error buffer. */
const char *transport_explain(struct arena *arena, const struct transport *transport, CURL *handle,
                              CURLcode code, const char *detail);
/* Whether trying again could help. */
bool transport_failure_is_transient(CURL *handle, CURLcode code);
