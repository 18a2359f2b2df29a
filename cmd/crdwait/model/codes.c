#include "cmd/crdwait/model/codes.h"

const struct finding_type CRD_MISSING = {
    "crd-missing",
    SEVERITY_ERROR,
    "No CRD or aggregated API has this name.",
    "Apply the CRD, correct the name, or check the context with --search-contexts.",
    .binding = true,
};
const struct finding_type NAME_AMBIGUOUS = {
    "name-ambiguous",
    SEVERITY_ERROR,
    "The name fits types in several groups.",
    "Give the CRD's full name.",
    .unchecked = true,
    .binding = true,
};
const struct finding_type NAME_CONFLICT = {
    "name-conflict",
    SEVERITY_ERROR,
    "Another CRD in the group already holds one of this CRD's names.",
    "Rename one of the two, or remove the other.",
    .binding = true,
};
const struct finding_type CRD_NOT_ESTABLISHED = {
    "crd-not-established",
    SEVERITY_ERROR,
    "The server has not established the CRD.",
    "Read the condition that is quoted.",
    .binding = true,
};
const struct finding_type CRD_TERMINATING = {
    "crd-terminating",
    SEVERITY_ERROR,
    "The CRD is being deleted, so nothing can be created.",
    "See what holds it, with kubectl crdorphans, before anything else.",
    .binding = true,
};
const struct finding_type CRD_DIFFERS = {
    "crd-differs",
    SEVERITY_ERROR,
    "The live CRD is not the one in the file.",
    "Apply the file. Helm does not upgrade what is under crds/.",
};
const struct finding_type VERSION_NOT_SERVED = {
    "version-not-served",
    SEVERITY_ERROR,
    "The CRD does not serve the wanted version.",
    "Use a served version, or upgrade the CRD.",
    .binding = true,
};
const struct finding_type NOT_IN_DISCOVERY = {
    "not-in-discovery",
    SEVERITY_ERROR,
    "The server does not offer the type yet, so kubectl cannot map its kind.",
    "Wait longer, or look at the API server's log.",
    .binding = true,
};
const struct finding_type API_UNAVAILABLE = {
    "api-unavailable",
    SEVERITY_ERROR,
    "The aggregated API that serves this group and version is down.",
    "Mend or remove the APIService.",
    .binding = true,
};
const struct finding_type CRD_STILL_PRESENT = {
    "crd-still-present",
    SEVERITY_ERROR,
    "With --for deleted: the CRD has not gone.",
    "Delete it, or see what holds it.",
    .binding = true,
};
const struct finding_type NEVER_SEEN = {
    "never-seen",
    SEVERITY_NOTE,
    "With --for deleted: the name matched nothing, but is close to one that exists.",
    "Check the spelling.",
};
const struct finding_type WEBHOOK_MISSING = {
    "webhook-missing",
    SEVERITY_ERROR,
    "A webhook that a flag or the manifest asks for is absent, has no rules yet, or would be "
    "skipped.",
    "Start the operator that registers it, apply its configuration, or meet its selectors.",
};
const struct finding_type WEBHOOK_STUB = {
    "webhook-stub",
    SEVERITY_WARNING,
    "A webhook configuration has no rules yet; its operator may still add some.",
    "Pass --require-webhook to wait for them.",
};
const struct finding_type WEBHOOK_DIFFERS = {
    "webhook-differs",
    SEVERITY_WARNING,
    "A webhook configuration has a rule for this type in the manifest, but not in the cluster.",
    "Apply the manifest, unless the operator removes that rule itself.",
};
const struct finding_type WEBHOOK_SERVICE_MISSING = {
    "webhook-service-missing",
    SEVERITY_ERROR,
    "A webhook's Service does not exist.",
    "Create it, or correct its name and namespace in the webhook.",
};
const struct finding_type WEBHOOK_PORT_WRONG = {
    "webhook-port-wrong",
    SEVERITY_ERROR,
    "A webhook's Service lacks the port, or is headless.",
    "Make the webhook and the Service agree.",
};
const struct finding_type WEBHOOK_NO_ENDPOINTS = {
    "webhook-no-endpoints",
    SEVERITY_ERROR,
    "No ready pod stands behind a webhook's Service.",
    "Mend the pod or workload at the end of the chain.",
};
const struct finding_type WEBHOOK_REFUSED = {
    "webhook-refused",
    SEVERITY_ERROR,
    "A webhook's address refuses connections.",
    "Check that the pod listens on the Service's targetPort.",
};
const struct finding_type WEBHOOK_TIMEOUT = {
    "webhook-timeout",
    SEVERITY_ERROR,
    "A webhook does not answer in time.",
    "Check firewalls and network policies between the API server and the pod.",
};
const struct finding_type WEBHOOK_CA_EMPTY = {
    "webhook-ca-empty",
    SEVERITY_ERROR,
    "A webhook has no caBundle.",
    "Check whatever injects it.",
};
const struct finding_type WEBHOOK_CA_WRONG = {
    "webhook-ca-wrong",
    SEVERITY_ERROR,
    "A webhook's caBundle is unreadable, or did not sign its certificate.",
    "Check whatever injects it.",
};
const struct finding_type WEBHOOK_CERTIFICATE_EXPIRED = {
    "webhook-certificate-expired",
    SEVERITY_ERROR,
    "A webhook's certificate or CA has expired, or is not valid yet.",
    "Renew it, and restart the pod if it does not reload.",
};
const struct finding_type WEBHOOK_CERTIFICATE_NAME = {
    "webhook-certificate-name",
    SEVERITY_ERROR,
    "A webhook's certificate is for another name.",
    "Issue one for SERVICE.NAMESPACE.svc.",
};
const struct finding_type WEBHOOK_FAILING = {
    "webhook-failing",
    SEVERITY_ERROR,
    "Calls to a webhook fail in some other way.",
    "Read the server's message and the webhook's log.",
};
const struct finding_type WEBHOOK_INFERRED = {
    "webhook-inferred",
    SEVERITY_WARNING,
    "A webhook has ready endpoints, but no reply showed that it answers.",
    "Pass a real object with -f, or one that it must refuse with --expect-denied.",
};
const struct finding_type WEBHOOK_UNCHECKED = {
    "webhook-unchecked",
    SEVERITY_ERROR,
    "Nothing shows whether a webhook is up, or which webhooks there are.",
    "Grant the right that is named, or accept this with --allow.",
    .unchecked = true,
};
const struct finding_type OBJECT_DENIED = {
    "object-denied",
    SEVERITY_ERROR,
    "A webhook or an admission policy refuses your object.",
    "Change the object as the message says.",
};
const struct finding_type OBJECT_INVALID = {
    "object-invalid",
    SEVERITY_ERROR,
    "Your object does not fit the live CRD's schema.",
    "Correct the object, or upgrade the CRD.",
};
const struct finding_type OBJECT_TERMINATING = {
    "object-terminating",
    SEVERITY_ERROR,
    "A stored object of that name is being deleted, and would take the apply with it.",
    "Wait until it has gone; its finalizers say what it waits for.",
};
const struct finding_type OBJECT_NOT_DENIED = {
    "object-not-denied",
    SEVERITY_ERROR,
    "An object from --expect-denied was accepted.",
    "Check that the webhook or policy is registered and running.",
};
const struct finding_type DENIED_BY_SCHEMA = {
    "denied-by-schema",
    SEVERITY_ERROR,
    "An object from --expect-denied fails the schema, so it never reaches a webhook.",
    "Use an object that only the webhook refuses.",
    .unchecked = true,
};
const struct finding_type NAMESPACE_MISSING = {
    "namespace-missing",
    SEVERITY_ERROR,
    "The namespace does not exist.",
    "Create it, or pass another with -n.",
};
const struct finding_type NAMESPACE_TERMINATING = {
    "namespace-terminating",
    SEVERITY_ERROR,
    "The namespace is being deleted.",
    "Use another, or wait until it has gone and create it again.",
};
const struct finding_type QUOTA_EXCEEDED = {
    "quota-exceeded",
    SEVERITY_ERROR,
    "A quota leaves no room for another object of this type.",
    "Raise the quota.",
};
const struct finding_type DRY_RUN_FAILED = {
    "dry-run-failed",
    SEVERITY_ERROR,
    "The server answered the dry run with an error of no known kind.",
    "Act on the server's message.",
};
const struct finding_type DRY_RUN_UNANSWERED = {
    "dry-run-unanswered",
    SEVERITY_ERROR,
    "The timeout came before the server had answered the dry run.",
    "Wait longer; a webhook may be unreachable.",
    .binding = true,
};
const struct finding_type DRY_RUN_FORBIDDEN = {
    "dry-run-forbidden",
    SEVERITY_WARNING,
    "You may not create the type, so no dry run was made.",
    "Grant create and patch on it.",
    .unchecked = true,
};
const struct finding_type CONTROLLER_UNAVAILABLE = {
    "controller-unavailable",
    SEVERITY_ERROR,
    "The controller is missing, not available, or still rolling out.",
    "Mend the pod or workload at the end of the chain. If the guess is wrong, pass --controller.",
};
const struct finding_type CONTROLLER_UNCHECKED = {
    "controller-unchecked",
    SEVERITY_ERROR,
    "You may not read what would show the controller.",
    "Pass --controller, use --for admitted, or grant the right that is named.",
    .unchecked = true,
};
const struct finding_type NO_CONTROLLER = {
    "no-controller",
    SEVERITY_NOTE,
    "No controller could be identified, so none was awaited.",
    "Pass --controller if there is one.",
};
const struct finding_type NOT_STABLE = {
    "not-stable",
    SEVERITY_ERROR,
    "The timeout came before --stable had its passes in a row.",
    "Wait longer, or look for the API server or replica that fails.",
    .binding = true,
};
const struct finding_type STORED_OBJECT_UNMUTATED = {
    "stored-object-unmutated",
    SEVERITY_ERROR,
    "With --existing: a mutating webhook would still change a stored object.",
    "Write the object again, with the command that is shown.",
};
const struct finding_type STORED_OBJECT_REFUSED = {
    "stored-object-refused",
    SEVERITY_ERROR,
    "With --existing: a webhook or policy would refuse a stored object.",
    "Edit the object as the message says.",
};
const struct finding_type STORED_OBJECT_UNCHECKED = {
    "stored-object-unchecked",
    SEVERITY_ERROR,
    "With --existing: stored objects could not be listed or tried.",
    "Grant list, patch and create on the type, or raise --timeout.",
    .unchecked = true,
};

