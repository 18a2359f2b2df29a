/* kubectl crdwait: exit 0 means that the next apply of a custom resource works. */
#include "cmd/crdwait/contexts.h"
#include "cmd/crdwait/model/codes.h"
#include "common/cli/input.h"
#include "common/cli/plugin.h"

struct options {
    struct strings files, denied_files, groups, required_webhooks, controllers;
    const char *selector, *stage;
    bool recursive, all, existing, search_contexts;
    millis timeout;
    int64_t stable;
};

#define FIELD(name) offsetof(struct options, name)

/* clang-format off */
static const struct option options_table[] = {
    {"filename", 'f', OPTION_CSV, FIELD(files), "FILE",
     "CRDs, objects or an install; a directory, URL or -", .completes = COMPLETE_FILES},
    {"recursive", 'R', OPTION_BOOL, FIELD(recursive), NULL, "Read subdirectories too"},
    {"selector", 'l', OPTION_TEXT, FIELD(selector), "SELECTOR", "The CRDs with these labels"},
    {"group", 0, OPTION_CSV, FIELD(groups), "GROUP", "The CRDs of this API group",
     .completes = COMPLETE_GROUPS},
    {"all", 0, OPTION_BOOL, FIELD(all), NULL, "Every CRD"},
    {"for", 0, OPTION_TEXT, FIELD(stage), "STAGE", "What to wait for",
     .initial = "ready", .choices = stage_names},
    {"timeout", 0, OPTION_DURATION, FIELD(timeout), "DURATION",
     "How long; 0 checks once", .initial = "60s"},
    {"require-webhook", 0, OPTION_LIST, FIELD(required_webhooks), "NAME",
     "Wait until a webhook, or this one, is registered", .bare = ""},
    {"controller", 0, OPTION_CSV, FIELD(controllers), "KIND/NAME",
     "Wait for this workload, instead of a guess"},
    {"expect-denied", 0, OPTION_CSV, FIELD(denied_files), "FILE",
     "Wait until these objects are refused", .completes = COMPLETE_FILES},
    {"stable", 0, OPTION_INT, FIELD(stable), "N", "Passes needed in a row",
     .initial = "1"},
    {"existing", 0, OPTION_BOOL, FIELD(existing), NULL,
     "List stored objects that missed their webhooks"},
    {"search-contexts", 0, OPTION_BOOL, FIELD(search_contexts), NULL,
     "Look for a missing CRD in the other contexts"},
    {0},
};
/* clang-format on */

/* The first flag that was given and works only with dry runs, or NULL. */
static const char *flag_that_needs_dry_runs(const struct options *options)
{
    if (options->required_webhooks.count)
        return "--require-webhook";
    if (options->denied_files.count)
        return "--expect-denied";
    if (options->existing)
        return "--existing";
    return NULL;
}

static bool check_options(struct run *run, const struct options *options, enum stage stage)
{
    const char *flag = flag_that_needs_dry_runs(options);
    if (flag && !stage_has_dry_runs(stage))
        return run_fail(run, &USAGE, "%s needs --for admitted or --for ready", flag);
    if (options->controllers.count && stage != STAGE_READY)
        return run_fail(run, &USAGE, "--controller needs --for ready");
    if (options->timeout < 0)
        return run_fail(run, &USAGE, "--timeout cannot be negative; 0 checks once");
    if (options->stable < 1 || options->stable > INT32_MAX)
        return run_fail(run, &USAGE, "--stable takes a number of passes, from 1");

    bool names_types = run->arguments.count || options->files.count;
    bool narrows = names_types || options->selector || options->groups.count;
    if (options->all && narrows)
        return run_fail(run, &USAGE, "--all cannot be combined with names, -f, -l or --group");
    if (options->selector && !*text_trim(run->arena, options->selector))
        return run_fail(run, &USAGE,
                        "-l is empty; is a shell variable unset? For every CRD, pass --all");
    return true;
}

static enum stage stage_named(const char *name)
{
    enum stage stage = STAGE_ESTABLISHED;
    while (!text_equal(stage_names[stage], name))
        stage++;
    return stage;
}

