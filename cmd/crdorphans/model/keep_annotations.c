#include "cmd/crdorphans/model/keep_annotations.h"

#include "cmd/crdorphans/model/backup_records.h"
#include "common/data/json.h"
#include "common/model/patch.h"

#define MANAGED_BY_LABEL "app.kubernetes.io/managed-by"

enum {
    RECORD_VERSION = 1
};

/* {"version": 1, KEY: {"added": VALUE, "was": VALUE}}, where "was" is absent if the key was. */
static struct value *read_record(struct arena *arena, const struct value *crd)
{
    const char *text = object_annotation(crd, ADDED_ANNOTATION);
    if (!text) {
        struct value *empty = value_new(arena, VALUE_OBJECT);
        value_put_int(arena, empty, "version", RECORD_VERSION);
        return empty;
    }
    struct value *record = json_or_null(arena, text);
    return value_int(record, "version", 0) == RECORD_VERSION ? record : NULL;
}

bool keep_annotations_are_readable(struct arena *arena, const struct value *crd)
{
    return read_record(arena, crd) != NULL;
}

/* Takes out the first of each of `unwanted`, since a second one is somebody else's. */
static const char *options_without(struct arena *arena, const char *list, const char *unwanted)
{
    struct strings options = strings_split(arena, text_or(list, ""), ',');
    struct strings others = strings_split(arena, text_or(unwanted, ""), ',');
    struct map to_drop = {0};
    FOR_EACH (option, &others)
        map_add_key(arena, &to_drop, text_trim(arena, *option));
    struct strings left = {0};
    FOR_EACH (option, &options) {
        const char *trimmed = text_trim(arena, *option);
        if (map_has(&to_drop, trimmed))
            map_remove(&to_drop, trimmed);
        else
            VEC_ADD(arena, &left, *option);
    }
    return strings_join(arena, &left, ",");
}

static const char *options_joined(struct arena *arena, const char *first, const char *second)
{
    if (text_is_empty(first) || text_is_empty(second))
        return text_or(first, second);
    return text_format(arena, "%s,%s", first, second);
}

/* Argo CD goes by the first option with a given name, such as the first "Prune=". */
static bool option_holds(struct arena *arena, const char *list, const char *wanted)
{
    const char *name = text_format(arena, "%s=", text_before(arena, wanted, "="));
    struct strings options = strings_split(arena, text_or(list, ""), ',');
    FOR_EACH (option, &options) {
        const char *trimmed = text_trim(arena, *option);
        if (text_starts_with(trimmed, name))
            return text_equal(trimmed, wanted);
    }
    return false;
}

static const char *missing_options(struct arena *arena, const char *list, const char *wanted)
{
    struct strings options = strings_split(arena, wanted, ',');
    struct strings missing = {0};
    FOR_EACH (option, &options)
        if (!option_holds(arena, list, *option))
            VEC_ADD(arena, &missing, *option);
    return strings_join(arena, &missing, ",");
}

bool keep_annotation_holds(struct arena *arena, const struct value *crd,
                           const struct opt_out *opt_out)
{
    const char *current = object_annotation(crd, opt_out->key);
    if (opt_out->is_list)
        return text_is_empty(missing_options(arena, current, opt_out->value));
    return text_equal(current, opt_out->value);
}

bool keep_annotation_was_added(struct arena *arena, const struct value *crd,
                               const struct opt_out *opt_out)
{
    return value_get(read_record(arena, crd), opt_out->key) != NULL;
}

static void add_value(struct arena *arena, const struct opt_out *opt_out, const char *current,
                      struct value *patch, struct value *record)
{
    if (text_equal(current, opt_out->value))
        return;
    patch_annotation(arena, patch, opt_out->key, opt_out->value);
    struct value *entry = value_put(arena, record, opt_out->key, VALUE_OBJECT);
    value_put_text(arena, entry, "added", opt_out->value);
    value_put_text(arena, entry, "was", current);
}

static void add_options(struct arena *arena, const struct opt_out *opt_out, const char *current,
                        struct value *patch, struct value *record)
{
    if (text_is_empty(missing_options(arena, current, opt_out->value)))
        return;
    /* What an earlier run added may stand too late, so it is added afresh. */
    const char *earlier = value_text(value_get(record, opt_out->key), "added");
    const char *theirs = options_without(arena, current, earlier);
    const char *added = missing_options(arena, theirs, opt_out->value);
    patch_annotation(arena, patch, opt_out->key, options_joined(arena, added, theirs));
    struct value *entry = value_put(arena, record, opt_out->key, VALUE_OBJECT);
    value_put_text(arena, entry, "added", added);
}

