/*
 * The backup of retire. After a run that was cut short, only that run's backup has
 * what is gone. So a second run adds to it, and finds it by --backup or by RETIRE_ANNOTATION.
 */
#include "cmd/crdorphans/act/backup_file.h"
#include "cmd/crdorphans/act/retire.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/file.h"

/* NULL unless it is the backup of a retire whose CRDs have not been made again since. */
static struct backup *load_earlier(const struct opening *opening, const char *path)
{
    struct arena *arena = opening->run->arena;
    struct error ignored;
    struct backup *backup = file_is_regular(path) ? backup_load(arena, path, &ignored) : NULL;
    if (!backup || !text_equal(backup->command, RETIRE_COMMAND))
        return NULL;
    if (!text_equal(backup->cluster, opening->cluster_uid))
        return NULL;
    FOR_EACH (name, &backup->crds) {
        const struct crd_entry *crd = map_get(&opening->crd_list->by_name, *name);
        const struct saved_object *saved =
            map_get(&backup->objects, backup_key(arena, &CRDS, NULL, *name));
        if (crd && saved && !text_equal(crd->crd.uid, saved->id.uid))
            return NULL;
    }
    return backup;
}

static bool open_named_file(const struct opening *opening, const char *path)
{
    struct retirement *retirement = opening->retirement;
    retirement->backup = load_earlier(opening, path);
    retirement->path = path;
    bool is_same_work = retirement->backup != NULL;
    FOR_EACH (name, &retirement->crds)
        if (is_same_work && !strings_contain(&retirement->backup->crds, *name))
            is_same_work = false;
    return is_same_work || check_backup_path(opening->run, "--backup", path);
}

static void open_marked_file(const struct opening *opening, const char *new_path)
{
    struct retirement *retirement = opening->retirement;
    FOR_EACH (mark, &opening->marks) {
        const char *path = text_or(text_after(*mark, " "), "");
        struct backup *backup = load_earlier(opening, path);
        if (!backup || !text_starts_with(*mark, backup->id))
            continue;
        retirement->backup = backup;
        retirement->path = text_or(new_path, path);
        if (new_path) {
            backup->revision = 0;
            backup->has_unsaved_changes = true;
        }
        return;
    }
}

static void open_new_file(const struct opening *opening, const char *path)
{
    struct retirement *retirement = opening->retirement;
    const char *server = opening->cluster->client->connection->server;
    retirement->backup = backup_new(retirement->arena, opening->cluster_uid, server);
    retirement->backup->command = RETIRE_COMMAND;
    retirement->backup->format = BACKUP_WITH_CLAIMS;
    retirement->backup->has_unsaved_changes = true;
    retirement->path = text_or(path, backup_default_path(retirement->backup));
}

static bool names_saved_crd(const struct backup *backup, const char *typed)
{
    typed = text_or(text_after(typed, "/"), typed);
    FOR_EACH (entry, &backup->objects) {
        const struct saved_object *saved = entry->value;
        if (!object_id_is_crd(&saved->id))
            continue;
        struct crd crd = crd_from(backup->arena, saved->body);
        bool has_version;
        if (resource_is_named(&crd.resource, typed, &has_version))
            return true;
    }
    return false;
}

static bool has_saved_group(const struct backup *backup, const char *group)
{
    FOR_EACH (crd, &backup->crds)
        if (text_equal(text_after(*crd, "."), group))
            return true;
    return false;
}

/* What was asked for and does not exist must be what an earlier run has removed. */
static bool check_all_explained(const struct opening *opening)
{
    struct run *run = opening->run;
    const struct backup *backup = opening->retirement->backup;
    const char *path = opening->retirement->path;
    if (!backup && !text_is_empty(opening->err.message))
        return run_fail(run, &USAGE, "%s", opening->err.message);
    if (!backup)
        return true;
    FOR_EACH (typed, &opening->unknown)
        if (!names_saved_crd(backup, *typed))
            return run_fail(run, &USAGE, "there is no CRD '%s', in the cluster or in %s", *typed,
                            path);
    FOR_EACH (group, &opening->absent_groups)
        if (!has_saved_group(backup, *group))
            return run_fail(run, &USAGE,
                            "there is no CRD of the group '%s', in the cluster or in %s", *group,
                            path);
    return true;
}

/* The CRDs that an earlier run has removed may still have webhook rules. */
static void join_crds(const struct opening *opening)
{
    struct retirement *retirement = opening->retirement;
    struct strings *saved = &retirement->backup->crds;
    FOR_EACH (name, saved)
        if (!map_has(&opening->crd_list->by_name, *name))
            strings_add_once(retirement->arena, &retirement->crds, *name);
    FOR_EACH (name, &retirement->crds)
        strings_add_once(retirement->arena, saved, *name);
}

static void check_other_backups(const struct opening *opening, struct findings *findings)
{
    FOR_EACH (mark, &opening->marks) {
        if (text_starts_with(*mark, opening->retirement->backup->id))
            continue;
        struct finding *finding = finding_add(
            opening->run->arena, findings, &RETIRE_UNFINISHED,
            (struct object_ref){.name = text_after(*mark, " ")},
            "An earlier retire wrote this backup, which cannot be added to from here. Only that "
            "file holds what that run deleted.");
        finding->advice = "Keep it. To undo both runs, restore that file first.";
    }
}

bool retirement_open(struct run *run, struct cluster *cluster, const struct crd_choice *choice,
                     const char *path, struct retirement *retirement, struct findings *findings)
{
    struct opening opening = {.run = run, .cluster = cluster, .retirement = retirement};
    if (!retire_choose(&opening, choice))
        return false;
    if (!path || !file_exists(path))
        open_marked_file(&opening, path);
    else if (!open_named_file(&opening, path))
        return false;
    if (!check_all_explained(&opening))
        return false;
    if (!retirement->backup)
        open_new_file(&opening, path);
    join_crds(&opening);
    check_other_backups(&opening, findings);
    return true;
}

static struct rescue_run as_rescue(const struct retire_run *retire)
{
    return (struct rescue_run){
        .arena = retire->round->arena,
        .backup = retire->retirement->backup,
        .path = retire->retirement->path,
        .report = &retire->run->report,
        .findings = &retire->round->findings,
    };
}

bool retire_save(const struct retire_run *retire)
{
    struct rescue_run rescue = as_rescue(retire);
    if (!rescue_save(&rescue))
        return false;
    retire->retirement->mark = text_copy(retire->run->arena, rescue_lock_value(&rescue));
    return true;
}

bool retire_save_object(const struct retire_run *retire, struct resource type,
                        const struct value *live)
{
    struct rescue_run rescue = as_rescue(retire);
    return rescue_save_object(&rescue, NULL, type, live);
}
