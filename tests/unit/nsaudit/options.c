#include "cmd/nsaudit/audit.h"

#include <criterion/criterion.h>

static struct audit audit_from(struct arena *arena, const char *flags)
{
    struct run *run = run_new(arena, "nsaudit");
    struct audit_options *options = NEW(arena, struct audit_options);
    const struct option_group groups[] = {
        {audit_option_table, options},
        {general_options, &run->flags},
        {connection_options, &run->connection_flags},
    };
    struct strings words = strings_split(arena, flags, ' ');
    struct command_line line = {0};
    struct error err;
    cr_assert(options_parse(arena, groups, COUNT_OF(groups), &words, &line, &err), "%s", flags);
    run->arguments = line.arguments;
    run->passed_on = line.passed_on;
    return (struct audit){
        .run = run,
        .options = options,
        .namespace = run->connection_flags.namespace,
    };
}

Test(options, flags_that_contradict_each_other_are_refused)
{
    static const struct {
        const char *flags, *complaint;
    } cases[] = {
        {"app.yaml", "app.yaml needs a flag before it"},
        {"--chart . -f app.yaml", "Helm's flags follow '--'"},
        {"-f app.yaml -k .", "only one of"},
        {"-f app.yaml -n A", "-n takes the name"},
        {"-f app.yaml -- --set a=b", "needs --chart or -k"},
        {"--chart . -- -n a", "give -n before"},
        {"--chart . -- --namespace=a", "give -n before"},
        {"-R", "-R needs -f"},
        {"--repo a --repo b", "--repo only once"},
        {"--repo . --fix", "cannot edit a repository"},
        {"-f app.yaml --exclude x", "--exclude needs"},
        {"-A --release x", "-A audits the whole cluster"},
        {"-A -f app.yaml", "-A audits the whole cluster"},
        {"-k . --release x", "--release goes with --chart"},
        {"-f app.yaml --in-place", "need --fix"},
        {"--yes", "need --fix"},
        {"--dry-run", "need --fix"},
        {"--chart . --fix", "cannot edit templates"},
        {"-k . --fix", "cannot edit a kustomization"},
        {"--chart . --fix --in-place", "--fix needs -n"},
        {"--chart repo/absent -n a --fix --in-place", "needs the chart's directory"},
        {"-f app.yaml --fix", "--fix needs -n"},
        {"--fix --in-place", "files on disk"},
        {"-f - -n a --fix --in-place", "files on disk"},
        {"-f app.yaml,https://example.com/a -n a --fix --in-place", "files on disk"},
        {"-f app.yaml -n a --fix -o json", "stdout carries the fixed text"},

        {"-f -,app.yaml -n a --fix --in-place -o json"},
        {"-f app.yaml -n a --fix --dry-run -o json"},
        {"--chart . --release x -n a -- --set a=b"},
        {"--chart . -n a --fix --in-place"},
        {"-k a -k b -- --enable-helm"},
        {"-A -n a --fix --yes -o json"},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct audit audit = audit_from(arena, row->flags);
        cr_assert_eq(check_usage(&audit), !row->complaint, "%s", row->flags);
        if (row->complaint)
            cr_expect(text_contains(audit.run->report.findings.items[0].message, row->complaint),
                      "%s", row->flags);
    }
    arena_free(arena);
}

Test(options, the_suggested_fix_repeats_what_limits_the_audit)
{
    static const struct {
        const char *flags;
        struct audit_scope scope;
        const char *command;
    } cases[] = {
        {"-A --notes", {0}, "kubectl nsaudit -A --fix"},
        {"--fix --dry-run", {"edge"}, "kubectl nsaudit -n edge --fix --yes"},
        {"--release yurt", {"edge", "yurt"}, "kubectl nsaudit -n edge --release yurt --fix"},
        {"--ignore-file a;b --allow x,y",
         {"edge"},
         "kubectl nsaudit -n edge --fix --ignore-file='a;b' --allow x --allow y"},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct audit audit = audit_from(arena, row->flags);
        cr_expect_str_eq(fix_command(&audit, row->scope), row->command);
    }
    arena_free(arena);
}
