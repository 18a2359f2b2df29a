#include "common/model/crd_change.h"
#include "common/model/managed_fields.h"
#include "tests/unit/common/check.h"

#define VERSION(name, flags, fields)                                                               \
    "{name: " name ", " flags ", schema: {openAPIV3Schema: {properties: {" fields "}}}},"
#define STORAGE "served: true, storage: true"
#define SERVED "served: true"
#define UNSERVED "served: false"
#define A "a: {}"
#define AB "a: {}, b: {}"
#define WEBHOOK "conversion: {strategy: Webhook},"
#define NO_WEBHOOK "conversion: {strategy: None},"
#define VERSIONS(list) "versions: [" list "]"

static const struct value *crd_with(const char *spec, const char *stored)
{
    return from_yaml(
        text_format(scratch(), "{spec: {%s}, status: {storedVersions: [%s]}}", spec, stored));
}

/* "READ>PRUNED_BY" for each check, and "?VERSION" for what cannot be read. */
static const char *checks_of(const struct crd_change *change)
{
    struct strings words = {0};
    FOR_EACH (check, &change->checks)
        VEC_ADD(scratch(), &words,
                text_format(scratch(), "%s>%s", check->read_at, check->pruned_by));
    FOR_EACH (version, &change->unreadable)
        VEC_ADD(scratch(), &words, text_format(scratch(), "?%s", *version));
    return joined(words);
}

Test(crd_change, reads_objects_only_where_a_field_could_be_lost)
{
    static const struct {
        const char *live, *stored, *wanted, *checks, *summary;
    } cases[] = {
        {VERSIONS(VERSION("v1", STORAGE, A)), "v1", VERSIONS(VERSION("v1", STORAGE, AB)), "", ""},
        {VERSIONS(VERSION("v1", STORAGE, AB)), "v1", VERSIONS(VERSION("v1", STORAGE, A)), "v1>v1",
         "drops b"},
        {VERSIONS(VERSION("v1", STORAGE, AB)), "v1", VERSIONS(VERSION("v2", STORAGE, A)), "v1>v2",
         "drops the stored version v1, drops b, adds v2, stores as v2"},
        {VERSIONS(VERSION("v1", SERVED, A) VERSION("v2", STORAGE, AB)), "v1, v2",
         VERSIONS(VERSION("v1", UNSERVED, A) VERSION("v2", STORAGE, AB)), "", "stops serving v1"},
        {VERSIONS(VERSION("v1", UNSERVED, AB) VERSION("v2", STORAGE, AB)), "v1, v2",
         VERSIONS(VERSION("v1", UNSERVED, A) VERSION("v2", STORAGE, AB)), "v2>v1", "drops b"},
        {VERSIONS(VERSION("v1", UNSERVED, AB) VERSION("v2", STORAGE, A)), "v1, v2",
         VERSIONS(VERSION("v1", UNSERVED, A) VERSION("v2", STORAGE, A)), "v2>v1|?v1", "drops b"},
        {VERSIONS(VERSION("v1", SERVED, AB) VERSION("v2", STORAGE, A)), "v2",
         VERSIONS(VERSION("v1", SERVED, A) VERSION("v2", STORAGE, A)), "", ""},
        {VERSIONS(VERSION("v1", STORAGE, AB)), "v1",
         WEBHOOK VERSIONS(VERSION("v1", SERVED, AB) VERSION("v2", STORAGE, A)), "?v2",
         "adds v2, stores as v2"},
        {WEBHOOK VERSIONS(VERSION("v1", STORAGE, A) VERSION("v2", SERVED, AB)), "v1",
         VERSIONS(VERSION("v1", SERVED, A) VERSION("v2", STORAGE, A)), "v2>v2",
         "drops b, stores as v2"},
        {WEBHOOK VERSIONS(VERSION("v1", SERVED, AB) VERSION("v2", STORAGE, A)), "v1, v2",
         NO_WEBHOOK VERSIONS(VERSION("v1", SERVED, AB) VERSION("v2", STORAGE, A)), "v1>v2",
         "drops b"},
        {"preserveUnknownFields: true," VERSIONS(VERSION("v1", STORAGE, A)), "v1",
         "preserveUnknownFields: false," VERSIONS(VERSION("v1", STORAGE, A)), "v1>v1",
         "drops a.*, *"},
    };
    FOR_EACH_IN (row, cases) {
        struct crd_change change =
            crd_change_of(scratch(), crd_with(row->live, row->stored), crd_with(row->wanted, ""));
        expect_text(row->wanted, checks_of(&change), row->checks);
        expect_text(row->wanted, crd_change_summary(scratch(), &change), row->summary);
    }
}

Test(crd_change, an_object_that_a_version_could_not_hold_is_not_stored_in_it)
{
    const struct value *live =
        crd_with(VERSIONS(VERSION("v1", UNSERVED, A) VERSION("v2", STORAGE, AB)), "v1, v2");
    const struct value *wanted =
        crd_with(VERSIONS(VERSION("v1", UNSERVED, "") VERSION("v2", STORAGE, AB)), "");
    struct crd_change change = crd_change_of(scratch(), live, wanted);
    cr_assert(change.checks.count == 1);
    const struct pruning_check *check = change.checks.items;
    expect_text("old", joined(pruned_by_check(scratch(), check, from_yaml("{a: 1}"))), "a");
    expect_text("new", joined(pruned_by_check(scratch(), check, from_yaml("{a: 1, b: 2}"))), "");
}

Test(crd_change, a_manager_is_stale_only_in_a_version_that_is_gone)
{
    struct crd crd = crd_from(
        scratch(), crd_with(VERSIONS(VERSION("v2", UNSERVED, A) VERSION("v3", STORAGE, A)), ""));
    const struct value *object =
        from_yaml("metadata: {managedFields: [{manager: helm, apiVersion: g/v1}, "
                  "{manager: flux, apiVersion: g/v2}, {manager: op, apiVersion: g/v3}]}");
    expect_text("managers", joined(stale_managers(scratch(), &crd, object)), "helm (v1)");
}
