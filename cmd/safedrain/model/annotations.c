#include "cmd/safedrain/model/annotations.h"

#include "common/data/json.h"
#include "common/model/patch.h"
#include "common/model/resource.h"

#include <string.h>

enum {
    RECORD_VERSION = 1
};

const struct value *record_parse(struct arena *arena, const char *text)
{
    const struct value *record = json_or_null(arena, text);
    return value_int(record, "version", 0) == RECORD_VERSION ? record : NULL;
}

struct value *record_new(struct arena *arena, millis wall)
{
    struct value *record = value_new(arena, VALUE_OBJECT);
    value_put_int(arena, record, "version", RECORD_VERSION);
    value_put_text(arena, record, "at", timestamp_format(arena, wall));
    return record;
}

static bool is_complete(const struct surge_record *record)
{
    if (text_is_empty(record->replica_set) || text_is_empty(record->replica_set_uid))
        return false;
    return !text_is_empty(record->hash) && !text_is_empty(record->deployment);
}

struct surge_record *surge_record_from(struct arena *arena, const struct value *pod)
{
    const char *text = object_annotation(pod, SURGE_RECORD);
    if (!text || object_label(pod, HASH_LABEL))
        return NULL;
    const struct value *stored = record_parse(arena, text);
    struct surge_record *record = NEW(arena, struct surge_record);
    *record = (struct surge_record){
        .hash = value_text_copy(arena, stored, "hash"),
        .replica_set = value_text_copy(arena, stored, "replicaSet"),
        .replica_set_uid = value_text_copy(arena, stored, "replicaSetUID"),
        .deployment = value_text_copy(arena, stored, "deployment"),
        .replicas = value_int(stored, "replicas", 1),
    };
    record->readable = is_complete(record);
    return record;
}

static struct value *pod_patch(struct arena *arena, const char *uid, const char *hash,
                               const char *record)
{
    struct value *patch = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, value_ensure(arena, patch, "metadata"), "uid", uid);
    patch_label(arena, patch, HASH_LABEL, hash);
    patch_annotation(arena, patch, SURGE_RECORD, record);
    return patch;
}

struct value *surge_patch(struct arena *arena, const char *pod_uid,
                          const struct surge_record *record, millis wall)
{
    struct value *stored = record_new(arena, wall);
    value_put_text(arena, stored, "hash", record->hash);
    value_put_text(arena, stored, "replicaSet", record->replica_set);
    value_put_text(arena, stored, "replicaSetUID", record->replica_set_uid);
    value_put_text(arena, stored, "deployment", record->deployment);
    value_put_int(arena, stored, "replicas", record->replicas);
    return pod_patch(arena, pod_uid, NULL, json_format(arena, stored));
}

struct value *surge_revert_patch(struct arena *arena, const char *pod_uid,
                                 const struct surge_record *record)
{
    return pod_patch(arena, pod_uid, record->hash, NULL);
}

struct value *owed_patch(struct arena *arena, const char *record)
{
    struct value *patch = value_new(arena, VALUE_OBJECT);
    patch_annotation(arena, patch, OWED_RECORD, record);
    return patch;
}

static bool has_our_mark(const struct value *node)
{
    struct arena *scratch = arena_new();
    bool is_marked = record_parse(scratch, object_annotation(node, CORDON_MARK)) != NULL;
    arena_free(scratch);
    return is_marked;
}

enum cordon_state cordon_state_of(const struct value *node)
{
    if (!value_is_true(node, "spec.unschedulable"))
        return CORDON_NONE;
    FOR_EACH_ITEM (entry, value_at(node, "metadata.managedFields")) {
        bool set_the_cordon = value_at(entry, "fieldsV1.f:spec.f:unschedulable") != NULL;
        if (set_the_cordon && !text_equal(value_text(entry, "manager"), FIELD_MANAGER))
            return CORDON_FOREIGN;
    }
    return has_our_mark(node) ? CORDON_OURS : CORDON_FOREIGN;
}
