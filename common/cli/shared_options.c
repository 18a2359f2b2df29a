#include "common/cli/shared_options.h"

#include "common/base/escape.h"

#include <string.h>

#define GENERAL(field) offsetof(struct general_flags, field)
#define CONNECTION(field) offsetof(struct connection_flags, field)

/* clang-format off */
const struct option general_options[] = {
    {"output", 'o', OPTION_TEXT, GENERAL(output), "FORMAT", "Output format",
     .initial = "text", .completes = COMPLETE_FORMATS},
    {"allow", 0, OPTION_CSV, GENERAL(allow), "CODE[:NS/NAME]", "Turn such findings into notes; * is any name",
     .completes = COMPLETE_CODES},
    {"strict", 0, OPTION_BOOL, GENERAL(strict), NULL, "Turn warnings into errors"},
    {"quiet", 'q', OPTION_BOOL, GENERAL(quiet), NULL, "Print only errors and warnings"},
    {"v", 'v', OPTION_INT, GENERAL(verbosity), "LEVEL", "Log retries from 2, and requests from 6"},
    {"help", 'h', OPTION_BOOL, GENERAL(help), NULL, "Show help"},
    {"version", 0, OPTION_BOOL, GENERAL(version), NULL, "Show the version"},
    {0},
};

const struct option connection_options[] = {
    {"kubeconfig", 0, OPTION_TEXT, CONNECTION(kubeconfig), "FILE", "The kubeconfig to use",
     .completes = COMPLETE_FILES},
    {"context", 0, OPTION_LIST, CONNECTION(contexts), "NAME", "The kubeconfig context to use",
     .completes = COMPLETE_CONTEXTS},
    {"namespace", 'n', OPTION_TEXT, CONNECTION(namespace), "NS", "The namespace",
     .completes = COMPLETE_NAMESPACES},
    {"cluster", 0, OPTION_TEXT, CONNECTION(cluster), "NAME", "The kubeconfig cluster to use",
     .completes = COMPLETE_CLUSTERS},
    {"user", 0, OPTION_TEXT, CONNECTION(user), "NAME", "The kubeconfig user to use",
     .completes = COMPLETE_USERS},
    {"server", 's', OPTION_TEXT, CONNECTION(server), "URL", "The API server's address"},
    {"certificate-authority", 0, OPTION_TEXT, CONNECTION(certificate_authority), "FILE",
     "The only CA to trust", .completes = COMPLETE_FILES},
    {"insecure-skip-tls-verify", 0, OPTION_BOOL, CONNECTION(insecure), NULL,
     "Do not check the server's certificate"},
    {"tls-server-name", 0, OPTION_TEXT, CONNECTION(tls_server_name), "NAME",
     "The name to expect in the server's certificate"},
    {"disable-compression", 0, OPTION_BOOL, CONNECTION(disable_compression), NULL,
     "Do not ask for compressed replies"},
    {"request-timeout", 0, OPTION_TEXT, CONNECTION(request_timeout), "DURATION",
     "Limit on one try of one request"},
    {"token", 0, OPTION_TEXT, CONNECTION(token), "TOKEN", "A bearer token"},
    {"client-certificate", 0, OPTION_TEXT, CONNECTION(client_certificate), "FILE",
     "A client certificate", .completes = COMPLETE_FILES},
    {"client-key", 0, OPTION_TEXT, CONNECTION(client_key), "FILE", "The client certificate's key",
     .completes = COMPLETE_FILES},
    {"username", 0, OPTION_TEXT, CONNECTION(username), "NAME", "A user name for basic authentication"},
    {"password", 0, OPTION_TEXT, CONNECTION(password), "TEXT", "A password for basic authentication"},
    {"as", 0, OPTION_TEXT, CONNECTION(as), "USER", "Act as this user"},
    {"as-uid", 0, OPTION_TEXT, CONNECTION(as_uid), "UID", "Act as this user ID"},
    {"as-group", 0, OPTION_LIST, CONNECTION(as_groups), "GROUP", "Act as a member of this group"},
    {"as-user-extra", 0, OPTION_LIST, CONNECTION(as_user_extra), "KEY=VALUE",
     "Act with this extra attribute"},
    {"kuberc", 0, OPTION_TEXT, CONNECTION(kuberc), "FILE",
     "The kuberc that says which credential plugins may run", .completes = COMPLETE_FILES},
    {"cache-dir", 0, OPTION_IGNORED},
    {"log-flush-frequency", 0, OPTION_IGNORED},
    {"match-server-version", 0, OPTION_IGNORED, .bare = "true"},
    {"profile", 0, OPTION_IGNORED},
    {"profile-output", 0, OPTION_IGNORED},
    {"vmodule", 0, OPTION_IGNORED},
    {"warnings-as-errors", 0, OPTION_IGNORED, .bare = "true"},
    {0},
};
/* clang-format on */

