#include "cmd/crdwait/options.h"

#include "cmd/crdwait/model/crd_fix.h"
#include "common/base/escape.h"
#include "common/base/url_text.h"

/* kubectl's own, so that a later `kubectl apply --server-side` meets no conflict. */
#define DEFAULT_FIELD_MANAGER "kubectl"
#define LONGEST_FIELD_MANAGER 128

#define FIELD(name) offsetof(struct options, name)

/* clang-format off */
const struct option options_table[] = {
    {"filename", 'f', OPTION_CSV, FIELD(files), "FILE", "A file, directory, URL or - (stdin)",
     .completes = COMPLETE_FILES, .heading = "Wait for CRDs, objects or an install"},
    {"recursive", 'R', OPTION_BOOL, FIELD(recursive), NULL, "With -f, read subdirectories too"},
    {"kustomize", 'k', OPTION_TEXT, FIELD(kustomization), "DIR",
     "What 'kubectl kustomize' builds", .completes = COMPLETE_DIRECTORIES},
    {"release", 0, OPTION_TEXT, FIELD(release), "NAME",
     "A Helm release, with its chart's crds/", .completes = COMPLETE_RELEASES},
    {"selector", 'l', OPTION_TEXT, FIELD(selector), "SELECTOR", "The CRDs with these labels"},
    {"group", 0, OPTION_CSV, FIELD(groups), "GROUP", "The CRDs of this API group",
     .completes = COMPLETE_GROUPS},
    {"all", 0, OPTION_BOOL, FIELD(all), NULL, "Every CRD"},
    {"timeout", 0, OPTION_DURATION, FIELD(timeout), "DURATION",
     "How long in all; 0 checks once", .initial = "60s"},
    {"for", 0, OPTION_TEXT, FIELD(stage), "STAGE", "The stage to wait for",
     .initial = "ready", .choices = stage_names},

    {"apply", 0, OPTION_TEXT, FIELD(apply), "WHAT", "Apply what -f or -k gives",
     .bare = "all", .choices = CHOICES("all", "crds"), .heading = "Apply in a safe order"},
    {"dry-run", 0, OPTION_BOOL, FIELD(dry_run), NULL, "Only show the order of --apply"},
    {"force-conflicts", 0, OPTION_BOOL, FIELD(force_conflicts), NULL,
     "Take fields over from other field managers"},
    {"field-manager", 0, OPTION_TEXT, FIELD(field_manager), "NAME",
     "Who owns the applied fields", .initial = DEFAULT_FIELD_MANAGER},

    {"require-webhook", 0, OPTION_LIST, FIELD(required_webhooks), "NAME",
     "Wait until a webhook, or this one, is registered", .bare = "",
     .heading = "Be sure of the webhooks and the controller"},
    {"expect-denied", 0, OPTION_CSV, FIELD(denied_files), "FILE",
     "Wait until these objects are refused", .completes = COMPLETE_FILES},
    {"stable", 0, OPTION_INT, FIELD(stable), "N", "Wait for N passes in a row", .initial = "1"},
    {"controller", 0, OPTION_CSV, FIELD(controllers), "KIND/NAME",
     "Wait for this workload; also NS/KIND/NAME"},
    {"controller-context", 0, OPTION_TEXT, FIELD(controller_context), "NAME",
     "Look for the controller in this other cluster", .completes = COMPLETE_CONTEXTS},

    {"existing", 0, OPTION_BOOL, FIELD(existing), NULL,
     "List stored objects that missed their webhooks", .heading = "Find out what went wrong"},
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

static bool applies_only_crds(const struct options *options)
{
    return text_equal(options->apply, "crds");
}

/* The first flag that was given and works only with --apply, or NULL. */
static const char *flag_that_needs_apply(const struct options *options)
{
    if (options->force_conflicts)
        return "--force-conflicts";
    if (!text_equal(options->field_manager, DEFAULT_FIELD_MANAGER))
        return "--field-manager";
    return options->dry_run ? "--dry-run" : NULL;
}

static bool names_several_contexts(const struct run *run)
{
    const struct strings *contexts = &run->connection_flags.contexts;
    FOR_EACH (context, contexts)
        if (!text_equal(*context, contexts->items[0]))
            return true;
    return false;
}

static bool check_apply(struct run *run, const struct options *options, enum stage stage)
{
    if (options->release)
        return run_fail(run, &USAGE,
                        "--apply cannot be combined with --release; use 'helm upgrade' for that");
    if (strings_contain(&run->arguments, "crds"))
        return run_fail(run, &USAGE, "write --apply=crds, with the '='");
    if (!options->files.count && !options->kustomization)
        return run_fail(run, &USAGE, "--apply needs -f FILE or -k DIR");
    if (options->selector || options->groups.count)
        return run_fail(run, &USAGE,
                        "--apply takes all of its input; it cannot be combined with -l or --group");
    if (stage == STAGE_DELETED)
        return run_fail(run, &USAGE, "--apply cannot be combined with --for deleted");
    if (names_several_contexts(run))
        return run_fail(run, &USAGE, "--apply takes one --context; run it once for each cluster");
    size_t length = strlen(text_trim(run->arena, options->field_manager));
    if (!length || length > LONGEST_FIELD_MANAGER)
        return run_fail(run, &USAGE, "--field-manager takes a name of 1 to %d characters",
                        LONGEST_FIELD_MANAGER);
    bool waits_for_operator = flag_that_needs_dry_runs(options) || options->controllers.count ||
                              options->controller_context;
    if (applies_only_crds(options) && waits_for_operator)
        return run_fail(
            run, &USAGE,
            "--apply=crds waits only until the CRDs are served; wait for their webhooks "
            "and controller in a second command");
    return true;
}

static bool check_inputs(struct run *run, const struct options *options)
{
    if (options->release && !*options->release)
        return run_fail(run, &USAGE, "--release is empty; is a shell variable unset?");
    if (options->kustomization && !*options->kustomization)
        return run_fail(run, &USAGE, "-k is empty; is a shell variable unset?");
    if (options->controller_context && !*options->controller_context)
        return run_fail(run, &USAGE, "--controller-context is empty; is a shell variable unset?");
    if (options->release && names_several_contexts(run))
        return run_fail(run, &USAGE,
                        "--release takes one --context, since each cluster has its own record");
    return true;
}

static bool check_options(struct run *run, const struct options *options, enum stage stage)
{
    const char *flag = flag_that_needs_dry_runs(options);
    if (flag && !stage_has_dry_runs(stage))
        return run_fail(run, &USAGE, "%s needs --for admitted or --for ready", flag);
    if (options->controllers.count && stage != STAGE_READY)
        return run_fail(run, &USAGE, "--controller needs --for ready");
    if (options->controller_context && stage != STAGE_READY)
        return run_fail(run, &USAGE, "--controller-context needs --for ready");
    if (!options->apply && flag_that_needs_apply(options))
        return run_fail(run, &USAGE, "%s needs --apply; without that, crdwait stores nothing",
                        flag_that_needs_apply(options));
    if (options->timeout < 0)
        return run_fail(run, &USAGE, "--timeout cannot be negative; 0 checks once");
    if (options->stable < 1 || options->stable > INT32_MAX)
        return run_fail(run, &USAGE, "--stable takes a number of passes, from 1");

    bool names_types =
        run->arguments.count || options->files.count || options->kustomization || options->release;
    bool narrows = names_types || options->selector || options->groups.count;
    if (options->all && narrows)
        return run_fail(run, &USAGE,
                        "--all cannot be combined with names, -f, -k, --release, -l or --group");
    if (options->selector && !*text_trim(run->arena, options->selector))
        return run_fail(run, &USAGE,
                        "-l is empty; is a shell variable unset? For every CRD, pass --all");
    if (!check_inputs(run, options))
        return false;
    return !options->apply || check_apply(run, options, stage);
}

static enum stage stage_named(const char *name)
{
    enum stage stage = STAGE_ESTABLISHED;
    while (!text_equal(stage_names[stage], name))
        stage++;
    return stage;
}

bool read_flags(struct run *run, struct wait_spec *spec)
{
    const struct options *options = run->options;
    *spec = (struct wait_spec){
        .stage = stage_named(options->stage),
        .timeout = options->timeout,
        .passes_wanted = options->stable,
        .checks_stored_objects = options->existing,
        .is_strict = run->flags.strict,
        .searches_contexts = options->search_contexts,
        .selects_crds = options->all || options->selector || options->groups.count,
        .groups = options->groups,
        .given_namespace = text_or(run->connection_flags.namespace, NULL),
        .required_webhooks = options->required_webhooks,
        .controller_context = options->controller_context,
        .allowed = run->flags.allow,
    };
    if (!check_options(run, options, spec->stage))
        return false;
    if (applies_only_crds(options))
        spec->stage = MIN(spec->stage, STAGE_SERVED);
    if (!options->selector)
        return true;
    struct error err;
    if (!selector_parse(run->arena, options->selector, &spec->selector, &err))
        return run_fail(run, &USAGE, "%s", err.message);
    return true;
}

static bool reads_a_pipe(const struct options *options)
{
    FOR_EACH (path, &options->files)
        if (path_is_pipe(*path))
            return true;
    return false;
}

static bool names_a_secret(struct arena *arena, const struct options *options)
{
    FOR_EACH (path, &options->files)
        if (!text_equal(url_without_secrets(arena, *path), *path))
            return true;
    return !text_equal(url_without_password(arena, options->kustomization), options->kustomization);
}

static const char *command_to_repeat(const struct run *run)
{
    if (reads_a_pipe(run->options) || names_a_secret(run->arena, run->options))
        return NULL;
    struct option_group group = {.options = options_table, .fields = run->options};
    struct buf command = buf_new(run->arena);
    buf_add(&command, "kubectl crdwait");
    FOR_EACH (name, &run->arguments)
        shell_command_add(&command, " %s", *name);
    buf_add(&command, command_line_format(run->arena, group, CHOICES("dry-run")));
    if (!text_is_empty(run->connection_flags.namespace))
        shell_command_add(&command, " -n %s", run->connection_flags.namespace);
    if (run->flags.allow.count)
        shell_command_add(&command, " --allow %s",
                          strings_join(run->arena, &run->flags.allow, ","));
    if (run->flags.strict)
        buf_add(&command, " --strict");
    return buf_text(&command);
}

struct apply_flags apply_flags_of(const struct run *run)
{
    const struct options *options = run->options;
    return (struct apply_flags){
        .only_crds = applies_only_crds(options),
        .forces_conflicts = options->force_conflicts,
        .is_dry_run = options->dry_run,
        .field_manager = options->field_manager,
        .command = command_to_repeat(run),
    };
}
