#include "cmd/nsaudit/gather/root_render.h"

#include "cmd/nsaudit/gather/kustomization.h"
#include "cmd/nsaudit/gather/render.h"
#include "cmd/nsaudit/gather/tree.h"
#include "cmd/nsaudit/gather/yaml_file.h"
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/data/json.h"

#include <string.h>

static const char *write_file(struct workshop *workshop, const char *name, const char *text,
                              struct error *err)
{
    workshop->files_written++;
    const char *path = text_format(workshop->arena, "%zu/%s", workshop->files_written, name);
    return scratch_write(workshop->arena, workshop->scratch, path, text, strlen(text), err);
}

static bool add_helm_inputs(struct workshop *workshop, struct root *root,
                            const struct helm_inputs *helm, struct error *err)
{
    struct arena *arena = workshop->arena;
    if (is_release_name(arena, helm->release))
        root->release = helm->release;
    FOR_EACH (values, &helm->values) {
        const char *file = write_file(workshop, "values.yaml", *values, err);
        if (!file)
            return false;
        VEC_ADD(arena, &root->arguments, "-f");
        VEC_ADD(arena, &root->arguments, file);
    }
    FOR_EACH (flag, &helm->flags)
        VEC_ADD(arena, &root->arguments, *flag);
    return true;
}

/* Kustomize takes no absolute path to a directory. ".." stops at the top of the file system. */
static const char *way_to(const struct workshop *workshop, const char *real_path)
{
    struct buf way = buf_new(workshop->arena);
    for (const char *rest = workshop->scratch->directory; rest; rest = text_after(rest, "/"))
        buf_add(&way, "../");
    buf_format(&way, "%s/", real_path + 1);
    return buf_text(&way);
}

static void put_paths(struct arena *arena, struct value *overlay, const char *key, const char *way,
                      const struct strings *paths)
{
    struct value *list = value_put(arena, overlay, key, VALUE_ARRAY);
    FOR_EACH (path, paths)
        value_put_text(arena, list, NULL, text_format(arena, "%s%s", way, *path));
}

/* Flux and Argo CD edit the kustomization file. An overlay does the same and changes no file. */
static const char *write_overlay(struct workshop *workshop, const struct found_root *found,
                                 const char *top, struct error *err)
{
    struct arena *arena = workshop->arena;
    if (!scratch_make(arena, workshop->scratch, err))
        return NULL;
    struct value *overlay = value_copy(arena, found->delivery->overlay);
    put_paths(arena, overlay, "resources", way_to(workshop, top), &found->resources);
    put_paths(arena, overlay, "components", way_to(workshop, top), &found->components);
    if (found->components.count && !value_get(overlay, "namespace")) {
        const char *own_file = kustomization_file(arena, found->root.kustomization);
        value_put_text(arena, overlay, "namespace",
                       value_text(yaml_file_read(arena, own_file), "namespace"));
    }
    const char *file = write_file(workshop, "kustomization.yaml", json_format(arena, overlay), err);
    return file ? path_directory(arena, file) : NULL;
}

/* `copy` is the name in the scratch directory. */
static bool copy_without_remote(struct workshop *workshop, const char *path, const char *copy,
                                struct error *err)
{
    struct arena *arena = workshop->arena;
    struct buf content = buf_new(arena);
    struct value *kustomization = yaml_file_read(arena, kustomization_file(arena, path));
    if (value_is(kustomization, VALUE_OBJECT)) {
        kustomization_drop_remote(arena, kustomization);
        /* Kustomize refuses a kustomization that says nothing. */
        if (!value_get(kustomization, "resources"))
            value_put(arena, kustomization, "resources", VALUE_ARRAY);
        buf_add(&content, json_format(arena, kustomization));
        copy = path_join(arena, copy, "kustomization.yaml");
    } else if (!file_read(arena, path, MAX_INPUT_BYTES, &content, err)) {
        return false;
    }
    return scratch_write(arena, workshop->scratch, copy, buf_text(&content), content.length, err);
}

/* Copies what the root reads, so that Kustomize finds nothing to fetch. Returns the copy's top. */
static const char *copy_local_parts(struct workshop *workshop, const struct found_root *found,
                                    struct error *err)
{
    struct arena *arena = workshop->arena;
    workshop->files_written++;
    const char *top = text_format(arena, "%zu", workshop->files_written);
    FOR_EACH (path, &found->reads)
        if (!copy_without_remote(workshop, tree_open_path(arena, workshop->tree, *path),
                                 path_join(arena, top, *path), err))
            return NULL;
    return path_join(arena, workshop->scratch->directory, top);
}

