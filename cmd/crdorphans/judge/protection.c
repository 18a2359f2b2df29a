#include "cmd/crdorphans/judge/protection.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/report/report.h"

#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/keep_annotations.h"
#include "cmd/crdorphans/model/keep_manifest.h"
#include "cmd/crdorphans/model/owner_graph.h"
#include "common/base/escape.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

/* The change to one live CRD. */
struct marking {
    bool lifts, chart_keeps;
    struct opt_outs wanted;
};

/* The change to one of Helm's records. */
struct record_change {
    struct protection *protection;
    const struct helm_revision *revision;
    struct strings crds, unmarked;
    bool is_stale, is_unreadable;
    struct error err;
};

struct record_changes {
    VEC(struct record_change);
};

bool protection_open(struct protection *protection)
{
    struct cluster *cluster = protection->cluster;
    struct failure failure;
    protection->crd_list = crd_list_load(protection->run, cluster);
    return protection->crd_list && (guard_read(cluster, &protection->guard, &failure) ||
                                    run_fail_request(protection->run, failure.status,
                                                     failure.err.message, "read the guard"));
}

void protection_choose(struct protection *protection, struct crd_entry *crd)
{
    crd_entries_add_once(protection->cluster->arena, &protection->crds, crd);
    strings_add_once(protection->cluster->arena, &protection->names, crd->crd.name);
}

static void choose_recorded(struct protection *protection, const struct helm_release *release)
{
    const struct documents *parts[] = {&release->objects, &release->crds};
    FOR_EACH_IN (part, parts) {
        FOR_EACH (document, *part) {
            struct crd_entry *crd =
                map_get(&protection->crd_list->by_name, document_crd_name(document));
            if (crd)
                protection_choose(protection, crd);
        }
    }
}

bool protection_choose_release(struct protection *protection, const char *name,
                               struct named_release *named)
{
    struct cluster *cluster = protection->cluster;
    if (!release_load(protection->run, cluster, name, AS_UNINSTALL_DOES, true, named))
        return false;
    if (named->release)
        choose_recorded(protection, named->release);
    /* Annotations name the release's own namespace, which with Flux may not hold its record. */
    const char *namespace =
        named->release ? named->release->namespace : cluster->client->connection->namespace;
    const char *key = object_key(cluster->arena, namespace, name);
    FOR_EACH (crd, &protection->crd_list->all)
        if (text_equal(crd_entry_release(cluster->arena, *crd), key))
            protection_choose(protection, *crd);
    return protection->crds.count || !named->is_absent ||
           release_load(protection->run, cluster, name, AS_UNINSTALL_DOES, false, named);
}

static struct marking marking_for(const struct protection *protection, const struct crd_entry *crd)
{
    struct arena *arena = protection->cluster->arena;
    struct marking marking = {protection->lifts};
    bool is_helms = crd_entry_release(arena, crd) != NULL;
    FOR_EACH (release_crd, &protection->release_crds) {
        if (text_equal(release_crd->crd, crd->crd.name)) {
            is_helms = true;
            marking.chart_keeps |= release_crd->kept && !release_crd->kept_by_us;
        }
    }
    if (is_helms)
        VEC_ADD(arena, &marking.wanted, &HELM_OPT_OUT);
    FOR_EACH (installer, &crd->installers)
        if (installer->opt_out)
            VEC_ADD(arena, &marking.wanted, installer->opt_out);
    return marking;
}

static struct value *change_keep_annotations(struct arena *arena, const struct value *live,
                                             void *context)
{
    const struct marking *marking = context;
    return marking->lifts ? keep_annotations_remove(arena, live, marking->chart_keeps)
                          : keep_annotations_add(arena, live, &marking->wanted);
}

static struct record_changes record_changes(struct protection *protection)
{
    struct arena *arena = protection->cluster->arena;
    struct record_changes changes = {0};
    FOR_EACH (release_crd, &protection->release_crds) {
        if (!strings_contain(&protection->names, release_crd->crd) ||
            (protection->lifts ? !release_crd->kept_by_us : release_crd->kept))
            continue;
        if (!changes.count || VEC_LAST(&changes)->revision != release_crd->revision)
            VEC_ADD(arena, &changes, (struct record_change){protection, release_crd->revision});
        VEC_ADD(arena, &VEC_LAST(&changes)->crds, release_crd->crd);
    }
    return changes;
}

static void note_pending(const struct record_change *change)
{
    const struct protection *protection = change->protection;
    struct arena *arena = protection->cluster->arena;
    const struct helm_revision *revision = change->revision;
    struct finding *finding = finding_add(
        arena, protection->findings, &RELEASE_PENDING, revision_ref(arena, revision),
        "Helm is at work on the release %s, so its record is left alone%s.",
        revision_key(arena, revision),
        protection->lifts                ? ""
        : protection->guard.is_supported ? ", and an uninstall would fail halfway, at the guard"
                                         : ", and an uninstall would still delete its CRDs");
    if (!protection->lifts && !protection->guard.is_supported)
        finding->severity = SEVERITY_ERROR;
    finding->advice = "Run this command again once the status is no longer pending.";
    finding->command =
        shell_command(arena, "helm status %s -n %s", revision->name, revision->namespace);
}

