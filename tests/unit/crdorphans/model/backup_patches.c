#include "cmd/crdorphans/model/backup_patches.h"
#include "tests/unit/common/check.h"

/* `wanted` is NULL if there should be nothing to write. */
static void expect_value(const char *row, const struct value *got, const char *wanted)
{
    cr_expect(value_equal(got, wanted ? from_yaml(wanted) : NULL), "%s: got %s", row,
              json_format(scratch(), got));
}

static struct value *with_metadata(const char *fields)
{
    return from_yaml(text_format(scratch(), "{metadata: {%s}}", fields));
}

static struct map old_becomes_new(void)
{
    struct map new_uids = {0};
    map_set(scratch(), &new_uids, "old", text_copy(scratch(), "new"));
    return new_uids;
}

Test(backup_patches, references_go_and_come_back_in_order_and_only_to_owners_that_are_alive)
{
    static const struct {
        const char *live, *detached, *readopted;
    } cases[] = {
        {"[{uid: other}, {uid: later}]", NULL,
         "[{uid: new, controller: true}, {uid: other}, {uid: later}]"},
        {"[{uid: new}, {uid: other}]", NULL, NULL},
        {"[{uid: new}, {uid: dead}]", "[{uid: new}]", NULL},
        {"[]", NULL, "[{uid: new, controller: true}]"},
    };
    struct dependent dependent = {
        .owners =
            from_yaml("[{uid: old, controller: true}, {uid: other}, {uid: dead}, {uid: left}]"),
        .detached = strings_split(scratch(), "old,dead", ','),
    };
    struct map new_uids = old_becomes_new();
    FOR_EACH_IN (row, cases) {
        struct value *live =
            with_metadata(text_format(scratch(), "ownerReferences: %s", row->live));
        struct value *detach = detach_patch(scratch(), live, &dependent);
        struct value *readopt = readopt_patch(scratch(), live, &dependent, &new_uids);
        expect_value(row->live, value_at(detach, "metadata.ownerReferences"), row->detached);
        expect_value(row->live, value_at(readopt, "metadata.ownerReferences"), row->readopted);
    }
}

#define BY_RESCUE "{manager: " RESCUE_MANAGER "}"
#define OWNER_KEY(uid) "'k:{\"uid\":\"" uid "\"}': {}"
#define OWNS(keys) "fieldsV1: {'f:metadata': {'f:ownerReferences': {" keys "}}}"
#define B_OWNS_O "{manager: b, " OWNS(OWNER_KEY("o")) "}"

Test(backup_patches, a_new_object_gets_its_managers_back_and_keeps_later_ones)
{
    static const struct {
        const char *live, *managers;
    } cases[] = {
        {"uid: new, managedFields: [{manager: later}]", NULL},
        {"uid: old, managedFields: [" BY_RESCUE "]", "[{}]"},
        {"uid: old, managedFields: [{manager: kubectl-crdorphans-rescue}]", "[{}]"},
        {"uid: new, managedFields: [" BY_RESCUE ", {manager: later}]",
         "[{manager: later}, {manager: a, fieldsV1: {spec: {x: {}}}}, {manager: b, " OWNS("") "}]"},
        {"uid: new, ownerReferences: [{uid: o}], "
         "managedFields: [" BY_RESCUE ", {manager: a, fieldsV1: {spec: {z: {}}}}]",
         "[{manager: a, fieldsV1: {spec: {x: {}, z: {}}}}, " B_OWNS_O "]"},
    };
    struct saved_object saved = {
        .id.uid = "old",
        .managed_fields =
            from_yaml("[{manager: a, fieldsV1: {spec: {x: {}}}}, " BY_RESCUE ", " B_OWNS_O "]"),
    };
    struct map new_uids = {0};
    FOR_EACH_IN (row, cases) {
        struct value *patch =
            managers_patch(scratch(), with_metadata(row->live), &saved, NULL, &new_uids);
        expect_value(row->live, value_at(patch, "metadata.managedFields"), row->managers);
    }
}

Test(backup_patches, a_reference_goes_back_to_its_manager_under_the_new_uid)
{
    struct backup backup = {.arena = scratch()};
    struct map new_uids = old_becomes_new();
    const struct value *before = with_metadata(
        "name: c, uid: c, ownerReferences: [{uid: old}, {uid: dead}], managedFields: [{manager: "
        "op, " OWNS(".: {}, " OWNER_KEY("old") ", " OWNER_KEY("dead")) "}, {manager: other}]");
    record_dependent(&backup, &CONFIG_MAPS, before, &new_uids);

    const struct value *after =
        with_metadata("ownerReferences: [{uid: new}], managedFields: [" BY_RESCUE "]");
    struct value *patch =
        managers_patch(scratch(), after, NULL, backup.dependents.items[0].value, &new_uids);
    expect_value("managers", value_at(patch, "metadata.managedFields"),
                 "[{manager: op, " OWNS(".: {}, " OWNER_KEY("new")) "}]");
}

Test(backup_patches, a_new_crd_learns_the_stored_versions_that_it_still_has)
{
    static const struct {
        const char *live, *versions;
    } cases[] = {
        {"{spec: {versions: [{name: v1}, {name: v2}]}, status: {storedVersions: [v2]}}",
         "[v1, v2]"},
        {"{spec: {versions: [{name: v1}, {name: v2}]}, status: {storedVersions: [v2, v1]}}", NULL},
        {"{spec: {versions: [{name: v2}]}, status: {storedVersions: [v2]}}", NULL},
    };
    struct saved_object crd = {.stored_versions = strings_split(scratch(), "v1,v2", ',')};
    FOR_EACH_IN (row, cases) {
        struct value *patch = stored_versions_patch(scratch(), from_yaml(row->live), &crd);
        expect_value(row->live, value_at(patch, "status.storedVersions"), row->versions);
    }
}

Test(backup_patches, the_status_is_written_only_to_an_object_that_the_rescue_made)
{
    static const struct {
        const char *live, *status;
    } cases[] = {
        {"{metadata: {uid: new, managedFields: [" BY_RESCUE "]}}", "{a: 1}"},
        {"{metadata: {uid: new, managedFields: [" BY_RESCUE "]}, status: {a: 1}}", NULL},
        {"{metadata: {uid: old, managedFields: [" BY_RESCUE "]}}", NULL},
        {"{metadata: {uid: new, managedFields: [{manager: user}]}}", NULL},
        {"{metadata: {uid: new, managedFields: [" BY_RESCUE
         ", {manager: op, subresource: status}]}}",
         NULL},
    };
    struct saved_object saved = {.id.uid = "old", .body = from_yaml("{status: {a: 1}}")};
    FOR_EACH_IN (row, cases) {
        struct value *object = with_saved_status(scratch(), from_yaml(row->live), &saved);
        expect_value(row->live, value_get(object, "status"), row->status);
    }
}