static bool read_flags(struct run *run, const struct options *options, struct wait_spec *spec)
{
    *spec = (struct wait_spec){
        .stage = stage_named(options->stage),
        .timeout = options->timeout,
        .passes_wanted = options->stable,
        .checks_stored_objects = options->existing,
        .searches_contexts = options->search_contexts,
        .selects_crds = options->all || options->selector || options->groups.count,
        .groups = options->groups,
        .given_namespace = text_or(run->connection_flags.namespace, NULL),
        .required_webhooks = options->required_webhooks,
        .allowed = run->flags.allow,
    };
    if (!check_options(run, options, spec->stage))
        return false;
    if (!options->selector)
        return true;
    struct error err;
    if (!selector_parse(run->arena, options->selector, &spec->selector, &err))
        return run_fail(run, &USAGE, "%s", err.message);
    return true;
}

static bool add_input(struct run *run, const struct input *input, bool must_be_denied,
                      struct wait_spec *spec)
{
    struct documents documents = {0};
    if (!input_read(run, input, &documents))
        return false;
    struct error err;
    if (!spec_add_documents(run->arena, spec, &documents, must_be_denied, &err))
        return run_fail(run, &BAD_INPUT, "%s", err.message);
    return true;
}

static bool read_files(struct run *run, const struct options *options, struct wait_spec *spec)
{
    struct input files = {.paths = options->files, .recursive = options->recursive};
    struct input denied = {.paths = options->denied_files, .recursive = options->recursive};
    if (!add_input(run, &files, false, spec))
        return false;
    if (!add_input(run, &denied, true, spec))
        return false;

    bool names_a_type = spec->count || spec->selects_crds || run->arguments.count;
    if (options->files.count && !names_a_type)
        return run_fail(run, &BAD_INPUT,
                        "there is no CRD or custom resource in %s; name the CRDs too, or "
                        "render the chart with --include-crds",
                        input_describe(run->arena, &files));
    FOR_EACH (wanted, spec)
        if (spec->stage == STAGE_DELETED && !wanted->crd_document)
            return run_fail(run, &USAGE,
                            "--for deleted waits for CRDs to go, and the CRD of %s is not in "
                            "the file; for objects, use 'kubectl wait --for=delete'",
                            wanted->kind);
    return true;
}

static bool read_names(struct run *run, const struct options *options, struct wait_spec *spec)
{
    struct error err;
    FOR_EACH (name, &run->arguments)
        if (!spec_add_name(run->arena, spec, *name, &err))
            return run_fail(run, &USAGE, "%s", err.message);
    FOR_EACH (name, &options->controllers)
        if (!spec_add_controller(run->arena, spec, *name, &err))
            return run_fail(run, &USAGE, "%s", err.message);
    if (!spec->count && !spec->selects_crds)
        return run_fail(run, &USAGE,
                        "say what to wait for: a CRD's name, -f FILE, -l SELECTOR, --group GROUP "
                        "or --all; see --help");
    return true;
}

static void crdwait(struct run *run)
{
    const struct options *options = run->options;
    struct wait_spec spec;
    if (!read_flags(run, options, &spec))
        return;
    if (!read_files(run, options, &spec))
        return;
    if (!read_names(run, options, &spec))
        return;
    wait_in_contexts(run, &spec);
}

static const struct command command = {
    .usage = CHOICES("(NAME... | -f FILE | -l SELECTOR | --group GROUP | --all)"),
    .examples =
        (const struct example[]){
            {"After an install, wait for its CRDs, webhooks and controller",
             "kubectl crdwait -f operator.yaml --timeout 3m"},
            {"Wait until this very object would be accepted",
             "kubectl crdwait -f widget.yaml && kubectl apply -f widget.yaml"},
            {"Say at once why a type is not usable",
             "kubectl crdwait widgets.example.com --timeout 0"},
            {0},
        },
    .options = options_table,
    .options_size = sizeof(struct options),
    .arguments = COMPLETE_CRDS,
    .run = crdwait,
};

static const struct plugin plugin = {
    .name = "crdwait",
    .summary = "Wait until a custom resource can be applied, and will pass its webhooks.",
    .commands = (const struct command *const[]){&command, NULL},
    .finding_types = finding_types,
    .exit_codes = {"the next apply works", "not ready, with the cause", "could not tell"},
};

int main(int argc, char **argv)
{
    return plugin_main(&plugin, argc, argv);
}
