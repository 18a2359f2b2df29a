/* A backup that opens is written back whole, and every step can read it. */
#include "cmd/crdorphans/judge/restore.h"
#include "cmd/crdorphans/model/backup_patches.h"
#include "cmd/crdorphans/model/restore_patches.h"
#include "common/data/json.h"
#include "common/model/crd.h"
#include "tests/fuzz/fuzz.h"

/* No mutation would get past the checksum. */
static const char *with_valid_checksum(struct arena *arena, const char *text, size_t length)
{
    struct error err;
    struct value *document = json_parse(arena, text, length, NULL, &err);
    struct value *record = value_get(document, BACKUP_RECORD);
    if (!value_is(record, VALUE_OBJECT))
        return text;
    value_remove(record, "sha256");
    value_put_text(arena, record, "sha256", backup_checksum(arena, document));
    return json_format(arena, document);
}

/* Into a cluster that has nothing. */
static void plan_restore(struct arena *arena, const struct backup *backup, const struct value *live)
{
    struct owner_graph graph = {.arena = arena};
    struct restore restore = {
        .arena = arena,
        .backup = backup,
        .path = "fuzz",
        .command = "restore",
        .scope.recreates_volumes = true,
        .graph = &graph,
        .snapshot.arena = arena,
    };
    struct error err;
    struct findings findings = {0};
    assert(restore_choose(&restore, &err));
    judge_restore(&restore, &findings);
    check_restore_gaps(&restore, &findings);
    raced_crds(&restore);
    restore_permissions(&restore);
    restore_probes(&restore);
    FOR_EACH (entry, &restore.objects) {
        adoption_patch(arena, live, &restore, entry->value);
        finish_patch(arena, live, &restore, entry->value);
    }
    FOR_EACH (removal, &restore.removals)
        rules_patch(arena, live, (*removal)->saved);
}

FUZZ(arena, text, length)
{
    struct error err;
    marked_references(arena, text, "uid");
    text = with_valid_checksum(arena, text, length);
    const struct backup *backup = backup_parse(arena, "fuzz", text, strlen(text), &err);
    if (!backup)
        return;
    const char *written = backup_format(arena, backup);
    const struct backup *again = backup_parse(arena, "fuzz", written, strlen(written), &err);
    assert(again && again->objects.count == backup->objects.count);
    assert(backup->format < BACKUP_WITH_CLAIMS || again->related.count == backup->related.count);

    struct value *live = value_new(arena, VALUE_OBJECT);
    struct value *managers =
        value_put(arena, value_ensure(arena, live, "metadata"), "managedFields", VALUE_ARRAY);
    value_put_text(arena, value_put(arena, managers, NULL, VALUE_OBJECT), "manager",
                   RESCUE_MANAGER);
    plan_restore(arena, backup, live);
    struct map new_uids = {0};
    FOR_EACH (entry, &backup->objects) {
        const struct saved_object *saved = entry->value;
        map_set(arena, &new_uids, saved->id.uid, text_copy(arena, "new"));
        crd_from(arena, creatable_copy(arena, saved->body, NULL));
        stored_versions_patch(arena, live, saved);
        with_saved_status(arena, live, saved);
        assert(managers_patch(arena, live, saved, NULL, &new_uids));
    }
    FOR_EACH (entry, &backup->dependents) {
        detach_patch(arena, live, entry->value);
        readopt_patch(arena, live, entry->value, &new_uids);
        assert(managers_patch(arena, live, NULL, entry->value, &new_uids));
    }
}