bool keep_annotations_are_exposed(const struct value *crd)
{
    const struct value *first =
        value_find(value_at(crd, "metadata.managedFields"), "manager", FIRST_PLUGIN_MANAGER);
    const struct value *fields = value_at(first, "fieldsV1.f:metadata.f:annotations");
    return object_annotation(crd, ADDED_ANNOTATION) &&
           value_get(fields, "f:" FLUX_PRUNE_ANNOTATION);
}

/* Writing the same value again changes no owner, so the entry itself must get the new name. */
static void rename_first_manager(struct arena *arena, const struct value *crd, struct value *patch)
{
    struct value *entries = value_new(arena, VALUE_ARRAY);
    FOR_EACH_ITEM (entry, value_at(crd, "metadata.managedFields")) {
        struct value *copy = value_copy(arena, entry);
        if (text_equal(value_text(entry, "manager"), FIRST_PLUGIN_MANAGER))
            value_put_text(arena, copy, "manager", PLUGIN_MANAGER);
        managers_merge(arena, entries, copy);
    }
    value_put_copy(arena, value_ensure(arena, patch, "metadata"), "managedFields", entries);
}

struct value *keep_annotations_add(struct arena *arena, const struct value *crd,
                                   const struct opt_outs *wanted)
{
    struct value *record = read_record(arena, crd);
    if (!record)
        return NULL;
    struct value *patch = value_new(arena, VALUE_OBJECT);
    FOR_EACH (opt_out, wanted) {
        const char *current = object_annotation(crd, (*opt_out)->key);
        if ((*opt_out)->is_list)
            add_options(arena, *opt_out, current, patch, record);
        else
            add_value(arena, *opt_out, current, patch, record);
    }
    if (keep_annotations_are_exposed(crd))
        rename_first_manager(arena, crd, patch);
    if (!patch->count)
        return NULL;
    patch_annotation(arena, patch, ADDED_ANNOTATION, json_format(arena, record));
    return patch;
}

static void take_back(struct arena *arena, const struct opt_out *opt_out, const char *current,
                      const struct value *record, struct value *patch)
{
    const struct value *entry = value_get(record, opt_out->key);
    const char *added = value_text(entry, "added");
    if (!current || !added)
        return;
    if (opt_out->is_list)
        patch_annotation(arena, patch, opt_out->key,
                         text_or(options_without(arena, current, added), NULL));
    else if (text_equal(current, added))
        patch_annotation(arena, patch, opt_out->key, value_text(entry, "was"));
}

struct value *keep_annotations_remove(struct arena *arena, const struct value *crd,
                                      bool chart_keeps)
{
    static const struct opt_out *const known[] = {&HELM_OPT_OUT, &FLUX_OPT_OUT, &ARGO_OPT_OUT,
                                                  &KAPP_OPT_OUT};
    const struct value *record = read_record(arena, crd);
    if (!record || !object_annotation(crd, ADDED_ANNOTATION))
        return NULL;
    struct value *patch = value_new(arena, VALUE_OBJECT);
    FOR_EACH_IN (opt_out, known) {
        if (chart_keeps && *opt_out == &HELM_OPT_OUT)
            continue;
        take_back(arena, *opt_out, object_annotation(crd, (*opt_out)->key), record, patch);
    }
    patch_annotation(arena, patch, ADDED_ANNOTATION, NULL);
    return patch;
}

struct value *keep_annotations_hand_over(struct arena *arena, const struct value *crd,
                                         const char *namespace, const char *release)
{
    if (text_equal(object_annotation(crd, HELM_RELEASE_NAME_ANNOTATION), release) &&
        text_equal(object_annotation(crd, HELM_RELEASE_NAMESPACE_ANNOTATION), namespace) &&
        text_equal(object_label(crd, MANAGED_BY_LABEL), "Helm"))
        return NULL;
    struct value *patch = value_new(arena, VALUE_OBJECT);
    patch_annotation(arena, patch, HELM_RELEASE_NAME_ANNOTATION, release);
    patch_annotation(arena, patch, HELM_RELEASE_NAMESPACE_ANNOTATION, namespace);
    patch_label(arena, patch, MANAGED_BY_LABEL, "Helm");
    return patch;
}
