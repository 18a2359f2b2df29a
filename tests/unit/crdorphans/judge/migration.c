#include "cmd/crdorphans/judge/migration.h"

#include "common/data/json.h"
#include "tests/unit/crdorphans/versions_fixture.h"

#define A "a: {type: string}"
#define AB A ", b: {type: string}"
#define LIST(fields) "l: {type: array, items: {type: object, properties: {" fields "}}}"
#define ATOMIC(fields) "m: {type: object, x-kubernetes-map-type: atomic, properties: {" fields "}}"
#define MAP_OF(fields) "m: {type: object, additionalProperties: {properties: {" fields "}}}"
#define VERSIONS(old, new) VERSION("v1", SERVED, old) VERSION("v2", STORAGE, new)
#define MOVING(old, new) CRD(VERSIONS(old, new), "v1, v2")
#define CONVERTING(old, new) CRD_WITH("", WEBHOOK, VERSIONS(old, new), "v1, v2")
#define WROTE(version, fields) MANAGED(ENTRY("m", version, fields))

static struct migration *migration_of(const char *crd)
{
    return migration_new(scratch(), from_yaml(crd), &(struct strings){0}, false);
}

Test(migration, it_is_refused_if_a_rewrite_could_erase_a_field)
{
    static const struct {
        const char *row, *crd, *object, *codes, *words;
    } cases[] = {
        {"the same schemas", MOVING(AB, AB), W("v2", WROTE("v1", "'f:b': {}"), "b: x"), ""},
        {"a new field", MOVING(A, AB), W("v2", WROTE("v1", "'f:a': {}"), "a: x"), ""},
        {"a new field in use", MOVING(A, AB), W("v2", WROTE("v2", "'f:b': {}"), "b: x"), ""},
        {"the old version hides it", MOVING(A, AB), W("v2", WROTE("v1", "'f:b': {}"), ""),
         "field-hidden:error", "\"op\":\"copy\""},
        {"both hide it", MOVING(A, A), W("v2", WROTE("v1", "'f:b': {}"), ""), "field-hidden:error",
         "earlier release"},
        {"a copy of the schema would hide more", MOVING("c: {type: string}", AB),
         W("v2", WROTE("v1", "'f:b': {}"), ""), "field-hidden:error", "earlier release"},
        {"last applied", MOVING(A, A), W("v2", APPLIED("{\"spec\": {\"b\": 1}}"), ""),
         "field-hidden:error", "last-applied"},
        {"no managedFields", MOVING(A, AB), W("v2", "", "a: x"), "field-may-be-hidden:error",
         "spec.b"},
        {"no managedFields, and the same schemas", MOVING(A, A), W("v2", "", "a: x"), ""},
        {"an atomic list", MOVING(LIST(A), LIST(AB)), W("v2", WROTE("v1", "'f:l': {}"), "l: [{}]"),
         "field-may-be-hidden:error", "spec.l[].b"},
        {"a list with keys", MOVING(LIST(A), LIST(AB)),
         W("v2", WROTE("v1", "'f:l': {'k:1': {'f:a': {}}}"), "l: [{a: x}]"), ""},
        {"an atomic list in a list with keys", MOVING(LIST(LIST(A)), LIST(LIST(AB))),
         W("v2", WROTE("v1", "'f:l': {'k:1': {'f:l': {}}}"), "l: [{l: [{}]}]"),
         "field-may-be-hidden:error", "spec.l[].l[].b"},
        {"an atomic list in a map", MOVING(MAP_OF(LIST(A)), MAP_OF(LIST(AB))),
         W("v2", WROTE("v1", "'f:m': {'f:x': {'f:l': {}}}"), "m: {x: {l: [{}]}}"),
         "field-may-be-hidden:error", "spec.m.*.l[].b"},
        {"an atomic map", MOVING(ATOMIC(A), ATOMIC(AB)),
         W("v2", WROTE("v1", "'f:m': {}"), "m: {a: x}"), "field-may-be-hidden:error", "spec.m.b"},
        {"no atomic map", MOVING(ATOMIC(A), ATOMIC(AB)), W("v2", WROTE("v1", ""), ""), ""},
        {"no list", MOVING(LIST(A), LIST(AB)), W("v2", WROTE("v1", ""), ""), ""},
        {"an unserved version has more",
         CRD(VERSION("v1", UNSERVED, AB) VERSION("v2", STORAGE, A), "v1, v2"),
         W("v2", WROTE("v1", ""), ""), "field-may-be-hidden:error", "/spec/versions/0/served"},
        {"a webhook adds a field", CONVERTING(A, AB), W("v2", WROTE("v2", "'f:b': {}"), "b: x"),
         ""},
        {"a webhook renames a field", CONVERTING(AB, A), W("v2", WROTE("v1", "'f:b': {}"), "a: x"),
         "ownership-lost:warning"},
        {"hidden before the webhook", CONVERTING(A, AB), W("v2", WROTE("v1", "'f:b': {}"), ""),
         "field-hidden:error"},
        {"a webhook that cannot be asked",
         CRD_WITH("", WEBHOOK, VERSION("v1", UNSERVED, AB) VERSION("v2", STORAGE, A), "v1, v2"),
         W("v2", "", ""), "conversion-unchecked:error"},
    };
    FOR_EACH_IN (row, cases) {
        struct migration *migration = migration_of(row->crd);
        migration->resources = 1;
        look_for_hidden_fields(scratch(), migration, from_yaml(row->object));
        struct findings findings = {0};
        check_migration(migration, &findings);
        expect_findings_are(row->row, &findings, row->codes, row->words);
    }
}

