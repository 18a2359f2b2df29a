#include "cmd/crdwait/judge/apply/crd_losses.h"
#include "tests/unit/crdwait/judge/apply/bundles.h"

/* clang-format off */
#define HOLDING(name, storage, field) "{name: " name ", served: true, storage: " storage ", schema: {openAPIV3Schema: " \
    "{type: object, properties: {spec: {type: object, properties: {" field ": {type: string}}}}}}}"
#define CRD_IN(versions, metadata, spec, stored) DOCUMENT("apiextensions.k8s.io/v1", "CustomResourceDefinition", \
    "metadata: {name: widgets.example.com, " metadata "}, status: {storedVersions: [" stored "]}, " \
    "spec: {group: example.com, names: {kind: Widget, plural: widgets}, versions: [" versions "], " spec "}")
#define BOTH HOLDING("v1", "false", "old") ", " HOLDING("v2", "true", "new")
#define CONVERTED_BY(manager) CRD_IN(BOTH, "managedFields: [{manager: " manager ", operation: Apply, " \
    "fieldsV1: {'f:spec': {'f:conversion': {'f:strategy': {}}}}}]", "conversion: {strategy: Webhook}", "v1, v2")
#define ONLY(version, field) CRD_IN(HOLDING(version, "true", field), "", "", version)

static const struct {
    const char *about, *live, *wanted, *codes, *parts;
} changes[] = {
    {"no change", ONLY("v1", "old"), ONLY("v1", "old"), ""},
    {"a field that goes", ONLY("v1", "old"), ONLY("v1", "new"), "crd-hides-fields", "spec.old is set in 1 object: shop/w"},
    {"a conversion that this manager drops", CONVERTED_BY("kubectl"), CRD_IN(BOTH, "", "", ""), "crd-hides-fields", "spec.old"},
    {"a conversion that another manager has set", CONVERTED_BY("operator"), CRD_IN(BOTH, "", "", ""), ""},
    {"an old stored version", CRD_IN(HOLDING("v1", "false", "old") ", " HOLDING("v2", "true", "old"), "", "", "v1, v2"), ONLY("v2", "old"),
     "stored-version-dropped", "fix: kubectl crdorphans migrate widgets.example.com"},
    {"the storage version itself", ONLY("v1", "old"), ONLY("v2", "old"), "stored-version-dropped", "has both versions"},
};
/* clang-format on */

Test(crd_losses, says_what_a_new_crd_would_take_from_a_stored_object)
{
    const struct value *object =
        from_yaml("{metadata: {namespace: shop, name: w}, spec: {old: kept}}");
    FOR_EACH_IN (row, changes) {
        struct step step = {.document = documents_of(row->wanted).items,
                            .ref.name = "widgets.example.com"};
        struct crd_losses losses = {.arena = scratch(), .step = &step};
        crd_losses_compare(&losses, documents_of(row->live).items->object, "kubectl");
        FOR_EACH (check, &losses.change.checks)
            crd_losses_add(&losses, check, object);
        struct findings findings = {0};
        check_crd_losses(scratch(), &losses, &(struct apply_flags){0}, &findings);
        expect_findings(row->about, &findings, row->codes, row->parts);
    }
}
