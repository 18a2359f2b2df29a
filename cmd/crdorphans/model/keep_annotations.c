#include "cmd/crdorphans/model/keep_annotations.h"

#include "cmd/crdorphans/act/edit.h"
#include "common/data/json.h"

#define MANAGED_BY_LABEL "app.kubernetes.io/managed-by"

enum {
    RECORD_VERSION = 1
};

/* {"version": 1, KEY: {"added": VALUE, "was": VALUE}}, where "was" is absent if the key was. */
static struct value *read_record(struct arena *arena, const struct value *crd)
{
    const char *text = object_annotation(crd, ADDED_ANNOTATION);
    struct error ignored;
    struct value *record = text ? json_parse(arena, text, strlen(text), NULL, &ignored)
                                : value_new(arena, VALUE_OBJECT);
    if (!text)
        value_put_int(arena, record, "version", RECORD_VERSION);
    return value_int(record, "version", 0) == RECORD_VERSION ? record : NULL;
}

bool keep_annotations_are_readable(struct arena *arena, const struct value *crd)
{
    return read_record(arena, crd) != NULL;
}

/* The options of `list` that `others` lacks. */
static const char *options_without(struct arena *arena, const char *list, const char *others)
{
    struct strings options = strings_split(arena, text_or(list, ""), ',');
    struct strings unwanted = strings_split(arena, text_or(others, ""), ','), left = {0};
    FOR_EACH (option, &unwanted)
        *option = text_trim(arena, *option);
    FOR_EACH (option, &options)
        if (!strings_contain(&unwanted, text_trim(arena, *option)))
            VEC_ADD(arena, &left, *option);
    return strings_join(arena, &left, ",");
}

static const char *options_joined(struct arena *arena, const char *list, const char *more)
{
    return text_is_empty(list) ? more : text_format(arena, "%s,%s", list, more);
}

struct value *keep_annotations_add(struct arena *arena, const struct value *crd,
                                   const struct opt_outs *wanted)
{
    struct value *patch = value_new(arena, VALUE_OBJECT), *record = read_record(arena, crd);
    if (!record)
        return NULL;
    FOR_EACH (item, wanted) {
        const struct opt_out *mark = *item;
        const char *now = object_annotation(crd, mark->key);
        const char *added = mark->is_list ? options_without(arena, mark->value, now) : mark->value;
        if (!*added || text_equal(now, mark->value))
            continue;
        patch_annotation(arena, patch, mark->key,
                         mark->is_list ? options_joined(arena, now, added) : added);
        const char *earlier = value_text(value_get(record, mark->key), "added");
        if (mark->is_list)
            added = options_joined(arena, options_without(arena, earlier, added), added);
        struct value *entry = value_put(arena, record, mark->key, VALUE_OBJECT);
        value_put_text(arena, entry, "added", added);
        value_put_text(arena, entry, "was", mark->is_list ? NULL : now);
    }
    if (!patch->count)
        return NULL;
    patch_annotation(arena, patch, ADDED_ANNOTATION, json_format(arena, record));
    return patch;
}

struct value *keep_annotations_remove(struct arena *arena, const struct value *crd,
                                      bool chart_keeps)
{
    static const struct opt_out *const known[] = {&HELM_OPT_OUT, &FLUX_OPT_OUT, &ARGO_OPT_OUT,
                                                  &KAPP_OPT_OUT};
    if (!object_annotation(crd, ADDED_ANNOTATION) || !keep_annotations_are_readable(arena, crd))
        return NULL;
    struct value *patch = value_new(arena, VALUE_OBJECT), *record = read_record(arena, crd);
    FOR_EACH_IN (item, known) {
        const struct opt_out *mark = *item;
        const struct value *entry = value_get(record, mark->key);
        const char *now = object_annotation(crd, mark->key), *added = value_text(entry, "added");
        if (!now || !added || (chart_keeps && mark == &HELM_OPT_OUT))
            continue;
        if (mark->is_list)
            patch_annotation(arena, patch, mark->key,
                             text_or(options_without(arena, now, added), NULL));
        else if (text_equal(now, added))
            patch_annotation(arena, patch, mark->key, value_text(entry, "was"));
    }
    patch_annotation(arena, patch, ADDED_ANNOTATION, NULL);
    return patch;
}

struct value *keep_annotations_hand_over(struct arena *arena, const struct value *crd,
                                         const char *namespace, const char *release)
{
    if (text_equal(object_annotation(crd, RELEASE_NAME_ANNOTATION), release) &&
        text_equal(object_annotation(crd, RELEASE_NAMESPACE_ANNOTATION), namespace) &&
        text_equal(object_label(crd, MANAGED_BY_LABEL), "Helm"))
        return NULL;
    struct value *patch = value_new(arena, VALUE_OBJECT);
    patch_annotation(arena, patch, RELEASE_NAME_ANNOTATION, release);
    patch_annotation(arena, patch, RELEASE_NAMESPACE_ANNOTATION, namespace);
    value_put_text(arena, value_ensure(arena, patch, "metadata.labels"), MANAGED_BY_LABEL, "Helm");
    return patch;
}
