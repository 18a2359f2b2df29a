#include "cmd/crdorphans/model/backup.h"

#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/data/json.h"
#include "common/data/source.h"

#include <openssl/evp.h>

const char *backup_key(struct arena *arena, const struct resource *type, const char *namespace,
                       const char *name)
{
    return text_format(arena, "%s %s", resource_name(arena, type),
                       object_key(arena, namespace, name));
}

struct object_ref object_id_ref(struct arena *arena, const struct object_id *id)
{
    return resource_ref(arena, &id->type, id->namespace, id->name);
}

bool saved_object_is_crd(const struct saved_object *saved)
{
    return text_equal(saved->id.type.group, CRDS.group);
}

const char *backup_checksum(struct arena *arena, const struct value *document)
{
    const char *json = json_format(arena, document);
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    if (!EVP_Digest(json, strlen(json), digest, &length, EVP_sha256(), NULL))
        must_exist(NULL);
    struct buf hex = buf_new(arena);
    for (unsigned i = 0; i < length; i++)
        buf_format(&hex, "%02x", digest[i]);
    return buf_text(&hex);
}

static struct value *put_id(struct arena *arena, struct value *list, const struct object_id *id)
{
    struct value *entry = value_put(arena, list, NULL, VALUE_OBJECT);
    value_put_text(arena, entry, "apiVersion", resource_api_version(arena, &id->type));
    value_put_text(arena, entry, "kind", id->type.kind);
    value_put_text(arena, entry, "resource", id->type.plural);
    value_put_text(arena, entry, "namespace", id->namespace);
    value_put_text(arena, entry, "name", id->name);
    value_put_text(arena, entry, "uid", id->uid);
    return entry;
}

static void put_saved_objects(struct arena *arena, const struct backup *backup, struct value *list,
                              struct value *items)
{
    FOR_EACH (item, &backup->saved_objects) {
        const struct saved_object *saved = item->value;
        struct value *entry = put_id(arena, list, &saved->id);
        value_put_bool(arena, entry, "terminating", saved->was_terminating);
        value_put_copy(arena, entry, "ownerReferences", saved->owners);
        value_put_copy(arena, entry, "managedFields", saved->managed_fields);
        if (saved->stored_versions.count)
            value_put_strings(arena, entry, "storedVersions", &saved->stored_versions);
        value_put_copy(arena, items, NULL, saved->object);
    }
}

const char *backup_format(struct arena *arena, const struct backup *backup)
{
    struct value *document = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, document, "apiVersion", "v1");
    value_put_text(arena, document, "kind", "List");
    struct value *record = value_put(arena, document, BACKUP_RECORD, VALUE_OBJECT);
    value_put_int(arena, record, "formatVersion", BACKUP_FORMAT_VERSION);
    value_put_text(arena, record, "id", backup->id);
    value_put_int(arena, record, "revision", backup->revision);
    value_put_text(arena, record, "createdAt", backup->created_at);
    value_put_text(arena, record, "cluster", backup->cluster);
    value_put_text(arena, record, "server", backup->server);
    value_put_strings(arena, record, "crds", &backup->crds);
    if (backup->missing_crds.count)
        value_put_strings(arena, record, "missingCrds", &backup->missing_crds);
    put_saved_objects(arena, backup, value_put(arena, record, "originals", VALUE_ARRAY),
                      value_put(arena, document, "items", VALUE_ARRAY));

    struct value *list = value_put(arena, record, "dependents", VALUE_ARRAY);
    FOR_EACH (item, &backup->dependents) {
        const struct dependent *dependent = item->value;
        struct value *entry = put_id(arena, list, &dependent->id);
        value_put_strings(arena, entry, "detached", &dependent->detached);
        value_put_copy(arena, entry, "ownerReferences", dependent->owners);
        value_put_copy(arena, entry, "managedFields", dependent->managed_fields);
    }
    list = value_put(arena, record, "volumes", VALUE_ARRAY);
    FOR_EACH (item, &backup->volumes) {
        const struct retained_volume *volume = item->value;
        struct value *entry = value_put(arena, list, NULL, VALUE_OBJECT);
        value_put_text(arena, entry, "name", volume->name);
        value_put_text(arena, entry, "uid", volume->uid);
        value_put_text(arena, entry, "claim", volume->claim);
        value_put_text(arena, entry, "reclaimPolicy", volume->reclaim_policy);
    }
    value_put_text(arena, record, "sha256", backup_checksum(arena, document));
    return text_format(arena, "%s\n", json_format_indented(arena, document));
}

static bool read_id(struct arena *arena, const struct value *entry, struct object_id *id)
{
    const char *api_version = text_or(value_text(entry, "apiVersion"), "");
    *id = (struct object_id){
        {api_version_group(arena, api_version), api_version_version(api_version),
         value_text(entry, "resource"), value_text(entry, "kind"),
         .namespaced = value_text(entry, "namespace") != NULL},
        value_text(entry, "namespace"),
        value_text(entry, "name"),
        value_text(entry, "uid"),
    };
    return *api_version && id->type.plural && id->type.kind && id->name && id->uid;
}

