#include "common/data/renderer.h"

#include "common/base/file.h"
#include "common/base/limits.h"

const char *kustomization_file(struct arena *arena, const char *directory)
{
    static const char *const names[] = {"kustomization.yaml", "kustomization.yml", "Kustomization"};
    FOR_EACH_IN (name, names)
        if (file_exists(path_join(arena, directory, *name)))
            return path_join(arena, directory, *name);
    return NULL;
}

struct process kustomize_process(struct arena *arena, const char *directory,
                                 const struct strings *flags)
{
    struct process process = {.inherit_stdin = true, .output_limit = MAX_INPUT_BYTES};
    VEC_ADD(arena, &process.arguments, "kubectl");
    VEC_ADD(arena, &process.arguments, "kustomize");
    FOR_EACH (flag, flags)
        VEC_ADD(arena, &process.arguments, *flag);
    VEC_ADD(arena, &process.arguments, "--");
    VEC_ADD(arena, &process.arguments, directory);
    return process;
}

struct source *renderer_output(struct arena *arena, const struct process *renderer,
                               const char *name, struct error *err)
{
    const char *const *words = renderer->arguments.items;
    if (!renderer->failure)
        return source_decode(arena, name, buf_text(&renderer->output), renderer->output.length,
                             err);
    if (renderer->not_found)
        error_format(err, "%s is not on PATH; install it, or pass rendered manifests with -f",
                     words[0]);
    else
        error_format(err, "cannot render with '%s %s': %s", words[0], words[1], renderer->failure);
    return NULL;
}

struct source *renderer_run(struct arena *arena, struct process *renderer, const char *name,
                            struct error *err)
{
    processes_run(arena, &(struct processes){.items = &renderer, .count = 1});
    return renderer_output(arena, renderer, name, err);
}
