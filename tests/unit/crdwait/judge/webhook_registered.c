#include "tests/unit/crdwait/fixture.h"

#define M(fields) HOOK("Mutating", "m", fields)
#define STUB M("rules: []")
#define FOR_GADGETS M(RULE("'*'", "v1", "gadgets", ""))
#define SELECTIVE M("objectSelector: {matchLabels: {a: b}}")
#define FOR_ALL_GROUPS                                                                             \
    M("rules: [{apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['*']}]")

Test(webhook_registered, a_required_webhook_must_be_called)
{
    const struct example examples[] = {
        {"by name", {.required_webhook = "m", .live = WIDGET_CRD M("")}, ""},
        {"any", {.required_webhook = "", .live = WIDGET_CRD M("")}, ""},
        {"none",
         {.required_webhook = "", .live = WIDGET_CRD},
         "webhook-missing",
         "No admission webhook is registered"},
        {"only a policy engine's",
         {.required_webhook = "", .live = WIDGET_CRD FOR_ALL_GROUPS},
         "webhook-missing"},
        {"misspelt",
         {.required_webhook = "defualts", .live = WIDGET_CRD HOOK("Mutating", "defaults", "")},
         "webhook-missing",
         "is not registered|did you mean 'defaults'?"},
        {"a stub",
         {.required_webhook = "m", .live = WIDGET_CRD STUB},
         "webhook-missing",
         "has no rule for this type yet"},
        {"for one of two targets",
         {.required_webhook = "m",
          .groups = "example.com",
          .live = WIDGET_CRD GADGET_CRD FOR_GADGETS},
         ""},
        {"by name, and not selected",
         {.required_webhook = "m", .live = WIDGET_CRD SELECTIVE, .file = WIDGET},
         "webhook-missing",
         "its selectors or versions leave out the apply at v1 in namespace shop"},
        {"any, and not selected",
         {.required_webhook = "", .live = WIDGET_CRD SELECTIVE, .file = WIDGET},
         "webhook-missing",
         "its selectors"},
        {"unreadable",
         {.required_webhook = "m",
          .live = WIDGET_CRD,
          .forbidden = "mutatingwebhookconfigurations"},
         "forbidden",
         "list on mutatingwebhookconfigurations"},
    };
    EXPECT_EXAMPLES(STAGE_ADMITTED, examples);
}

Test(webhook_registered, a_manifest_says_which_configurations_must_appear)
{
    const struct example examples[] = {
        {"applied", {.file = WIDGET_CRD M(""), .live = WIDGET_CRD M("")}, ""},
        {"not applied",
         {.file = WIDGET_CRD STUB, .live = WIDGET_CRD},
         "webhook-missing",
         "at file:4|mutatingwebhookconfiguration/m does not exist"},
        {"a stub",
         {.file = WIDGET_CRD STUB, .live = WIDGET_CRD STUB},
         "webhook-missing",
         "has no rules yet|--allow webhook-missing:m "},
        {"a stub that its operator has filled in",
         {.file = WIDGET_CRD STUB, .live = WIDGET_CRD M("")},
         ""},
        {"a stub into which its operator has written only a CA",
         {.file = WIDGET_CRD STUB, .live = WIDGET_CRD M(AT_SERVICE "rules: []")},
         "webhook-stub",
         "warning["},
        {"from before the manifest gave it this type",
         {.file = WIDGET_CRD M(""), .live = WIDGET_CRD FOR_GADGETS},
         "webhook-differs|not-tried",
         "warning[|mutatingwebhookconfiguration/m has a rule for this type|--allow "
         "webhook-differs:widgets.example.com "},
    };
    EXPECT_EXAMPLES(STAGE_ADMITTED, examples);
}

#define LABELLED(label)                                                                            \
    WIDGET_CRD_WITH("labels: {" label "}", "", ESTABLISHED)                                        \
    DOCUMENT("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration",                    \
             "metadata: {name: m, labels: {" label "}}")

Test(webhook_registered, a_stub_warns_if_it_seems_related_to_the_type)
{
    const struct example examples[] = {
        {"unrelated",
         {.live = WIDGET_CRD STUB},
         "webhook-stub",
         "note[|--require-webhook=m|--allow webhook-stub:m "},
        {"named after the group",
         {.live = WIDGET_CRD HOOK("Mutating", "m.example.com", "rules: []")},
         "webhook-stub",
         "warning["},
        {"named after the project",
         {.name = "Widget",
          .live = CRD_OF("widgets", "apps.kruise.io", "kind: Widget", "", "", ESTABLISHED)
              HOOK("Mutating", "kruise-hooks", "rules: []")},
         "webhook-stub",
         "warning["},
        {"a shared label", {.live = LABELLED("app: op")}, "webhook-stub", "warning["},
        {"a label that everything has",
         {.live = LABELLED("heritage: Helm")},
         "webhook-stub",
         "note["},
    };
    EXPECT_EXAMPLES(STAGE_ADMITTED, examples);
}

#define STUB_NAMED(name, fields) WIDGET_CRD HOOK_IN("Mutating", "c", name, "rules: [], " fields)

Test(webhook_registered, a_stub_that_is_named_for_the_type_holds_the_wait)
{
    const struct example examples[] = {
        {"by the CRD's name", {.live = STUB_NAMED("widgets.example.com", "")}, "webhook-missing"},
        {"as kubebuilder does", {.live = STUB_NAMED("mwidget-v1.kb.io", "")}, "webhook-missing"},
        {"for another type", {.live = STUB_NAMED("gadgets.example.com", "")}, "webhook-stub"},
        {"left empty by its operator",
         {.live = STUB_NAMED("widgets.example.com", AT_SERVICE)},
         "webhook-stub"},
        {"beside another that is meant to be empty",
         {.live = STUB_NAMED("widgets.example.com", ""), .allow = "webhook-missing:other"},
         "webhook-missing",
         "error[|--allow webhook-missing:c "},
        {"allowed",
         {.live = STUB_NAMED("widgets.example.com", ""), .allow = "webhook-stub"},
         "webhook-stub"},
    };
    EXPECT_EXAMPLES(STAGE_ADMITTED, examples);
}