static void judge_crd(struct protection *protection, const struct crd_entry *crd)
{
    struct arena *arena = protection->cluster->arena;
    struct findings *findings = protection->findings;
    struct object_ref ref = crd_ref(arena, crd->crd.name);
    if (crd->crd.deleted_at) {
        finding_add(arena, findings, &CRD_TERMINATING, ref,
                    "This CRD is already being deleted, which no protection can undo. Do not "
                    "start its operator.")
            ->command = shell_command(arena, "kubectl crdorphans rescue %s", crd->crd.name);
    } else if (!protection->guard.is_supported && !marking_for(protection, crd).wanted.count) {
        struct finding *finding =
            finding_add(arena, findings, &CRD_UNPROTECTED, ref,
                        "This server can have no guard, and no installer that could be told to "
                        "keep this CRD manages it.");
        finding->group_key = "no guard";
        finding->advice = "Upgrade to Kubernetes 1.30, or take the right to delete CRDs away.";
    }
}

static void plan_keep_annotations(struct protection *protection, const struct crd_entry *crd,
                                  struct plan *plan)
{
    struct arena *arena = protection->cluster->arena;
    struct marking marking = marking_for(protection, crd);
    const struct value *patch = change_keep_annotations(arena, crd->object, &marking);
    if (!keep_annotations_are_readable(arena, crd->object))
        finding_add(
            arena, protection->findings, &BAD_INPUT, crd_ref(arena, crd->crd.name),
            "The annotation " ADDED_ANNOTATION
            " is damaged or of a later version, so this CRD's annotations are left as they are.")
            ->advice = "Upgrade the plugin, or remove that annotation.";
    struct strings keys = {0};
    FOR_EACH_MEMBER (annotation, value_at(patch, "metadata.annotations"))
        if (!text_equal(annotation->key, ADDED_ANNOTATION))
            VEC_ADD(arena, &keys, annotation->key);
    if (patch)
        plan_add(arena, plan, protection->lifts ? "unannotate" : "annotate",
                 crd_ref(arena, crd->crd.name),
                 text_format(arena, protection->lifts ? "take back %s from" : "set %s on",
                             keys.count ? strings_join(arena, &keys, " and ") : ADDED_ANNOTATION));
}

void protection_plan(struct protection *protection, struct plan *plan)
{
    struct cluster *cluster = protection->cluster;
    struct arena *arena = cluster->arena;
    const struct guard *guard = &protection->guard;
    bool lifts = protection->lifts;
    protection->release_crds =
        release_crds_load(cluster, cluster->client->connection->namespace, protection->findings);
    const struct listing *applications = crd_list_add_argo(cluster, protection->crd_list);
    if (applications && !lifts)
        check_listed(cluster->arena, applications, protection->findings);
    if (!guard->is_supported && !lifts)
        finding_add(arena, protection->findings, &GUARD_UNAVAILABLE, (struct object_ref){0},
                    "This server has no ValidatingAdmissionPolicy. Installers are told to keep "
                    "the CRDs, but kubectl delete and the garbage collector are not stopped.");

    FOR_EACH (name, &protection->names)
        if (lifts ? strings_contain(&guard->crds, *name)
                  : guard->is_supported && !guard_covers(guard, *name))
            plan_add(arena, plan, lifts ? "unguard" : "guard", crd_ref(arena, *name),
                     lifts ? "let the server delete" : "make the server refuse to delete");
    FOR_EACH (crd, &protection->crds) {
        if (!lifts)
            judge_crd(protection, *crd);
        plan_keep_annotations(protection, *crd, plan);
    }
    struct record_changes changes = record_changes(protection);
    FOR_EACH (change, &changes) {
        if (revision_is_pending(change->revision))
            note_pending(change);
        else
            plan_add(arena, plan, lifts ? "unkeep" : "keep", revision_ref(arena, change->revision),
                     text_format(arena, "%s %s as kept in Helm's record", lifts ? "unmark" : "mark",
                                 text_count(arena, change->crds.count, "CRD")));
    }
}

static struct value *change_record(struct arena *arena, const struct value *live, void *context)
{
    struct record_change *change = context;
    change->is_stale = !text_equal(object_label(live, "status"), change->revision->status);
    if (change->is_stale)
        return NULL;
    struct strings unmarked = {0};
    const struct helm_release *release = helm_release_decode(arena, live, 0, NULL, &change->err);
    const char *manifest =
        !release ? NULL
        : change->protection->lifts
            ? keep_remove(arena, release->manifest, &change->crds, &change->err)
            : keep_add(arena, release->manifest, &change->crds, &unmarked, &change->err);
    const char *field =
        manifest ? helm_release_with_manifest(arena, live, manifest, &change->err) : NULL;
    struct arena *lasting = change->protection->cluster->arena;
    FOR_EACH (name, &unmarked)
        strings_add_once(lasting, &change->unmarked, text_copy(lasting, *name));
    change->is_unreadable = !field;
    if (!field || text_equal(manifest, release->manifest))
        return NULL;
    struct value *patch = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, value_ensure(arena, patch, "data"), "release", field);
    return patch;
}

