#include "cmd/crdorphans/judge/upgrade.h"

#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/crds.h"
#include "common/model/admission.h"
#include "common/model/built_in.h"

enum {
    RULES_SHOWN = 5,
    CRDS_SHOWN = 3
};

static void check_pruned(const struct upgrade *upgrade, const struct crd_upgrade *crd,
                         struct findings *findings)
{
    struct arena *arena = upgrade->arena;
    FOR_EACH (entry, &crd->pruned.groups) {
        const struct hit_group *group = entry->value;
        struct finding *finding = finding_add(
            arena, findings, &FIELD_PRUNED, (struct object_ref){0},
            "The new CRD %s has no %s, which is set in %s. The value would be hidden at once, "
            "and erased when the resource is next written.",
            crd->name, group->cause, text_count(arena, group->objects, "resource"));
        finding->advice = "Keep the field in the new CRD, or save its value and take it out of "
                          "each resource first.";
        hits_spread_finding(arena, group, findings);
    }
}

static void check_invalid(const struct upgrade *upgrade, const struct crd_upgrade *crd,
                          struct findings *findings)
{
    struct arena *arena = upgrade->arena;
    FOR_EACH (entry, &crd->invalid.groups) {
        const struct hit_group *group = entry->value;
        struct finding *finding = finding_add(
            arena, findings, &RESOURCE_INVALID, (struct object_ref){0},
            "The new CRD %s refuses %s (%s). Such a resource stays stored, but it cannot be "
            "created again, and updates of it can fail.",
            crd->name, text_count(arena, group->objects, "resource"), group->cause);
        finding->advice = "Correct each resource before you change the CRD.";
        hits_spread_finding(arena, group, findings);
    }
}

static void check_tightened(const struct upgrade *upgrade, const struct crd_upgrade *crd,
                            struct findings *findings)
{
    struct arena *arena = upgrade->arena;
    const struct strings *rules = &crd->change.tightened;
    if (!rules->count || !crd->resources || crd->was_tried)
        return;
    struct finding *finding = finding_add(
        arena, findings, &VALIDATION_UNTRIED, crd_ref(arena, crd->name),
        "The new CRD validates more strictly, and %s %s not tried against it.",
        text_count(arena, crd->resources, "stored resource"), crd->resources == 1 ? "was" : "were");
    for (size_t i = 0; i < MIN(rules->count, RULES_SHOWN); i++)
        VEC_ADD(arena, &finding->details, rules->items[i]);
    if (rules->count > RULES_SHOWN)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "and %zu more", rules->count - RULES_SHOWN));
    finding->advice = "--prove tries each resource by a dry run, on a scratch copy of the CRD.";
    finding->command = text_format(arena, "%s --prove", upgrade->command);
}

static void add_unreadable(struct arena *arena, const struct crd_upgrade *crd, const char *version,
                           struct findings *findings)
{
    const struct crd_change *change = &crd->change;
    struct finding *finding = finding_add(
        arena, findings, &UPGRADE_UNCHECKED, crd_ref(arena, crd->name),
        "%s is not served, so the fields that it would lose could not be looked for.", version);
    finding->advice = text_format(arena, "Serve %s, and run this check again.", version);
    if (!change->after.converts || strings_contain(&change->before.stored_versions, version))
        return;
    finding->message = text_format(arena,
                                   "The resources will be stored as %s, through a conversion "
                                   "webhook that cannot be asked yet. Whether it keeps every field "
                                   "was not checked.",
                                   version);
    finding->advice = "Save the resources first, and compare them after the upgrade.";
}

static void check_unreadable(struct arena *arena, const struct crd_upgrade *crd,
                             struct findings *findings)
{
    const struct crd *before = &crd->change.before;
    bool is_uncounted = before->established.holds && !before->served_versions.count;
    if (!crd->resources && !is_uncounted)
        return;
    FOR_EACH (version, &crd->change.unreadable)
        add_unreadable(arena, crd, *version, findings);
}

/* "CustomResourceDefinition "x" is invalid: status.storedVersions[0]: ..." has its own finding. */
static bool is_only_about_stored_versions(const struct crd_upgrade *crd)
{
    const char *causes = text_after(crd->dry_run.failure, " is invalid: ");
    if (!crd->change.dropped_stored.count || !causes)
        return false;
    if (*causes == '[')
        causes++;
    /* The server names the faults of the spec first. */
    return text_starts_with(causes, "status.storedVersions");
}

