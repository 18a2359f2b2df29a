#include "cmd/crdorphans/judge/protection.h"

#include "cmd/crdorphans/model/codes.h"
#include "common/base/escape.h"
#include "common/model/shared_codes.h"

static bool needs_guard_change(const struct protection *protection, const char *crd)
{
    const struct guard *guard = &protection->guard;
    if (protection->removes)
        return strings_contain(&guard->crds, crd);
    return guard->is_supported && !guard_covers(guard, crd);
}

static struct annotation_change annotation_change_for(const struct protection *protection,
                                                      const struct crd_entry *crd)
{
    struct arena *arena = protection->arena;
    struct annotation_change change = {.crd = crd, .removes = protection->removes};
    bool is_from_helm = helm_owner_key(arena, crd->object) != NULL;
    FOR_EACH (release_crd, &protection->release_crds) {
        if (!text_equal(release_crd->crd, crd->crd.name))
            continue;
        is_from_helm = true;
        if (release_crd->kept && !release_crd->kept_by_us)
            change.chart_keeps = true;
    }
    if (is_from_helm)
        VEC_ADD(arena, &change.wanted, &HELM_OPT_OUT);
    FOR_EACH (installer, &crd->installers)
        if (installer->opt_out)
            VEC_ADD(arena, &change.wanted, installer->opt_out);
    return change;
}

struct value *annotation_patch(struct arena *arena, const struct annotation_change *change,
                               const struct value *live)
{
    if (change->removes)
        return keep_annotations_remove(arena, live, change->chart_keeps);
    return keep_annotations_add(arena, live, &change->wanted);
}

static void check_protectable(const struct protection *protection,
                              const struct annotation_change *change, struct findings *findings)
{
    struct arena *arena = protection->arena;
    const struct crd *crd = &change->crd->crd;
    if (crd->deleted_at) {
        struct finding *finding =
            finding_add(arena, findings, &CRD_TERMINATING, crd_ref(arena, crd->name),
                        "This CRD is already being deleted, which no protection can undo. Do not "
                        "start its operator.");
        finding->advice = "A scan shows what is at stake, and what the rescue needs.";
        finding->command = shell_command(arena, "kubectl crdorphans scan %s", crd->name);
    } else if (!protection->guard.is_supported && !change->wanted.count) {
        struct finding *finding =
            finding_add(arena, findings, &CRD_UNPROTECTED, crd_ref(arena, crd->name),
                        "This server can have no guard, and no installer that could be told to "
                        "keep this CRD manages it.");
        finding->group_key = "no guard";
        finding->advice = "Upgrade to Kubernetes 1.30, or take away the permission to delete CRDs.";
    }
}

static void check_annotations_readable(struct arena *arena, const struct crd_entry *crd,
                                       struct findings *findings)
{
    if (keep_annotations_are_readable(arena, crd->object))
        return;
    struct finding *finding = finding_add(
        arena, findings, &BAD_INPUT, crd_ref(arena, crd->crd.name),
        "The annotation " ADDED_ANNOTATION
        " is damaged or of a later version, so this CRD's annotations are left as they are.");
    finding->advice = "Upgrade the plugin, or remove that annotation.";
}

static bool needs_record_change(const struct protection *protection,
                                const struct release_crd *release_crd)
{
    if (!strings_contain(&protection->names, release_crd->crd))
        return false;
    return protection->removes ? release_crd->kept_by_us : !release_crd->kept;
}

/* One for each revision, whose CRDs stand together in `release_crds`. */
static struct record_changes record_changes_of(const struct protection *protection)
{
    struct arena *arena = protection->arena;
    struct record_changes changes = {0};
    FOR_EACH (release_crd, &protection->release_crds) {
        if (!needs_record_change(protection, release_crd))
            continue;
        if (!changes.count || VEC_LAST(&changes)->revision != release_crd->revision)
            VEC_ADD(arena, &changes, (struct record_change){.revision = release_crd->revision});
        VEC_ADD(arena, &VEC_LAST(&changes)->crds, release_crd->crd);
    }
    return changes;
}

static const char *uninstall_consequence(const struct protection *protection)
{
    if (protection->removes)
        return "";
    if (protection->guard.is_supported)
        return ", and an uninstall would fail halfway, at the guard";
    return ", and an uninstall would still delete its CRDs";
}

static void add_release_pending(const struct protection *protection,
                                const struct helm_revision *revision, struct findings *findings)
{
    struct arena *arena = protection->arena;
    struct finding *finding =
        finding_add(arena, findings, &RELEASE_PENDING, helm_revision_ref(arena, revision),
                    "Helm is at work on the release %s, so its record is left alone%s.",
                    helm_revision_key(arena, revision), uninstall_consequence(protection));
    if (!protection->removes && !protection->guard.is_supported)
        finding->severity = SEVERITY_ERROR;
    finding->advice = "Run this command again once the status is no longer pending.";
    finding->command =
        shell_command(arena, "helm status %s -n %s", revision->name, revision->namespace);
}