Test(migration, the_state_of_the_crd_can_rule_it_out)
{
    static const struct {
        const char *crd, *words;
    } cases[] = {
        {CRD_WITH(DELETED_AT_NOON, "", VERSIONS(A, A), "v1, v2"), "being deleted"},
        {CRD_WITH("annotations: {kubectl-crdorphans.rescue: x}", "", VERSIONS(A, A), "v1"),
         "rescue"},
        {CRD(VERSION("v1", SERVED, A) VERSION("v2", "storage: true", A), "v1, v2"), "not served"},
    };
    FOR_EACH_IN (row, cases) {
        struct findings findings = {0};
        cr_expect(!check_can_migrate(migration_of(row->crd), &findings));
        expect_findings_are(row->words, &findings, "migration-refused:error", row->words);
    }
}

Test(migration, managers_leave_the_versions_that_are_going_and_keep_their_fields)
{
    static const char crd[] = CRD(VERSION("v1", SERVED, AB) VERSION("v2beta1", SERVED, AB)
                                      VERSION("v2", STORAGE, AB) VERSION("v3alpha1", SERVED, AB),
                                  "v1, v2");
    static const struct {
        const char *before, *after; /* NULL if the patch leaves them alone */
    } cases[] = {
        {"", NULL},
        {ENTRY("m", "v2", "'f:a': {}") ENTRY("n", "v3alpha1", "'f:b': {}"), NULL},
        {ENTRY("m", "v2beta1", "'f:a': {}"), ENTRY("m", "v2", "'f:a': {}")},
        {ENTRY("m", "gone", "'f:a': {}, 'f:c': {}"), ENTRY("m", "v2", "'f:a': {}")},
        {ENTRY("m", "v1", "'f:a': {}") ENTRY("m", "v2", "'f:b': {}"),
         ENTRY("m", "v2", "'f:a': {}, 'f:b': {}")},
        {ENTRY("m", "v3alpha1", "'f:b': {}") ENTRY("m", "v1", "'f:a': {}"),
         ENTRY("m", "v2", "'f:a': {}") ENTRY("m", "v3alpha1", "'f:b': {}")},
        {ENTRY(MIGRATION_MANAGER, "v2", "'f:a': {}"), "{}"},
    };
    FOR_EACH_IN (row, cases) {
        struct value *object =
            from_yaml(text_format(scratch(), W("v2", MANAGED("%s"), ""), row->before));
        const struct value *patch = migration_patch(scratch(), migration_of(crd), object);
        const struct value *wanted =
            row->after ? from_yaml(text_format(scratch(), "[%s]", row->after)) : NULL;
        expect_text(row->before, json_format(scratch(), value_at(patch, "metadata.managedFields")),
                    json_format(scratch(), wanted));
    }
}

Test(migration, a_write_may_add_fields_but_not_drop_or_change_any)
{
    static const struct {
        const char *before, *after, *lost;
    } cases[] = {
        {"spec: {a: 1, n: null}", "spec: {a: 1.0, b: 2}", ""},
        {"spec: {a: 1, b: {c: 2}}", "spec: {a: 2}", "spec.a|spec.b"},
        {"spec: {l: [{a: 1}, 2]}", "spec: {l: [{}]}", "spec.l[0].a|spec.l[1]"},
        {"metadata: {resourceVersion: '1', managedFields: [1]}", "metadata: {resourceVersion: '2'}",
         ""},
        {"metadata: {labels: {a: b}}", "metadata: {}", "metadata.labels"},
    };
    FOR_EACH_IN (row, cases)
        expect_text(row->before,
                    joined(fields_lost(scratch(), from_yaml(row->before), from_yaml(row->after))),
                    row->lost);
}
