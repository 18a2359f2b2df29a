#include "cmd/nsaudit/gather/render.h"

#include "cmd/nsaudit/model/field_location.h"
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/base/process.h"
#include "common/data/yaml.h"

#include <ctype.h>

enum {
    LONGEST_RELEASE_NAME = 53
};

static struct source *run_renderer(struct arena *arena, struct strings arguments, struct error *err)
{
    const char *name = text_format(arena, "%s %s", arguments.items[0], arguments.items[1]);
    struct process process = {
        .arguments = arguments,
        .inherit_stdin = true,
        .output_limit = MAX_INPUT_BYTES,
    };
    if (process_run(arena, &process, err))
        return source_decode(arena, text_format(arena, "the output of %s", name),
                             buf_text(&process.output), process.output.length, err);
    if (process.not_found)
        error_format(err, "%s is not on PATH; install it, or pass rendered manifests with -f",
                     arguments.items[0]);
    else
        error_prefix(err, "cannot render with '%s'", name);
    return NULL;
}

static const char *declared_name(struct arena *arena, const char *chart)
{
    struct error ignored;
    uint32_t next_line;
    const struct source *source =
        source_read(arena, path_join(arena, chart, "Chart.yaml"), MAX_CONFIG_BYTES, &ignored);
    if (!source)
        return NULL;
    struct cursor cursor = cursor_over(source->name, source->text, source->length);
    return value_text(yaml_read(arena, &cursor, &(struct read_options){0}, &next_line, &ignored),
                      "name");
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

static const char *default_release(struct arena *arena, const char *chart)
{
    const char *name =
        text_lower(arena, text_or(declared_name(arena, chart), name_in_reference(arena, chart)));
    if (!is_dns_label(name) || strlen(name) > LONGEST_RELEASE_NAME)
        return "release-name";
    return name;
}

struct source *render_chart(struct arena *arena, const char *chart, const char *release,
                            const char *namespace, const struct strings *helm_arguments,
                            struct error *err)
{
    if (!release)
        release = default_release(arena, chart);
    const char *words[] = {"helm", "template", release, chart, "--include-crds", "-n", namespace};
    struct strings arguments = {0};
    FOR_EACH_IN (word, words)
        VEC_ADD(arena, &arguments, *word);
    FOR_EACH (word, helm_arguments)
        VEC_ADD(arena, &arguments, *word);
    return run_renderer(arena, arguments, err);
}

const char *kustomization_file(struct arena *arena, const char *directory)
{
    static const char *const names[] = {"kustomization.yaml", "kustomization.yml", "Kustomization"};
    FOR_EACH_IN (name, names)
        if (file_exists(path_join(arena, directory, *name)))
            return path_join(arena, directory, *name);
    return NULL;
}

struct source *render_kustomization(struct arena *arena, const char *directory, struct error *err)
{
    const char *words[] = {"kubectl", "kustomize", "--", directory};
    return run_renderer(arena, (struct strings){.items = words, .count = COUNT_OF(words)}, err);
}
