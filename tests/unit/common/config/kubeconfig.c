/* What a kubeconfig, flags and the environment come to. Each row is what kubectl does too. */
#include "common/cli/shared_options.h"
#include "common/config/credentials.h"
#include "tests/unit/common/sandbox.h"

#define PEM "-----BEGIN "
#define PEM_DATA "LS0tLS1CRUdJTiBkYXRh" /* PEM "data" */
#define ALICE "token: alice"
#define CERTIFICATE "client-certificate: admin.crt, client-key: admin.key"
#define V1 "client.authentication.k8s.io/v1"
#define EXEC(fields) "exec: {apiVersion: " V1 ", interactiveMode: Never, " fields "}"
#define OIDC(fields)                                                                               \
    "auth-provider: {name: oidc, config: {client-id: a, idp-issuer-url: b, " fields "}}"
#define LIVE_JWT "h.eyJleHAiOjk5OTk5OTk5OTl9.s" /* {"exp":9999999999} */
#define EXPIRED_JWT "h.eyJleHAiOjF9.s"          /* {"exp":1} */

struct row {
    const char *cluster, *user; /* the fields of the entries in ./config */
    const char *words;          /* environment variables and flags */
    const char *outcome;        /* as `describe` gives it, or "error: " and a part of the message */
};

static void save_config(const char *path, const char *cluster, const char *user)
{
    save(path, text_format(scratch(),
                           "clusters: [{name: c, cluster: {<<: {server: 'https://a'}, %s}}]\n"
                           "users: [{name: u, user: {%s}}]\n"
                           "contexts: [{name: x, context: {cluster: c, user: u}}]\n"
                           "current-context: x\n",
                           cluster, user));
}

static void set_up(void)
{
    static const char *const pem_files[] = {"ca.crt", "admin.crt", "admin.key", "sub/own.crt",
                                            "sub/own.key"};
    sandbox_enter();
    FOR_EACH_IN (path, pem_files)
        save(*path, text_format(scratch(), PEM "%s", *path));
    save("empty", "");
    save("sub/token", " bob\r\n");
    save("bin/login",
         "#!/bin/sh\n"
         "printf '{\"kind\": \"ExecCredential\", \"apiVersion\": \"%s\", ' ${VERSION:-" V1 "}\n"
         "printf '\"status\": {\"token\": \"%s\"%s}}' ${1:-${TOKEN:-bob}} \"$EXTRA\"\n");
    setenv("PATH", path_join(scratch(), sandbox, "bin"), 1);
}

TestSuite(kubeconfig, .init = set_up, .fini = sandbox_leave);

static void add_setting(struct buf *text, const char *name, const char *value)
{
    if (value)
        buf_format(text, " %s=%s", name, value);
}

static const char *describe(const struct credentials *credentials)
{
    const struct connection *connection = credentials->connection;
    struct buf text = buf_new(scratch());
    buf_add(&text, connection->server);
    add_setting(&text, "ca", text_after(connection->ca, PEM));
    add_setting(&text, "name", connection->tls_server_name);
    if (connection->insecure)
        buf_add(&text, " insecure");
    add_setting(&text, "token", text_after(credentials->authorization, "Bearer "));
    add_setting(&text, "certificate", text_after(credentials->certificate, PEM));
    add_setting(&text, "key", text_after(credentials->key, PEM));
    FOR_EACH (header, &connection->impersonation)
        buf_format(&text, " [%s]", text_after(*header, "Impersonate-"));
    return buf_text(&text);
}

static bool resolve(const struct connection_flags *flags, struct connection *connection,
                    struct error *err)
{
    struct kubeconfig config;
    if (!kubeconfig_load(scratch(), flags->kubeconfig, &config, err))
        return false;
    const char *context = flags->contexts.count ? *VEC_LAST(&flags->contexts) : NULL;
    return connection_resolve(scratch(), &config, flags, context, connection, err);
}

