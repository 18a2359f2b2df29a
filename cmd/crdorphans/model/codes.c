#include "cmd/crdorphans/model/codes.h"

const struct finding_type NOT_LISTED = {
    "not-listed",
    SEVERITY_ERROR,
    .unchecked = true,
    .meaning = "Objects that the answer depends on could not be listed.",
    .remedy = "Grant the right that is named, or mend the API that fails.",
};
const struct finding_type API_UNAVAILABLE = {
    "api-unavailable",
    SEVERITY_ERROR,
    .unchecked = true,
    .meaning = "An aggregated API is down, so its objects are unknown.",
    .remedy = "Mend or delete its APIService. If the API stores nothing, as a metrics API does, "
              "allow this code.",
};
const struct finding_type RELEASE_UNREADABLE = {
    "release-unreadable",
    SEVERITY_ERROR,
    .unchecked = true,
    .meaning = "Helm's record of a release could not be read, so what it holds is unknown.",
    .remedy = "Grant get on Helm's Secrets, or remove the damaged revision.",
};
const struct finding_type CRD_TERMINATING = {
    "crd-terminating",
    SEVERITY_ERROR,
    .meaning = "A CRD is being deleted, and only finalizers hold its resources.",
    .remedy = "Keep the operator stopped, and run rescue.",
};
const struct finding_type RESOURCE_TERMINATING = {
    "resource-terminating",
    SEVERITY_ERROR,
    .meaning = "A custom resource is being deleted, and what it owns will follow. It is a warning "
               "if it owns nothing.",
    .remedy = "If that is a mistake, keep the operator stopped and run rescue.",
};
const struct finding_type FINALIZER_UNATTENDED = {
    "finalizer-unattended",
    SEVERITY_WARNING,
    .meaning = "No running controller could be found for a finalizer. This is an inference from "
               "roles and pods.",
    .remedy = "Rescue what should live before you start the operator. Do not strip the finalizer.",
};
const struct finding_type RESCUE_UNFINISHED = {
    "rescue-unfinished",
    SEVERITY_ERROR,
    .meaning = "A rescue of this CRD was started and has not ended.",
    .remedy = "Run rescue --resume with its backup.",
};
const struct finding_type CONVERSION_WEBHOOK_DOWN = {
    "conversion-webhook-down",
    SEVERITY_ERROR,
    .meaning = "A CRD's conversion webhook does not answer, so some versions cannot be read.",
    .remedy =
        "Bring its Service back. Never set the conversion strategy to None: that drops fields.",
};
const struct finding_type ADMISSION_WEBHOOK_DOWN = {
    "admission-webhook-down",
    SEVERITY_ERROR,
    .meaning = "An admission webhook's Service is missing or has no ready endpoint. It is a "
               "warning if the hook fails open.",
    .remedy = "Bring the Service back, or remove the hook if its operator is gone.",
};
const struct finding_type WEBHOOK_UNCHECKED = {
    "webhook-unchecked",
    SEVERITY_NOTE,
    .meaning = "A webhook is reached by URL or by an ExternalName, so its health is unknown.",
    .remedy = "Check it by other means.",
};
const struct finding_type APISERVICE_UNAVAILABLE = {
    "apiservice-unavailable",
    SEVERITY_ERROR,
    .meaning = "An APIService is not available, which blocks the deletion of every namespace.",
    .remedy = "Bring its Service back, or delete the APIService.",
};
const struct finding_type STORED_VERSIONS_STALE = {
    "stored-versions-stale",
    SEVERITY_WARNING,
    .meaning = "A CRD may still have resources stored in an old version, which therefore cannot be "
               "dropped.",
    .remedy = "Rewrite every resource, and only then trim status.storedVersions.",
};
const struct finding_type OWNER_KIND_UNSERVED = {
    "owner-kind-unserved",
    SEVERITY_ERROR,
    .meaning = "An object's owner is of a kind or version that is not served. Serving it again can "
               "delete the object.",
    .remedy = "Run rescue before the CRD is installed again.",
};
const struct finding_type OWNER_MISSING = {
    "owner-missing",
    SEVERITY_WARNING,
    .meaning = "An object's owner does not exist, so the garbage collector is about to delete it "
               "or has stalled.",
    .remedy = "Remove the reference if the object should live.",
};
const struct finding_type OWNER_INVALID = {
    "owner-invalid",
    SEVERITY_WARNING,
    .meaning = "A cluster-wide object names a namespaced owner, so it is never collected.",
    .remedy = "Remove the reference.",
};
const struct finding_type CRD_EXPOSED = {
    "crd-exposed",
    SEVERITY_WARNING,
    .meaning = "Uninstalling a Helm release would delete a CRD that has resources.",
    .remedy = "Run protect.",
};
const struct finding_type GUARD_WITHOUT_KEEP = {
    "guard-without-keep",
    SEVERITY_WARNING,
    .meaning = "A guarded CRD is not marked keep in a release, so an uninstall would fail halfway.",
    .remedy = "Run protect again, and put the annotation in the chart.",
};
const struct finding_type CRD_UNUSED = {
    "crd-unused",
    SEVERITY_NOTE,
    .meaning = "A CRD has no resources. An operator may still watch it.",
    .remedy = "Nothing needs doing.",
};
const struct finding_type NAMESPACE_STUCK = {
    "namespace-stuck",
    SEVERITY_ERROR,
    .meaning = "A namespace cannot finish its deletion. It is a warning while content is only a "
               "few minutes late.",
    .remedy = "Remove the cause that its conditions name.",
};
const struct finding_type RESOURCE_LOST = {
    "resource-lost",
    SEVERITY_ERROR,
    .meaning = "Custom resources would be deleted.",
    .remedy = "Protect their CRD or take them out of the deletion; allow this code if you mean it.",
};
const struct finding_type VOLUME_LOST = {
    "volume-lost",
    SEVERITY_ERROR,
    .meaning = "A volume and its data would be deleted.",
    .remedy = "Set its reclaim policy to Retain; allow this code if you mean it.",
};
const struct finding_type VOLUME_AT_RISK = {
    "volume-at-risk",
    SEVERITY_WARNING,
    .meaning = "An operator's finalizer may delete a claim, and its volume would follow.",
    .remedy = "Set the volume's reclaim policy to Retain.",
};
const struct finding_type CLAIM_LOST = {
    "claim-lost",
    SEVERITY_WARNING,
    .meaning = "A claim would be deleted. Its volume is retained, but must be bound again by hand.",
    .remedy = "Keep the claim, or plan to bind the volume again.",
};
const struct finding_type API_VERSION_CHANGED = {
    "api-version-changed",
    SEVERITY_ERROR,
    .meaning = "An upgrade changes the apiVersion of a custom resource, which makes the first "
               "releases of Helm 4 delete it.",
    .remedy = "Upgrade with Helm 3, or with 4.2 or later, and allow this code.",
};
const struct finding_type DELETE_HOOK = {
    "delete-hook",
    SEVERITY_WARNING,
    .meaning = "Helm would run a hook, and a hook can delete anything.",
    .remedy = "Read the hook, or pass --no-hooks to helm.",
};
const struct finding_type CRD_GUARDED = {
    "crd-guarded",
    SEVERITY_NOTE,
    .meaning = "The guard would refuse to delete this CRD. The forecast shows what happens without "
               "the guard.",
    .remedy = "Run unprotect first if the CRD should go.",
};
const struct finding_type GUARD_UNAVAILABLE = {
    "guard-unavailable",
    SEVERITY_WARNING,
    .unchecked = true,
    .meaning = "The server has no ValidatingAdmissionPolicy, so only installers can be told to "
               "keep a CRD.",
    .remedy = "Upgrade to Kubernetes 1.30, or take the right to delete CRDs away.",
};
const struct finding_type GUARD_UNPROVEN = {
    "guard-unproven",
    SEVERITY_ERROR,
    .unchecked = true,
    .meaning = "The guard was written, but a dry-run delete did not show it at work.",
    .remedy = "Act on the server's message, and run the command again.",
};
const struct finding_type CRD_UNPROTECTED = {
    "crd-unprotected",
    SEVERITY_ERROR,
    .meaning = "Nothing could be done to protect a CRD, or to make Helm keep it.",
    .remedy = "See the finding's cause.",
};
const struct finding_type KEEP_IS_TEMPORARY = {
    "keep-is-temporary",
    SEVERITY_NOTE,
    .meaning = "The next helm upgrade stores a manifest without the keep that was added.",
    .remedy = "Put the annotation in the chart, or run protect after each upgrade.",
};
const struct finding_type RELEASE_PENDING = {
    "release-pending",
    SEVERITY_WARNING,
    .meaning =
        "Helm is at work on a release, so its record was left alone. It is an error for handover.",
    .remedy = "Run the command again when Helm is done.",
};
const struct finding_type OWNED_ELSEWHERE = {
    "owned-elsewhere",
    SEVERITY_ERROR,
    .meaning = "A CRD to hand over belongs to a third release.",
    .remedy = "Hand it over from that release; allow this code to take it anyway.",
};
const struct finding_type OPERATOR_RUNNING = {
    "operator-running",
    SEVERITY_ERROR,
    .meaning = "The operator runs, and would finish the deletion.",
    .remedy = "Stop it with the command that is shown; allow this code if that workload is not the "
              "operator.",
};
const struct finding_type OPERATOR_UNKNOWN = {
    "operator-unknown",
    SEVERITY_WARNING,
    .meaning = "No operator could be identified, so nothing shows that it is stopped.",
    .remedy = "Make sure of that yourself.",
};
const struct finding_type OPERATOR_MAY_RETURN = {
    "operator-may-return",
    SEVERITY_WARNING,
    .meaning = "The operator is stopped, but another tool manages it and may start it again.",
    .remedy = "Suspend that tool until the rescue has ended.",
};
const struct finding_type RIGHT_MISSING = {
    "right-missing",
    SEVERITY_ERROR,
    .unchecked = true,
    .binding = true,
    .meaning = "A rescue needs a right that you lack.",
    .remedy = "Grant it, or use another account.",
};
const struct finding_type WRITE_REFUSED = {
    "write-refused",
    SEVERITY_ERROR,
    .binding = true,
    .meaning = "The server refused one of the rescue's requests, or a dry run of it.",
    .remedy = "Remove the cause that the server names, and run the command again.",
};
const struct finding_type WEBHOOK_IN_THE_WAY = {
    "webhook-in-the-way",
    SEVERITY_ERROR,
    .meaning = "A webhook that is down would refuse the rescue's writes.",
    .remedy = "Let the hook fail open until the rescue has ended.",
};
const struct finding_type QUOTA_EXCEEDED = {
    "quota-exceeded",
    SEVERITY_ERROR,
    .meaning = "A quota refuses a resource, perhaps only because its old self still counts.",
    .remedy = "Raise the quota by one, or allow this code.",
};
const struct finding_type NAMESPACE_TERMINATING = {
    "namespace-terminating",
    SEVERITY_ERROR,
    .meaning = "A resource's namespace is being deleted, so it cannot be created again.",
    .remedy = "Allow this code to back it up, retain its volumes and rescue the others.",
};
const struct finding_type RESCUE_WIDENED = {
    "rescue-widened",
    SEVERITY_WARNING,
    .meaning = "The rescue covers more than was named, because a part cannot be rescued alone.",
    .remedy = "Nothing needs doing.",
};
const struct finding_type RESCUE_STOPPED = {
    "rescue-stopped",
    SEVERITY_ERROR,
    .binding = true,
    .meaning = "The rescue could not go on. The backup holds all that it needs to finish.",
    .remedy = "Remove the cause, keep the operator stopped, and run rescue --resume.",
};
const struct finding_type NOT_RESCUED = {
    "not-rescued",
    SEVERITY_ERROR,
    .meaning = "Something that the rescue covers is gone, or is still being deleted.",
    .remedy = "See the finding's cause.",
};
const struct finding_type STATUS_REFUSED = {
    "status-refused",
    SEVERITY_ERROR,
    .meaning = "A resource lives again, but the server refuses its old status.",
    .remedy = "Relax the schema or write a status by hand, and resume.",
};
const struct finding_type NOT_RESTORED = {
    "not-restored",
    SEVERITY_WARNING,
    .meaning = "An object lives, but differs from what it was.",
    .remedy = "Compare it with the backup.",
};
const struct finding_type OLD_UID_IN_USE = {
    "old-uid-in-use",
    SEVERITY_WARNING,
    .meaning = "A dependent holds its owner's old UID outside its own owner references.",
    .remedy = "Replace it, or let the operator do so.",
};
const struct finding_type VOLUME_RETAINED = {
    "volume-retained",
    SEVERITY_NOTE,
    .meaning = "The rescue set a volume's reclaim policy to Retain, and left it so.",
    .remedy = "Put the old policy back once all is well, and only while the volume is Bound.",
};

