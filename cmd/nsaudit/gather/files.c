/* Reads the files that the options name. */
#include "cmd/nsaudit/gather/gather.h"
#include "cmd/nsaudit/gather/render.h"
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/base/signals.h"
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

static bool read_plain(struct run *run, const struct audit_options *options,
                       struct documents *documents)
{
    const struct input input = {
        .paths = options->files,
        .recursive = options->recursive,
        .skip = UNREAD_FIELDS,
        .stdin_must_count = true,
    };
    struct error err;
    if (!input_parse(run, &input, documents, &err))
        return fail_to_read(run, &err, rendering_hint(run->arena, &options->files));
    return input_check_not_empty(run, &input, documents);
}

static bool read_rendered(struct run *run, const struct audit_options *options,
                          const char *install_namespace, struct documents *documents)
{
    struct error err;
    const struct source *source;
    if (options->chart)
        source = render_chart(run->arena, options->chart, options->release, install_namespace,
                              &run->passed_on, &err);
    else
        source = render_kustomization(run->arena, options->kustomization, &err);
    if (!source)
        return fail_to_read(run, &err, "");
    if (!manifests_parse(run->arena, source, UNREAD_FIELDS, documents, &err))
        return fail_to_read(run, &err, "");
    if (!documents->count)
        return run_fail(run, &BAD_INPUT,
                        "the input holds no objects; do its values turn everything off?");
    return true;
}

bool read_manifests(struct run *run, const struct audit_options *options,
                    const char *install_namespace, struct documents *documents)
{
    if (options->files.count)
        return read_plain(run, options, documents);
    return read_rendered(run, options, install_namespace, documents);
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
