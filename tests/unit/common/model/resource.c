#include "common/kube/access.h"
#include "common/kube/discovery.h"
#include "common/kube/list.h"
#include "tests/unit/common/check.h"

Test(resource, a_name_cannot_lead_to_another_url)
{
    static const char *const cases[][3] = {
        {"shop", "web", "/api/v1/namespaces/shop/pods/web"},
        {"shop", "a?b#c d:", "/api/v1/namespaces/shop/pods/a%3Fb%23c%20d%3A"},
        {"shop", "..", NULL},
        {"shop", ".", NULL},
        {"shop", "", NULL},
        {"shop", NULL, NULL},
        {"shop", "a/b", NULL},
        {"shop", "%2e", NULL},
        {"..", "web", NULL},
        {NULL, "web", NULL},
    };
    FOR_EACH_IN (row, cases)
        expect_text(text_or((*row)[1], "none"),
                    object_path(scratch(), &PODS, (*row)[0], (*row)[1], NULL), (*row)[2]);
    expect_text("node", object_path(scratch(), &NODES, "shop", "a", "/status"),
                "/api/v1/nodes/a/status");
}

Test(resource, a_query_escapes_its_selectors)
{
    struct query query = {
        .resource = &JOBS, .name = "a,b", .labels = "x in (1)&y", .fields = "f=1"};
    expect_text("query", query_path(scratch(), &query, "limit=1"),
                "/apis/batch/v1/jobs?limit=1&labelSelector=x%20in%20%281%29%26y"
                "&fieldSelector=f%3D1%2Cmetadata.name%3Da%5C%2Cb");
}

Test(resource, is_named_as_in_kubectl)
{
    static const struct {
        const char *typed;
        bool named, has_version;
    } cases[] = {
        {"widgets", true},
        {"Widget", true},
        {"wd.example.com", true},
        {"widget.v1.example.com", true, true},
        {"widgets.v2.example.com"},
        {"widgets.com"},
        {"widg"},
        {""},
        {".example.com"},
    };
    struct resource widgets = {.group = "example.com",
                               .version = "v1",
                               .plural = "widgets",
                               .kind = "Widget",
                               .short_names = strings_split(scratch(), "wd", ',')};
    FOR_EACH_IN (row, cases) {
        bool has_version;
        expect_number(row->typed, resource_is_named(&widgets, row->typed, &has_version),
                      row->named);
        expect_number(row->typed, has_version, row->has_version);
    }
}

Test(resource, a_right_is_described_with_its_scope)
{
    expect_text("one",
                access_describe(scratch(), &(struct access){.verb = "create",
                                                            .resource = &PODS,
                                                            .subresource = "eviction",
                                                            .namespace = "shop"}),
                "create on pods/eviction in namespace shop");
    expect_text("all", access_describe(scratch(), &(struct access){"list", &JOBS}),
                "list on jobs.batch in all namespaces");
}
