/* The health of CRDs that are not being deleted: their versions, and who could delete them. */
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/gather/releases.h"
#include "cmd/crdorphans/judge/cascade.h"
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/guard.h"
#include "cmd/crdorphans/report/report.h"
#include "cmd/crdorphans/scan.h"
#include "common/base/escape.h"

/* A CRD with a conversion webhook, and how a list at each served version went. */
struct conversion_trial {
    const struct crd_entry *crd_entry;
    struct {
        VEC(const struct kube_reply *);
    } replies;
};

static struct conversion_trial try_conversion(struct scan *scan, const struct crd_entry *crd_entry)
{
    struct conversion_trial trial = {crd_entry};
    backends_ask(&scan->backends, &crd_entry->crd.conversion);
    FOR_EACH (version, &crd_entry->crd.served_versions) {
        struct resource resource = crd_resource(&crd_entry->crd, *version);
        struct kube_request request = {
            .path = collection_path(scan->arena, &resource, scan->namespace, "?limit=1"),
            .keep_warnings = true,
        };
        VEC_ADD(scan->arena, &trial.replies,
                kube_fetch_later(scan->arena, scan->cluster->client, &request));
    }
    return trial;
}

static void judge_conversion(struct scan *scan, const struct conversion_trial *trial)
{
    struct arena *arena = scan->arena;
    const struct crd_entry *crd_entry = trial->crd_entry;
    const struct crd *crd = &crd_entry->crd;
    struct backend backend = backends_check(&scan->backends, &crd->conversion);
    const char *message = NULL;
    struct strings failing = {0};
    for (size_t i = 0; i < trial->replies.count; i++) {
        if (text_contains(trial->replies.items[i]->message, "conversion webhook")) {
            VEC_ADD(arena, &failing, crd->served_versions.items[i]);
            message = trial->replies.items[i]->message;
        }
    }
    if (!failing.count && !backend.problem) {
        if (backend.is_unknown && !scan_resources(scan, crd_entry)->count)
            finding_add(arena, scan->findings, &WEBHOOK_UNCHECKED, crd_ref(arena, crd->name),
                        "This conversion webhook has no endpoints to read, so it was not checked.")
                ->group_key = "conversion";
        return;
    }
    struct finding *finding =
        failing.count
            ? finding_add(arena, scan->findings, &CONVERSION_WEBHOOK_DOWN,
                          crd_ref(arena, crd->name),
                          "The conversion webhook fails, so these resources cannot be read as %s.",
                          strings_join(arena, &failing, " or "))
            : finding_add(arena, scan->findings, &CONVERSION_WEBHOOK_DOWN,
                          crd_ref(arena, crd->name),
                          "The conversion webhook is down. No read needs it now, but one in "
                          "another version will fail.");
    if (!failing.count)
        finding->severity = SEVERITY_WARNING;
    if (backend.problem)
        VEC_ADD(arena, &finding->details, backend.problem);
    if (message)
        VEC_ADD(arena, &finding->details, message);
    installers_describe(arena, &crd_entry->installers, &finding->details);
    finding->advice = "Bring the webhook back. Never set the conversion strategy to None: that "
                      "drops the fields that the other version lacks.";
}

static void judge_stored_versions(struct scan *scan, const struct crd *crd)
{
    struct arena *arena = scan->arena;
    struct strings old = {0};
    FOR_EACH (version, &crd->stored_versions)
        if (!text_equal(*version, crd->storage_version))
            VEC_ADD(arena, &old, *version);
    if (!old.count)
        return;
    struct finding *finding = finding_add(
        arena, scan->findings, &STORED_VERSIONS_STALE, crd_ref(arena, crd->name),
        "Resources may still be stored as %s, so an upgrade that drops that version is refused.",
        strings_join(arena, &old, " or "));
    finding->field = "status.storedVersions";
    const char *trim = shell_command(
        arena, "kubectl patch crd %s --subresource=status --type=merge -p %s", crd->name,
        text_format(arena, "{\"status\":{\"storedVersions\":[\"%s\"]}}", crd->storage_version));
    const struct kind *kind = map_get(&scan->graph->kinds_by_crd, crd->name);
    if (!scan->namespace && kind && kind->listed && !kind->objects.count) {
        finding->advice = "It has no resources, so the list can be trimmed at once.";
        finding->command = trim;
        return;
    }
    VEC_ADD(arena, &finding->details,
            text_format(arena, "to trim the list: %s", report_command(&scan->run->report, trim)));
    finding->advice = "Rewrite every resource, and trim the list only if that gives no error.";
    finding->command =
        shell_command(arena, "kubectl get %s -A -o json | kubectl replace -f -", crd->name);
}

