#include "common/kube/helm.h"

#include "common/base/encoding.h"
#include "common/base/limits.h"
#include "common/model/helm_record.h"
#include "tests/unit/common/check.h"

#define OBJECT(name) "{apiVersion: v1, kind: ConfigMap, metadata: {name: " name "}}"
#define RECORD(manifest)                                                                           \
    "{\"name\": \"r\", \"config\": {\"n\": 1.50, \"s\": \"\\u003c\"}, \"manifest\": \"" manifest   \
    "\","                                                                                          \
    "\"hooks\": [{\"events\": [\"pre-delete\"], \"manifest\": \"" OBJECT(                          \
        "hook") "\"}],"                                                                            \
                "\"chart\": {\"files\": [{\"name\": \"README.md\", \"data\": \"IQ==\"}, "          \
                "{\"name\": \"crds/a.yaml\", \"data\": "                                           \
                "\"e2FwaVZlcnNpb246IHYxLCBraW5kOiBLfQ==\"}]}}"

static struct value *stored_as(const char *kind, const char *field)
{
    struct value *stored = from_yaml("{metadata: {name: record, namespace: ns}}");
    value_put_text(scratch(), stored, "kind", kind);
    value_put_text(scratch(), value_ensure(scratch(), stored, "data"), "release", field);
    return stored;
}

static const char *packed(const char *json, bool in_secret)
{
    struct buf text = buf_new(scratch());
    buf_add(&text, json);
    return helm_record_pack(scratch(), &text, in_secret);
}

Test(helm, both_drivers_and_plain_json_give_the_same_release)
{
    const char *json = RECORD("---\\n" OBJECT("one"));
    const struct value *forms[] = {
        stored_as("Secret", packed(json, true)),
        stored_as("ConfigMap", packed(json, false)),
        stored_as("ConfigMap", base64_encode(scratch(), json, strlen(json))),
    };
    FOR_EACH_IN (stored, forms) {
        struct error err = {""};
        const struct helm_release *release = helm_release_decode(
            scratch(), *stored, HELM_MANIFEST | HELM_HOOKS | HELM_CRD_FILES, NULL, &err);
        cr_assert(release && release->objects.count == 1 && release->hooks.count == 1, "%s",
                  err.message);
        expect_text("namespace", release->namespace, "ns");
        expect_text("events", joined(release->hooks.items[0].events), "pre-delete");
        expect_number("crds", (int64_t)release->crds.count, 1);
    }
}

Test(helm, a_new_manifest_changes_no_other_byte)
{
    struct error err;
    struct buf json;
    const char *field = helm_release_with_manifest(
        scratch(), stored_as("Secret", packed(RECORD("old"), true)), "new\n", &err);
    cr_assert(helm_record_unpack(scratch(), field, true, &json, &err));
    expect_text("record", buf_text(&json), RECORD("new\\n"));
}

Test(helm, the_last_of_two_manifests_counts)
{
    struct error err;
    const char *json = "{\"name\": \"r\", \"manifest\": \"first\", \"manifest\": \"last\"}";
    const struct helm_release *release =
        helm_release_decode(scratch(), stored_as("ConfigMap", packed(json, false)), 0, NULL, &err);
    expect_text("manifest", release->manifest, "last");
}

Test(helm, a_bad_record_is_refused_with_its_cause)
{
    const char *const cases[][2] = {
        {NULL, "no data.release"},
        {"!!!!", "not base64"},
        {text_copy_bytes(scratch(), packed(RECORD(""), false), 60), "cut short"},
        {packed("[]", false), "not a release"},
        {packed(RECORD("a: [b"), false), "manifest:"},
        {packed(repeated(repeated(" ", MIB), MAX_RELEASE_BYTES / MIB + 1), false),
         "limit of 64 MiB"},
    };
    FOR_EACH_IN (row, cases) {
        struct error err = {""};
        cr_expect_not(helm_release_decode(scratch(), stored_as("ConfigMap", (*row)[0]),
                                          HELM_MANIFEST, NULL, &err));
        expect_part("error", err.message, (*row)[1]);
    }
}

Test(helm, revisions_are_compared_as_numbers)
{
    struct helm_revision revisions[] = {
        {"r", "ns", 10, "failed", &SECRETS},
        {"r", "ns", 9, "deployed", &SECRETS},
        {"r", "far", 11, "deployed", &SECRETS},
    };
    struct helm_history history = {.items = revisions, .count = COUNT_OF(revisions)};
    struct helm_revisions latest = helm_latest_revisions(scratch(), &history);
    cr_assert_eq(latest.count, 2);
    expect_number("each", latest.items[0]->number, 10);
    expect_number("any", helm_latest(&history, "ns", "r", NULL)->number, 10);
    expect_number("deployed", helm_latest(&history, "ns", "r", "deployed")->number, 9);
    cr_expect_not(helm_latest(&history, "ns", "other", NULL));
}
