#include "common/base/encoding.h"
#include "common/config/credentials.h"
#include "tests/unit/common/sandbox.h"

#define PEM "LS0tLS1CRUdJTiA=" /* "-----BEGIN " */
#define SERVER "server: 'https://a.test'"
#define V1 "client.authentication.k8s.io/v1"
#define EXEC "exec: {apiVersion: " V1 ", interactiveMode: Never, command: ./login"

TestSuite(connection, .init = sandbox_enter, .fini = sandbox_leave);

static struct connection connection;
static struct error err;

static bool resolve(const struct connection_flags *flags, const char *context)
{
    struct kubeconfig config;
    if (!kubeconfig_load(scratch(), flags->kubeconfig, &config, &err))
        return false;
    return connection_resolve(scratch(), &config, flags, context, &connection, &err);
}

static bool resolve_entries(const char *cluster, const char *user, struct connection_flags flags)
{
    save(".kube/config", text_format(scratch(),
                                     "clusters: [{name: c, cluster: {%s}}]\n"
                                     "users: [{name: u, user: {%s}}]\n"
                                     "contexts: [{name: prod, context: {cluster: c, user: u}}]\n"
                                     "current-context: prod\n",
                                     cluster, user));
    return resolve(&flags, NULL);
}

/* The Authorization header that the user would send, or the error. */
static const char *authorization_of(const char *user, struct connection_flags flags)
{
    if (!resolve_entries(SERVER, user, flags))
        return text_copy(scratch(), err.message);
    struct credentials credentials = {.connection = &connection};
    bool known = credentials_update(&credentials, NEVER, &err);
    const char *outcome = text_copy(scratch(), known ? credentials.authorization : err.message);
    credentials_free(&credentials);
    return outcome;
}

static void save_login(const char *status)
{
    save(".kube/login", text_format(scratch(),
                                    "#!/bin/sh\nprintf %%s \"$KUBERNETES_EXEC_INFO\" >info\n"
                                    "printf . >>runs\necho '{\"kind\": \"ExecCredential\", "
                                    "\"apiVersion\": \"" V1 "\", \"status\": {%s}}'\n",
                                    status));
}

Test(connection, the_first_file_to_name_an_entry_gives_all_of_it)
{
    save("a/config", "users: [{name: u, user: {tokenFile: t}}]\ncurrent-context: ''");
    save("empty", "");
    save("b", "clusters: [{name: c, cluster: {server: 'https://[::1]:1/x/'}}]\n"
              "users: [{name: u, user: {as: bob}}]\ncurrent-context: x\n"
              "contexts: [{name: x, context: {cluster: c, user: u, namespace: shop}}]");
    setenv("KUBECONFIG", ":absent:a/config:empty:b:b", 1);
    cr_assert(resolve(&(struct connection_flags){0}, NULL), "%s", err.message);
    expect_text("server", connection.server, "https://[::1]:1/x");
    expect_text("namespace", connection.namespace, "shop");
    expect_text("path", connection.identity.token_file, "a/t");
    cr_expect_eq(connection.impersonation.count, 0);
}

Test(connection, a_bad_file_is_named_without_its_secrets)
{
    static const char *const cases[][2] = {
        {"users:\n- {name: u, user: {token: secret}}\n- {name: u}",
         "f:3: there is already a user named 'u'"},
        {"users: [{user: {token: 'secret}}]", "invalid YAML"},
        {"users: [{user: {token: [secret]}}]", "f:1: token must be a string"},
        {"secret", "f:1: the file must be a mapping"},
        {"kind: Pod", "f:1: its kind is 'Pod', not 'Config'"},
        {"contexts: [{name: a}, {name: b}]\ncurrent-context: prod", "in f; it has a, b"},
        {"contexts: [{context: {}}]\ncurrent-context: prod", "in f; it has none"},
        {"", "no current context in f"},
        {"contexts: [{name: prod}]\ncurrent-context: prdo",
         "no context 'prdo' in f; did you mean 'prod'?"},
    };
    FOR_EACH_IN (row, cases) {
        save("f", (*row)[0]);
        cr_expect_not(resolve(&(struct connection_flags){.kubeconfig = "f"}, NULL));
        expect_part((*row)[0], err.message, (*row)[1]);
        cr_expect_not(text_contains(err.message, "secret"), "%s", err.message);
    }
    cr_expect_not(resolve(&(struct connection_flags){0}, NULL));
    expect_part("none", err.message, "no kubeconfig");
}