static void add_flag(struct buf *command, const char *flag, const char *value)
{
    if (!flag || text_is_empty(value))
        return;
    buf_format(command, " --%s", flag);
    shell_command_add(command, " %s", value);
}

static void add_flags(struct buf *command, bool is_helm, const struct connection_flags *flags,
                      const char *context)
{
    const struct {
        const char *kubectl, *helm, *value;
    } carried[] = {
        {"kubeconfig", "kubeconfig", flags->kubeconfig},
        {"context", "kube-context", context},
        {"cluster", NULL, flags->cluster},
        {"user", NULL, flags->user},
        {"server", "kube-apiserver", text_contains(flags->server, "@") ? NULL : flags->server},
        {"certificate-authority", "kube-ca-file", flags->certificate_authority},
        {"tls-server-name", "kube-tls-server-name", flags->tls_server_name},
        {"client-certificate", NULL, flags->client_certificate},
        {"client-key", NULL, flags->client_key},
        {"as", "kube-as-user", flags->as},
        {"as-uid", NULL, flags->as_uid},
    };
    FOR_EACH_IN (row, carried)
        add_flag(command, is_helm ? row->helm : row->kubectl, row->value);
    FOR_EACH (group, &flags->as_groups)
        add_flag(command, is_helm ? "kube-as-group" : "as-group", *group);
    if (flags->insecure)
        buf_format(command, " --%sinsecure-skip-tls-verify", is_helm ? "kube-" : "");
}

/* Where the first of `markers` starts outside quotes, or the length of `text`. */
static size_t find_unquoted(const char *text, const char *const *markers)
{
    bool quoted = false;
    bool escapes = true; /* a backslash counts outside quotes, and within $'...' */
    size_t at = 0;
    for (; text[at]; at++) {
        for (const char *const *marker = markers; !quoted && *marker; marker++)
            if (text_starts_with(text + at, *marker))
                return at;
        if (escapes && text[at] == '\\' && text[at + 1]) {
            at++;
        } else if (text[at] == '\'') {
            quoted = !quoted;
            bool after_dollar = at > 0 && text[at - 1] == '$';
            escapes = !quoted || after_dollar;
        }
    }
    return at;
}

static bool names_context(const char *command)
{
    size_t at = find_unquoted(
        command, CHOICES(" --context ", " --context=", " --kube-context ", " --kube-context="));
    return command[at] != '\0';
}

/* `simple` is one program with its arguments. */
static void add_with_flags(struct buf *carried, const char *simple,
                           const struct connection_flags *flags, const char *context)
{
    buf_add(carried, simple);
    bool is_helm = text_starts_with(simple, "helm ");
    if (!is_helm && !text_starts_with(simple, "kubectl "))
        return;
    if (names_context(simple)) {
        /* The other flags were meant for one cluster, and would override another context. */
        const struct connection_flags only_kubeconfig = {.kubeconfig = flags->kubeconfig};
        add_flags(carried, is_helm, &only_kubeconfig, NULL);
    } else {
        add_flags(carried, is_helm, flags, context);
    }
}

const char *carry_flags(struct arena *arena, const char *command,
                        const struct connection_flags *flags, const char *context)
{
    struct buf carried = buf_new(arena);
    while (*command) {
        size_t length = find_unquoted(command, CHOICES(" -- ", " &", " |", " >", ";"));
        add_with_flags(&carried, text_copy_bytes(arena, command, length), flags, context);
        command += length;
        length = strspn(command, " &|>;-");
        buf_add_bytes(&carried, command, length);
        command += length;
    }
    return buf_text(&carried);
}
