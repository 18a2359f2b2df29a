#include "cmd/crdorphans/model/backup.h"

#include "common/base/limits.h"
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

bool object_id_is(const struct object_id *id, const struct resource *type)
{
    return text_equal(id->type.group, type->group) && text_equal(id->type.plural, type->plural);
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

bool backup_is_plain(const struct backup *backup)
{
    return text_equal(backup->command, "backup");
}

bool backup_writer_detaches(const struct backup *backup)
{
    return !TEXT_IS(backup->command, "backup", "migrate");
}

bool backup_has_claims(const struct backup *backup)
{
    FOR_EACH (entry, &backup->related)
        if (object_id_is(&((const struct saved_object *)entry->value)->id, &VOLUME_CLAIMS))
            return true;
    return backup->volumes.count > 0;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp((*(struct value *const *)a)->key, (*(struct value *const *)b)->key);
}

static bool has_sorted_keys(const struct value *value)
{
    FOR_EACH_MEMBER (member, value)
        if (member->next && strcmp(member->key, member->next->key) > 0)
            return false;
    return true;
}

void backup_sort_keys(struct arena *arena, struct value *value)
{
    for (struct value *child = value->first; child; child = child->next)
        backup_sort_keys(arena, child);
    if (has_sorted_keys(value))
        return;
    struct {
        VEC(struct value *);
    } members = {0};
    FOR_EACH_MEMBER (member, value)
        VEC_ADD(arena, &members, member);
    VEC_SORT(&members, compare_keys);
    value->first = value->last = NULL;
    value->count = 0;
    FOR_EACH (member, &members)
        value_attach(value, *member);
}

/* The items come first, so that a writer can sum them before it knows the rest. */
static const char *summed_text(struct arena *arena, struct value *document)
{
    if (value_int(document, BACKUP_RECORD ".formatVersion", 0) < BACKUP_WITH_CLAIMS)
        return json_format(arena, document);
    backup_sort_keys(arena, document);
    struct value *rest = value_new(arena, VALUE_OBJECT);
    FOR_EACH_MEMBER (member, document) {
        if (text_equal(member->key, "items"))
            continue;
        struct value *alias = NEW(arena, struct value);
        *alias = *member;
        value_attach(rest, alias);
    }
    return text_format(arena, "[%s,%s]", json_format(arena, value_get(document, "items")),
                       json_format(arena, rest));
}

const char *backup_checksum(struct arena *arena, struct value *document)
{
    const char *json = summed_text(arena, document);
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    if (!EVP_Digest(json, strlen(json), digest, &length, EVP_sha256(), NULL))
        must_exist(NULL);
    return backup_digest_format(arena, digest, length);
}

const char *backup_digest_format(struct arena *arena, const unsigned char *digest, unsigned length)
{
    struct buf hex = buf_new(arena);
    for (unsigned i = 0; i < length; i++)
        buf_format(&hex, "%02x", digest[i]);
    return buf_text(&hex);
}

static struct value *id_entry(struct arena *arena, const struct object_id *id)
{
    struct value *entry = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, entry, "apiVersion", resource_api_version(arena, &id->type));
    value_put_text(arena, entry, "kind", id->type.kind);
    value_put_text(arena, entry, "resource", id->type.plural);
    value_put_text(arena, entry, "namespace", id->namespace);
    value_put_text(arena, entry, "name", id->name);
    value_put_text(arena, entry, "uid", id->uid);
    return entry;
}

struct value *backup_original(struct arena *arena, const struct saved_object *saved)
{
    struct value *entry = id_entry(arena, &saved->id);
    value_put_bool(arena, entry, "terminating", saved->was_terminating);
    value_put_copy(arena, entry, "ownerReferences", saved->owners);
    value_put_copy(arena, entry, "managedFields", saved->managed_fields);
    if (saved->stored_versions.count)
        value_put_strings(arena, entry, "storedVersions", &saved->stored_versions);
    if (saved->used_by.count)
        value_put_strings(arena, entry, "usedBy", &saved->used_by);
    value_put_copy(arena, entry, "webhooksLeft", saved->hooks_left);
    return entry;
}

/* These are not among the items, since applying them as they are would do harm. */
static void put_with_bodies(struct arena *arena, const struct map *objects, struct value *list)
{
    FOR_EACH (item, objects) {
        const struct saved_object *saved = item->value;
        struct value *entry = backup_original(arena, saved);
        value_put_copy(arena, entry, "object", saved->body);
        value_attach(list, entry);
    }
}

