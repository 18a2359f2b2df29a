#include "cmd/nsaudit/model/codes.h"

const struct finding_type WRONG_NAMESPACE = {
    "wrong-namespace",
    SEVERITY_ERROR,
    .meaning = "A reference or selector looks in one namespace, and its target is in another.",
    .remedy = "Change the namespace in the reference, or run with --fix.",
};
const struct finding_type PINNED_NAMESPACE = {
    "pinned-namespace",
    SEVERITY_ERROR,
    .meaning = "An object's own namespace parts it from the objects that it works with.",
    .remedy = "Remove or change its metadata.namespace, and every reference to it.",
};
const struct finding_type EMPTY_NAMESPACE = {
    "empty-namespace",
    SEVERITY_ERROR,
    .meaning = "A reference needs a namespace and has none, as when a chart value is unset.",
    .remedy = "Set the value, or write the namespace.",
};
const struct finding_type WELL_KNOWN_NAMESPACE = {
    "well-known-namespace",
    SEVERITY_ERROR,
    .meaning = "A reference looks for one of Kubernetes' own objects where it never is.",
    .remedy = "Use the namespace that the finding names.",
};
const struct finding_type MISSING_SERVICE = {
    "missing-service",
    SEVERITY_ERROR,
    .meaning = "The API server is told to call a Service that is not there. It is a warning where "
               "the input may be only a part of an install.",
    .remedy = "Name the Service that serves the webhook or API, or remove the caller.",
};
const struct finding_type SUSPECT_REFERENCE = {
    "suspect-reference",
    SEVERITY_WARNING,
    .meaning = "A reference looks wrong, but there is a reading on which it is right.",
    .remedy = "Check it; then change it, or accept it in the ignore file.",
};
const struct finding_type FOREIGN_NAMESPACE = {
    "foreign-namespace",
    SEVERITY_WARNING,
    .meaning = "An object is fixed to another namespace, and no reference is broken by that.",
    .remedy = "Remove its metadata.namespace, or accept it in the ignore file.",
};
const struct finding_type MISSING_TARGET = {
    "missing-target",
    SEVERITY_WARNING,
    .meaning = "A live object names something that does not exist.",
    .remedy = "Create the target, or change or remove the reference.",
};
const struct finding_type WRITES_ELSEWHERE = {
    "writes-elsewhere",
    SEVERITY_WARNING,
    .meaning = "A workload seems to write into another namespace, which may be in its code.",
    .remedy = "Look for a flag that sets the controller's namespace.",
};
const struct finding_type CONFIG_NAMESAKE = {
    "config-namesake",
    SEVERITY_WARNING,
    .meaning = "A ConfigMap has a namesake in kube-system, which a controller may read instead.",
    .remedy = "Find out which of the two is read, and remove the other.",
};
const struct finding_type EXTERNAL_REFERENCE = {
    "external-reference",
    SEVERITY_NOTE,
    .meaning = "A reference names something that is not a part of the install.",
    .remedy = "Make sure that the target exists where you install.",
};
const struct finding_type NAMESPACE_SETTING = {
    "namespace-setting",
    SEVERITY_NOTE,
    .meaning = "A flag, variable or selector names another namespace, and no object in it.",
    .remedy = "Make sure that the namespace is the one that you mean.",
};
const struct finding_type NOT_CHECKED = {
    "not-checked",
    SEVERITY_ERROR,
    .meaning =
        "A type could not be listed, so nothing is said about it. It is a warning for custom "
        "types that no reference looks for, and for lists that only add hints.",
    .remedy = "Grant the right to list it, or mend the API that serves it.",
    .unchecked = true,
};
const struct finding_type NAMESPACE_GUESSED = {
    "namespace-guessed",
    SEVERITY_ERROR,
    .meaning = "Some objects have no namespace, and the one inferred for them may be the faulty "
               "one. It is a warning unless a Helm render would pass in default or kube-system.",
    .remedy = "Give -n, the namespace that the install is meant for.",
    .unchecked = true,
};
const struct finding_type UNUSED_IGNORE = {
    "unused-ignore",
    SEVERITY_WARNING,
    .meaning = "An entry of the ignore file matches no finding.",
    .remedy = "Remove the entry.",
};
const struct finding_type HELM_WILL_REVERT = {
    "helm-will-revert",
    SEVERITY_WARNING,
    .meaning = "Helm owns a field that --fix patches, so the next upgrade undoes it or fails.",
    .remedy = "Mend the chart or its values, or use nsaudit as a post-renderer.",
};
const struct finding_type FIX_FAILED = {
    "fix-failed",
    SEVERITY_ERROR,
    .meaning = "A patch was refused, or its outcome is unknown.",
    .remedy = "Act on the server's message, and run the command again.",
    .binding = true,
};

const struct finding_type *const nsaudit_finding_types[] = {
    &WRONG_NAMESPACE,      &PINNED_NAMESPACE,   &EMPTY_NAMESPACE,
    &WELL_KNOWN_NAMESPACE, &MISSING_SERVICE,    &SUSPECT_REFERENCE,
    &FOREIGN_NAMESPACE,    &MISSING_TARGET,     &WRITES_ELSEWHERE,
    &CONFIG_NAMESAKE,      &EXTERNAL_REFERENCE, &NAMESPACE_SETTING,
    &NOT_CHECKED,          &NAMESPACE_GUESSED,  &UNUSED_IGNORE,
    &HELM_WILL_REVERT,     &FIX_FAILED,         NULL,
};
