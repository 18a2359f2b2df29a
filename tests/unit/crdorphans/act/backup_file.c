#include "cmd/crdorphans/act/backup_file.h"
#include "cmd/crdorphans/act/rescue.h"
#include "common/base/file.h"
#include "tests/unit/common/sandbox.h"

TestSuite(backup_file, .init = sandbox_enter, .fini = sandbox_leave);

static struct backup *new_backup(void)
{
    struct backup *backup = backup_new(scratch(), "cluster", "https://server");
    VEC_ADD(scratch(), &backup->crds, "ws.x.io");
    backup->has_unsaved_changes = true;
    return backup;
}

Test(backup_file, a_change_goes_to_the_next_file_which_a_resume_finds)
{
    struct error err = {""};
    struct backup *backup = new_backup();
    expect_text("first", backup_save(backup, "b", &err), "b");
    cr_expect_not(backup->has_unsaved_changes);
    expect_text("second", backup_save(backup, "b", &err), "b.2");
    expect_number("revision", backup_load(scratch(), "b", &err)->revision, 2);

    struct backup *other = new_backup();
    other->revision = 7;
    expect_text("other", backup_save(other, "b.3", &err), "b.3");
    expect_text("another rescue's is ignored", backup_load(scratch(), "b", &err)->id, backup->id);

    save("b.4", "{");
    cr_expect_not(backup_load(scratch(), "b", &err));
    expect_part("damaged", err.message, "cannot use b.4");
}

Test(backup_file, a_new_backup_never_takes_the_place_of_a_file)
{
    struct error err = {""};
    struct backup *backup = new_backup();
    backup->created_at = "2020-01-02T03:04:05Z";
    const char *path = backup_default_path(backup);
    expect_text("first", path, "crdorphans-rescue-20200102T030405Z.json");
    save(path, "precious");
    expect_text("second", backup_default_path(backup), "crdorphans-rescue-20200102T030405Z-2.json");
    cr_expect_not(backup_save(backup, path, &err));
    cr_expect(backup->has_unsaved_changes);
    expect_text("content", content_of(path), "precious");
}

Test(backup_file, a_receipt_is_kept_in_the_state_directory)
{
    struct backup *backup = new_backup();
    backup->id = "../id";
    unsetenv("XDG_STATE_HOME");
    expect_text("before", receipt_find(backup), NULL);
    receipt_write(backup);
    expect_part("home", receipt_find(backup), "/.local/state/kubectl-crdorphans/finished-..%2Fid");

    setenv("XDG_STATE_HOME", "state", 1);
    expect_text("elsewhere", receipt_find(backup), NULL);
    receipt_write(backup);
    expect_text("XDG", receipt_find(backup), "state/kubectl-crdorphans/finished-..%2Fid");
}

static struct saved_object *record(struct backup *backup, const char *name, int size)
{
    static const struct resource type = RESOURCE("x.io", "ws", "W", false);
    const char *yaml =
        text_format(scratch(), "{metadata: {name: %s, uid: u}, spec: {size: %d}}", name, size);
    return record_object(backup, &type, from_yaml(yaml), NULL);
}

static int64_t loaded_size(size_t index)
{
    struct error err = {""};
    const struct backup *backup = backup_load(scratch(), "b", &err);
    cr_assert(backup, "%s", err.message);
    const struct saved_object *saved = backup->objects.items[index].value;
    return value_int(saved->body, "spec.size", 0);
}

Test(backup_file, a_change_to_one_object_is_one_line_and_a_line_that_was_cut_is_skipped)
{
    struct error err = {""};
    struct backup *backup = new_backup();
    record(backup, "first", 1);
    record(backup, "second", 1);
    backup_save(backup, "b", &err);
    cr_assert(backup_save_change(backup, record(backup, "first", 2), "b", &err), "%s", err.message);
    cr_expect_not(text_contains(content_of("b.changes"), "second"));
    save("b.changes", text_format(scratch(), "%s{\"apiVer", content_of("b.changes")));
    expect_number("before the cut", loaded_size(0), 2);

    cr_assert(backup_save_change(backup, record(backup, "second", 3), "b", &err), "%s",
              err.message);
    expect_number("first", loaded_size(0), 2);
    expect_number("second", loaded_size(1), 3);
    cr_expect_not(file_exists("b.2"));

    record(backup, "first", 4);
    backup_save(backup, "b", &err);
    expect_number("a later file wins", loaded_size(0), 4);

    save("b.changes", "{\n");
    cr_expect_not(backup_load(scratch(), "b", &err));
    expect_part("damaged", err.message, "cannot use b.changes");
}

Test(backup_file, a_later_file_leads_to_the_first_and_a_change_alone_is_refused)
{
    struct error err = {""};
    struct backup *backup = new_backup();
    backup_save(backup, "b", &err);
    backup_save(backup, "b", &err);
    backup_save_change(backup, record(backup, "first", 2), "b", &err);
    expect_text("a later file", backup_first_path(scratch(), "b.2"), "b");
    cr_expect_not(backup_load(scratch(), "b.changes", &err));
    expect_part("a change", err.message, "only a change");

    backup_save(backup, "b.2", &err);
    expect_text("it has gone on from there", backup_first_path(scratch(), "b.2"), "b.2");
    backup_save(new_backup(), "b.7", &err);
    expect_text("another rescue's", backup_first_path(scratch(), "b.7"), "b.7");
}
