#include "cmd/crdorphans/model/backup.h"

#include "common/data/json.h"
#include "common/data/source.h"

#include <openssl/evp.h>
#include <string.h>

const char *backup_key(struct arena *arena, const struct resource *type, const char *namespace,
                       const char *name)
{
    return text_format(arena, "%s %s", resource_name(arena, type),
                       object_key(arena, namespace, name));
}

const char *object_id_key(struct arena *arena, const struct object_id *id)
{
    return backup_key(arena, &id->type, id->namespace, id->name);
}

struct object_ref object_id_ref(struct arena *arena, const struct object_id *id)
{
    return resource_ref(arena, &id->type, id->namespace, id->name);
}

bool object_id_is_crd(const struct object_id *id)
{
    return text_equal(id->type.group, CRDS.group);
}

const struct object_id *retained_volume_id(struct arena *arena,
                                           const struct retained_volume *volume)
{
    struct object_id *id = NEW(arena, struct object_id);
    *id = (struct object_id){.type = VOLUMES, .name = volume->name, .uid = volume->uid};
    return id;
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

/* The bodies are the document's items, so that kubectl can apply the file. */
static void put_objects(struct arena *arena, const struct backup *backup, struct value *record,
                        struct value *document)
{
    struct value *list = value_put(arena, record, "originals", VALUE_ARRAY);
    struct value *items = value_put(arena, document, "items", VALUE_ARRAY);
    FOR_EACH (item, &backup->objects) {
        const struct saved_object *saved = item->value;
        struct value *entry = put_id(arena, list, &saved->id);
        value_put_bool(arena, entry, "terminating", saved->was_terminating);
        value_put_copy(arena, entry, "ownerReferences", saved->owners);
        value_put_copy(arena, entry, "managedFields", saved->managed_fields);
        if (saved->stored_versions.count)
            value_put_strings(arena, entry, "storedVersions", &saved->stored_versions);
        value_put_copy(arena, items, NULL, saved->body);
    }
}

static void put_dependents(struct arena *arena, const struct backup *backup, struct value *record)
{
    struct value *list = value_put(arena, record, "dependents", VALUE_ARRAY);
    FOR_EACH (item, &backup->dependents) {
        const struct dependent *dependent = item->value;
        struct value *entry = put_id(arena, list, &dependent->id);
        value_put_strings(arena, entry, "detached", &dependent->detached);
        value_put_copy(arena, entry, "ownerReferences", dependent->owners);
        value_put_copy(arena, entry, "managedFields", dependent->managed_fields);
    }
}

static void put_volumes(struct arena *arena, const struct backup *backup, struct value *record)
{
    struct value *list = value_put(arena, record, "volumes", VALUE_ARRAY);
    FOR_EACH (item, &backup->volumes) {
        const struct retained_volume *volume = item->value;
        struct value *entry = value_put(arena, list, NULL, VALUE_OBJECT);
        value_put_text(arena, entry, "name", volume->name);
        value_put_text(arena, entry, "uid", volume->uid);
        value_put_text(arena, entry, "claim", volume->claim);
        value_put_text(arena, entry, "reclaimPolicy", volume->reclaim_policy);
    }
}

static struct value *document_of(struct arena *arena, const struct backup *backup)
{
    struct value *document = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, document, "apiVersion", "v1");
    value_put_text(arena, document, "kind", "List");
    struct value *record = value_put(arena, document, BACKUP_RECORD, VALUE_OBJECT);
    value_put_int(arena, record, "formatVersion", BACKUP_FORMAT_VERSION);
    value_put_text(arena, record, "id", backup->id);
    value_put_text(arena, record, "command", backup->command);
    value_put_int(arena, record, "revision", backup->revision);
    if (backup->is_change)
        value_put_bool(arena, record, "change", true);
    value_put_text(arena, record, "createdAt", backup->created_at);
    value_put_text(arena, record, "cluster", backup->cluster);
    value_put_text(arena, record, "server", backup->server);
    value_put_strings(arena, record, "crds", &backup->crds);
    if (backup->missing_crds.count)
        value_put_strings(arena, record, "missingCrds", &backup->missing_crds);
    put_objects(arena, backup, record, document);
    put_dependents(arena, backup, record);
    put_volumes(arena, backup, record);
    value_put_text(arena, record, "sha256", backup_checksum(arena, document));
    return document;
}

const char *backup_format(struct arena *arena, const struct backup *backup)
{
    return text_format(arena, "%s\n", json_format_indented(arena, document_of(arena, backup)));
}

const char *backup_format_change(struct arena *arena, const struct backup *backup,
                                 struct saved_object *saved)
{
    struct backup change = *backup;
    change.is_change = true;
    change.objects = change.dependents = change.volumes = (struct map){0};
    map_set(arena, &change.objects, object_id_key(arena, &saved->id), saved);
    return text_format(arena, "%s\n", json_format(arena, document_of(arena, &change)));
}