static void add_refused(struct arena *arena, const struct crd_upgrade *crd, const char *cause,
                        struct findings *findings)
{
    struct finding *finding =
        finding_add(arena, findings, &CRD_REFUSED, crd_ref(arena, crd->name),
                    "The server refuses this CRD, so the change would stop halfway.");
    finding->location = document_location(crd->document, NULL);
    VEC_ADD(arena, &finding->details, cause);
    finding->advice = "Correct the CRD. Do not delete it or force its replacement: that deletes "
                      "all of its resources.";
}

/* As against a failure that says nothing about the CRD. */
static bool is_refusal(struct arena *arena, const struct read_result *dry_run)
{
    switch (admission_classify(arena, dry_run->status, dry_run->failure).outcome) {
    case ADMISSION_INVALID:
    case ADMISSION_UNDECODABLE:
    case ADMISSION_DENIED:
    case ADMISSION_POLICY_DENIED:
    case ADMISSION_WEBHOOK_FAILED:
    case ADMISSION_REFUSED:
        return true;
    default:
        return dry_run->status == 400 || dry_run->status == 422;
    }
}

static void check_dry_run(struct arena *arena, const struct crd_upgrade *crd,
                          struct findings *findings)
{
    const struct read_result *dry_run = &crd->dry_run;
    const char *api_version = value_text(crd->document->object, "apiVersion");
    if (!text_equal(api_version_version(api_version), CRDS.version)) {
        add_refused(arena, crd, text_format(arena, "%s is not served", api_version), findings);
        return;
    }
    if (!dry_run->failure || is_only_about_stored_versions(crd))
        return;
    if (is_refusal(arena, dry_run)) {
        add_refused(arena, crd, dry_run->failure, findings);
        return;
    }
    struct finding *finding =
        finding_add(arena, findings, &UPGRADE_UNCHECKED, crd_ref(arena, crd->name),
                    "The server could not be asked whether it accepts the new CRD.");
    VEC_ADD(arena, &finding->details, dry_run->failure);
    finding->advice = "The dry run takes the permission to patch and to create CRDs.";
    finding->group_key = "dry run";
}

static void add_not_upgraded(struct arena *arena, const struct crd_upgrade *crd,
                             struct findings *findings)
{
    struct finding *finding =
        finding_add(arena, findings, &CRD_NOT_UPGRADED, crd_ref(arena, crd->name),
                    "This CRD is in the chart's crds/, so helm upgrade will not %s it. It is "
                    "judged here as if you applied it by hand.",
                    crd->live ? "change" : "create");
    finding->advice = "Once this check passes, apply the chart's crds/ with kubectl apply "
                      "--server-side, and then upgrade.";
    finding->group_key = finding->message;
    finding->stays_warning = true;
}

/* helm template leaves crds/ out unless it is asked. */
static void check_crds_are_rendered(const struct upgrade *upgrade, struct findings *findings)
{
    struct arena *arena = upgrade->arena;
    struct map rendered = {0};
    FOR_EACH (document, upgrade->documents)
        map_add_key(arena, &rendered, text_or(document_crd_name(document), ""));
    struct strings missing = {0};
    FOR_EACH (document, &upgrade->named->release->crds)
        if (document_crd_name(document) && !map_has(&rendered, document_crd_name(document)))
            VEC_ADD(arena, &missing, document_crd_name(document));
    if (!missing.count)
        return;
    struct finding *finding = finding_add(
        arena, findings, &UPGRADE_UNCHECKED, crd_ref(arena, missing.items[0]),
        "The installed chart has %s in crds/, and the new manifest does not, so no change there "
        "was checked.",
        strings_summary(arena, &missing, CRDS_SHOWN));
    finding->advice = "Render the chart with helm template --include-crds.";
}

void check_upgrade(const struct upgrade *upgrade, struct findings *findings)
{
    struct arena *arena = upgrade->arena;
    FOR_EACH (each, &upgrade->crds) {
        const struct crd_upgrade *crd = *each;
        check_pruned(upgrade, crd, findings);
        check_invalid(upgrade, crd, findings);
        check_going_versions(upgrade, crd, findings);
        check_dry_run(arena, crd, findings);
        check_unreadable(arena, crd, findings);
        check_tightened(upgrade, crd, findings);
        if (crd->is_in_crds)
            add_not_upgraded(arena, crd, findings);
    }
    if (!upgrade->named || upgrade->is_rollback)
        return;
    check_crds_are_rendered(upgrade, findings);
    /* A healthy upgrade of a release passed --strict before its CRDs were judged. */
    FOR_EACH (finding, findings)
        if (finding->type == &UPGRADE_UNCHECKED || finding->type == &VALIDATION_UNTRIED)
            finding->stays_warning = true;
}
