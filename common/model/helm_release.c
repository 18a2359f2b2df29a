/* Decodes Helm's record of a release. */
#include "common/model/helm.h"

#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/data/json.h"
#include "common/model/helm_record.h"

static bool is_in_secret(const struct value *stored)
{
    return text_equal(value_text(stored, "kind"), "Secret") || value_get(stored, "type");
}

static bool is_release(const struct value *record)
{
    const struct value *manifest = value_get(record, "manifest");
    if (manifest && manifest->type != VALUE_STRING)
        return false;
    return value_text(record, "name") != NULL;
}

static struct value *read_record(struct arena *arena, const struct value *stored, struct buf *json,
                                 struct error *err)
{
    static const char *const unused[] = {"chart.templates", "chart.values", "chart.schema", NULL};
    if (!helm_record_unpack(arena, value_text(stored, "data.release"), is_in_secret(stored), json,
                            err))
        return NULL;
    /* With positions, the last of a repeated key counts, as it does for Helm. */
    struct read_options options = {.skip = unused, .positions = true};
    struct value *record = json_parse(arena, buf_text(json), json->length, &options, err);
    if (record && !is_release(record)) {
        error_format(err, "its JSON is not a release");
        return NULL;
    }
    return record;
}

static bool read_documents(struct arena *arena, const char *name, const char *text, size_t length,
                           const char *const *skip, struct documents *documents, struct error *err)
{
    if (!length)
        return true;
    struct source *source = source_decode(arena, name, text, length, err);
    if (!source)
        return false;
    return manifests_parse(arena, source, skip, documents, err);
}

static bool read_hooks(struct arena *arena, const struct value *record, const char *const *skip,
                       struct helm_release *release, struct error *err)
{
    FOR_EACH_ITEM (item, value_get(record, "hooks")) {
        struct helm_hook hook = {.events = value_strings(arena, item, "events")};
        const char *text = text_or(value_text_copy(arena, item, "manifest"), "");
        const char *name = text_or(value_text_copy(arena, item, "path"), "hook");
        if (!read_documents(arena, name, text, strlen(text), skip, &hook.objects, err))
            return false;
        VEC_ADD(arena, &release->hooks, hook);
    }
    return true;
}

static bool is_crd_file(struct arena *arena, const char *name)
{
    if (!text_starts_with(name, "crds/"))
        return false;
    return TEXT_IS(strrchr(text_lower(arena, name), '.'), ".yaml", ".yml", ".json");
}

static bool read_crd_files(struct arena *arena, const struct value *record, const char *const *skip,
                           struct helm_release *release, struct error *err)
{
    FOR_EACH_ITEM (file, value_at(record, "chart.files")) {
        const char *name = value_text_copy(arena, file, "name");
        struct buf text;
        if (!is_crd_file(arena, name))
            continue;
        if (!base64_decode(arena, text_or(value_text(file, "data"), ""), &text))
            return error_set(err, "its file %s is not base64", name);
        if (!read_documents(arena, name, buf_text(&text), text.length, skip, &release->crds, err))
            return false;
    }
    return true;
}

static bool read_release(struct arena *arena, const struct value *record, unsigned parts,
                         const char *const *skip, struct helm_release *release, struct error *err)
{
    release->name = value_text_copy(arena, record, "name");
    release->namespace = text_or(value_text_copy(arena, record, "namespace"), release->namespace);
    release->chart =
        text_format(arena, "%s-%s", text_or(value_text(record, "chart.metadata.name"), "chart"),
                    text_or(value_text(record, "chart.metadata.version"), "unknown"));
    release->manifest = text_or(value_text_copy(arena, record, "manifest"), "");
    if ((parts & HELM_MANIFEST) &&
        !read_documents(arena, "manifest", release->manifest, strlen(release->manifest), skip,
                        &release->objects, err))
        return false;
    if ((parts & HELM_HOOKS) && !read_hooks(arena, record, skip, release, err))
        return false;
    if (parts & HELM_CRD_FILES)
        return read_crd_files(arena, record, skip, release, err);
    return true;
}

struct helm_release *helm_release_decode(struct arena *arena, const struct value *stored,
                                         unsigned parts, const char *const *skip, struct error *err)
{
    struct arena *scratch = arena_new();
    struct buf json;
    struct helm_release *release = NEW(arena, struct helm_release);
    release->namespace = value_text_copy(arena, stored, "metadata.namespace");
    const struct value *record = read_record(scratch, stored, &json, err);
    if (!record || !read_release(arena, record, parts, skip, release, err)) {
        error_prefix(err, "Helm's record %s cannot be read",
                     text_or(value_text(stored, "metadata.name"), "of the release"));
        release = NULL;
    }
    arena_free(scratch);
    return release;
}

const char *helm_release_with_manifest(struct arena *arena, const struct value *stored,
                                       const char *manifest, struct error *err)
{
    struct buf json;
    const struct value *record = read_record(arena, stored, &json, err);
    if (!record)
        return NULL;
    const struct value *old = value_get(record, "manifest");
    if (!old) {
        error_format(err, "the release has no manifest");
        return NULL;
    }
    struct buf changed = buf_new(arena);
    buf_add_bytes(&changed, json.bytes, old->span->start);
    buf_add_json_string(&changed, manifest);
    buf_add_bytes(&changed, json.bytes + old->span->end, json.length - old->span->end);
    return helm_record_pack(arena, &changed, is_in_secret(stored));
}
