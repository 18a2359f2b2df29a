/* Helm's conventions: its annotations, its statuses, and its comments in a rendered chart. */
#include "common/model/helm.h"

#define SOURCE_COMMENT "# Source: "

const char *helm_owner_key(struct arena *arena, const struct value *object)
{
    const char *name = object_annotation(object, HELM_RELEASE_NAME_ANNOTATION);
    const char *namespace = object_annotation(object, HELM_RELEASE_NAMESPACE_ANNOTATION);
    return name ? object_key(arena, namespace, name) : NULL;
}

const char *helm_revision_key(struct arena *arena, const struct helm_revision *revision)
{
    return object_key(arena, revision->namespace, revision->name);
}

struct object_ref helm_revision_ref(struct arena *arena, const struct helm_revision *revision)
{
    return resource_ref(arena, revision->storage, revision->namespace, revision->storage_name);
}

bool helm_revision_is_pending(const struct helm_revision *revision)
{
    return text_starts_with(revision->status, "pending-");
}

bool helm_revision_is_uninstalled(const struct helm_revision *revision)
{
    return text_equal(revision->status, "uninstalled");
}

const char *helm_source_between(struct arena *arena, const char *text, size_t from, size_t to)
{
    const char *path = NULL;
    for (size_t at = from; at < to; at++) {
        bool starts_line = at == 0 || text[at - 1] == '\n';
        if (starts_line && text_starts_with(text + at, SOURCE_COMMENT))
            path = text + at + strlen(SOURCE_COMMENT);
    }
    return path ? text_copy_bytes(arena, path, strcspn(path, "\r\n")) : NULL;
}

bool helm_source_is_in_crds(const char *path)
{
    /* CHART/crds/..., with a "charts/NAME/" for each level of subchart. Any name may be "crds". */
    const char *rest = text_after(path, "/");
    while (text_starts_with(rest, "charts/"))
        rest = text_after(text_after(rest, "/"), "/");
    if (text_starts_with(rest, "crds/"))
        return true;
    /* The path may also lack the chart's name. */
    return text_starts_with(path, "crds/") && rest && !text_contains(path, "/templates/");
}