static void note_record(const struct record_change *change)
{
    struct protection *protection = change->protection;
    struct cluster *cluster = protection->cluster;
    struct arena *arena = cluster->arena;
    const char *release = revision_key(arena, change->revision);
    struct finding *finding;
    if (change->unmarked.count) {
        finding = finding_add(arena, protection->findings, &CRD_UNPROTECTED,
                              revision_ref(arena, change->revision),
                              "The manifest of the release %s has a shape in which %s cannot be "
                              "marked alone, so an uninstall would try to delete it.",
                              release, strings_summary(arena, &change->unmarked, 3));
    } else {
        finding = finding_add(
            arena, protection->findings, &KEEP_IS_TEMPORARY, revision_ref(arena, change->revision),
            "The next upgrade of the release %s drops this keep, unless the "
            "chart has it.%s",
            release,
            change->protection->guard.is_supported
                ? " An uninstall then fails halfway, at the guard, until protect is run again."
                : "");
        finding->group_key = "temporary";
    }
    finding->advice = "Give each CRD in the chart the annotation \"" KEEP_ANNOTATION ": keep\".";
}

static bool apply_record(struct record_change *change)
{
    struct protection *protection = change->protection;
    struct cluster *cluster = protection->cluster;
    const struct helm_revision *revision = change->revision;
    struct edit edit = {revision->storage, revision->namespace,     revision->storage_name,
                        .must_hold = true, .change = change_record, .context = change};
    struct failure failure;
    const char *doing = text_format(cluster->arena, "change Helm's record of %s",
                                    revision_key(cluster->arena, revision));
    if (!edit_apply(cluster, &edit, &failure))
        return run_fail_request(protection->run, failure.status, failure.err.message, doing);
    if (edit.is_absent || change->is_stale)
        return run_fail(protection->run, &REQUEST_FAILED,
                        "cannot %s: Helm has changed it meanwhile; run the command again", doing);
    if (change->is_unreadable)
        return run_fail(protection->run, &BAD_INPUT, "cannot %s: %s", doing, change->err.message);
    if (!change->protection->lifts)
        note_record(change);
    return true;
}

static bool apply_keep_annotations(struct protection *protection)
{
    struct cluster *cluster = protection->cluster;
    bool done = true;
    FOR_EACH (item, &protection->crds) {
        const struct crd_entry *crd = *item;
        struct marking marking = marking_for(protection, crd);
        struct edit edit = {&CRDS,
                            NULL,
                            crd->crd.name,
                            .metadata_only = true,
                            .must_hold = true,
                            .change = change_keep_annotations,
                            .context = &marking};
        struct failure failure;
        if (done && change_keep_annotations(cluster->arena, crd->object, &marking) &&
            !edit_apply(cluster, &edit, &failure))
            done = run_fail_request(protection->run, failure.status, failure.err.message,
                                    text_format(cluster->arena, "annotate %s", crd->crd.name));
    }
    struct record_changes changes = record_changes(protection);
    FOR_EACH (change, &changes)
        if (!revision_is_pending(change->revision))
            done &= apply_record(change);
    return done;
}

bool protection_await(struct protection *protection)
{
    struct cluster *cluster = protection->cluster;
    millis deadline = clock_now() + protection->timeout;
    bool proven = true;
    FOR_EACH (crd, &protection->crds) {
        const char *name = (*crd)->crd.name;
        if (!protection->guard.is_supported ||
            (protection->lifts && !strings_contain(&protection->guard.crds, name)))
            continue;
        progress_headline("Trying a dry-run delete of %s", name);
        const char *problem = guard_await(cluster, name, !protection->lifts, deadline);
        proven &= !problem;
        if (!problem || signal_received())
            continue;
        struct finding *finding = finding_add(
            cluster->arena, protection->findings, &GUARD_UNPROVEN, crd_ref(cluster->arena, name),
            "The guard is written, but a dry-run delete did not show that the change is in force.");
        VEC_ADD(cluster->arena, &finding->details, problem);
        finding->group_key = "unproven";
        finding->command =
            shell_command(cluster->arena, "kubectl delete crd %s --dry-run=server", name);
    }
    progress_end();
    return proven;
}

bool protection_apply(struct protection *protection)
{
    struct cluster *cluster = protection->cluster;
    if (!protection->guard.is_supported)
        return apply_keep_annotations(protection);
    /* The guard goes up first and comes down last. */
    struct failure failure;
    if (protection->lifts && !apply_keep_annotations(protection))
        return false;
    if (!(protection->lifts ? guard_remove : guard_add)(cluster, &protection->names, &failure))
        return run_fail_request(protection->run, failure.status, failure.err.message,
                                "write the guard " GUARD_NAME);
    bool marked = protection->lifts || apply_keep_annotations(protection);
    return protection_await(protection) && marked;
}