Test(connection, refuses_entries_that_contradict_themselves)
{
    static const char *const cases[][3] = {
        {SERVER ", certificate-authority: f, certificate-authority-data: " PEM, "", "are both set"},
        {SERVER ", insecure-skip-tls-verify: true, certificate-authority-data: " PEM, "",
         "are both set"},
        {SERVER ", certificate-authority-data: '!'", "",
         "config:1: cluster 'c': certificate-authority-data is not base64"},
        {SERVER ", proxy-url: 'ftp://p.test'", "", "proxy-url must start with"},
        {"server: 'ftp://a.test'", "", "not an http:// or https:// address"},
        {SERVER, "client-certificate-data: " PEM,
         "config:2: user 'u': there is a client-certificate but no client-key"},
        {SERVER, "token: t, username: u", "a token and a username"},
        {SERVER, EXEC "}, auth-provider: {name: oidc}", "exec and auth-provider"},
        {SERVER, "exec: {command: x, apiVersion: " V1 "alpha1}", "is not supported"},
        {SERVER, "exec: {command: x, apiVersion: " V1 "}", "interactiveMode"},
        {SERVER, "auth-provider: {name: gcp}", "gke-gcloud-auth-plugin"},
        {SERVER, "auth-provider: {name: azure}", "kubelogin"},
        {SERVER, "as-groups: [g]", "needs a user too"},
        {SERVER, "as: \"a\\r\\nb: c\"", "control character"},
    };
    FOR_EACH_IN (row, cases) {
        bool resolved = resolve_entries((*row)[0], (*row)[1], (struct connection_flags){0});
        expect_part((*row)[1], resolved ? NULL : err.message, (*row)[2]);
    }
}

Test(connection, flags_replace_fields_and_what_goes_with_them)
{
    struct connection_flags flags = {
        .server = "https://b.test", .insecure = true, .request_timeout = "3"};
    cr_assert(
        resolve_entries(SERVER ", tls-server-name: x, certificate-authority: absent", "", flags));
    cr_expect(!connection.tls_server_name && !connection.ca && connection.insecure);
    cr_expect_eq(connection.request_timeout, 3000);
    expect_text("namespace", connection.namespace, "default");
}

Test(connection, impersonation_becomes_headers)
{
    cr_assert(resolve_entries(
        SERVER, "as: a, as-uid: '1', as-groups: [g, h], as-user-extra: {a.io/b%: [v]}",
        (struct connection_flags){.as = "b"}));
    expect_text("headers", joined(connection.impersonation),
                "Impersonate-Uid: 1|Impersonate-Group: g|Impersonate-Group: h|"
                "Impersonate-Extra-a.io%2Fb%25: v|Impersonate-User: b");
}

Test(connection, chooses_among_credentials)
{
    static const char *const cases[][3] = {
        {"", NULL, NULL},
        {"token: a", "flag", "Bearer flag"},
        {"token: a, tokenFile: t", "flag", "Bearer file"},
        {"token: a, tokenFile: absent", NULL, "Bearer a"},
        {"username: a, password: b", NULL, "Basic YTpi"},
        {EXEC "}", NULL, "Bearer exec"},
        {EXEC "}", "flag", "Bearer flag"},
        {"token: \"a\\nb\"", NULL, "the token holds a line break or control character"},
    };
    save(".kube/t", " file\r\n");
    save_login("\"token\": \"exec\"");
    FOR_EACH_IN (row, cases)
        expect_text((*row)[0],
                    authorization_of((*row)[0], (struct connection_flags){.token = (*row)[1]}),
                    (*row)[2]);
    expect_text("plain HTTP",
                authorization_of("token: a", (struct connection_flags){.server = "a.test"}), NULL);
}

