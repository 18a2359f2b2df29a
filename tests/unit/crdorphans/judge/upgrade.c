#include "cmd/crdorphans/judge/upgrade.h"

#include "cmd/crdorphans/model/scratch_crd.h"
#include "tests/unit/crdorphans/versions_fixture.h"

#define AB "a: {type: string}, b: {type: string}"
#define A "a: {type: string}"
#define ONLY_V1(fields) CRD(VERSION("v1", STORAGE, fields), "v1")
#define BOTH CRD(VERSION("v1", SERVED, A) VERSION("v2", STORAGE, A), "v2")
#define V1_UNSERVED CRD(VERSION("v1", UNSERVED, A) VERSION("v2", STORAGE, A), "")
#define ONLY_V2 CRD(VERSION("v2", STORAGE, A), "")
#define CONVERTING(metadata)                                                                       \
    CRD_WITH(metadata, WEBHOOK, VERSION("v1", SERVED, AB) VERSION("v2", STORAGE, A), "v1, v2")
#define NOT_CONVERTING CRD(VERSION("v1", SERVED, AB) VERSION("v2", STORAGE, A), "")

/* The first document of `manifest` is the new CRD. `object` may be NULL. */
static struct upgrade *upgrade_of(const char *live, const char *manifest, const char *object)
{
    struct documents *documents = NEW(scratch(), struct documents);
    *documents = documents_of(manifest);
    struct upgrade *upgrade = NEW(scratch(), struct upgrade);
    *upgrade = (struct upgrade){
        .arena = scratch(),
        .documents = documents,
        .command = "impact",
        .graph = owner_graph_of(""),
    };
    struct crd_upgrade *crd = crd_upgrade_new(upgrade, &documents->items[0], from_yaml(live));
    if (!crd)
        return upgrade;
    VEC_ADD(scratch(), &upgrade->crds, crd);
    struct strings versions = crd_upgrade_versions_to_read(scratch(), crd);
    FOR_EACH (version, &versions) {
        if (!object)
            break;
        struct value *read = from_yaml(object);
        value_put_text(scratch(), read, "apiVersion", text_format(scratch(), "x.io/%s", *version));
        crd_upgrade_add_object(scratch(), crd, read);
    }
    return upgrade;
}

static struct findings expect_upgrade(const char *row, const struct upgrade *upgrade,
                                      const char *codes, const char *words)
{
    struct findings findings = {0};
    check_upgrade(upgrade, &findings);
    expect_findings_are(row, &findings, codes, words);
    return findings;
}

Test(upgrade, only_a_change_that_hits_a_stored_object_is_reported)
{
    static const struct {
        const char *row, *live, *wanted, *object, *codes, *words;
    } cases[] = {
        {"no change", ONLY_V1(AB), ONLY_V1(AB), W("v1", "", "b: x"), ""},
        {"a new field", ONLY_V1(A), ONLY_V1(AB), W("v1", "", "a: x"), ""},
        {"an unused field", ONLY_V1(AB), ONLY_V1(A), W("v1", "", "a: x"), ""},
        {"a used field", ONLY_V1(AB), ONLY_V1(A), W("v1", "", "b: x"), "field-pruned:error",
         "spec.b"},
        {"a new storage version", ONLY_V1(AB), NOT_CONVERTING, W("v1", "", "b: x"),
         "field-pruned:error", "schema of v2"},
        {"a new webhook", ONLY_V1(AB), CONVERTING(""), W("v1", "", "b: x"),
         "upgrade-unchecked:warning", "cannot be asked"},
        {"a new webhook, and no object", ONLY_V1(AB), CONVERTING(""), NULL, ""},
        {"someone else's webhook stays", CONVERTING(""), NOT_CONVERTING, W("v1", "", "b: x"), ""},
        {"the installer's webhook goes", CONVERTING(APPLIED("{\"spec\": {\"conversion\": {}}}")),
         NOT_CONVERTING, W("v1", "", "b: x"), "field-pruned:error", "spec.b"},
        {"tighter", ONLY_V1(A), ONLY_V1("a: {type: string, maxLength: 3}"), W("v1", "", ""),
         "validation-untried:warning", "impact --prove"},
        {"tighter, and no object", ONLY_V1(A), ONLY_V1("a: {type: string, maxLength: 3}"), NULL,
         ""},
        {"the storage version goes", ONLY_V1(A), ONLY_V2, NULL, "stored-version-dropped:error",
         "two steps"},
        {"a manager's version goes", BOTH, ONLY_V2, W("v2", MANAGED(ENTRY("helm", "v1", "")), ""),
         "manager-stranded:error", "migrate ws.x.io --from v1"},
        {"a manager's version is unserved", BOTH, V1_UNSERVED,
         W("v2", MANAGED(ENTRY("helm", "v1", "")), ""), "manager-stranded:warning", "helm"},
        {"nobody uses the version", BOTH, ONLY_V2, W("v2", MANAGED(ENTRY("helm", "v2", "")), ""),
         ""},
        {"the manifest uses it", BOTH, V1_UNSERVED "---\n" W("v1", "", ""), NULL,
         "release-stranded:error", "itself"},
        {"in crds/", ONLY_V1(AB), "# Source: op/crds/w.yaml\n" ONLY_V1(A), W("v1", "", "b: x"),
         "field-pruned:error crd-not-upgraded:warning"},
        {"in crds/, saved on Windows", ONLY_V1(A),
         "\xEF\xBB\xBF# Source: op/crds/w.yaml\r\n" ONLY_V1(AB), NULL, "crd-not-upgraded:warning"},
        {"in templates/crds/", ONLY_V1(A), "# Source: op/templates/crds/w.yaml\n" ONLY_V1(AB), NULL,
         ""},
    };
    FOR_EACH_IN (row, cases)
        expect_upgrade(row->row, upgrade_of(row->live, row->wanted, row->object), row->codes,
                       row->words);
}

