#include "cmd/crdwait/inputs.h"

#include "cmd/crdwait/model/crd_fix.h"
#include "cmd/crdwait/options.h"
#include "common/base/escape.h"
#include "common/base/file.h"
#include "common/cli/input.h"
#include "common/kube/helm.h"

static struct input files_of(const struct options *options)
{
    return (struct input){
        .paths = options->files,
        .kustomization = options->kustomization,
        .recursive = options->recursive,
        .stdin_must_count = options->apply != NULL,
    };
}

/* The file that marks such a directory is no object, so reading it would fail less clearly. */
static bool check_needs_no_render(struct run *run, const char *path)
{
    if (!file_is_directory(path))
        return true;
    const char *word = shell_command(run->arena, "%s", path);
    if (file_exists(path_join(run->arena, path, "Chart.yaml")))
        return run_fail(run, &BAD_INPUT,
                        "%s is a chart; use --release NAME, or pipe 'helm template NAME %s "
                        "--include-crds' into '-f -'",
                        path, word);
    if (file_exists(path_join(run->arena, path, "kustomization.yaml")))
        return run_fail(run, &BAD_INPUT, "%s is a kustomization; use -k %s", path, word);
    return true;
}

bool read_files(struct run *run, struct documents *documents)
{
    struct input files = files_of(run->options);
    FOR_EACH (path, &files.paths)
        if (!check_needs_no_render(run, *path))
            return false;
    return input_read(run, &files, documents);
}

/* Helm gives an object that names no namespace the release's, which need not be that of -n. */
static void add_part(struct arena *arena, const struct helm_release *release,
                     const struct documents *part, struct documents *documents)
{
    FOR_EACH (document, part) {
        struct source *source = NEW(arena, struct source);
        *source = *document->source;
        source->name = text_format(arena, RELEASE_SOURCE "%s: %s", release->name, source->name);
        struct value *metadata = value_get(document->object, "metadata");
        struct object_ref ref = object_ref_of(arena, NULL, document->object);
        enum kind_scope scope = built_in_scope(api_version_group(arena, ref.api_version), ref.kind);
        if (value_is(metadata, VALUE_OBJECT) && text_is_empty(ref.namespace) &&
            scope != KIND_SCOPE_CLUSTER)
            value_put_text(arena, metadata, "namespace", release->namespace);
        struct document renamed = *document;
        renamed.source = source;
        VEC_ADD(arena, documents, renamed);
    }
}

bool read_release(struct run *run, struct client *client, struct documents *documents)
{
    const struct options *options = run->options;
    const char *namespace = client->connection->namespace;
    int status = 0;
    struct error err;
    const struct helm_history *history =
        helm_history_load(run->arena, client, namespace, options->release, &status, &err);
    if (!history)
        return run_fail_request(run, status, err.message, "read the release");
    /* In a hook, the revision that is being installed is the latest, and is still pending. */
    const struct helm_revision *latest = helm_latest(history, namespace, options->release, NULL);
    if (helm_revision_is_uninstalled(latest))
        return run_fail(run, &BAD_INPUT, "the release '%s' has been uninstalled", options->release);
    const struct helm_release *release = helm_release_load(
        run->arena, client, latest, HELM_MANIFEST | HELM_CRD_FILES, NULL, &status, &err);
    if (!release)
        return run_fail_request(run, status, err.message, "read the release");
    add_part(run->arena, release, &release->crds, documents);
    add_part(run->arena, release, &release->objects, documents);
    return true;
}

bool add_denied_and_names(struct run *run, struct wait_spec *spec)
{
    const struct options *options = run->options;
    struct input files = {.paths = options->denied_files, .recursive = options->recursive};
    struct documents denied = {0};
    struct error err;
    if (!input_read(run, &files, &denied))
        return false;
    if (!spec_add_documents(run->arena, spec, &denied, true, &err))
        return run_fail(run, &BAD_INPUT, "%s", err.message);
    FOR_EACH (name, &run->arguments)
        if (!spec_add_name(run->arena, spec, *name, &err))
            return run_fail(run, &USAGE, "%s", err.message);
    FOR_EACH (name, &options->controllers)
        if (!spec_add_controller(run->arena, spec, *name, &err))
            return run_fail(run, &USAGE, "%s", err.message);
    return true;
}

static bool check_deletable(struct run *run, const struct wait_spec *spec)
{
    FOR_EACH (wanted, spec)
        if (!wanted->crd_document && !wanted->typed && !wanted->is_built_in)
            return run_fail(run, &USAGE,
                            "--for deleted waits for CRDs to go, and the CRD of %s is not in "
                            "the file; for objects, use 'kubectl wait --for=delete'",
                            wanted->kind);
    return true;
}

static bool fail_nothing_wanted(struct run *run, const struct wait_spec *spec)
{
    const struct options *options = run->options;
    struct input files = files_of(options);
    if (options->release)
        return run_fail(run, &BAD_INPUT, "the release '%s' has nothing that --for %s checks",
                        options->release, stage_names[spec->stage]);
    if (options->files.count || options->kustomization)
        return run_fail(run, &BAD_INPUT,
                        "there is no CRD or custom resource in %s; name the CRDs too, or "
                        "render the chart with --include-crds",
                        input_describe(run->arena, &files));
    return run_fail(run, &USAGE,
                    "say what to wait for: a CRD's name, -f FILE, -k DIR, --release NAME, "
                    "-l SELECTOR, --group GROUP or --all; see --help");
}

bool add_wanted(struct run *run, struct wait_spec *spec, const struct documents *documents)
{
    struct error err;
    if (!spec_add_documents(run->arena, spec, documents, false, &err))
        return run_fail(run, &BAD_INPUT, "%s", err.message);
    if (!add_denied_and_names(run, spec))
        return false;
    bool has_objects_to_try = stage_has_dry_runs(spec->stage) && documents->count;
    if (!spec_names_types(spec) && !has_objects_to_try)
        return fail_nothing_wanted(run, spec);
    return spec->stage != STAGE_DELETED || check_deletable(run, spec);
}