Test(connection, an_oidc_token_serves_until_just_before_it_expires)
{
    static const struct {
        long long seconds_left;
        const char *outcome;
    } cases[] = {{3600, "Bearer h."}, {5, "has expired"}};
    FOR_EACH_IN (row, cases) {
        const char *claims =
            text_format(scratch(), "{\"exp\": %lld}", clock_wall() / SECOND + row->seconds_left);
        const char *user = text_format(scratch(),
                                       "auth-provider: {name: oidc, config: {client-id: a, "
                                       "idp-issuer-url: b, id-token: h.%s.s}}",
                                       base64_encode(scratch(), claims, strlen(claims)));
        expect_part(claims, authorization_of(user, (struct connection_flags){0}), row->outcome);
    }
}

Test(connection, a_credential_plugin_is_told_about_the_cluster_if_it_asks)
{
    save_login("\"token\": \"t\"");
    authorization_of(EXEC ", provideClusterInfo: true}",
                     (struct connection_flags){.insecure = true});
    expect_text("info", content_of("info"),
                "{\"kind\":\"ExecCredential\",\"apiVersion\":\"" V1
                "\",\"spec\":{\"cluster\":{\"server\":"
                "\"https://a.test\",\"insecure-skip-tls-verify\":true},\"interactive\":false}}");
}

Test(connection, a_credential_plugin_that_fails_is_explained)
{
    static const char *const cases[][2] = {
        {"", "neither a token nor a certificate"},
        {"\"clientKeyData\": \"k\"", "only one of a certificate and its key"},
        {"\"token\": \"t\", \"expirationTimestamp\": \"soon\"", "not an RFC 3339 time"},
        {"]broken", "did not print an ExecCredential"},
    };
    expect_part("absent",
                authorization_of(EXEC ", installHint: \"Get\\nit\"}", (struct connection_flags){0}),
                "was not found. Get it");
    FOR_EACH_IN (row, cases) {
        save_login((*row)[0]);
        expect_part((*row)[0], authorization_of(EXEC "}", (struct connection_flags){0}), (*row)[1]);
    }
}

Test(connection, a_credential_plugin_may_answer_in_yaml_or_without_a_kind)
{
    static const char *const cases[][2] = {
        {"kind: ExecCredential\napiVersion: " V1 "\nstatus:\n  token: t\n", "Bearer t"},
        {"{\"apiVersion\": \"" V1 "\", \"status\": {\"token\": \"t\"}}", "Bearer t"},
        {"{kind: Pod, apiVersion: " V1 ", status: {token: t}}", "did not print an ExecCredential"},
        {"Please log in", "did not print an ExecCredential"},
    };
    static const char user[] =
        "exec: {apiVersion: " V1 ", interactiveMode: Never, command: cat, args: [reply]}";
    FOR_EACH_IN (row, cases) {
        save("reply", (*row)[0]);
        expect_part((*row)[0], authorization_of(user, (struct connection_flags){0}), (*row)[1]);
    }
}

Test(connection, a_kuberc_can_forbid_a_credential_plugin)
{
    static const char *const cases[][2] = {
        {"kind: Preference", "Bearer t"},
        {"credentialPluginPolicy: DenyAll", "is not allowed"},
        {"credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{name: sh}]",
         "is not allowed"},
        {"credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{name: login}]",
         "Bearer t"},
        {"[", "cannot tell whether"},
    };
    save_login("\"token\": \"t\"");
    setenv("PATH", text_format(scratch(), "%s/.kube:/bin", sandbox), 1);
    FOR_EACH_IN (row, cases) {
        save(".kube/kuberc", (*row)[0]);
        expect_part((*row)[0], authorization_of(EXEC "}", (struct connection_flags){0}), (*row)[1]);
    }
}

Test(connection, requests_that_are_rejected_together_share_one_renewal)
{
    struct credentials credentials = {.connection = &connection};
    save_login("\"token\": \"t\"");
    cr_assert(resolve_entries(SERVER, EXEC "}", (struct connection_flags){0}));
    for (int request = 0; request < 3; request++) {
        cr_assert(credentials_update(&credentials, NEVER, &err));
        cr_assert(credentials_rejected(&credentials, 1));
    }
    expect_text("runs", content_of("runs"), "..");
    credentials_free(&credentials);
}
