#include "tests/unit/crdwait/fixture.h"

#define NEWER_CRD WIDGET_CRD_WITH("", WITH_V2, "")

Test(served, needs_the_wanted_version_of_the_wanted_crd)
{
    const struct example examples[] = {
        {"served", {.name = "widgets.v1.example.com", .live = WIDGET_CRD}, ""},
        {"a version in the name",
         {.name = "widgets.v2.example.com", .live = WIDGET_CRD},
         "version-not-served",
         "Version v2 is not served; it serves v1"},
        {"a version after the kind",
         {.name = "Widget.v2.example.com", .live = WIDGET_CRD},
         "version-not-served"},
        {"the version of an object",
         {.file = WIDGET WIDGET_WITH("v2", ""), .live = WIDGET_CRD},
         "version-not-served"},
        {"no version at all",
         {.live = WIDGET_CRD_WITH("", "versions: [{name: v1, storage: true}]", ESTABLISHED)},
         "version-not-served",
         "nor is any other"},
        {"the same as the file", {.file = WIDGET_CRD, .live = WIDGET_CRD}, ""},
        {"older than the file",
         {.file = NEWER_CRD, .live = WIDGET_CRD},
         "crd-differs",
         "at file:2|field: spec.versions|--force-conflicts"},
        {"not comparable with the file",
         {.file = WIDGET_CRD, .live = WIDGET_CRD, .forbidden = "customresourcedefinitions"},
         "forbidden",
         "you lack the permission get on customresourcedefinitions"},
    };
    EXPECT_EXAMPLES(STAGE_SERVED, examples);
}
