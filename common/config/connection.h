/* Where to connect and as whom, from the kubeconfig and kubectl's flags, or from our own pod. */
#pragma once

#include "common/config/kubeconfig.h"

struct connection_flags {
    const char *kubeconfig, *kuberc, *cluster, *user, *namespace;
    struct strings contexts; /* most plugins take the last, as kubectl does */
    const char *server, *certificate_authority, *tls_server_name, *request_timeout;
    bool insecure, disable_compression;
    const char *token, *client_certificate, *client_key, *username, *password;
    const char *as, *as_uid;
    struct strings as_groups, as_user_extra;
};

struct exec_plugin {
    const char *api_version, *install_hint, *interactive_mode;
    struct strings arguments, environment;
    bool wants_cluster_info;
    const struct value *cluster_extension;
    const char *kuberc; /* --kuberc */
};

/* What proves who we are. All empty for a plain HTTP server. */
struct identity {
    const char *token, *token_file, *username, *password;
    const char *certificate, *key; /* PEM */
    const struct exec_plugin *exec;
    const struct value *oidc; /* the auth-provider's config */
};

struct connection {
    const char *context;   /* NULL in a pod, or with only --server */
    const char *server;    /* scheme, host, port and any path prefix; no slash at the end */
    const char *namespace; /* -n, the context's, the pod's or "default" */
    const char *ca;        /* PEM; NULL for the system's roots */
    const char *tls_server_name, *proxy_url;
    bool insecure, disable_compression;
    millis request_timeout; /* 0 for none */
    struct identity identity;
    struct strings impersonation; /* header lines */
};

/* `context` is NULL for the current one. Reads the files that are named, and runs nothing. */
bool connection_resolve(struct arena *arena, const struct kubeconfig *config,
                        const struct connection_flags *flags, const char *context,
                        struct connection *connection, struct error *err);
/* "context 'prod' (https://10.0.0.1:6443)". */
const char *connection_describe(struct arena *arena, const struct connection *connection);
