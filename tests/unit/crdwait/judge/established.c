#include "tests/unit/crdwait/fixture.h"

#define CONFLICT(name)                                                                             \
    "{type: NamesAccepted, status: 'False', reason: Conflict, message: '\"" name "\" is in use'}"
#define TERMINATING "deletionTimestamp: '2020-01-01T00:00:00Z', finalizers: [cleanup]"
#define HELD_WIDGET WIDGET_WITH("v1", "namespace: shop, finalizers: [example.com/hold]")

Test(established, says_why_a_crd_is_not)
{
    const struct example examples[] = {
        {"established", {.live = WIDGET_CRD}, ""},
        {"not looked at",
         {.live = WIDGET_CRD_WITH("", "", "")},
         "crd-not-established",
         "kubectl describe crd widgets.example.com"},
        {"its kind is taken",
         {.name = "Widget", .live = WIDGET_CRD_WITH("", "", CONFLICT("Gadget")) GADGET_CRD},
         "name-conflict",
         "is in use by crd/gadgets.example.com|crdorphans impact gadgets"},
        {"a short name is taken, and it stays established",
         {.live = WIDGET_CRD_WITH("", "", "{type: Established, status: 'True'}, " CONFLICT("w"))
              CRD_OF("gadgets", "example.com", "kind: Gadget, shortNames: [w]", "", "",
                     ESTABLISHED)},
         "name-conflict",
         "by crd/gadgets.example.com"},
        {"the holder of the name is not found",
         {.live = WIDGET_CRD_WITH("", "", CONFLICT("x"))},
         "name-conflict",
         "remove the CRD of this group that holds the name"},
        {"held by an object",
         {.live = WIDGET_CRD_WITH(TERMINATING, "", ESTABLISHED) HELD_WIDGET},
         "crd-terminating",
         "widget.example.com/w -n shop is held by the finalizer example.com/hold"},
        {"held by objects that cannot be read",
         {.live = WIDGET_CRD_WITH(TERMINATING, "", ESTABLISHED), .forbidden = "widgets"},
         "crd-terminating",
         "what holds it is unknown|the CRD has the finalizer cleanup"},
        {"hidden, but served",
         {.live = WIDGET_CRD, .forbidden = "customresourcedefinitions,apiservices"},
         ""},
        {"hidden, and not served",
         {.forbidden = "customresourcedefinitions"},
         "forbidden",
         "whether its CRD exists is unknown"},
        {"gone, while discovery lags",
         {.live = SERVED_TYPE("widgets", "example.com", "Widget")},
         "crd-missing"},
    };
    EXPECT_EXAMPLES(STAGE_ESTABLISHED, examples);
}

#define MISSPELT(api_version, kind) DOCUMENT(api_version, kind, "metadata: {name: bad}")

Test(established, says_what_a_name_that_matches_nothing_may_have_meant)
{
    const struct example examples[] = {
        {"a typo",
         {.name = "widgest.example.com", .live = WIDGET_CRD},
         "crd-missing",
         "No such CRD in the test; did you mean 'widgets.example.com'?"},
        {"a group",
         {.name = "example.com", .live = WIDGET_CRD},
         "crd-missing",
         "write --group example.com"},
        {"a webhook",
         {.name = "v", .required_webhook = "", .live = HOOK("Validating", "v", "")},
         "crd-missing",
         "write --require-webhook=v"},
        {"a built-in kind",
         {.name = "StatefulSet", .live = SERVED_TYPE("statefulsets", "apps", "StatefulSet")},
         "crd-missing"},
        {"a kind in two groups",
         {.name = "Widget",
          .live = WIDGET_CRD CRD_OF("widgets", "example.org", "kind: Widget", "", "", ESTABLISHED)},
         "name-ambiguous",
         "widgets.example.com, widgets.example.org"},
        {"a kind in lower case, beside a good object",
         {.file = WIDGET MISSPELT("example.com/v1", "widget"), .live = WIDGET_CRD},
         "crd-missing",
         "at file:4|did you mean 'Widget.example.com'?"},
        {"the plural as a kind",
         {.file = WIDGET MISSPELT("example.com/v1", "widgets"), .live = WIDGET_CRD},
         "crd-missing",
         "at file:4|did you mean 'Widget.example.com'?"},
        {"a kind in the plural",
         {.file = WIDGET MISSPELT("example.com/v1", "Widgets"), .live = WIDGET_CRD},
         "crd-missing",
         "at file:4|did you mean 'Widget.example.com'?"},
        {"a group with no dot",
         {.file = WIDGET MISSPELT("example/v1", "Widget"), .live = WIDGET_CRD},
         "crd-missing",
         "at file:4"},
        {"a CRD from a file",
         {.file = WIDGET_CRD},
         "crd-missing",
         "fix: kubectl crdwait -f file --apply=crds"},
        {"one of two groups",
         {.groups = "example.com,later.example.com", .live = WIDGET_CRD},
         "crd-missing",
         "No CRD matches --group later.example.com in"},
        {"a selector",
         {.selector = "a=b", .live = WIDGET_CRD},
         "crd-missing",
         "No CRD matches -l a=b in"},
    };
    EXPECT_EXAMPLES(STAGE_ESTABLISHED, examples);
}

Test(deleted, holds_once_the_type_has_gone)
{
    const struct example examples[] = {
        {"gone", {.live = ""}, ""},
        {"not deleted", {.live = WIDGET_CRD}, "crd-still-present", "kubectl crdorphans impact"},
        {"terminating",
         {.live = WIDGET_CRD_WITH(TERMINATING, "", ESTABLISHED) HELD_WIDGET},
         "crd-still-present",
         "example.com/hold|kubectl crdorphans scan"},
        {"still in discovery",
         {.live = SERVED_TYPE("widgets", "example.com", "Widget")},
         "crd-still-present",
         "in discovery"},
        {"a misspelt name",
         {.name = "widgest.example.com", .live = WIDGET_CRD},
         "never-seen",
         "note[|'widgets.example.com' exists"},
        {"a misspelt group",
         {.groups = "example.con", .live = WIDGET_CRD},
         "never-seen",
         "'example.com' exists"},
        {"hidden", {.forbidden = "customresourcedefinitions"}, "forbidden"},
    };
    EXPECT_EXAMPLES(STAGE_DELETED, examples);
}
