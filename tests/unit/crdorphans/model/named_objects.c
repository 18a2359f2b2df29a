#include "cmd/crdorphans/model/named_objects.h"
#include "tests/unit/crdorphans/fixture.h"

#define CRD(name, kind) "CustomResourceDefinition/" name ": {spec: {names: {kind: " kind "}}}, "

static const char *sorted(const char *words)
{
    struct crd_list *crd_list = crd_list_in(CRD("dbs.a.io", "Db") CRD("caches.a.io", "Cache") CRD(
        "caches.b.io", "Cache") CRD("services.a.io", "Service"));
    struct resource built_in[] = {SERVICES, NAMESPACES, CRDS};
    FOR_EACH_IN (type, built_in)
        discovery_add((struct discovery *)crd_list->discovery, type);
    struct strings arguments = strings_split(scratch(), words, ' ');
    struct strings crds = {0};
    struct named_objects objects = {0};
    struct error err;
    if (!arguments_sort(crd_list, &arguments, &crds, &objects, &err))
        return text_copy(scratch(), err.message);
    FOR_EACH (object, &objects)
        VEC_ADD(
            scratch(), &crds,
            text_format(scratch(), "%s %s", resource_name(scratch(), object->type), object->name));
    return joined(crds);
}

Test(named_objects, words_that_were_crds_stay_crds)
{
    static const char *const cases[][2] = {
        {"ws db", "ws|db"},
        {"crd/ws.x.io services", "crd/ws.x.io|services"},
        {"ws db cahces", "ws|db|cahces"},
        {"w caches", "w|caches"},
        {"gone", "gone"},
        {"W/main", "ws.x.io main"},
        {"ws.x.io/main db", "db|ws.x.io main"},
        {"w main other", "ws.x.io main|ws.x.io other"},
        {"namespace db", "namespaces db"},
        {"customresourcedefinition ws.x.io", "ws.x.io"},
        {"service/s", "services s"},
        {"service.a.io/s", "services.a.io s"},
        {"cache/c", "'cache' can mean caches.a.io or caches.b.io; give the full name"},
        {"namespcae/db", "the server has no type 'namespcae'; did you mean 'namespace'?"},
        {"namespaces",
         "there is no CRD 'namespaces'; for one object of that type, give namespaces/NAME"},
        {"w/", "'w/' is not TYPE/NAME"},
        {"w/ns/main", "'w/ns/main' is not TYPE/NAME"},
    };
    FOR_EACH_IN (row, cases)
        expect_text((*row)[0], sorted((*row)[0]), (*row)[1]);
}

Test(named_objects, an_object_is_missing_only_if_its_type_was_listed)
{
    struct owner_graph *graph = owner_graph_of("Pod/main: {}");
    struct resource pods = PODS;
    pods.verbs = strings_split(scratch(), "list,delete", ',');
    struct error err;
    cr_expect(named_object_check(graph, &(struct named_object){&pods, "main"}, "ns", &err));
    cr_expect_not(named_object_check(graph, &(struct named_object){&pods, "main"}, "other", &err));
    expect_part("elsewhere", err.message, "there is one in ns");
    cr_expect_not(named_object_check(graph, &(struct named_object){&pods, "mian"}, "ns", &err));
    expect_part("mistyped", err.message, "did you mean 'main'");
    struct kind *kind = owner_graph_kind(graph, "", "Pod");
    kind->listed = false;
    cr_expect(named_object_check(graph, &(struct named_object){&pods, "mian"}, "ns", &err));
}