const struct finding_type *const finding_types[] = {
    &NOT_LISTED,
    &API_UNAVAILABLE,
    &RELEASE_UNREADABLE,
    &OPERATOR_RUNNING,
    &CRD_TERMINATING,
    &RESOURCE_TERMINATING,
    &FINALIZER_UNATTENDED,
    &RESCUE_UNFINISHED,
    &CONVERSION_WEBHOOK_DOWN,
    &ADMISSION_WEBHOOK_DOWN,
    &WEBHOOK_UNCHECKED,
    &APISERVICE_UNAVAILABLE,
    &STORED_VERSIONS_STALE,
    &OWNER_KIND_UNSERVED,
    &OWNER_MISSING,
    &OWNER_INVALID,
    &CRD_EXPOSED,
    &GUARD_WITHOUT_KEEP,
    &CRD_UNUSED,
    &NAMESPACE_STUCK,
    &RESOURCE_LOST,
    &VOLUME_LOST,
    &VOLUME_AT_RISK,
    &CLAIM_LOST,
    &API_VERSION_CHANGED,
    &DELETE_HOOK,
    &CRD_GUARDED,
    &GUARD_UNAVAILABLE,
    &GUARD_UNPROVEN,
    &CRD_UNPROTECTED,
    &KEEP_IS_TEMPORARY,
    &RELEASE_PENDING,
    &OWNED_ELSEWHERE,
    &OPERATOR_UNKNOWN,
    &OPERATOR_MAY_RETURN,
    &RIGHT_MISSING,
    &WRITE_REFUSED,
    &WEBHOOK_IN_THE_WAY,
    &QUOTA_EXCEEDED,
    &NAMESPACE_TERMINATING,
    &RESCUE_WIDENED,
    &RESCUE_STOPPED,
    &NOT_RESCUED,
    &STATUS_REFUSED,
    &NOT_RESTORED,
    &OLD_UID_IN_USE,
    &VOLUME_RETAINED,
    NULL,
};
