#include "common/config/identity.h"

#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/base/file.h"
#include "common/base/limits.h"

#include <string.h>

#define EXEC_V1 "client.authentication.k8s.io/v1"

bool is_header_safe(const char *text)
{
    for (; text && *text; text++) {
        bool is_control = (unsigned char)*text < ' ' || *text == 0x7F;
        if (is_control && *text != '\t')
            return false;
    }
    return true;
}

bool pem_resolve(struct arena *arena, const struct kubeconfig_entry *entry, const char *field,
                 const char *flag, const char **pem, struct error *err)
{
    const char *path = text_or(flag, kubeconfig_path(arena, entry, field));
    const char *data = value_text(entry->fields, text_format(arena, "%s-data", field));
    bool has_data = text_is_empty(flag) && !text_is_empty(data);
    *pem = NULL;
    if (!path && !has_data)
        return true;
    if (path && has_data)
        return error_set(err, "%s and %s-data are both set; keep one", field, field);

    struct buf content;
    if (has_data) {
        if (!base64_decode(arena, data, &content))
            return error_set(err, "%s-data is not base64", field);
    } else if (!file_read(arena, path, MAX_CONFIG_BYTES, &content, err)) {
        return error_wrap(err, "%s", field);
    }
    *pem = buf_text(&content);
    if (!text_contains(*pem, "-----BEGIN "))
        return error_set(err, "%s %s holds no PEM block", field, text_or(path, "data"));
    return true;
}

static bool check_exec(const struct exec_plugin *exec, struct error *err)
{
    if (!TEXT_IS(exec->api_version, EXEC_V1, EXEC_V1 "beta1"))
        return error_set(err,
                         "exec.apiVersion '%s' is not supported; it must be " EXEC_V1
                         " or v1beta1, so make the kubeconfig again with a current tool",
                         text_or(exec->api_version, ""));
    if (!TEXT_IS(exec->interactive_mode, "Never", "IfAvailable", "Always"))
        return error_set(err, "exec.interactiveMode must be Never, IfAvailable or Always");
    return true;
}

static const struct exec_plugin *read_exec(struct arena *arena, const struct kubeconfig_entry *user,
                                           const struct kubeconfig_entry *cluster,
                                           const char *kuberc, struct error *err)
{
    const struct value *fields = value_get(user->fields, "exec");
    const char *command = value_text(fields, "command");
    if (text_is_empty(command)) {
        error_format(err, "exec has no command");
        return NULL;
    }
    struct exec_plugin *exec = NEW(arena, struct exec_plugin);
    exec->kuberc = kuberc;
    exec->api_version = value_text(fields, "apiVersion");
    exec->install_hint = value_text(fields, "installHint");
    const char *default_mode = text_equal(exec->api_version, EXEC_V1) ? NULL : "IfAvailable";
    exec->interactive_mode = text_or(value_text(fields, "interactiveMode"), default_mode);
    exec->wants_cluster_info = value_is_true(fields, "provideClusterInfo");
    const struct value *extensions = value_get(cluster->fields, "extensions");
    const struct value *ours = value_find(extensions, "name", "client.authentication.k8s.io/exec");
    exec->cluster_extension = value_get(ours, "extension");

    if (strchr(command, '/'))
        command = kubeconfig_path(arena, user, "exec.command");
    VEC_ADD(arena, &exec->arguments, command);
    FOR_EACH_ITEM (argument, value_get(fields, "args"))
        VEC_ADD(arena, &exec->arguments, text_or(argument->text, ""));
    FOR_EACH_ITEM (variable, value_get(fields, "env")) {
        if (text_is_empty(value_text(variable, "name"))) {
            error_format(err, "an entry of exec.env has no name");
            return NULL;
        }
        VEC_ADD(arena, &exec->environment,
                text_format(arena, "%s=%s", value_text(variable, "name"),
                            text_or(value_text(variable, "value"), "")));
    }
    if (!check_exec(exec, err))
        return NULL;
    return exec;
}

static bool read_auth_provider(const struct value *provider, struct identity *identity,
                               struct error *err)
{
    const char *name = text_or(value_text(provider, "name"), "");
    if (TEXT_IS(name, "gcp", "azure"))
        return error_set(err, "the '%s' auth-provider was removed from Kubernetes; use %s instead",
                         name, text_equal(name, "gcp") ? "gke-gcloud-auth-plugin" : "kubelogin");
    if (!text_equal(name, "oidc"))
        return error_set(err, "there is no auth-provider '%s'", name);
    identity->oidc = value_get(provider, "config");
    if (text_is_empty(value_text(identity->oidc, "idp-issuer-url")) ||
        text_is_empty(value_text(identity->oidc, "client-id")))
        return error_set(err, "the oidc auth-provider needs idp-issuer-url and client-id");
    return true;
}

