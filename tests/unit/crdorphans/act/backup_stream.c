#include "cmd/crdorphans/act/backup_stream.h"

#include "cmd/crdorphans/act/backup_file.h"
#include "cmd/crdorphans/model/backup_records.h"
#include "common/base/limits.h"
#include "common/data/json.h"
#include "tests/unit/common/sandbox.h"

#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>

TestSuite(backup_stream, .init = sandbox_enter, .fini = sandbox_leave);

static const struct resource WS = RESOURCE("x.io", "ws", "W", true);

static struct backup *new_backup(void)
{
    struct backup *backup = backup_new(scratch(), "cluster", "https://server");
    backup->format = BACKUP_WITH_CLAIMS;
    backup->command = "backup";
    return backup;
}

static struct value *resource_named(const char *name)
{
    return from_yaml(
        text_format(scratch(),
                    "{metadata: {name: %s, namespace: ns, uid: u, ownerReferences: [{uid: o}], "
                    "managedFields: [{manager: m}]}, spec: {text: \"\\u00e9\\n\\0\", big: "
                    "9223372036854775807}}",
                    name));
}

static bool stream_to(const char *path, struct backup *backup, const struct value *resource,
                      struct error *err)
{
    struct backup_stream *stream = backup_stream_open(backup, path, err);
    cr_assert(stream, "%s", err->message);
    backup_stream_add(stream, &WS, resource_named("a"));
    backup_stream_add(stream, &WS, resource);
    bool is_published = backup_stream_publish(stream, err);
    backup_stream_close(stream);
    return is_published;
}

static int64_t count_files(void)
{
    DIR *directory = opendir(".");
    cr_assert(directory);
    int64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (!TEXT_IS(entry->d_name, ".", ".."))
            count++;
    closedir(directory);
    return count;
}

Test(backup_stream, what_is_streamed_reads_as_if_it_had_been_held_in_memory)
{
    struct error err = {""};
    struct backup *backup = new_backup();
    record_related(backup, &VOLUME_CLAIMS, resource_named("claim"));
    record_removal(backup, &VALIDATING_WEBHOOKS, resource_named("hooks"), from_yaml("[{name: h}]"));
    cr_assert(stream_to("b", backup, resource_named("b"), &err), "%s", err.message);
    const struct backup *loaded = backup_load(scratch(), "b", &err);
    cr_assert(loaded, "%s", err.message);
    record_object(backup, &WS, resource_named("a"), NULL);
    record_object(backup, &WS, resource_named("b"), NULL);
    expect_text("content", backup_format(scratch(), loaded), backup_format(scratch(), backup));
}

Test(backup_stream, version_1_has_its_own_checksum)
{
    struct error err = {""};
    struct backup *backup = new_backup();
    backup->format = BACKUP_OF_RESOURCES;
    cr_assert(stream_to("b", backup, resource_named("b"), &err), "%s", err.message);
    const struct backup *loaded = backup_load(scratch(), "b", &err);
    cr_assert(loaded, "%s", err.message);
    cr_expect_eq(loaded->format, BACKUP_OF_RESOURCES);
    cr_expect_eq(loaded->objects.count, 2);
}

static void reverse_keys(struct value *value)
{
    struct value *reversed = NULL;
    for (struct value *child = value->first; child; child = child->next)
        reverse_keys(child);
    if (!value_is(value, VALUE_OBJECT))
        return;
    value->last = value->first;
    while (value->first) {
        struct value *member = value->first;
        value->first = member->next;
        member->next = reversed;
        reversed = member;
    }
    value->first = reversed;
}

Test(backup_stream, the_order_of_keys_is_no_damage_but_a_changed_value_is)
{
    struct error err = {""};
    cr_assert(stream_to("b", new_backup(), resource_named("b"), &err), "%s", err.message);
    struct value *document = json_or_null(scratch(), content_of("b"));
    reverse_keys(document);
    save("reversed", json_format_indented(scratch(), document));
    cr_expect(backup_load(scratch(), "reversed", &err), "%s", err.message);

    struct value *const parts[] = {
        document,
        value_get(document, BACKUP_RECORD),
        value_get(value_get(document, "items")->last, "spec"),
    };
    FOR_EACH_IN (part, parts) {
        value_put_int(scratch(), *part, "more", 1);
        const char *text = json_format(scratch(), document);
        cr_expect_not(backup_parse(scratch(), "edited", text, strlen(text), &err));
        expect_part("cause", err.message, "checksum");
        value_remove(*part, "more");
    }
}

Test(backup_stream, a_numbered_file_beside_a_backup_is_no_part_of_it)
{
    struct error err = {""};
    cr_assert(stream_to("b", new_backup(), resource_named("b"), &err), "%s", err.message);
    save("b.2", "{");
    cr_expect(backup_load(scratch(), "b", &err), "%s", err.message);
}

Test(backup_stream, a_backup_may_hold_more_values_than_other_files)
{
    struct value *resource = resource_named("b");
    struct value *list = value_put(scratch(), resource, "list", VALUE_ARRAY);
    /* The reader counts each of these as two. */
    for (size_t i = 0; i <= MAX_VALUES / 2; i++)
        value_attach(list, value_new(scratch(), VALUE_ARRAY));
    struct error err = {""};
    cr_assert(stream_to("b", new_backup(), resource, &err), "%s", err.message);
    cr_expect(backup_load(scratch(), "b", &err), "%s", err.message);
}

Test(backup_stream, a_file_that_has_appeared_or_a_full_disk_leaves_nothing_behind)
{
    struct error err = {""};
    save("b", "precious");
    int64_t files = count_files();
    cr_expect_not(stream_to("b", new_backup(), resource_named("b"), &err));
    expect_text("content", content_of("b"), "precious");

    struct rlimit usual;
    cr_assert(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    signal(SIGXFSZ, SIG_IGN);
    cr_assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){200, usual.rlim_max}) == 0);
    bool is_published = stream_to("c", new_backup(), resource_named("b"), &err);
    setrlimit(RLIMIT_FSIZE, &usual);
    cr_expect_not(is_published);
    expect_part("cause", err.message, "cannot write c: File too large");
    expect_number("files", count_files(), files);
}
