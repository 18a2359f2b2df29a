#include "cmd/crdorphans/model/keep_manifest.h"
#include "tests/unit/crdorphans/fixture.h"

#define HEAD "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"
#define OTHER "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n"
#define LIST                                                                                       \
    "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: apiextensions.k8s.io/v1, kind: "           \
    "CustomResourceDefinition, metadata: {name: ws.x.io, annotations: {helm.sh/resource-policy: "  \
    "keep}}}\n"

Test(keep_manifest, marks_any_shape_and_restores_every_byte)
{
    static const char *const shapes[] = {
        HEAD "metadata:\n  name: ws.x.io\n",
        HEAD "metadata:\r\n    # why\r\n    name: ws.x.io\r\n",
        HEAD "metadata:\n  annotations:\n    a: |\n      é\n  name: ws.x.io\n",
        HEAD "metadata:\n  annotations:\n  name: ws.x.io\n",
        HEAD "metadata:\n  annotations: null\n  name: ws.x.io\n",
        HEAD "metadata:\n  annotations: {}\n  name: ws.x.io\n",
        HEAD "metadata: {name: ws.x.io}\n",
        HEAD "metadata: {name: ws.x.io, annotations: {a: b}}\n",
        "{\"apiVersion\": \"apiextensions.k8s.io/v1\", \"kind\": \"CustomResourceDefinition\",\n "
        "\"metadata\": {\"name\": \"ws.x.io\"}}\n",
        LIST,
    };
    struct strings crds = strings_split(scratch(), "ws.x.io", ',');
    FOR_EACH_IN (shape, shapes) {
        const char *manifest =
            text_format(scratch(), "---\n" OTHER "---\n# Source: é\n%s---\n" OTHER, *shape);
        struct strings unmarked = {0};
        struct error err = {""};
        const char *marked = keep_add(scratch(), manifest, &crds, &unmarked, &err);
        cr_assert(marked && !unmarked.count, "%s%s", *shape, err.message);
        struct documents documents = documents_of(marked);
        cr_expect(keep_is_stored(&documents.items[1]) && keep_is_ours(&documents.items[1]), "%s",
                  marked);
        cr_expect_not(keep_is_stored(&documents.items[0]) || keep_is_stored(&documents.items[2]));
        expect_text("again", keep_add(scratch(), marked, &crds, &unmarked, &err), marked);
        expect_text("removed", keep_remove(scratch(), marked, &crds, &err), manifest);
    }
}

Test(keep_manifest, leaves_alone_what_would_keep_other_objects_too)
{
    struct strings crds = strings_split(scratch(), "ws.x.io", ',');
    struct strings unmarked = {0};
    struct error err;
    const char *manifest = LIST "- {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}\n";
    expect_text("manifest", keep_add(scratch(), manifest, &crds, &unmarked, &err), manifest);
    expect_text("unmarked", joined(unmarked), "ws.x.io");
}