static const char *flag_or_field(const char *flag, const struct kubeconfig_entry *entry,
                                 const char *field)
{
    return text_or(flag, text_or(value_text(entry->fields, field), NULL));
}

static bool resolve_certificate(struct arena *arena, const struct kubeconfig_entry *user,
                                const struct connection_flags *flags, struct identity *identity,
                                struct error *err)
{
    if (!pem_resolve(arena, user, "client-certificate", flags->client_certificate,
                     &identity->certificate, err))
        return false;
    if (!identity->certificate)
        return true;
    if (!pem_resolve(arena, user, "client-key", flags->client_key, &identity->key, err))
        return false;
    if (!identity->key)
        return error_set(err, "there is a client-certificate but no client-key");
    return true;
}

/* As in kubectl, any of these wins over a credential plugin. */
static bool has_static_credentials(const struct identity *identity)
{
    bool has_token = identity->token || identity->token_file;
    return has_token || identity->username || identity->certificate;
}

bool identity_resolve(struct arena *arena, const struct kubeconfig_entry *user,
                      const struct kubeconfig_entry *cluster, const struct connection_flags *flags,
                      struct identity *identity, struct error *err)
{
    identity->token = flag_or_field(flags->token, user, "token");
    identity->token_file = kubeconfig_path(arena, user, "tokenFile");
    identity->username = flag_or_field(flags->username, user, "username");
    identity->password = flag_or_field(flags->password, user, "password");
    if (!resolve_certificate(arena, user, flags, identity, err))
        return false;

    const struct value *provider = value_get(user->fields, "auth-provider");
    bool has_exec = value_get(user->fields, "exec") != NULL;
    bool has_basic_auth = identity->username || identity->password;
    if (identity->token && has_basic_auth)
        return error_set(err, "a token and a username are both set; keep one");
    if (provider && has_exec)
        return error_set(err, "exec and auth-provider are both set; keep one");
    if (provider)
        return read_auth_provider(provider, identity, err);
    if (!has_exec)
        return true;

    const struct exec_plugin *exec = read_exec(arena, user, cluster, flags->kuberc, err);
    if (!exec)
        return false;
    if (!has_static_credentials(identity))
        identity->exec = exec;
    return true;
}

static void add_header(struct arena *arena, struct strings *headers, const char *name,
                       const char *value)
{
    if (!text_is_empty(value))
        VEC_ADD(arena, headers, text_format(arena, "Impersonate-%s: %s", name, value));
}

static void add_extra(struct arena *arena, struct strings *headers, const char *key,
                      const char *value)
{
    struct buf name = buf_new(arena);
    buf_add(&name, "Extra-");
    buf_add_url_part(&name, key);
    add_header(arena, headers, buf_text(&name), value);
}

bool impersonation_resolve(struct arena *arena, const struct kubeconfig_entry *user,
                           const struct connection_flags *flags, struct strings *headers,
                           struct error *err)
{
    add_header(arena, headers, "Uid", flag_or_field(flags->as_uid, user, "as-uid"));
    struct strings groups =
        flags->as_groups.count ? flags->as_groups : value_strings(arena, user->fields, "as-groups");
    FOR_EACH (group, &groups)
        add_header(arena, headers, "Group", *group);
    FOR_EACH (pair, &flags->as_user_extra) {
        if (!text_contains(*pair, "="))
            return error_set(err, "--as-user-extra takes KEY=VALUE");
        add_extra(arena, headers, text_before(arena, *pair, "="), text_after(*pair, "="));
    }
    if (!flags->as_user_extra.count)
        FOR_EACH_MEMBER (extra, value_get(user->fields, "as-user-extra"))
            FOR_EACH_ITEM (value, extra)
                add_extra(arena, headers, extra->key, value->text);

    const char *name = flag_or_field(flags->as, user, "as");
    if (headers->count && !name)
        return error_set(err, "impersonating a uid, group or extra needs a user too; add --as");
    add_header(arena, headers, "User", name);
    FOR_EACH (header, headers)
        if (!is_header_safe(*header))
            return error_set(err, "a name to impersonate holds a control character");
    return true;
}
