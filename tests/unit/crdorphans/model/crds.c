#include "tests/unit/crdorphans/fixture.h"

#define DRUIDS(group) "CustomResourceDefinition/druids." group ": {spec: {names: {kind: Druid}}}, "

Test(crds, take_any_name_that_kubectl_would)
{
    static const char *const cases[][2] = {
        {"ws.x.io", "ws.x.io"},
        {"crd/ws.x.io", "ws.x.io"},
        {"customresourcedefinitions.apiextensions.k8s.io/ws.x.io", "ws.x.io"},
        {"W", "ws.x.io"},
        {"druid.a.io", "druids.a.io"},
        {"druids", "can mean druids.a.io or druids.b.io"},
        {"driuds", "did you mean 'druids'"},
        {"ws.x.oi", "did you mean 'ws.x.io'"},
    };
    const struct crd_list *crd_list = crd_list_in(DRUIDS("a.io") DRUIDS("b.io"));
    FOR_EACH_IN (row, cases) {
        struct error err;
        bool ambiguous;
        const struct crd_entry *entry = crd_list_find(crd_list, (*row)[0], &ambiguous, &err);
        if (text_contains((*row)[1], " "))
            expect_part((*row)[0], entry ? "found" : err.message, (*row)[1]);
        else
            expect_text((*row)[0], entry ? entry->crd.name : err.message, (*row)[1]);
        expect_number((*row)[0], ambiguous, text_starts_with((*row)[1], "can mean"));
    }
}

Test(crds, an_argo_application_installs_the_crds_that_it_lists)
{
    struct crd_list *crd_list = crd_list_in("");
    crd_list_add_application(
        crd_list, from_yaml("{metadata: {namespace: argo, name: db}, status: {resources: ["
                            "{kind: CustomResourceDefinition, name: ws.x.io}, {kind: ClusterRole, "
                            "name: ws.x.io}]}}"));
    struct strings lines = {0};
    installers_describe(scratch(), &crd_list->all.items[0]->installers, &lines);
    expect_text("installers", joined(lines), "installed by Argo CD Application argo/db");
}