const struct finding_type *const crdwait_codes[] = {
    &CRD_MISSING,
    &NAME_AMBIGUOUS,
    &NAME_CONFLICT,
    &CRD_NOT_ESTABLISHED,
    &CRD_TERMINATING,
    &CRD_DIFFERS,
    &VERSION_NOT_SERVED,
    &NOT_IN_DISCOVERY,
    &API_UNAVAILABLE,
    &CRD_STILL_PRESENT,
    &NEVER_SEEN,
    &WEBHOOK_MISSING,
    &WEBHOOK_STUB,
    &WEBHOOK_DIFFERS,
    &WEBHOOK_SERVICE_MISSING,
    &WEBHOOK_PORT_WRONG,
    &WEBHOOK_NO_ENDPOINTS,
    &WEBHOOK_REFUSED,
    &WEBHOOK_TIMEOUT,
    &WEBHOOK_CA_EMPTY,
    &WEBHOOK_CA_WRONG,
    &WEBHOOK_CERTIFICATE_EXPIRED,
    &WEBHOOK_CERTIFICATE_NAME,
    &WEBHOOK_FAILING,
    &WEBHOOK_INFERRED,
    &WEBHOOK_UNCHECKED,
    &OBJECT_DENIED,
    &OBJECT_INVALID,
    &OBJECT_TERMINATING,
    &OBJECT_NOT_DENIED,
    &DENIED_BY_SCHEMA,
    &NAMESPACE_MISSING,
    &NAMESPACE_TERMINATING,
    &QUOTA_EXCEEDED,
    &DRY_RUN_FAILED,
    &DRY_RUN_UNANSWERED,
    &DRY_RUN_FORBIDDEN,
    &CONTROLLER_UNAVAILABLE,
    &CONTROLLER_UNCHECKED,
    &NO_CONTROLLER,
    &NOT_STABLE,
    &STORED_OBJECT_UNMUTATED,
    &STORED_OBJECT_REFUSED,
    &STORED_OBJECT_UNCHECKED,
    NULL,
};
