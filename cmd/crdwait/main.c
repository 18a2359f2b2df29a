/* kubectl crdwait: exit 0 means that the next apply of a custom resource works. */
#include "cmd/crdwait/contexts.h"
#include "common/base/file.h"
#include "common/cli/plugin.h"
#include "common/net/download.h"

struct options {
    struct strings files, denied_files, groups, required_webhooks, controllers;
    const char *selector, *stage;
    bool recursive, all;
    struct wait_settings settings;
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
    {"timeout", 0, OPTION_DURATION, FIELD(settings.timeout), "DURATION",
     "How long; 0 checks once", .initial = "60s"},
    {"require-webhook", 0, OPTION_LIST, FIELD(required_webhooks), "NAME",
     "Wait until a webhook, or this one, is registered", .bare = ""},
    {"controller", 0, OPTION_CSV, FIELD(controllers), "KIND/NAME",
     "Wait for this workload, instead of a guess"},
    {"expect-denied", 0, OPTION_CSV, FIELD(denied_files), "FILE",
     "Wait until these objects are refused", .completes = COMPLETE_FILES},
    {"stable", 0, OPTION_INT, FIELD(settings.stable), "N", "Passes needed in a row",
     .initial = "1"},
    {"existing", 0, OPTION_BOOL, FIELD(settings.existing), NULL,
     "List stored objects that missed their webhooks"},
    {"search-contexts", 0, OPTION_BOOL, FIELD(settings.search_contexts), NULL,
     "Look for a missing CRD in the other contexts"},
    {0},
};
/* clang-format on */

static bool check_options(struct run *run, const struct options *options, enum stage stage)
{
    const char *needs_admission = options->required_webhooks.count ? "--require-webhook"
                                  : options->denied_files.count    ? "--expect-denied"
                                  : options->settings.existing     ? "--existing"
                                                                   : NULL;
    if (needs_admission && stage != STAGE_ADMITTED && stage != STAGE_READY)
        return run_fail(run, &USAGE, "%s needs --for admitted or --for ready", needs_admission);
    if (options->controllers.count && stage != STAGE_READY)
        return run_fail(run, &USAGE, "--controller needs --for ready");
    if (options->settings.timeout < 0)
        return run_fail(run, &USAGE, "--timeout cannot be negative; 0 checks once");
    if (options->settings.stable < 1 || options->settings.stable > INT32_MAX)
        return run_fail(run, &USAGE, "--stable takes a number of passes, from 1");
    if (options->all && (run->arguments.count || options->files.count || options->selector ||
                         options->groups.count))
        return run_fail(run, &USAGE, "--all cannot be combined with names, -f, -l or --group");
    if (options->selector && !*text_trim(run->arena, options->selector))
        return run_fail(run, &USAGE,
                        "-l is empty; is a shell variable unset? For every CRD, pass --all");
    return true;
}

static bool read_files(struct run *run, const struct strings *paths, bool must_be_denied,
                       struct wait_spec *spec)
{
    const struct options *options = run->options;
    struct manifest_options reading = {.recursive = options->recursive, .download = http_download};
    struct documents *documents = NEW(run->arena, struct documents);
    struct error err;
    run->stdin_is_taken |= strings_contain(paths, "-");
    if (!manifests_read(run->arena, paths, &reading, documents, &err) ||
        !spec_add_documents(run->arena, spec, documents, must_be_denied, &err))
        return run_fail(run, &BAD_INPUT, "%s", err.message);
    const char *named =
        strings_contain(paths, "-") ? "stdin" : strings_join(run->arena, paths, ", ");
    if (paths->count && !documents->count)
        return run_fail(run, &BAD_INPUT, "there is no object in %s%s", named,
                        file_is_directory(paths->items[0]) ? "; subdirectories need -R" : "");
    if (paths->count && !spec->count && !run->arguments.count && !spec->selects_crds &&
        !options->denied_files.count)
        return run_fail(run, &BAD_INPUT,
                        "there is no CRD or custom resource in %s; name the CRDs too, or "
                        "render the chart with --include-crds",
                        named);
    return true;
}

static bool read_sweep(struct run *run, const struct options *options, struct wait_spec *spec)
{
    struct error err;
    spec->groups = options->groups;
    spec->selects_crds = options->all || options->selector || options->groups.count;
    return !options->selector ||
           selector_parse(run->arena, options->selector, &spec->selector, &err) ||
           run_fail(run, &USAGE, "%s", err.message);
}

static bool read_spec(struct run *run, const struct options *options, struct wait_spec *spec)
{
    struct error err;
    while (!text_equal(stage_names[spec->stage], options->stage))
        spec->stage++;
    spec->given_namespace = text_or(run->connection_flags.namespace, NULL);
    spec->required_webhooks = options->required_webhooks;
    spec->allowed = run->flags.allow;
    if (!check_options(run, options, spec->stage) || !read_sweep(run, options, spec) ||
        !read_files(run, &options->files, false, spec) ||
        !read_files(run, &options->denied_files, true, spec))
        return false;
    FOR_EACH (wanted, spec)
        if (spec->stage == STAGE_DELETED && !wanted->crd_document)
            return run_fail(run, &USAGE,
                            "--for deleted waits for CRDs to go, and the one for %s is not in "
                            "the file; for objects, use 'kubectl wait --for=delete'",
                            wanted->kind);
    FOR_EACH (name, &run->arguments)
        if (!spec_add_name(run->arena, spec, *name, &err))
            return run_fail(run, &USAGE, "%s", err.message);
    FOR_EACH (name, &options->controllers)
        if (!spec_add_controller(run->arena, spec, *name, &err))
            return run_fail(run, &USAGE, "%s", err.message);
    return spec->count || spec->selects_crds ||
           run_fail(run, &USAGE,
                    "say what to wait for: a CRD's name, -f FILE, -l SELECTOR, --group GROUP or "
                    "--all; see --help");
}

static void crdwait(struct run *run)
{
    const struct options *options = run->options;
    struct wait_spec spec = {0};
    if (read_spec(run, options, &spec))
        waits_run(run, &spec, &options->settings);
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
