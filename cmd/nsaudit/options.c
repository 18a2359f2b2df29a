/* The flags of nsaudit, and which of them go together. */
#include "cmd/nsaudit/audit.h"
#include "common/base/escape.h"
#include "common/base/file.h"
#include "common/base/url_text.h"
#include "common/data/renderer.h"

#define FIELD(name) offsetof(struct audit_options, name)

/* clang-format off */
const struct option audit_option_table[] = {
    {"filename", 'f', OPTION_CSV, FIELD(files), "FILE", "A file, directory, URL or - (stdin)",
     .completes = COMPLETE_FILES, .heading = "Audit files for the namespace of -n, without a cluster"},
    {"recursive", 'R', OPTION_BOOL, FIELD(recursive), NULL, "With -f, read subdirectories too"},
    {"chart", 0, OPTION_LIST, FIELD(charts), "CHART", "What 'helm template' renders",
     .completes = COMPLETE_FILES},
    {"kustomize", 'k', OPTION_LIST, FIELD(kustomizations), "DIR", "What 'kubectl kustomize' builds",
     .completes = COMPLETE_DIRECTORIES},
    {"repo", 0, OPTION_LIST, FIELD(repositories), "DIR", "Every chart, kustomization and manifest in it",
     .completes = COMPLETE_DIRECTORIES},
    {"source", 0, OPTION_LIST, FIELD(sources), "DIR", "Also search this code for a fixed namespace",
     .completes = COMPLETE_DIRECTORIES},
    {"exclude", 0, OPTION_LIST, FIELD(excludes), "GLOB", "With --repo or --source, leave out these paths"},

    {"release", 0, OPTION_TEXT, FIELD(release), "NAME", "This Helm release; with --chart, the name to use",
     .completes = COMPLETE_RELEASES, .heading = "Audit a cluster, by default the namespace of -n"},
    {"all-namespaces", 'A', OPTION_BOOL, FIELD(all_namespaces), NULL, "The whole cluster"},

    {"fix", 0, OPTION_BOOL, FIELD(fix), NULL, "Make the safe fixes; fixed files go to stdout",
     .heading = "Fix the errors"},
    {"in-place", 0, OPTION_BOOL, FIELD(in_place), NULL, "With --fix, rewrite the files"},
    {"yes", 'y', OPTION_BOOL, FIELD(yes), NULL, "With --fix, patch the cluster without asking"},
    {"dry-run", 0, OPTION_BOOL, FIELD(dry_run), NULL, "With --fix, only show the changes"},

    {"notes", 0, OPTION_BOOL, FIELD(notes), NULL, "Show the notes, which are otherwise only counted",
     .heading = "Choose what is reported"},
    {"ignore-file", 0, OPTION_TEXT, FIELD(ignore_file), "FILE", "Accept the findings that this file lists",
     .completes = COMPLETE_FILES},
    {0},
};
/* clang-format on */

static int count_inputs(const struct audit_options *options)
{
    int count = 0;
    if (options->files.count)
        count++;
    if (options->charts.count)
        count++;
    if (options->kustomizations.count)
        count++;
    return count + (int)options->repositories.count;
}

bool audits_files(const struct audit_options *options)
{
    return count_inputs(options) > 0;
}

bool prints_fixed_text(const struct audit_options *options)
{
    if (options->in_place || options->dry_run)
        return false;
    return options->fix && audits_files(options);
}

static bool can_be_replaced(const struct strings *paths)
{
    FOR_EACH (path, paths)
        if (text_starts_with(*path, "http://") || text_starts_with(*path, "https://"))
            return false;
    bool is_only_stdin = paths->count == 1 && strings_contain(paths, "-");
    return paths->count > 0 && !is_only_stdin;
}

static bool sets_namespace(const struct strings *helm_arguments)
{
    FOR_EACH (word, helm_arguments)
        if (text_starts_with(*word, "-n") || text_equal(*word, "--namespace") ||
            text_starts_with(*word, "--namespace="))
            return true;
    return false;
}

static const char *argument_mistake(struct arena *arena, const char *path)
{
    const char *word = shell_command(arena, "%s", path);
    if (file_exists(path_join(arena, path, "Chart.yaml")))
        return text_format(arena, "%s is a chart; use --chart %s", path, word);
    if (kustomization_file(arena, path))
        return text_format(arena, "%s is a kustomization; use -k %s", path, word);
    if (file_exists(path_join(arena, path, ".git")))
        return text_format(arena, "%s is a repository; use --repo %s", path, word);
    if (file_exists(path))
        return text_format(arena, "manifests follow a flag; use -f %s", word);
    return text_format(
        arena,
        "%s needs a flag before it: -n for a namespace, -f for files, or --chart for a chart",
        url_without_secrets(arena, path));
}

