/* kubectl nsaudit: finds and mends references to the wrong namespace. */
#include "cmd/nsaudit/audit.h"
#include "cmd/nsaudit/model/codes.h"
#include "common/base/limits.h"
#include "common/cli/plugin.h"

#define FIELD(name) offsetof(struct audit_options, name)

/* clang-format off */
static const struct option option_table[] = {
    {"filename", 'f', OPTION_CSV, FIELD(files), "FILE", "Audit a file, directory, URL or - (stdin)",
     .completes = COMPLETE_FILES},
    {"recursive", 'R', OPTION_BOOL, FIELD(recursive), NULL, "Also read the directories in a directory"},
    {"chart", 0, OPTION_TEXT, FIELD(chart), "CHART", "Audit what 'helm template' renders",
     .completes = COMPLETE_FILES},
    {"kustomize", 'k', OPTION_TEXT, FIELD(kustomization), "DIR", "Audit what 'kubectl kustomize' builds",
     .completes = COMPLETE_DIRECTORIES},
    {"release", 0, OPTION_TEXT, FIELD(release), "NAME", "The Helm release to audit, or to render as",
     .completes = COMPLETE_RELEASES},
    {"all-namespaces", 'A', OPTION_BOOL, FIELD(all_namespaces), NULL, "Audit the whole cluster"},
    {"fix", 0, OPTION_BOOL, FIELD(fix), NULL, "Mend what is safe to; files go to stdout"},
    {"in-place", 0, OPTION_BOOL, FIELD(in_place), NULL, "With --fix, replace the files"},
    {"yes", 'y', OPTION_BOOL, FIELD(yes), NULL, "With --fix, patch the cluster without asking"},
    {"dry-run", 0, OPTION_BOOL, FIELD(dry_run), NULL, "With --fix, only show the changes"},
    {"ignore-file", 0, OPTION_TEXT, FIELD(ignore_file), "FILE", "Accept the findings that it lists",
     .completes = COMPLETE_FILES},
    {"notes", 0, OPTION_BOOL, FIELD(notes), NULL, "Show notes too"},
    {0},
};
/* clang-format on */

static bool has_url(const struct strings *paths)
{
    FOR_EACH (path, paths)
        if (text_starts_with(*path, "http://") || text_starts_with(*path, "https://"))
            return true;
    return false;
}

static bool sets_namespace(const struct strings *helm_arguments)
{
    FOR_EACH (word, helm_arguments)
        if (text_starts_with(*word, "-n") || text_equal(*word, "--namespace") ||
            text_starts_with(*word, "--namespace="))
            return true;
    return false;
}

static bool check_usage(const struct audit *audit, int inputs)
{
    struct run *run = audit->run;
    const struct audit_options *options = audit->options;
    bool has_files = options->files.count > 0;
    bool only_stdin = options->files.count == 1 && strings_contain(&options->files, "-");
    const struct {
        bool holds;
        const char *complaint;
    } mistakes[] = {
        {run->arguments.count > 0, "there are no arguments; name files with -f, a chart with "
                                   "--chart, or a namespace with -n"},
        {has_files && options->chart,
         "-f names manifests; Helm's flags follow '--', as in '--chart CHART -- -f values.yaml'"},
        {inputs > 1, "give only one of -f, --chart and -k"},
        {audit->namespace && !is_dns_label(audit->namespace),
         "-n takes the name of a namespace: lower-case letters, digits and '-'"},
        {run->passed_on.count && !options->chart,
         "what follows '--' is for Helm, and needs --chart"},
        {sets_namespace(&run->passed_on), "give -n before '--', so that the audit knows it too"},
        {options->recursive && !has_files, "-R needs -f"},
        {options->all_namespaces && (inputs || options->release),
         "-A audits the whole cluster, so it takes no -f, --chart, -k or --release"},
        {options->release && inputs && !options->chart, "--release goes with --chart, or alone"},
        {!options->fix && (options->in_place || options->yes || options->dry_run),
         "--in-place, --yes and --dry-run need --fix"},
        {options->fix && inputs && !has_files, "--fix cannot edit templates; pipe the rendered "
                                               "text to 'kubectl nsaudit -f - -n NS --fix'"},
        {options->fix && has_files && !audit->namespace,
         "--fix needs -n, the namespace that the files are meant for"},
        {options->in_place && (!has_files || only_stdin || has_url(&options->files)),
         "--in-place needs -f with files on disk"},
        {options->fix && has_files && !options->in_place && !options->dry_run &&
             !report_is_text(&run->report),
         "stdout carries the mended text, so -o needs --in-place or --dry-run"},
    };
    FOR_EACH_IN (mistake, mistakes)
        if (mistake->holds)
            return run_fail(run, &USAGE, "%s", mistake->complaint);
    return true;
}

static bool read_ignore_file(struct audit *audit)
{
    struct arena *arena = audit->run->arena;
    struct error err;
    if (!audit->options->ignore_file)
        return true;
    const struct source *source =
        source_read(arena, audit->options->ignore_file, MAX_CONFIG_BYTES, &err);
    return (source && ignore_parse(arena, source, &audit->ignored, &err)) ||
           run_fail(audit->run, &BAD_INPUT, "%s", err.message);
}

static void run_audit(struct run *run)
{
    const struct audit_options *options = run->options;
    struct audit audit = {run, options, run->connection_flags.namespace};
    int inputs = (options->files.count > 0) + !!options->chart + !!options->kustomization;
    run->report.hides_notes = !options->notes;
    if (options->fix && inputs && !options->in_place && !options->dry_run)
        run->report.stream = stderr;

    if (check_usage(&audit, inputs) && read_ignore_file(&audit)) {
        if (inputs)
            audit_files(&audit);
        else
            audit_cluster(&audit);
    }
    audit_print_for_ci(&audit);
}

static const struct example examples[] = {
    {"Can this chart be installed in any namespace?", "kubectl nsaudit --chart ./chart"},
    {"Audit it with your values", "kubectl nsaudit --chart ./chart -n edge -- -f values.yaml"},
    {"Mend manifests for the namespace edge",
     "kubectl nsaudit -f deploy/ -n edge --fix --in-place"},
    {"Audit a live release, and mend it", "kubectl nsaudit -n edge --release yurt --fix"},
    {0},
};

static const struct command command = {
    .summary = "Find and mend references to the wrong namespace, in files, charts and clusters.",
    .usage = CHOICES("-f FILE|DIR|- [-R] [-n NS] [--fix [--in-place]]",
                     "--chart CHART [-n NS] [--release NAME] [-- HELM ARGS]", "-k DIR [-n NS]",
                     "[-n NS | -A] [--release NAME] [--fix [--yes]]"),
    .examples = examples,
    .options = option_table,
    .options_size = sizeof(struct audit_options),
    .formats = CHOICES("sarif", "github"),
    .passes_on = "Helm",
    .run = run_audit,
};

static const struct plugin plugin = {
    .name = "nsaudit",
    .summary = "Find and mend references to the wrong namespace, in files, charts and clusters.",
    .commands = (const struct command *const[]){&command, NULL},
    .finding_types = finding_types,
    .exit_codes = {"no error remains", "an error was found", "could not tell"},
};

int main(int argc, char **argv)
{
    return plugin_main(&plugin, argc, argv);
}
