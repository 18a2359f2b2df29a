#include "cmd/crdorphans/model/installers.h"
#include "tests/unit/crdorphans/fixture.h"

Test(installers, each_is_named_by_its_mark)
{
    const struct {
        const char *metadata, *expected;
    } cases[] = {
        {"labels: {app: x}", ""},
        {"annotations: {meta.helm.sh/release-name: op, meta.helm.sh/release-namespace: db}",
         "Helm release db/op"},
        {"labels: {olm.owner: druid.v1, olm.owner.namespace: olm}",
         "OLM ClusterServiceVersion olm/druid.v1"},
        {"labels: {operators.coreos.com/druid.olm: ''}", "OLM operator druid.olm"},
        {"annotations: {argocd.argoproj.io/tracking-id: 'shop:apps/Deployment:ns/web'}, "
         "labels: {argocd.argoproj.io/instance: shop}, managedFields: [{manager: "
         "argocd-controller}]",
         "Argo CD Application shop"},
        {"managedFields: [{manager: argocd-controller}]", "Argo CD"},
    };
    FOR_EACH_IN (row, cases) {
        struct installers installers = installers_of(
            scratch(), from_yaml(text_format(scratch(), "metadata: {%s}", row->metadata)));
        struct strings names = {0};
        FOR_EACH (installer, &installers)
            VEC_ADD(scratch(), &names, installer->name);
        expect_text(row->metadata, joined(names), row->expected);
    }
}