/* NULL on failure. */
static const char *connect_with(const struct connection_flags *flags, struct error *err)
{
    struct connection connection;
    if (!resolve(flags, &connection, err))
        return NULL;
    struct credentials credentials = {.connection = &connection, .stdin_is_taken = true};
    const char *description = NULL;
    if (credentials_update(&credentials, NEVER, err))
        description = describe(&credentials);
    credentials_free(&credentials);
    return description;
}

static void check_row(const struct row *row)
{
    struct strings words = strings_split(scratch(), row->words, ' ');
    struct connection_flags flags = {0};
    struct option_group group = {.options = connection_options, .fields = &flags};
    struct command_line line = {0};
    struct error err = {""};
    cr_assert(options_parse(scratch(), &group, 1, &words, &line, &err), "%s", err.message);

    save_config("config", row->cluster, row->user);
    setenv("KUBECONFIG", "config", 1);
    FOR_EACH (variable, &line.arguments)
        setenv(text_before(scratch(), *variable, "="), text_after(*variable, "="), 1);
    const char *outcome = connect_with(&flags, &err);
    FOR_EACH (variable, &line.arguments)
        unsetenv(text_before(scratch(), *variable, "="));

    const char *name = text_format(scratch(), "%s | %s | %s", row->cluster, row->user, row->words);
    if (text_starts_with(row->outcome, "error: "))
        expect_part(name, text_or(outcome, err.message), text_after(row->outcome, "error: "));
    else
        expect_text(name, text_or(outcome, err.message), row->outcome);
}

Test(kubeconfig, files_are_found_and_merged)
{
    static const struct row rows[] = {
        {"", ALICE, "", "https://a token=alice"},
        {"", ALICE, "--kubeconfig=bob", "https://a token=bob"},
        {"", ALICE, "KUBECONFIG=", "https://a token=carol"},
        {"", ALICE, "--kubeconfig=absent", "error: cannot read absent"},
        {"", ALICE, "KUBECONFIG=:absent:empty:config:config:bob", "https://a token=alice"},
        {"", CERTIFICATE, "KUBECONFIG=only-user:config", "https://a token=bob"},
        {"", ALICE, "KUBECONFIG=config:broken", "error: invalid YAML"},
        {"", ALICE, "KUBECONFIG=config:twice", "error: already a user named 'u'"},
        {"", ALICE, "KUBECONFIG=empty", "error: no current context"},
    };
    save_config("bob", "", "token: bob");
    save_config(".kube/config", "", "token: carol");
    save("only-user", "users: [{name: u, user: {token: bob}}]");
    save("broken", "clusters: [");
    save("twice", "users: [{name: u}, {name: u}]");
    FOR_EACH_IN (row, rows)
        check_row(row);
}

Test(kubeconfig, a_file_may_be_json_or_come_from_windows)
{
    static const char *const texts[] = {
        "\xEF\xBB\xBFusers:\r\n- name: u\r\n  user:\r\n    token: bob\r\n",
        "{\"users\": [{\"name\": \"u\", \"user\": {\"token\": \"bob\"}}]}",
        "users: [{name: u, user: {token: bob}}]\n---\nusers: [{name: u, user: {token: carol}}]",
    };
    FOR_EACH_IN (text, texts) {
        save("f", *text);
        check_row(&(struct row){.cluster = "",
                                .user = ALICE,
                                .words = "KUBECONFIG=f:config",
                                .outcome = "https://a token=bob"});
    }
}

Test(kubeconfig, a_path_is_relative_to_the_name_of_its_file)
{
    static const struct row rows[] = {
        {"", "", "KUBECONFIG=sub/relative", "https://a certificate=sub/own.crt key=sub/own.key"},
        {"", "", "KUBECONFIG=link", "error: own.crt: No such file"},
        {"", "", "KUBECONFIG=sub/dir/up", "https://a token=bob"},
        {"", "", "KUBECONFIG=./linked-dir/up", "error: token: No such file"},
        {"", "", "KUBECONFIG=sub/exec", "https://a token=carol"},
    };
    save_config("sub/relative", "", "client-certificate: ./own.crt, client-key: ../sub/own.key");
    save_config("sub/dir/up", "", "tokenFile: ../token");
    save_config("sub/exec", "", EXEC("command: ../bin/login, args: [carol]"));
    cr_assert(symlink("sub/relative", "link") == 0);
    cr_assert(symlink("sub/dir", "linked-dir") == 0);
    FOR_EACH_IN (row, rows)
        check_row(row);
}

