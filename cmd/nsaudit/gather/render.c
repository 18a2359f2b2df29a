#include "cmd/nsaudit/gather/render.h"

#include "cmd/nsaudit/gather/yaml_file.h"
#include "cmd/nsaudit/model/object.h"
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/model/helm.h"

#include <ctype.h>

enum {
    LONGEST_RELEASE_NAME = 53
};

const char *root_file(struct arena *arena, const struct root *root)
{
    if (root->chart)
        return path_join(arena, root->chart, "Chart.yaml");
    return root->kustomization ? kustomization_file(arena, root->kustomization) : NULL;
}

/* From "repo/NAME", "oci://host/NAME:1.2.3" or "NAME-1.2.3.tgz". */
static const char *name_in_reference(struct arena *arena, const char *chart)
{
    const char *name = path_name(chart);
    size_t length = strcspn(name, ":@.");
    const char *stem = text_copy_bytes(arena, name, length);
    const char *version = strrchr(stem, '-');
    if (version && name[length] == '.' && isdigit((unsigned char)name[length - 1]))
        return text_copy_bytes(arena, stem, (size_t)(version - stem));
    return stem;
}

bool is_release_name(struct arena *arena, const char *name)
{
    if (text_is_empty(name) || strlen(name) > LONGEST_RELEASE_NAME)
        return false;
    struct strings labels = strings_split(arena, name, '.');
    FOR_EACH (label, &labels)
        if (!is_dns_label(*label))
            return false;
    return true;
}

static const char *default_release(struct arena *arena, const char *chart)
{
    const struct value *declared = yaml_file_read(arena, path_join(arena, chart, "Chart.yaml"));
    const char *name =
        text_lower(arena, text_or(value_text(declared, "name"), name_in_reference(arena, chart)));
    return is_dns_label(name) && is_release_name(arena, name) ? name : "release-name";
}

struct process root_renderer(struct arena *arena, const struct root *root)
{
    if (!root->chart)
        return kustomize_process(arena, root->kustomization, &root->arguments);
    const char *release = root->release ? root->release : default_release(arena, root->chart);
    const char *words[] = {"helm",           "template", release,        root->chart,
                           "--include-crds", "-n",       root->namespace};
    struct process helm = {.inherit_stdin = true, .output_limit = MAX_INPUT_BYTES};
    FOR_EACH_IN (word, words)
        VEC_ADD(arena, &helm.arguments, *word);
    FOR_EACH (word, &root->arguments)
        VEC_ADD(arena, &helm.arguments, *word);
    return helm;
}

/* Nobody can open Helm's output, so an error at "NAME:LINE" of it needs the chart's own file. */
static const char *template_at_fault(struct arena *arena, const char *output, const char *name,
                                     const struct error *err)
{
    int64_t line;
    const char *place = text_after(err->message, text_format(arena, "%s:", name));
    if (!place || !text_to_int(text_before(arena, place, ":"), &line))
        return NULL;
    const char *start = output;
    for (; line > 1 && strchr(start, '\n'); line--)
        start = strchr(start, '\n') + 1;
    return helm_source_between(arena, output, 0, (size_t)(start - output));
}

bool root_take_output(struct arena *arena, struct root *root, const struct process *renderer,
                      struct error *err)
{
    const char *const *words = renderer->arguments.items;
    const char *name = text_format(arena, "the output of %s %s", words[0], words[1]);
    const struct source *source = renderer_output(arena, renderer, name, err);
    if (source) {
        if (manifests_parse(arena, source, UNREAD_FIELDS, &root->documents, err))
            return true;
    }
    const char *template = template_at_fault(arena, buf_text(&renderer->output), name, err);
    if (template)
        error_prefix(err, "%s", template);
    return false;
}