static void put_dependents(struct arena *arena, const struct backup *backup, struct value *record)
{
    struct value *list = value_put(arena, record, "dependents", VALUE_ARRAY);
    FOR_EACH (item, &backup->dependents) {
        const struct dependent *dependent = item->value;
        struct value *entry = id_entry(arena, &dependent->id);
        value_attach(list, entry);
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

struct value *backup_record(struct arena *arena, const struct backup *backup)
{
    struct value *record = value_new(arena, VALUE_OBJECT);
    value_put_int(arena, record, "formatVersion", backup->format);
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
    struct value *originals = value_put(arena, record, "originals", VALUE_ARRAY);
    FOR_EACH (item, &backup->objects)
        value_attach(originals, backup_original(arena, item->value));
    put_dependents(arena, backup, record);
    put_volumes(arena, backup, record);
    if (backup->format < BACKUP_WITH_CLAIMS)
        return record;
    put_with_bodies(arena, &backup->related, value_put(arena, record, "related", VALUE_ARRAY));
    put_with_bodies(arena, &backup->removals, value_put(arena, record, "removals", VALUE_ARRAY));
    struct value *secrets = value_put(arena, record, "secrets", VALUE_ARRAY);
    FOR_EACH (item, &backup->secrets)
        value_attach(secrets, id_entry(arena, item->value));
    return record;
}

/* The bodies are the document's items, so that kubectl can apply the file. */
static struct value *document_of(struct arena *arena, const struct backup *backup)
{
    struct value *document = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, document, "apiVersion", "v1");
    value_put_text(arena, document, "kind", "List");
    struct value *record = backup_record(arena, backup);
    record->key = BACKUP_RECORD;
    value_attach(document, record);
    struct value *items = value_put(arena, document, "items", VALUE_ARRAY);
    FOR_EACH (item, &backup->objects)
        value_put_copy(arena, items, NULL, ((const struct saved_object *)item->value)->body);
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
    change.related = change.removals = change.secrets = (struct map){0};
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

static bool read_object(struct arena *arena, const struct value *entry, struct value *body,
                        struct map *objects)
{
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
    saved->used_by = value_strings(arena, entry, "usedBy");
    saved->hooks_left = value_get(entry, "webhooksLeft");
    map_set(arena, objects, object_id_key(arena, &saved->id), saved);
    return true;
}

/* The entries of `list` and the bodies in `items` must pair up. */
static bool read_objects(struct backup *backup, const struct value *list, const struct value *items)
{
    struct value *body = value_first(items, VALUE_ARRAY);
    FOR_EACH_ITEM (entry, list) {
        if (!body || !read_object(backup->arena, entry, body, &backup->objects))
            return false;
        body = body->next;
    }
    return !body;
}

static bool read_with_bodies(struct arena *arena, const struct value *list, struct map *objects)
{
    FOR_EACH_ITEM (entry, list)
        if (!read_object(arena, entry, value_get(entry, "object"), objects))
            return false;
    return true;
}

static bool read_secrets(struct backup *backup, const struct value *list)
{
    struct arena *arena = backup->arena;
    FOR_EACH_ITEM (entry, list) {
        struct object_id *id = NEW(arena, struct object_id);
        if (!read_id(arena, entry, id))
            return false;
        map_set(arena, &backup->secrets, object_id_key(arena, id), id);
    }
    return true;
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
    if (backup->revision < 1)
        return false;
    /* Only a rescue's backup names no command, and a rescue is of CRDs. */
    if (!backup->command && !backup->crds.count)
        return false;
    if (!read_objects(backup, value_get(record, "originals"), value_get(document, "items")))
        return false;
    if (!read_dependents(backup, value_get(record, "dependents")))
        return false;
    if (!read_with_bodies(backup->arena, value_get(record, "related"), &backup->related))
        return false;
    if (!read_with_bodies(backup->arena, value_get(record, "removals"), &backup->removals))
        return false;
    if (!read_secrets(backup, value_get(record, "secrets")))
        return false;
    return read_volumes(backup, value_get(record, "volumes"));
}

static bool read_backup(struct backup *backup, const char *name, const char *text, size_t length,
                        struct error *err)
{
    static const struct read_options options = {.most_values = MAX_BACKUP_VALUES};
    const struct source *source = source_decode(backup->arena, name, text, length, err);
    struct value *document = NULL;
    if (source)
        document = json_parse(backup->arena, source->text, source->length, &options, err);
    if (!document)
        return error_wrap(err, "it is damaged, or is not a backup");

    struct value *record = value_get(document, BACKUP_RECORD);
    int64_t version = value_int(record, "formatVersion", 0);
    if (version < 1)
        return error_set(err, "it is not a backup of kubectl crdorphans");
    if (version > BACKUP_LATEST_FORMAT)
        return error_set(err,
                         "its format is version %lld, and this program reads up to %d; "
                         "upgrade the plugin",
                         (long long)version, BACKUP_LATEST_FORMAT);
    backup->format = (enum backup_format)version;
    const char *sum = value_text(record, "sha256");
    value_remove(record, "sha256");
    if (!text_equal(sum, backup_checksum(backup->arena, document)))
        return error_set(err,
                         "its checksum does not match, so it is damaged, was edited, or went "
                         "through a tool that %srewrites numbers, as jq can; use the file as it "
                         "was written",
                         backup->format < BACKUP_WITH_CLAIMS ? "sorts keys or " : "");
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