Test(kubeconfig, flags_choose_the_entries)
{
    static const struct row rows[] = {
        {"", ALICE, "KUBECONFIG=extra:config", "https://a token=bob"},
        {"", ALICE, "KUBECONFIG=config:extra --context=bob", "https://a token=bob"},
        {"", ALICE, "KUBECONFIG=config:extra --user bob", "https://a token=bob"},
        {"", ALICE, "KUBECONFIG=config:extra --cluster plain", "http://b"},
        {"", ALICE, "KUBECONFIG=config:extra --context=no-user", "error: no user 'absent'"},
        {"", ALICE, "KUBECONFIG=config:extra --context=no-user --token=t", "https://a token=t"},
        {"", ALICE, "KUBECONFIG=config:extra --context=no-cluster", "error: no cluster 'absent'"},
        {"", ALICE, "--context=absent", "error: no context 'absent'"},
        {"", ALICE, "--user=absent", "error: no user 'absent'"},
        {"", ALICE, "--cluster=absent", "error: no cluster 'absent'"},
        {"", "", "KUBECONFIG=empty -s https://b --token=t", "https://b token=t"},
    };
    save("extra", "clusters: [{name: plain, cluster: {server: 'http://b'}}]\n"
                  "users: [{name: bob, user: {token: bob, unknown: field}}]\n"
                  "contexts:\n"
                  "- {name: bob, context: {cluster: c, user: bob}}\n"
                  "- {name: no-user, context: {cluster: c, user: absent}}\n"
                  "- {name: no-cluster, context: {cluster: absent, user: bob}}\n"
                  "current-context: bob\n");
    FOR_EACH_IN (row, rows)
        check_row(row);
}

Test(kubeconfig, the_server_and_trust_in_it)
{
    static const struct row rows[] = {
        {"server: 'https://b:1/'", "", "", "https://b:1"},
        {"server: 'b:1'", ALICE, "", "http://b:1"},
        {"server: 'http://b'", CERTIFICATE ", username: a, password: b", "", "http://b"},
        {"certificate-authority: '', certificate-authority-data: " PEM_DATA, "", "",
         "https://a ca=data"},
        {"certificate-authority: ca.crt", "", "--insecure-skip-tls-verify", "https://a insecure"},
        {"insecure-skip-tls-verify: true", "", "--certificate-authority=ca.crt",
         "https://a ca=ca.crt"},
        {"tls-server-name: n", "", "--server=https://b", "https://b"},
        {"tls-server-name: n", "", "--tls-server-name=m", "https://a name=m"},
    };
    FOR_EACH_IN (row, rows)
        check_row(row);
}

Test(kubeconfig, flags_replace_credentials)
{
    static const struct row rows[] = {
        {"", ALICE, "--token=bob", "https://a token=bob"},
        {"", "tokenFile: sub/token", "--token=alice", "https://a token=bob"},
        {"", "tokenFile: absent", "", "error: tokenFile: cannot read"},
        {"", "client-certificate-data: " PEM_DATA ", client-key-data: " PEM_DATA, "",
         "https://a certificate=data key=data"},
        {"", CERTIFICATE, "--client-certificate=sub/own.crt --client-key=sub/own.key",
         "https://a certificate=sub/own.crt key=sub/own.key"},
        {"", "as: bob, as-groups: [g]", "--as=carol --as-group=h",
         "https://a [Group: h] [User: carol]"},
        {"", ALICE, "--as-group=g", "error: needs a user too"},
    };
    FOR_EACH_IN (row, rows)
        check_row(row);
}

