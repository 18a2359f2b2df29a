/* kubectl nsaudit: finds and fixes references to the wrong namespace. */
#include "cmd/nsaudit/audit.h"
#include "cmd/nsaudit/gather/gather.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/report/report.h"
#include "common/base/url_text.h"
#include "common/cli/plugin.h"

static void audit_input(struct audit *audit)
{
    const struct audit_options *options = audit->options;
    if (options->ignore_file) {
        if (!read_ignore_file(audit->run, options->ignore_file, &audit->accepted.ignored))
            return;
    }
    if (!read_code(audit->run, options, &audit->code))
        return;
    if (options->repositories.count)
        audit_repository(audit);
    else if (audits_files(options))
        audit_files(audit);
    else
        audit_cluster(audit);
}

static const char *first_input(const struct audit_options *options)
{
    const struct strings *lists[] = {&options->files, &options->charts, &options->kustomizations,
                                     &options->repositories};
    FOR_EACH_IN (paths, lists)
        if ((*paths)->count)
            return text_equal((*paths)->items[0], "-") ? STDIN_SOURCE : (*paths)->items[0];
    return NULL;
}

static void run_audit(struct run *run)
{
    struct audit audit = {
        .run = run,
        .options = run->options,
        .namespace = run->connection_flags.namespace,
        .accepted = {.codes = run->flags.allow},
    };
    run->report.hides_notes = !audit.options->notes;
    if (prints_fixed_text(audit.options))
        run->report.stream = stderr;

    if (check_usage(&audit))
        audit_input(&audit);
    print_for_ci(&run->report, url_without_secrets(run->arena, first_input(audit.options)));
}

static const struct example examples[] = {
    {"Can this chart be installed in any namespace?", "kubectl nsaudit --chart ./chart"},
    {"Audit it with your values", "kubectl nsaudit --chart ./chart -n edge -- -f values.yaml"},
    {"Audit a whole repository", "kubectl nsaudit --repo . --exclude examples"},
    {"Search the controller's code too", "kubectl nsaudit --chart ./chart --source ./pkg"},
    {"Fix manifests for the namespace edge", "kubectl nsaudit -f deploy/ -n edge --fix --in-place"},
    {"Audit a live release, and fix it", "kubectl nsaudit -n edge --release edge --fix"},
    {0},
};

static const struct command command = {
    .usage = CHOICES("-f FILE|DIR|- [-R] [-n NS] [--fix [--in-place]]",
                     "--chart CHART [-n NS] [--fix --in-place] [-- HELM ARGS]",
                     "-k DIR [-n NS] [-- KUSTOMIZE ARGS]", "--repo DIR [--exclude GLOB]",
                     "[-n NS | -A] [--release NAME] [--fix [--yes]]"),
    .examples = examples,
    .options = audit_option_table,
    .options_size = sizeof(struct audit_options),
    .formats = CHOICES("sarif", "github"),
    .passes_on = "Helm",
    .run = run_audit,
};

static const struct plugin plugin = {
    .name = "nsaudit",
    .summary = "Find and fix references to the wrong namespace, in files, charts and clusters.",
    .commands = (const struct command *const[]){&command, NULL},
    .finding_types = finding_types,
    .exit_codes = {"no error remains", "an error was found", "could not tell"},
};

int main(int argc, char **argv)
{
    return plugin_main(&plugin, argc, argv);
}
