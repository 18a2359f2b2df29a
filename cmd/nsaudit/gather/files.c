/* Reads the files that the options name. */
#include "cmd/nsaudit/gather/gather.h"
#include "cmd/nsaudit/gather/render.h"
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/base/signals.h"
#include "common/base/url_text.h"
#include "common/cli/input.h"

/* What to add to a failure, if -f was given a directory that has to be rendered first. */
static const char *rendering_hint(struct arena *arena, const struct strings *paths)
{
    FOR_EACH (path, paths) {
        if (file_exists(path_join(arena, *path, "Chart.yaml")))
            return text_format(arena, "; %s is a chart, so give it with --chart", *path);
        if (kustomization_file(arena, *path))
            return text_format(arena, "; %s is a kustomization, so give it with -k", *path);
    }
    return "";
}

static bool fail_to_read(struct run *run, const struct error *err, const char *hint)
{
    if (signal_received())
        return false;
    return run_fail(run, &BAD_INPUT, "%s%s", err->message, hint);
}

static bool read_plain(struct run *run, const struct audit_options *options, struct root *root,
                       struct coverage *coverage)
{
    const char *hint = rendering_hint(run->arena, &options->files);
    const struct input input = {
        .paths = options->files,
        .recursive = options->recursive,
        .skipped = *hint ? NULL : &coverage->skipped_files,
        .skip = UNREAD_FIELDS,
        .stdin_must_count = true,
    };
    struct error err;
    if (!input_parse(run, &input, &root->documents, &err))
        return fail_to_read(run, &err, hint);
    return input_check_not_empty(run, &input, &root->documents);
}

bool render_roots(struct run *run, const struct roots *roots)
{
    FOR_EACH (each, roots) {
        struct root *root = *each;
        const char *path =
            url_without_password(run->arena, text_or(root->chart, root->kustomization));
        struct process renderer = root_renderer(run->arena, root);
        struct error err;
        process_run(run->arena, &renderer, &err);
        if (!root_take_output(run->arena, root, &renderer, &err)) {
            if (roots->count > 1)
                error_prefix(&err, "%s", path);
            return fail_to_read(run, &err, "");
        }
        if (!root->documents.count)
            return run_fail(run, &BAD_INPUT, "%s holds no objects; %s", path,
                            root->chart ? "do its values turn everything off?"
                                        : "does its kustomization list any resources?");
    }
    return true;
}

static struct root *add_root(struct run *run, struct roots *roots)
{
    struct root *root = NEW(run->arena, struct root);
    root->namespace = run->connection_flags.namespace;
    root->arguments = run->passed_on;
    VEC_ADD(run->arena, roots, root);
    return root;
}

bool read_roots(struct run *run, const struct audit_options *options, struct roots *roots,
                struct coverage *coverage)
{
    if (options->files.count)
        return read_plain(run, options, add_root(run, roots), coverage);
    FOR_EACH (chart, &options->charts) {
        struct root *root = add_root(run, roots);
        root->chart = *chart;
        root->release = options->release;
        root->namespace = text_or(root->namespace, MADE_UP_NAMESPACE);
    }
    FOR_EACH (directory, &options->kustomizations) {
        struct root *root = add_root(run, roots);
        root->kustomization = *directory;
    }
    return render_roots(run, roots);
}

bool read_ignore_file(struct run *run, const char *path, struct ignore_list *list)
{
    struct error err;
    const struct source *source = source_read(run->arena, path, MAX_CONFIG_BYTES, &err);
    if (!source)
        return run_fail(run, &BAD_INPUT, "%s", err.message);
    if (!ignore_parse(run->arena, source, list, &err))
        return run_fail(run, &BAD_INPUT, "%s", err.message);
    return true;
}
