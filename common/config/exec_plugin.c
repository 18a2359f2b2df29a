#include "common/config/exec_plugin.h"

#include "common/base/encoding.h"
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/base/process.h"
#include "common/data/json.h"
#include "common/data/yaml.h"

#include <unistd.h>

static bool is_listed(struct arena *arena, const struct value *allowlist, const char *command)
{
    const char *path = process_find(arena, command);
    FOR_EACH_ITEM (entry, allowlist) {
        const char *name = text_or(value_text(entry, "command"), value_text(entry, "name"));
        if (!name)
            continue;
        if (text_equal(name, command))
            return true;
        if (path && text_equal(process_find(arena, name), path))
            return true;
    }
    return false;
}

/* NULL if no kuberc applies. */
static const char *kuberc_path(struct arena *arena, const struct exec_plugin *exec)
{
    if (text_equal(getenv("KUBERC"), "off") || text_equal(getenv("KUBECTL_KUBERC"), "false"))
        return NULL;
    const char *named = text_or(exec->kuberc, getenv("KUBERC"));
    if (!text_is_empty(named))
        return named;
    const char *usual = path_join(arena, text_or(getenv("HOME"), "."), ".kube/kuberc");
    return file_exists(usual) ? usual : NULL;
}

static bool check_kuberc(struct arena *arena, const struct exec_plugin *exec, struct error *err)
{
    const char *path = kuberc_path(arena, exec);
    if (!path)
        return true;
    const struct value *kuberc = settings_read(arena, path, err);
    if (!kuberc)
        return error_wrap(err, "cannot tell whether the kuberc allows credential plugins");

    const char *policy = value_text(kuberc, "credentialPluginPolicy");
    const char *command = exec->arguments.items[0];
    if (TEXT_IS(policy, "", "AllowAll"))
        return true;
    const struct value *allowlist = value_get(kuberc, "credentialPluginAllowlist");
    if (text_equal(policy, "Allowlist") && is_listed(arena, allowlist, command))
        return true;
    return error_set(err,
                     "the credential plugin '%s' is not allowed by %s, whose "
                     "credentialPluginPolicy is %s",
                     command, path, policy);
}

static const char *exec_info(struct arena *arena, const struct connection *connection,
                             bool interactive)
{
    const struct exec_plugin *exec = connection->identity.exec;
    struct value *info = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, info, "kind", "ExecCredential");
    value_put_text(arena, info, "apiVersion", exec->api_version);
    struct value *spec = value_ensure(arena, info, "spec");
    if (exec->wants_cluster_info) {
        struct value *cluster = value_ensure(arena, spec, "cluster");
        value_put_text(arena, cluster, "server", connection->server);
        value_put_text(arena, cluster, "tls-server-name", connection->tls_server_name);
        if (connection->insecure)
            value_put_bool(arena, cluster, "insecure-skip-tls-verify", true);
        if (connection->ca)
            value_put_text(arena, cluster, "certificate-authority-data",
                           base64_encode(arena, connection->ca, strlen(connection->ca)));
        value_put_text(arena, cluster, "proxy-url", connection->proxy_url);
        if (connection->disable_compression)
            value_put_bool(arena, cluster, "disable-compression", true);
        value_put_copy(arena, cluster, "config", exec->cluster_extension);
    }
    value_put_bool(arena, spec, "interactive", interactive);
    return text_format(arena, "KUBERNETES_EXEC_INFO=%s", json_format(arena, info));
}

/* NULL if it is neither JSON nor YAML. The cause is dropped, since the text holds secrets. */
static const struct value *parse_reply(struct arena *arena, const struct buf *output)
{
    struct error ignored;
    const struct value *json = json_parse(arena, buf_text(output), output->length, NULL, &ignored);
    if (json)
        return json;
    struct cursor cursor = cursor_over("", buf_text(output), output->length);
    uint32_t next_document;
    return yaml_read(arena, &cursor, &(struct read_options){0}, &next_document, &ignored);
}

static bool read_grant(struct arena *arena, const struct exec_plugin *exec,
                       const struct buf *output, struct grant *grant, struct error *err)
{
    const struct value *reply = parse_reply(arena, output);
    const char *kind = text_or(value_text(reply, "kind"), "ExecCredential"); /* as in client-go */
    if (!value_is(reply, VALUE_OBJECT) || !text_equal(kind, "ExecCredential"))
        return error_set(err, "it did not print an ExecCredential in JSON or YAML");
    if (!text_equal(value_text(reply, "apiVersion"), exec->api_version))
        return error_set(err, "it answered in '%s', but the kubeconfig asks for '%s'",
                         text_or(value_text(reply, "apiVersion"), ""), exec->api_version);

    grant->token = text_or(value_text(reply, "status.token"), NULL);
    grant->certificate = text_or(value_text(reply, "status.clientCertificateData"), NULL);
    grant->key = text_or(value_text(reply, "status.clientKeyData"), NULL);
    const char *expiry = value_text(reply, "status.expirationTimestamp");
    if (expiry && !timestamp_parse(expiry, &grant->expires_at))
        return error_set(err, "its expirationTimestamp is not an RFC 3339 time");
    bool has_certificate = grant->certificate != NULL;
    bool has_key = grant->key != NULL;
    if (has_certificate != has_key)
        return error_set(err, "it gave only one of a certificate and its key");
    if (!grant->token && !has_certificate)
        return error_set(err, "it gave neither a token nor a certificate");
    return true;
}

static const char *on_one_line(struct arena *arena, const char *text)
{
    struct strings lines = strings_split(arena, text_trim(arena, text), '\n');
    return strings_join(arena, &lines, " ");
}

bool exec_plugin_run(struct arena *arena, const struct connection *connection, bool stdin_is_taken,
                     millis deadline, struct grant *grant, struct error *err)
{
    const struct exec_plugin *exec = connection->identity.exec;
    const char *command = exec->arguments.items[0];
    if (!check_kuberc(arena, exec, err))
        return false;
    bool interactive =
        !text_equal(exec->interactive_mode, "Never") && !stdin_is_taken && isatty(STDIN_FILENO);
    if (!interactive && text_equal(exec->interactive_mode, "Always"))
        return error_set(err, "the credential plugin '%s' needs a terminal on stdin", command);

    struct process process = {
        .arguments = exec->arguments,
        .inherit_stdin = interactive,
        .output_limit = MAX_CREDENTIAL_BYTES,
        .deadline = deadline,
    };
    FOR_EACH (variable, &exec->environment)
        VEC_ADD(arena, &process.environment, *variable);
    VEC_ADD(arena, &process.environment, exec_info(arena, connection, interactive));

    if (!process_run(arena, &process, err)) {
        if (process.not_found && !text_is_empty(exec->install_hint))
            return error_set(err, "the credential plugin %s. %s", err->message,
                             on_one_line(arena, exec->install_hint));
        return error_set(err, "the credential plugin %s", err->message);
    }
    if (!read_grant(arena, exec, &process.output, grant, err))
        return error_wrap(err, "the credential plugin '%s' failed", command);
    return true;
}
