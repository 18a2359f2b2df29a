#include "common/cli/shared_options.h"
#include "tests/unit/common/check.h"

struct fields {
    const char *namespace, *dry_run;
    bool recursive;
    struct strings files;
    millis timeout;
};

#define FIELD(name) offsetof(struct fields, name)

static const struct option table[] = {
    {"namespace", 'n', OPTION_TEXT, FIELD(namespace), .initial = "-"},
    {"dry-run", 0, OPTION_TEXT, FIELD(dry_run), .initial = "none", .bare = "client",
     .choices = CHOICES("none", "client", "server")},
    {"recursive", 'R', OPTION_BOOL, FIELD(recursive)},
    {"filename", 'f', OPTION_CSV, FIELD(files)},
    {"timeout", 0, OPTION_DURATION, FIELD(timeout), .initial = "1s"},
    {0},
};

/* The fields in the order above, then the arguments and what is passed on; or the error. */
static const char *parsed(const char *typed)
{
    struct fields got = {0};
    struct strings words = strings_split(scratch(), typed, ' ');
    struct command_line line = {0};
    struct error err;
    if (!options_parse(scratch(), &(struct option_group){table, &got}, 1, &words, &line, &err))
        return text_copy(scratch(), err.message);
    return text_format(scratch(), "%s %s %d [%s] %d [%s] [%s]", got.namespace, got.dry_run,
                       got.recursive, joined(got.files), (int)got.timeout, joined(line.arguments),
                       joined(line.passed_on));
}

Test(options, take_kubectls_syntax)
{
    static const char *const cases[][2] = {
        {"", "- none 0 [] 1000 [] []"},
        {"a --namespace=x=y b --timeout 2m", "x=y none 0 [] 120000 [a|b] []"},
        {"-nfoo -Rf - -f=a,b", "foo none 1 [-|a|b] 1000 [] []"},
        {"-n a -n b -R --recursive=false", "b none 0 [] 1000 [] []"},
        {"--dry-run server", "- client 0 [] 1000 [server] []"},
        {"--dry-run=True", "- client 0 [] 1000 [] []"},
        {"--dry-run=unchanged", "- client 0 [] 1000 [] []"},
        {"--dry-run --dry-run=0", "- none 0 [] 1000 [] []"},
        {"--dry_run=server - -- -n --", "- server 0 [] 1000 [-] [-n|--]"},
        {"--namspace=secret", "unknown flag --namspace; did you mean --namespace?"},
        {"-namespace x", "unknown flag -namespace; did you mean --namespace?"},
        {"-z --other", "unknown flag -z; see --help"},
        {"-r", "unknown flag -r; did you mean -R?"},
        {"--n a", "unknown flag --n; did you mean -n?"},
        {"---", "unknown flag ---; see --help"},
        {"--dry-run=mode=Server", "--dry-run takes one of none, client, server, not 'mode=Server'; "
                                  "did you mean 'server'?"},
        {"-n", "--namespace needs a value"},
        {"--timeout=30", "--timeout takes a duration with a unit, such as 30s or 5m, not '30'"},
        {"--recursive=no", "--recursive takes true or false, not 'no'"},
        {"--filename=", "--filename is empty; is a shell variable unset?"},
        {"--dry-run=sever",
         "--dry-run takes one of none, client, server, not 'sever'; did you mean 'server'?"},
    };
    FOR_EACH_IN (row, cases)
        expect_text((*row)[0], parsed((*row)[0]), (*row)[1]);
}

Test(options, a_suggested_command_reaches_the_same_cluster_without_secrets)
{
    static const char *const cases[][2] = {
        {"kubectl get po", "kubectl get po --context 'my prod' --as bob"},
        {"helm list | grep x", "helm list --kube-context 'my prod' --kube-as-user bob | grep x"},
        {"kubectl a >f && kubectl b -- c", "kubectl a --context 'my prod' --as bob >f && kubectl b "
                                           "--context 'my prod' --as bob -- c"},
        {"kubectl a 'b'\\'' | c'", "kubectl a 'b'\\'' | c' --context 'my prod' --as bob"},
        {"kubectl a --context dev", "kubectl a --context dev"},
        {"kubectl a my-context -n b", "kubectl a my-context -n b --context 'my prod' --as bob"},
        {"kubectl a ' --context b'", "kubectl a ' --context b' --context 'my prod' --as bob"},
        {"kubectl a $'\\' | b'; ls", "kubectl a $'\\' | b' --context 'my prod' --as bob; ls"},
        {"ls", "ls"},
    };
    struct connection_flags flags = {
        .as = "bob", .token = "secret", .password = "secret", .server = "https://u:secret@a.test"};
    FOR_EACH_IN (row, cases)
        expect_text((*row)[0], carry_flags(scratch(), (*row)[0], &flags, "my prod"), (*row)[1]);
}