static bool read_id(struct arena *arena, const struct value *entry, struct object_id *id)
{
    const char *api_version = value_text(entry, "apiVersion");
    if (text_is_empty(api_version))
        return false;
    id->namespace = value_text(entry, "namespace");
    id->name = value_text(entry, "name");
    id->uid = value_text(entry, "uid");
    id->type = (struct resource){
        .group = api_version_group(arena, api_version),
        .version = api_version_version(api_version),
        .plural = value_text(entry, "resource"),
        .kind = value_text(entry, "kind"),
        .namespaced = id->namespace != NULL,
    };
    bool has_type = id->type.plural && id->type.kind;
    return has_type && id->name && id->uid;
}

/* The entries of `list` and the bodies in `items` must pair up. */
static bool read_objects(struct backup *backup, const struct value *list, const struct value *items)
{
    struct arena *arena = backup->arena;
    struct value *body = value_first(items, VALUE_ARRAY);
    FOR_EACH_ITEM (entry, list) {
        struct saved_object *saved = NEW(arena, struct saved_object);
        if (!read_id(arena, entry, &saved->id))
            return false;
        if (!body || !text_equal(value_text(body, "metadata.name"), saved->id.name))
            return false;
        saved->was_terminating = value_is_true(entry, "terminating");
        saved->body = body;
        saved->owners = value_get(entry, "ownerReferences");
        saved->managed_fields = value_get(entry, "managedFields");
        saved->stored_versions = value_strings(arena, entry, "storedVersions");
        map_set(arena, &backup->objects, object_id_key(arena, &saved->id), saved);
        body = body->next;
    }
    return !body;
}

static bool read_dependents(struct backup *backup, const struct value *list)
{
    struct arena *arena = backup->arena;
    FOR_EACH_ITEM (entry, list) {
        struct dependent *dependent = NEW(arena, struct dependent);
        if (!read_id(arena, entry, &dependent->id))
            return false;
        dependent->owners = value_get(entry, "ownerReferences");
        dependent->managed_fields = value_get(entry, "managedFields");
        dependent->detached = value_strings(arena, entry, "detached");
        if (!value_is(dependent->owners, VALUE_ARRAY) ||
            !value_is(dependent->managed_fields, VALUE_ARRAY))
            return false;
        map_set(arena, &backup->dependents, object_id_key(arena, &dependent->id), dependent);
    }
    return true;
}

static bool read_volumes(struct backup *backup, const struct value *list)
{
    FOR_EACH_ITEM (entry, list) {
        struct retained_volume *volume = NEW(backup->arena, struct retained_volume);
        *volume = (struct retained_volume){
            .name = value_text(entry, "name"),
            .uid = value_text(entry, "uid"),
            .claim = value_text(entry, "claim"),
            .reclaim_policy = value_text(entry, "reclaimPolicy"),
        };
        if (!volume->name || !volume->uid)
            return false;
        if (!volume->claim || !volume->reclaim_policy)
            return false;
        map_set(backup->arena, &backup->volumes, volume->name, volume);
    }
    return true;
}

static bool read_fields(struct backup *backup, const struct value *document)
{
    const struct value *record = value_get(document, BACKUP_RECORD);
    backup->id = value_text(record, "id");
    backup->command = value_text(record, "command");
    backup->revision = value_int(record, "revision", 0);
    backup->is_change = value_is_true(record, "change");
    backup->created_at = value_text(record, "createdAt");
    backup->cluster = value_text(record, "cluster");
    backup->server = value_text(record, "server");
    backup->crds = value_strings(backup->arena, record, "crds");
    backup->missing_crds = value_strings(backup->arena, record, "missingCrds");
    if (!backup->id || !backup->cluster)
        return false;
    if (backup->revision < 1 || !backup->crds.count)
        return false;
    if (!read_objects(backup, value_get(record, "originals"), value_get(document, "items")))
        return false;
    if (!read_dependents(backup, value_get(record, "dependents")))
        return false;
    return read_volumes(backup, value_get(record, "volumes"));
}

static bool read_backup(struct backup *backup, const char *name, const char *text, size_t length,
                        struct error *err)
{
    const struct source *source = source_decode(backup->arena, name, text, length, err);
    struct value *document = NULL;
    if (source)
        document = json_parse(backup->arena, source->text, source->length, NULL, err);
    if (!document)
        return error_wrap(err, "it is damaged, or is not a backup");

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
    if (!read_fields(backup, document))
        return error_set(err, "it is damaged: a field is missing");
    return true;
}

struct backup *backup_parse(struct arena *arena, const char *name, const char *text, size_t length,
                            struct error *err)
{
    struct backup *backup = NEW(arena, struct backup);
    backup->arena = arena;
    if (read_backup(backup, name, text, length, err))
        return backup;
    error_prefix(err, "cannot use %s", name);
    return NULL;
}

bool backup_apply_changes(struct backup *backup, const char *name, const char *text,
                          struct error *err)
{
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        size_t length = (size_t)(end - text);
        const struct backup *change = backup_parse(
            backup->arena, name, text_copy_bytes(backup->arena, text, length), length, err);
        if (!change)
            return false;
        if (!text_equal(change->id, backup->id) || change->revision <= backup->revision)
            continue;
        backup->revision = change->revision;
        FOR_EACH (entry, &change->objects)
            map_set(backup->arena, &backup->objects, entry->key, entry->value);
    }
    return true;
}