static bool is_run_by_flux(const struct protection *protection, const struct record_change *change)
{
    FOR_EACH (name, &change->crds) {
        const struct crd_entry *crd = map_get(&protection->crd_list->by_name, *name);
        if (crd && crd_list_release_is_flux(protection->crd_list, crd, change->revision))
            return true;
    }
    return false;
}

/* Flux keeps a digest of the manifest. It answers an edit with an upgrade, which runs hooks. */
static void add_keep_not_stored(const struct protection *protection,
                                const struct helm_revision *revision, struct findings *findings)
{
    struct arena *arena = protection->arena;
    struct finding *finding =
        finding_add(arena, findings, &KEEP_NOT_STORED, helm_revision_ref(arena, revision),
                    "An uninstall of the release %s will still %s. Flux runs the release and would "
                    "answer a change "
                    "to its record with an upgrade, so the record is left alone.",
                    helm_revision_key(arena, revision),
                    protection->guard.is_supported ? "try to delete its CRDs, and fail at the guard"
                                                   : "delete its CRDs");
    finding->stays_warning = true;
    if (protection->needs_keep || !protection->guard.is_supported)
        finding->severity = SEVERITY_ERROR;
    finding->advice = FLUX_KEEP_ADVICE;
}

static void check_kapp(struct arena *arena, const struct annotation_change *change,
                       struct findings *findings)
{
    FOR_EACH (opt_out, &change->wanted) {
        if (*opt_out != &KAPP_OPT_OUT ||
            keep_annotation_holds(arena, change->crd->object, *opt_out))
            continue;
        struct finding *finding = finding_add(
            arena, findings, &KEEP_IS_TEMPORARY, crd_ref(arena, change->crd->crd.name),
            "The next kapp deploy replaces all of this CRD's annotations, and so drops the mark.");
        finding->group_key = "kapp";
        finding->advice = text_format(arena, "Put \"%s: %s\" in the CRD's source.",
                                      KAPP_OPT_OUT.key, KAPP_OPT_OUT.value);
    }
}

struct protection_plan plan_protection(const struct protection *protection,
                                       struct findings *findings)
{
    struct arena *arena = protection->arena;
    struct protection_plan plan = {.protection = protection};
    if (!protection->guard.is_supported && !protection->removes)
        finding_add(arena, findings, &GUARD_UNAVAILABLE, (struct object_ref){0},
                    "This server has no ValidatingAdmissionPolicy. Installers are told to keep "
                    "the CRDs, but kubectl delete and the garbage collector are not stopped.");
    FOR_EACH (name, &protection->names)
        if (needs_guard_change(protection, *name))
            VEC_ADD(arena, &plan.guard_changes, *name);

    FOR_EACH (crd, &protection->crds) {
        struct annotation_change change = annotation_change_for(protection, *crd);
        if (!protection->removes) {
            check_protectable(protection, &change, findings);
            check_kapp(arena, &change, findings);
        }
        check_annotations_readable(arena, *crd, findings);
        if (annotation_patch(arena, &change, (*crd)->object))
            VEC_ADD(arena, &plan.annotation_changes, change);
    }

    struct record_changes changes = record_changes_of(protection);
    FOR_EACH (change, &changes) {
        if (!protection->removes && is_run_by_flux(protection, change))
            add_keep_not_stored(protection, change->revision, findings);
        else if (helm_revision_is_pending(change->revision))
            add_release_pending(protection, change->revision, findings);
        else
            VEC_ADD(arena, &plan.record_changes, *change);
    }
    return plan;
}

void check_changed_record(const struct protection *protection, const struct helm_revision *revision,
                          const struct strings *unmarked, struct findings *findings)
{
    struct arena *arena = protection->arena;
    const char *release = helm_revision_key(arena, revision);
    struct object_ref ref = helm_revision_ref(arena, revision);
    struct finding *finding;
    if (unmarked->count) {
        finding = finding_add(arena, findings, &CRD_UNPROTECTED, ref,
                              "The manifest of the release %s has a shape in which %s cannot be "
                              "marked alone, so an uninstall would try to delete it.",
                              release, strings_summary(arena, unmarked, 3));
    } else {
        const char *then =
            " An uninstall then fails halfway, at the guard, until protect is run again.";
        finding = finding_add(arena, findings, &KEEP_IS_TEMPORARY, ref,
                              "The next upgrade of the release %s drops this keep, unless the "
                              "chart has it.%s",
                              release, protection->guard.is_supported ? then : "");
        finding->group_key = "temporary";
    }
    finding->advice =
        "Give each CRD in the chart the annotation \"" HELM_RESOURCE_POLICY_ANNOTATION ": keep\".";
}