static bool prepare_chart(struct workshop *workshop, struct found_root *found,
                          struct process *process, struct error *err)
{
    /* A schema can refer to a URL, which Helm would fetch. */
    VEC_ADD(workshop->arena, &found->root.arguments, "--skip-schema-validation");
    if (found->delivery) {
        if (!add_helm_inputs(workshop, &found->root, &found->delivery->helm, err))
            return false;
    }
    *process = root_renderer(workshop->arena, &found->root);
    return true;
}

static bool prepare_kustomization(struct workshop *workshop, struct found_root *found,
                                  struct process *process, struct error *err)
{
    /* Flux allows files above the directory. They are known to be in the repository. */
    VEC_ADD(workshop->arena, &found->root.arguments, "--load-restrictor=LoadRestrictionsNone");
    const char *directory = found->root.kustomization;
    const char *top = workshop->tree->real_top;
    if (found->lacks_remote_parts) {
        top = copy_local_parts(workshop, found, err);
        if (!top)
            return false;
        directory = path_join(workshop->arena, top, found->path);
    }
    bool has_file = kustomization_file(workshop->arena, found->root.kustomization) != NULL;
    if (found->delivery && (value_count(found->delivery->overlay) || !has_file))
        directory = write_overlay(workshop, found, top, err);
    if (!directory)
        return false;
    *process = kustomize_process(workshop->arena, directory, &found->root.arguments);
    return true;
}

/* It is no fault of a root if it needs the very parts, values or plugin that it did not get. */
static void fail(struct arena *arena, struct found_root *found, const char *why)
{
    const char *doubt = found->delivery ? found->delivery->doubt : NULL;
    found->root.documents.count = 0;
    found->state = doubt || found->lacks_remote_parts ? ROOT_NOT_OPENED : ROOT_FAILED;
    if (!found->lacks_remote_parts)
        found->why = text_or(doubt, text_copy(arena, why));
}

/* Later lines may quote a Secret. The way from an overlay to the tree means nothing to the user. */
static const char *complaint_of(const struct workshop *workshop, const struct process *process)
{
    struct arena *arena = workshop->arena;
    const char *said = text_format(arena, "\n%s", buf_text(&process->complaints));
    const char *rest = text_or(text_after(said, "\nError: "), text_after(said, "\nerror: "));
    if (!rest)
        return NULL;
    /* Kustomize quotes a whole patch between backticks, and gives the cause after that. */
    const char *cause = text_before(arena, text_after(rest, "\n`: "), " [");
    rest = text_before(arena, rest, "\n");
    if (cause)
        rest = text_format(arena, "%s: %s", text_before(arena, rest, " with config"),
                           text_before(arena, cause, "\n"));
    if (!workshop->scratch->directory)
        return rest;
    const char *way = way_to(workshop, workshop->tree->real_top);
    struct buf line = buf_new(arena);
    for (; rest; rest = text_after(rest, way))
        buf_add(&line, text_before(arena, rest, way));
    return buf_text(&line);
}

static void take_output(const struct workshop *workshop, struct found_root *found,
                        struct process *process)
{
    struct arena *arena = workshop->arena;
    if (found->delivery && found->delivery->variables.is_used) {
        const char *filled =
            variables_fill(arena, &found->delivery->variables, buf_text(&process->output));
        if (!filled) {
            fail(arena, found, "with its variables filled in, it is past the limit of input");
            return;
        }
        buf_truncate(&process->output, 0);
        buf_add(&process->output, filled);
    }
    struct error err;
    if (root_take_output(arena, &found->root, process, &err)) {
        if (found->lacks_remote_parts && !found->root.documents.count)
            found->state = ROOT_NOT_OPENED;
        return;
    }
    const char *complaint = process->failure ? complaint_of(workshop, process) : NULL;
    fail(arena, found, text_or(complaint, err.message));
}

void roots_render(struct workshop *workshop, const struct found_roots *roots)
{
    struct arena *arena = workshop->arena;
    struct found_roots rendered = {0};
    struct processes processes = {0};
    FOR_EACH (each, roots) {
        struct found_root *found = *each;
        if (found->state != ROOT_READ || (!found->root.chart && !found->root.kustomization))
            continue;
        struct process *process = NEW(arena, struct process);
        struct error err;
        bool is_ready = found->root.chart ? prepare_chart(workshop, found, process, &err)
                                          : prepare_kustomization(workshop, found, process, &err);
        if (!is_ready) {
            fail(arena, found, err.message);
            continue;
        }
        process->inherit_stdin = false;
        process->collect_stderr = true;
        VEC_ADD(arena, &rendered, found);
        VEC_ADD(arena, &processes, process);
    }
    processes_run(arena, &processes);
    for (size_t i = 0; i < rendered.count; i++)
        take_output(workshop, rendered.items[i], processes.items[i]);
}
