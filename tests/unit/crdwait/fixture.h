/* Judging a cluster that is a few lines of YAML. */
#pragma once

#include "cmd/crdwait/judge/readiness.h"
#include "tests/unit/common/check.h"

#define WIDGET_CRD_WITH(spec, status)                                                              \
    "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: "      \
    "widgets.example.com},"                                                                        \
    " spec: {group: example.com, names: {kind: Widget, plural: widgets}, versions: [{name: v1, "   \
    "served: true, storage: true}" spec "}, status: {conditions: [" status "]}}\n---\n"
#define ESTABLISHED "{type: Established, status: 'True'}, {type: NamesAccepted, status: 'True'}"
#define WIDGET_CRD WIDGET_CRD_WITH("]", ESTABLISHED)

/* `type` is Mutating or Validating; `fields` ends with a comma or is empty. Later keys win. */
#define HOOK(type, name, fields)                                                                   \
    "{apiVersion: admissionregistration.k8s.io/v1, kind: " type                                    \
    "WebhookConfiguration, metadata: {name: " name "},"                                            \
    " webhooks: [{name: " name                                                                     \
    ", clientConfig: {url: 'https://hook.example.com'}, rules: [{apiGroups: [example.com],"        \
    " apiVersions: ['*'], resources: ['*'], operations: ['*']}], " fields "}]}\n---\n"

struct world {
    struct wait_spec spec;
    const char *live;
    const char *const *replies; /* "STATUS message" for each probe; the last one repeats */
    const char *file;           /* of -f, or NULL */
    struct labels final_labels; /* of the objects in the replies */
};

struct verdict judge_world(struct world *world);
/* The codes of the findings, joined by "|". */
const char *codes_of(const struct verdict *verdict);
