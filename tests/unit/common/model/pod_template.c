#include "common/model/pod_template.h"
#include "tests/unit/common/check.h"

#define POD_SPEC                                                                                   \
    "spec: {containers: [], volumes: [{persistentVolumeClaim: {claimName: data}}, "                \
    "{name: tmp, ephemeral: {}}]}"

Test(pod_template, is_found_in_every_kind_that_has_one)
{
    static const char *const cases[][3] = {
        {"Pod", POD_SPEC, "data"},
        {"CloneSet", "spec: {template: {" POD_SPEC "}}", "data"},
        {"CronJob", "spec: {jobTemplate: {spec: {template: {" POD_SPEC "}}}}", "data"},
        {"Widget", POD_SPEC, ""},
        {"ExternalSecret", "spec: {template: {spec: {volumes: []}}}", ""},
    };
    FOR_EACH_IN (row, cases) {
        const struct value *pod = pod_template_of((*row)[0], from_yaml((*row)[1]));
        expect_text((*row)[0], joined(pod_claims(scratch(), pod, false)), (*row)[2]);
    }
}

Test(pod_template, an_ephemeral_claim_is_named_for_its_pod)
{
    const struct value *pod = from_yaml("{metadata: {name: web}, " POD_SPEC "}");
    expect_text("claims", joined(pod_claims(scratch(), pod, true)), "data|web-tmp");
}