Test(kubeconfig, a_credential_plugin_runs_as_its_entry_says)
{
    static const struct row rows[] = {
        {"", EXEC("command: login, env: [{name: TOKEN, value: carol}]"), "TOKEN=alice",
         "https://a token=carol"},
        {"", "exec: {apiVersion: " V1 "beta1, command: login}", "VERSION=" V1 "beta1",
         "https://a token=bob"},
        {"", EXEC("command: login"), "VERSION=" V1 "beta1", "error: but the kubeconfig asks for"},
        {"", EXEC("command: login"), "EXTRA=,\"expirationTimestamp\":\"2001-01-01T00:00:00Z\"",
         "https://a token=bob"},
        {"", EXEC("command: ./absent"), "", "error: was not found"},
        {"", EXEC("command: ./absent"), "--token=alice", "https://a token=alice"},
        {"", EXEC("command: login, interactiveMode: Always"), "", "error: needs a terminal"},
    };
    FOR_EACH_IN (row, rows)
        check_row(row);
}

Test(kubeconfig, the_oidc_provider_needs_a_live_token)
{
    static const struct row rows[] = {
        {"", OIDC("id-token: " LIVE_JWT ", refresh-token: r"), "", "https://a token=" LIVE_JWT},
        {"", OIDC("id-token: " LIVE_JWT), "--token=alice", "https://a token=alice"},
        {"", OIDC("id-token: " EXPIRED_JWT) ", " ALICE, "", "https://a token=alice"},
        {"server: 'http://b'", OIDC("id-token: " LIVE_JWT), "", "http://b"},
        {"", OIDC("id-token: " LIVE_JWT ", client-id: ''"), "", "error: needs idp-issuer-url"},
        {"", OIDC("id-token: " LIVE_JWT ", idp-issuer-url: ''"), "", "error: needs idp-issuer-url"},
        {"", OIDC("id-token: alice"), "", "error: is missing or has expired"},
        {"", CERTIFICATE ", " OIDC("id-token: " EXPIRED_JWT), "", "error: has expired"},
        {"", CERTIFICATE ", " OIDC("refresh-token: r"), "", "error: is missing"},
    };
    FOR_EACH_IN (row, rows)
        check_row(row);
}

static void save_allowlist(const char *path, const char *command)
{
    save(path, text_format(scratch(),
                           "credentialPluginPolicy: Allowlist\n"
                           "credentialPluginAllowlist: [{name: %s}]",
                           command));
}

Test(kubeconfig, the_chosen_kuberc_decides_on_a_credential_plugin)
{
    static const char *const cases[][2] = {
        {"", "error: is not allowed"},
        {"KUBERC=allow-all", "https://a token=bob"},
        {"KUBERC=by-name", "https://a token=bob"},
        {"KUBERC=by-path", "https://a token=bob"},
        {"KUBERC=same-name", "error: is not allowed"},
        {"KUBERC=misspelt", "error: is not allowed"},
        {"KUBERC=off", "https://a token=bob"},
        {"KUBECTL_KUBERC=false", "https://a token=bob"},
        {"--token=alice", "https://a token=alice"},
        {"KUBERC=same-name --kuberc=by-name", "https://a token=bob"},
        {"KUBERC=by-name --kuberc=same-name", "error: is not allowed"},
    };
    save(".kube/kuberc", "credentialPluginPolicy: DenyAll");
    save("allow-all", "credentialPluginPolicy: AllowAll");
    save("misspelt", "credentialPluginPolicy: Denyall");
    save("other/login", "");
    save_allowlist("by-name", "login");
    save_allowlist("by-path", path_join(scratch(), sandbox, "bin/login"));
    save_allowlist("same-name", path_join(scratch(), sandbox, "other/login"));
    FOR_EACH_IN (row, cases)
        check_row(&(struct row){.cluster = "",
                                .user = EXEC("command: login"),
                                .words = (*row)[0],
                                .outcome = (*row)[1]});
}