void scan_versions(struct scan *scan)
{
    struct {
        VEC(struct conversion_trial);
    } trials = {0};
    FOR_EACH (crd, &scan->crds) {
        if (scan->namespace && !scan->is_narrowed && !scan_resources(scan, *crd)->count)
            continue;
        if ((*crd)->crd.converts)
            VEC_ADD(scan->arena, &trials, try_conversion(scan, *crd));
        judge_stored_versions(scan, &(*crd)->crd);
    }
    kube_wait(scan->cluster->client);
    FOR_EACH (trial, &trials)
        judge_conversion(scan, trial);
}

static void judge_release_crd(struct scan *scan, const struct crd_entry *crd,
                              const struct guard *guard, const struct release_crd *release_crd)
{
    struct arena *arena = scan->arena;
    const struct objects *resources = scan_resources(scan, crd);
    const struct helm_revision *revision = release_crd->revision;
    const char *release = revision_key(arena, revision);
    struct object_ref ref = crd_ref(arena, crd->crd.name);
    struct finding *finding;
    if (guard_covers(guard, crd->crd.name) && text_equal(revision->status, "uninstalling")) {
        finding = finding_add(
            arena, scan->findings, &GUARD_WITHOUT_KEEP, ref,
            "The uninstall of the Helm release %s stops at the guard, which saves this CRD.",
            release);
        finding->advice =
            text_format(arena,
                        "To have the release back, roll it back to revision %lld. To finish "
                        "without the CRD's deletion, mark it as kept and uninstall again.",
                        (long long)revision->number);
    } else if (guard_covers(guard, crd->crd.name)) {
        finding = finding_add(arena, scan->findings, &GUARD_WITHOUT_KEEP, ref,
                              "This CRD is guarded, but the Helm release %s does not mark it keep. "
                              "An uninstall would delete the operator, fail at the guard, and be "
                              "stuck until a helm rollback.",
                              release);
        finding->advice = "Give the CRD the annotation \"" KEEP_ANNOTATION
                          ": keep\" in the chart. Until the next upgrade, this does it too.";
    } else if (resources->count) {
        finding =
            finding_add(arena, scan->findings, &CRD_EXPOSED, ref,
                        "Uninstalling the Helm release %s would delete this CRD and its %s.",
                        release, kind_count(arena, resources->items[0]->kind, resources->count));
    } else {
        return;
    }
    FOR_EACH (installer, &crd->installers)
        if (installer->reconciles)
            VEC_ADD(arena, &finding->details, text_format(arena, "managed by %s", installer->name));
    finding->group_key = release;
    finding->command = shell_command(arena, "kubectl crdorphans protect --release %s -n %s",
                                     revision->name, revision->namespace);
}

static void judge_use(struct scan *scan, const struct crd_entry *crd)
{
    const struct kind *kind = map_get(&scan->graph->kinds_by_crd, crd->crd.name);
    if (scan->namespace || !kind || !kind->listed || kind->objects.count)
        return;
    struct finding *finding =
        finding_add(scan->arena, scan->findings, &CRD_UNUSED, crd_ref(scan->arena, crd->crd.name),
                    "This CRD has no resources. A running operator may still need it.");
    installers_describe(scan->arena, &crd->installers, &finding->details);
    finding->group_key = strings_join(scan->arena, &finding->details, " ");
}

void scan_exposure(struct scan *scan)
{
    if (!scan->crds.count)
        return;
    struct guard guard;
    struct failure failure;
    if (!guard_read(scan->cluster, &guard, &failure)) {
        struct finding *finding = finding_add(
            scan->arena, scan->findings, &NOT_LISTED, (struct object_ref){.name = GUARD_NAME},
            "The guard could not be read, so no CRD counts as guarded.");
        VEC_ADD(scan->arena, &finding->details, text_copy(scan->arena, failure.err.message));
    }
    struct release_crds release_crds =
        release_crds_load(scan->cluster, scan->namespace, scan->findings);
    FOR_EACH (crd, &scan->crds) {
        if ((*crd)->crd.deleted_at)
            continue;
        FOR_EACH (release_crd, &release_crds)
            if (!release_crd->kept && text_equal(release_crd->crd, (*crd)->crd.name))
                judge_release_crd(scan, *crd, &guard, release_crd);
        judge_use(scan, *crd);
    }
}
