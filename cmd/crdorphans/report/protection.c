/* The plans and the last lines of protect, unprotect and handover. */
#include "cmd/crdorphans/report/report.h"
#include "common/base/escape.h"

enum {
    CRDS_NAMED = 3
};

/* The record of what was added is named only where nothing else changes. */
static const char *changed_keys(struct arena *arena, const struct annotation_change *change)
{
    const struct value *patch = annotation_patch(arena, change, change->crd->object);
    struct strings keys = {0};
    FOR_EACH_MEMBER (annotation, value_at(patch, "metadata.annotations"))
        if (!text_equal(annotation->key, ADDED_ANNOTATION))
            VEC_ADD(arena, &keys, annotation->key);
    return keys.count ? strings_join(arena, &keys, " and ") : ADDED_ANNOTATION;
}

struct plan protection_steps(const struct protection_plan *changes)
{
    struct arena *arena = changes->protection->arena;
    bool removes = changes->protection->removes;
    struct plan plan = {0};
    FOR_EACH (name, &changes->guard_changes) {
        struct object_ref ref = crd_ref(arena, *name);
        if (removes)
            plan_add(arena, &plan, "unguard", ref, "let the server delete");
        else
            plan_add(arena, &plan, "guard", ref, "make the server refuse to delete");
    }
    FOR_EACH (change, &changes->annotation_changes) {
        struct object_ref ref = crd_ref(arena, change->crd->crd.name);
        const char *keys = changed_keys(arena, change);
        if (removes)
            plan_add(arena, &plan, "unannotate", ref,
                     text_format(arena, "take back %s from", keys));
        else
            plan_add(arena, &plan, "annotate", ref, text_format(arena, "set %s on", keys));
    }
    FOR_EACH (change, &changes->record_changes) {
        const char *words =
            text_format(arena, "%s %s as kept in Helm's record", removes ? "unmark" : "mark",
                        text_count(arena, change->crds.count, "CRD"));
        plan_add(arena, &plan, removes ? "unkeep" : "keep",
                 helm_revision_ref(arena, change->revision), words);
    }
    return plan;
}

struct plan handover_steps(const struct handover *handover, const struct protection_plan *changes,
                           const struct transfers *transfers)
{
    struct arena *arena = handover->protection.arena;
    struct plan plan = protection_steps(changes);
    const char *words =
        text_format(arena, "make %s the owner of", release_key(arena, handover->to));
    FOR_EACH (transfer, transfers)
        plan_add(arena, &plan, "hand-over",
                 resource_ref(arena, transfer->resource, transfer->namespace, transfer->name),
                 words);
    return plan;
}

bool may_go_ahead(struct run *run, const struct plan *plan, struct consent consent)
{
    if (!plan->count)
        return !consent.dry_run;
    return plan_is_approved(run, consent, "Go ahead?");
}

static void print_unprotected(struct report *report, const struct protection_plan *changes)
{
    struct arena *arena = report->arena;
    struct strings names = {0};
    FOR_EACH (name, &changes->guard_changes)
        VEC_ADD(arena, &names, *name);
    FOR_EACH (change, &changes->annotation_changes)
        strings_add_once(arena, &names, change->crd->crd.name);
    FOR_EACH (change, &changes->record_changes)
        FOR_EACH (name, &change->crds)
            strings_add_once(arena, &names, *name);
    if (names.count)
        report_say(report, GREEN, "No longer protected: %s.",
                   strings_summary(arena, &names, CRDS_NAMED));
}

void print_protection_done(struct report *report, const struct protection_plan *changes)
{
    const struct protection *protection = changes->protection;
    const char *names = strings_summary(report->arena, &protection->names, CRDS_NAMED);
    if (protection->removes) {
        print_unprotected(report, changes);
    } else if (protection->guard.is_supported) {
        report_say(report, GREEN, "The server refuses to delete %s.", names);
        report_say(report, PLAIN, "Single resources and namespaces can still be deleted.");
    } else {
        report_say(report, YELLOW, "Installers are told to keep %s.", names);
    }
    FOR_EACH (finding, &report->findings) {
        if (finding->severity == SEVERITY_WARNING) {
            report_conclude(report, YELLOW, finding_headline(report->arena, finding));
            return;
        }
    }
}

void print_handover_done(struct run *run, const struct handover *handover)
{
    struct arena *arena = run->arena;
    struct release_name to = handover->to;
    report_say(&run->report, GREEN, "Protected, and handed over to %s: %s.", release_key(arena, to),
               strings_summary(arena, &handover->protection.names, CRDS_NAMED));
    if (handover->named.revision)
        plan_next(run, "Uninstall the old release. It leaves the CRDs behind.",
                  shell_command(arena, "helm uninstall %s -n %s", handover->from.name,
                                handover->named.revision->namespace));
    plan_next(run,
              text_format(arena, "Install the chart as the release %s in the namespace %s.",
                          to.name, to.namespace),
              NULL);
    plan_next(run, "Then mark the CRDs as kept in the new release too.",
              shell_command(arena, "kubectl crdorphans protect --release %s -n %s", to.name,
                            to.namespace));
}