/* What is wrong with the flags that say what to audit, or NULL. */
static const char *input_mistake(const struct audit *audit)
{
    const struct run *run = audit->run;
    const struct audit_options *options = audit->options;
    if (run->arguments.count)
        return argument_mistake(run->arena, run->arguments.items[0]);
    if (options->files.count && options->charts.count)
        return "-f names manifests; Helm's flags follow '--', as in '--chart CHART -- -f "
               "values.yaml'";
    if (count_inputs(options) > 1)
        return "give only one of -f, --chart, -k and --repo, and --repo only once";
    if (options->excludes.count && !options->repositories.count && !options->sources.count)
        return "--exclude needs --repo or --source";
    if (audit->namespace && !is_dns_label(audit->namespace))
        return "-n takes the name of a namespace: lower-case letters, digits and '-'";
    if (run->passed_on.count && !options->charts.count && !options->kustomizations.count)
        return "what follows '--' is for Helm or Kustomize, and needs --chart or -k";
    if (sets_namespace(&run->passed_on))
        return "give -n before '--', so that the audit knows it too";
    if (options->recursive && !options->files.count)
        return "-R needs -f";
    bool names_a_part = audits_files(options) || options->release;
    if (options->all_namespaces && names_a_part)
        return "-A audits the whole cluster, so it takes no -f, --chart, -k, --repo or --release";
    if (options->release && audits_files(options) && !options->charts.count)
        return "--release goes with --chart, or alone";
    return NULL;
}

/* What is wrong with --fix and the flags that go with it, or NULL. */
static const char *fix_mistake(const struct audit *audit)
{
    const struct audit_options *options = audit->options;
    if (!options->fix) {
        if (options->in_place || options->yes || options->dry_run)
            return "--in-place, --yes and --dry-run need --fix";
        return NULL;
    }
    if (options->repositories.count)
        return "--fix cannot edit a repository; edit the lines that the findings name";
    if (options->kustomizations.count)
        return "--fix cannot edit a kustomization; pipe the built text to 'kubectl nsaudit -f - -n "
               "NS --fix'";
    if (options->charts.count && prints_fixed_text(options))
        return "--fix cannot edit templates; add --in-place to fix the files under crds/, or pipe "
               "the rendered text to 'kubectl nsaudit -f - -n NS --fix'";
    FOR_EACH (chart, &options->charts)
        if (!file_is_directory(*chart))
            return "--fix needs the chart's directory; 'helm pull --untar' gives it";
    if (audits_files(options) && !audit->namespace)
        return "--fix needs -n, the namespace that the files are meant for";
    if (options->in_place && !options->charts.count && !can_be_replaced(&options->files))
        return "--in-place needs -f with files on disk";
    if (prints_fixed_text(options) && !report_is_text(&audit->run->report))
        return "stdout carries the fixed text, so -o needs --in-place or --dry-run";
    return NULL;
}

bool check_usage(const struct audit *audit)
{
    const char *mistake = input_mistake(audit);
    if (!mistake)
        mistake = fix_mistake(audit);
    if (mistake)
        return run_fail(audit->run, &USAGE, "%s", mistake);
    return true;
}

const char *fix_command(const struct audit *audit, struct audit_scope scope)
{
    struct run *run = audit->run;
    struct buf command = buf_new(run->arena);
    buf_add(&command, "kubectl nsaudit");
    if (scope.namespace)
        shell_command_add(&command, " -n %s", scope.namespace);
    else
        buf_add(&command, " -A");
    if (scope.release)
        shell_command_add(&command, " --release %s", scope.release);

    /* If this run has --fix and leaves a patch unsent, what is missing is consent. */
    struct audit_options again = {
        .fix = true,
        .yes = audit->options->fix,
        .ignore_file = audit->options->ignore_file,
    };
    struct option_group group = {audit_option_table, &again};
    buf_add(&command, command_line_format(run->arena, group, NULL));
    FOR_EACH (code, &run->flags.allow)
        shell_command_add(&command, " --allow %s", *code);
    return buf_text(&command);
}