static bool read_saved_objects(struct backup *backup, const struct value *list,
                               const struct value *items)
{
    struct arena *arena = backup->arena;
    struct value *object = value_first(items, VALUE_ARRAY);
    FOR_EACH_ITEM (entry, list) {
        struct saved_object *saved = NEW(arena, struct saved_object);
        const struct object_id *id = &saved->id;
        if (!object || !read_id(arena, entry, &saved->id) ||
            !text_equal(value_text(object, "metadata.name"), id->name))
            return false;
        saved->was_terminating = value_is_true(entry, "terminating");
        saved->object = object;
        saved->owners = value_get(entry, "ownerReferences");
        saved->managed_fields = value_get(entry, "managedFields");
        saved->stored_versions = value_strings(arena, entry, "storedVersions");
        map_set(arena, &backup->saved_objects,
                backup_key(arena, &id->type, id->namespace, id->name), saved);
        object = object->next;
    }
    return !object;
}

static bool read_dependents(struct backup *backup, const struct value *list)
{
    struct arena *arena = backup->arena;
    FOR_EACH_ITEM (entry, list) {
        struct dependent *dependent = NEW(arena, struct dependent);
        const struct object_id *id = &dependent->id;
        dependent->owners = value_get(entry, "ownerReferences");
        dependent->managed_fields = value_get(entry, "managedFields");
        dependent->detached = value_strings(arena, entry, "detached");
        if (!read_id(arena, entry, &dependent->id) || !value_is(dependent->owners, VALUE_ARRAY) ||
            !value_is(dependent->managed_fields, VALUE_ARRAY))
            return false;
        map_set(arena, &backup->dependents, backup_key(arena, &id->type, id->namespace, id->name),
                dependent);
    }
    return true;
}

static bool read_volumes(struct backup *backup, const struct value *list)
{
    FOR_EACH_ITEM (entry, list) {
        struct retained_volume *volume = NEW(backup->arena, struct retained_volume);
        *volume = (struct retained_volume){value_text(entry, "name"), value_text(entry, "uid"),
                                           value_text(entry, "claim"),
                                           value_text(entry, "reclaimPolicy")};
        if (!volume->name || !volume->uid || !volume->claim || !volume->reclaim_policy)
            return false;
        map_set(backup->arena, &backup->volumes, volume->name, volume);
    }
    return true;
}

static bool read_backup(struct backup *backup, struct value *document, struct error *err)
{
    struct value *record = value_get(document, BACKUP_RECORD);
    int64_t version = value_int(record, "formatVersion", 0);
    if (version < 1)
        return error_set(err, "it is not a backup of kubectl crdorphans rescue");
    if (version > BACKUP_FORMAT_VERSION)
        return error_set(err,
                         "its format is version %lld, and this program reads up to %d; "
                         "upgrade the plugin",
                         (long long)version, BACKUP_FORMAT_VERSION);
    const char *sum = value_text(record, "sha256");
    value_remove(record, "sha256");
    if (!text_equal(sum, backup_checksum(backup->arena, document)))
        return error_set(
            err,
            "its checksum does not match, so it is damaged, was edited, or went through a tool "
            "that sorts keys or rewrites numbers, as jq can; use the file as the rescue wrote it");
    backup->id = value_text(record, "id");
    backup->revision = value_int(record, "revision", 0);
    backup->created_at = value_text(record, "createdAt");
    backup->cluster = value_text(record, "cluster");
    backup->server = value_text(record, "server");
    backup->crds = value_strings(backup->arena, record, "crds");
    backup->missing_crds = value_strings(backup->arena, record, "missingCrds");
    return (backup->id && backup->cluster && backup->revision > 0 && backup->crds.count &&
            read_saved_objects(backup, value_get(record, "originals"),
                               value_get(document, "items")) &&
            read_dependents(backup, value_get(record, "dependents")) &&
            read_volumes(backup, value_get(record, "volumes"))) ||
           error_set(err, "it is damaged: a field is missing");
}

struct backup *backup_parse(struct arena *arena, const char *name, const char *text, size_t length,
                            struct error *err)
{
    const struct source *source = source_decode(arena, name, text, length, err);
    struct value *document =
        source ? json_parse(arena, source->text, source->length, NULL, err) : NULL;
    struct backup *backup = NEW(arena, struct backup);
    backup->arena = arena;
    if (!document)
        error_prefix(err, "it is damaged, or is not a backup");
    else if (read_backup(backup, document, err))
        return backup;
    error_prefix(err, "cannot use %s", name);
    return NULL;
}

static struct backup *read_file(struct arena *arena, const char *path, struct error *err)
{
    struct buf text;
    return file_read(arena, path, MAX_BACKUP_BYTES, &text, err)
               ? backup_parse(arena, path, buf_text(&text), text.length, err)
               : NULL;
}

static const char *successor(struct arena *arena, const char *path, unsigned number)
{
    return text_format(arena, "%s.%u", path, number);
}

const char *backup_save(struct backup *backup, const char *path, struct error *err)
{
    const char *rescued_crd = path;
    for (unsigned number = 2; backup->revision && file_exists(rescued_crd); number++)
        rescued_crd = successor(backup->arena, path, number);
    backup->revision++;
    struct arena *scratch = arena_new();
    const char *text = backup_format(scratch, backup);
    bool saved = file_create(rescued_crd, text, strlen(text), err);
    arena_reset(scratch);
    saved = saved && read_file(scratch, rescued_crd, err);
    arena_free(scratch);
    backup->has_news &= !saved;
    return saved ? rescued_crd : NULL;
}

struct backup *backup_load(struct arena *arena, const char *path, struct error *err)
{
    struct backup *latest = read_file(arena, path, err);
    for (unsigned number = 2; latest && file_exists(successor(arena, path, number)); number++) {
        struct backup *next = read_file(arena, successor(arena, path, number), err);
        if (!next || (text_equal(next->id, latest->id) && next->revision > latest->revision))
            latest = next;
    }
    return latest;
}
