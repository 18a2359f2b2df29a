/* Finds the line that a problem comes from, in the way that its root needs. */
#include "cmd/nsaudit/gather/gather.h"
#include "cmd/nsaudit/gather/locate.h"

static void locate_in_file(struct arena *arena, struct problem *problem)
{
    const struct file_origin *file = &problem->object->file;
    struct finding *finding = &problem->finding;
    finding->location = problem_location(problem, file->document->source, problem->field->span);
    if (file->template)
        VEC_ADD(arena, &finding->details, text_format(arena, "Rendered from %s.", file->template));
}

static void add_to_root(struct arena *arena, struct map *roots, struct problem *problem)
{
    const struct root *root = problem->object->file.root;
    const char *key = address_key(arena, root);
    struct root_problems *problems = MAP_ENSURE(arena, roots, key, struct root_problems);
    problems->root = root;
    VEC_ADD(arena, problems, problem);
}

void locate_problems(const struct object_index *index, struct problems *problems)
{
    struct arena *arena = index->arena;
    struct map roots = {0};
    FOR_EACH (problem, problems) {
        const struct root *root = problem->object->file.root;
        if (root && (root->chart || root->kustomization))
            add_to_root(arena, &roots, problem);
        else
            locate_in_file(arena, problem);
    }
    FOR_EACH (entry, &roots) {
        const struct root_problems *of_root = entry->value;
        if (of_root->root->chart)
            locate_in_chart(arena, of_root);
        else
            locate_in_kustomization(arena, of_root);
    }
}