Test(upgrade, a_failed_dry_run_is_a_refusal_only_if_the_server_judged_the_crd)
{
    static const struct {
        int status;
        const char *failure, *codes;
    } cases[] = {
        {422, "\"ws.x.io\" is invalid: spec.scope: field is immutable", "crd-refused:error"},
        {400, "admission webhook \"x\" denied the request: no", "crd-refused:error"},
        {403, "crds \"ws.x.io\" is forbidden: User \"u\" cannot patch resource \"crds\"",
         "upgrade-unchecked:warning"},
        {0, "connection refused", "upgrade-unchecked:warning"},
        {503, "the server is shutting down", "upgrade-unchecked:warning"},
        {404, "404 page not found", "upgrade-unchecked:warning"},
    };
    FOR_EACH_IN (row, cases) {
        struct upgrade *upgrade = upgrade_of(ONLY_V1(A), ONLY_V1(AB), NULL);
        upgrade->crds.items[0]->dry_run =
            (struct read_result){.status = row->status, .failure = row->failure};
        expect_upgrade(row->failure, upgrade, row->codes, NULL);
    }
}

Test(upgrade, the_upgraded_release_is_stranded_only_if_its_crd_is_applied_first)
{
    struct helm_revision own = {.name = "op", .namespace = "ns", .storage = &SECRETS};
    struct helm_revision other = {.name = "shop", .namespace = "ns", .storage = &SECRETS};
    const struct {
        const struct helm_revision *holder;
        const char *kind, *source, *codes;
    } cases[] = {
        {&other, "W", "", "release-stranded:error"},
        {&other, "Another", "", ""},
        {&own, "W", "", ""},
        {&own, "W", "# Source: op/crds/w.yaml\n",
         "release-stranded:error crd-not-upgraded:warning"},
    };
    FOR_EACH_IN (row, cases) {
        struct upgrade *upgrade =
            upgrade_of(BOTH, text_format(scratch(), "%s%s", row->source, V1_UNSERVED), NULL);
        upgrade->named = &(struct named_release){&own, NEW(scratch(), struct helm_release)};
        VEC_ADD(scratch(), &upgrade->release_resources,
                (struct release_resource){row->holder, {"x.io/v1", row->kind, "ns", "w"}});
        expect_upgrade(row->codes, upgrade, row->codes, NULL);
    }
}

Test(upgrade, a_doubt_does_not_fail_the_upgrade_of_a_release_under_strict)
{
    struct upgrade *upgrade =
        upgrade_of(ONLY_V1(A), ONLY_V1("a: {type: string, maxLength: 3}"), W("v1", "", ""));
    const char *codes = "validation-untried:warning";
    cr_expect(!expect_upgrade("plain", upgrade, codes, NULL).items[0].stays_warning);
    upgrade->named = &(struct named_release){.release = NEW(scratch(), struct helm_release)};
    cr_expect(expect_upgrade("release", upgrade, codes, NULL).items[0].stays_warning);
}

Test(upgrade, every_hit_is_counted_and_only_so_many_are_named)
{
    struct upgrade *upgrade = upgrade_of(ONLY_V1(AB), ONLY_V1(A), NULL);
    struct value *object = from_yaml(W("v1", "", "b: x"));
    for (int uid = 0; uid < MOST_HITS_NAMED + 5; uid++) {
        value_put_int(scratch(), value_get(object, "metadata"), "uid", uid);
        FOR_EACH (crd, &upgrade->crds)
            crd_upgrade_add_object(scratch(), *crd, object);
    }
    struct findings findings = {0};
    check_upgrade(upgrade, &findings);
    expect_number("findings", (int64_t)findings.count, MOST_HITS_NAMED);
    expect_part("message", findings.items[0].message, "1005 resources");
    expect_part("details", joined(findings.items[0].details), "--show-all");
}

Test(upgrade, a_refusal_names_the_rule_and_never_the_value)
{
    static const struct {
        const char *message, *rule;
    } cases[] = {
        {"Invalid value: \"secret\": spec.a in body should be at least 8 chars long",
         "should be at least 8 chars long"},
        {"Invalid value: \"secret\": spec.a in body must be of type date: \"secret\"",
         "must be of type date"},
        {"Invalid value: \"a in body secret\": spec.a in body should match 'x'",
         "should match 'x'"},
        {"Unsupported value: \"secret\": supported values: \"x\"", "supported values: \"x\""},
        {"Invalid value: \"q\\\": secret\": must be short", "must be short"},
        {"Invalid value: {\"a\":{\"b\":\"}: secret\"}}: needs b", "needs b"},
        {"Invalid value: 7: must be even", "must be even"},
        {"Duplicate value: map[string]interface {}{\"name\":\"secret\"}", "Duplicate value"},
        {"Required value", "Required value"},
    };
    FOR_EACH_IN (row, cases) {
        struct crd_upgrade crd = {.invalid = {.arena = scratch()}};
        struct value *status = from_yaml("details: {causes: [{field: spec.a}]}");
        value_put_text(scratch(), value_at(status, "details.causes")->first, "message",
                       row->message);
        crd_upgrade_add_refusal(scratch(), &crd, from_yaml(W("v1", "", "")), status);
        expect_text(row->message, text_after(crd.invalid.groups.items[0].key, "spec.a: "),
                    row->rule);
    }
}
