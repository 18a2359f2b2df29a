#include "cmd/crdorphans/model/backup_records.h"
#include "tests/unit/crdorphans/fixture.h"

/* A real rescue wrote this file. Never regenerate it: every later release must open it. */
static const char *version_1(void)
{
    struct buf text;
    struct error err = {""};
    const char *path = path_join(scratch(), path_directory(scratch(), __FILE__), "backup-v1.json");
    cr_assert(file_read(scratch(), path, 1 << 20, &text, &err), "%s", err.message);
    return buf_text(&text);
}

static const char *replaced(const char *text, const char *old, const char *new)
{
    cr_assert(text_contains(text, old), "%s", old);
    return text_format(scratch(), "%s%s%s", text_before(scratch(), text, old), new,
                       text_after(text, old));
}

static struct backup *parse(const char *text, struct error *err)
{
    return backup_parse(scratch(), "f", text, strlen(text), err);
}

Test(backup, version_1_opens_and_is_written_back_the_same)
{
    struct error err = {""};
    const struct backup *backup = parse(version_1(), &err);
    cr_assert(backup, "%s", err.message);
    const struct saved_object *druid =
        map_get(&backup->objects, "druids.shop.example.com shop/main");
    cr_assert(druid && druid->was_terminating);
    expect_text("status", value_text(druid->body, "status.phase"), "Ready");
    cr_expect(map_has(&backup->dependents, "statefulsets.apps shop/main"));
    cr_expect(map_has(&backup->volumes, "shop-data-main-0"));
    expect_text("written", backup_format(scratch(), backup), version_1());
}

Test(backup, an_editor_may_save_it_but_not_change_it)
{
    struct error err = {""};
    cr_expect(
        parse(text_format(scratch(), "\xEF\xBB\xBF%s", replaced(version_1(), "\n", "\r\n")), &err));
    const char *const cases[][2] = {
        {replaced(version_1(), "Ready", "Reedy"), "checksum"},
        {replaced(replaced(version_1(), "\"apiVersion\": \"v1\",", ""), "\"List\",",
                  "\"List\", \"apiVersion\": \"v1\","),
         "sorts keys"},
        {replaced(version_1(), "\"formatVersion\": 1", "\"formatVersion\": 3"),
         "upgrade the plugin"},
        {text_copy_bytes(scratch(), version_1(), 900), "damaged"},
        {"{\"kind\": \"List\"}", "not a backup"},
        {"", "not a backup"},
    };
    FOR_EACH_IN (row, cases) {
        cr_expect_not(parse((*row)[0], &err));
        expect_part("error", err.message, (*row)[1]);
    }
}

Test(backup, a_creatable_copy_keeps_only_owners_that_stay_and_the_operators_finalizers)
{
    const struct owner_graph *graph =
        owner_graph_of("ConfigMap/lives: {}, "
                       "ConfigMap/goes: {metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}}");
    const struct value *live = from_yaml(
        "{metadata: {name: w, namespace: ns, uid: u, generation: 4, deletionTimestamp: t, "
        "deletionGracePeriodSeconds: 0, finalizers: [orphan, f], "
        "annotations: {kubectl-crdorphans.rescue: lock}, "
        "ownerReferences: [{uid: goes}, {uid: lives}, {uid: gone}]}, "
        "status: {big: 9223372036854775807}}");
    expect_text("copy", json_format(scratch(), creatable_copy(scratch(), live, graph)),
                "{\"metadata\":{\"name\":\"w\",\"namespace\":\"ns\",\"finalizers\":[\"f\"],"
                "\"ownerReferences\":[{\"uid\":\"lives\"}]},"
                "\"status\":{\"big\":9223372036854775807}}");
}
