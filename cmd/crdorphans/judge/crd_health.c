/* The health of a CRD: the versions that it has stored, and who could delete it. */
#include "cmd/crdorphans/judge/cascade.h"
#include "cmd/crdorphans/judge/operator_state.h"
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/scratch_crd.h"
#include "common/base/escape.h"

static void check_old_versions(const struct scan *scan, const struct crd_entry *entry,
                               struct findings *findings)
{
    struct arena *arena = scan->arena;
    const struct crd *crd = &entry->crd;
    struct strings old = {0};
    FOR_EACH (version, &crd->stored_versions)
        if (!text_equal(*version, crd->storage_version))
            VEC_ADD(arena, &old, *version);
    if (!old.count)
        return;
    struct finding *finding = finding_add(
        arena, findings, &STORED_VERSIONS_STALE, crd_ref(arena, crd->name),
        "Resources may still be stored as %s, so an upgrade that drops that version is refused.",
        strings_join(arena, &old, " or "));
    finding->field = "status.storedVersions";
    finding->advice = "Do not rewrite the resources or trim the list by hand: that can erase "
                      "fields which a schema hides.";
    finding->command = shell_command(arena, "kubectl crdorphans migrate %s", crd->name);
}

void check_stored_versions(const struct scan *scan, struct findings *findings)
{
    FOR_EACH (crd, &scan->crds)
        if (scan_covers_versions(scan, *crd))
            check_old_versions(scan, *crd, findings);
}

static struct finding *add_guard_without_keep(struct arena *arena, const char *crd,
                                              const struct helm_revision *revision,
                                              struct findings *findings)
{
    const char *release = helm_revision_key(arena, revision);
    struct finding *finding;
    if (text_equal(revision->status, "uninstalling")) {
        finding = finding_add(
            arena, findings, &GUARD_WITHOUT_KEEP, crd_ref(arena, crd),
            "The uninstall of the Helm release %s stops at the guard, which saves this CRD.",
            release);
        finding->advice =
            text_format(arena,
                        "To have the release back, roll it back to revision %lld. To finish "
                        "without the CRD's deletion, mark the CRD as kept and uninstall again.",
                        (long long)revision->number);
    } else {
        finding = finding_add(arena, findings, &GUARD_WITHOUT_KEEP, crd_ref(arena, crd),
                              "This CRD is guarded, but the Helm release %s does not mark it keep. "
                              "An uninstall would delete the operator, fail at the guard, and be "
                              "stuck until a helm rollback.",
                              release);
        finding->advice =
            "Give the CRD the annotation \"" HELM_RESOURCE_POLICY_ANNOTATION
            ": keep\" in the chart. Until the next upgrade, this command does the same.";
    }
    return finding;
}

/* `revision` holds the CRD, and does not mark it as kept. */
static void check_uninstall(const struct scan *scan, const struct crd_entry *crd,
                            const struct helm_revision *revision, struct findings *findings)
{
    struct arena *arena = scan->arena;
    const struct objects *resources = scan_resources(scan, crd);
    const char *release = helm_revision_key(arena, revision);
    struct finding *finding;
    if (guard_covers(&scan->guard, crd->crd.name))
        finding = add_guard_without_keep(arena, crd->crd.name, revision, findings);
    else if (resources->count)
        finding =
            finding_add(arena, findings, &CRD_EXPOSED, crd_ref(arena, crd->crd.name),
                        "Uninstalling the Helm release %s would delete this CRD and its %s.",
                        release, kind_count(arena, resources->items[0]->kind, resources->count));
    else
        return;
    FOR_EACH (installer, &crd->installers)
        if (installer->reconciles)
            VEC_ADD(arena, &finding->details, text_format(arena, "managed by %s", installer->name));
    finding->group_key = release;
    finding->command = shell_command(arena, "kubectl crdorphans protect --release %s -n %s",
                                     revision->name, revision->namespace);
    if (!crd_list_release_is_flux(scan->crd_list, crd, revision))
        return;
    finding->advice = FLUX_KEEP_ADVICE;
    if (finding->type == &GUARD_WITHOUT_KEEP)
        finding->command = NULL; /* protect has done all that it can */
}

/* By API group, what is known of its operator. */
static struct map operators_by_group(const struct scan *scan)
{
    struct map verdicts = {0};
    FOR_EACH (crd, &scan->crds)
        if (scan_shows_unused(scan, *crd))
            MAP_ENSURE(scan->arena, &verdicts, (*crd)->crd.resource.group, struct operator_verdict);
    FOR_EACH (crd, &scan->crd_list->all) {
        struct operator_verdict *verdict = map_get(&verdicts, (*crd)->crd.resource.group);
        if (verdict)
            operator_verdict_add_crd(scan->operators_of_unused, verdict, *crd);
    }
    return verdicts;
}

static void add_unused(struct arena *arena, const struct crd_entry *crd, enum operator_state state,
                       struct findings *findings)
{
    static const char *const endings[] = {
        [OPERATOR_IS_NONE_FOUND] = "and no operator was found for its API group",
        [OPERATOR_IS_UNKNOWN] = "but it is unknown whether an operator needs it",
        [OPERATOR_IS_STOPPED] = "but its operator, which is stopped, may need it",
        [OPERATOR_IS_RUNNING] = "but its operator runs, and may need it",
    };
    struct finding *finding =
        finding_add(arena, findings, &CRD_UNUSED, crd_ref(arena, crd->crd.name),
                    "This CRD has no resources, %s.", endings[state]);
    installers_describe(arena, &crd->installers, &finding->details);
    finding->group_key =
        text_format(arena, "%d %s", state, strings_join(arena, &finding->details, " "));
    if (state == OPERATOR_IS_NONE_FOUND)
        finding->command = "kubectl crdorphans list --orphaned";
}

void check_exposure(const struct scan *scan, struct findings *findings)
{
    struct map verdicts = operators_by_group(scan);
    FOR_EACH (crd, &scan->crds) {
        if ((*crd)->crd.deleted_at)
            continue;
        FOR_EACH (release_crd, &scan->release_crds)
            if (!release_crd->kept && text_equal(release_crd->crd, (*crd)->crd.name))
                check_uninstall(scan, *crd, release_crd->revision, findings);
        bool is_scratch = scratch_crd_original((*crd)->crd.name, (*crd)->object) != NULL;
        const struct operator_verdict *verdict = map_get(&verdicts, (*crd)->crd.resource.group);
        if (scan_shows_unused(scan, *crd) && !is_scratch)
            add_unused(scan->arena, *crd, verdict->state, findings);
    }
}
