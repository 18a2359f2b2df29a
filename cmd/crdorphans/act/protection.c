/* Carries out a plan of protect or unprotect. */
#include "cmd/crdorphans/act/act.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/keep_manifest.h"
#include "common/base/escape.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"
#include "common/kube/edit.h"

static struct value *change_annotations(struct arena *arena, const struct value *live, void *change)
{
    return annotation_patch(arena, change, live);
}

/* Stops at the first failure. */
static bool write_annotations(struct run *run, struct cluster *cluster,
                              const struct protection_plan *plan)
{
    FOR_EACH (change, &plan->annotation_changes) {
        struct edit edit = {
            .resource = &CRDS,
            .name = change->crd->crd.name,
            .suffix = AS_PLUGIN,
            .metadata_only = true,
            .must_hold = true,
            .change = change_annotations,
            .context = change,
        };
        struct failure failure;
        if (!edit_apply(cluster->client, &edit, &failure))
            return run_fail_request(run, failure.status, failure.err.message,
                                    text_format(run->arena, "annotate %s", edit.name));
    }
    return true;
}

/* A change to one of Helm's records, and what came of it. */
struct record_edit {
    const struct protection *protection;
    const struct record_change *change;
    struct strings unmarked;
    bool is_stale, is_unreadable;
    struct error err;
};

static const char *edit_manifest(struct arena *arena, struct record_edit *edit,
                                 const char *manifest)
{
    if (edit->protection->removes)
        return keep_remove(arena, manifest, &edit->change->crds, &edit->err);
    struct strings unmarked = {0};
    const char *edited = keep_add(arena, manifest, &edit->change->crds, &unmarked, &edit->err);
    struct arena *lasting = edit->protection->arena;
    FOR_EACH (name, &unmarked)
        strings_add_once(lasting, &edit->unmarked, text_copy(lasting, *name));
    return edited;
}

/* Leaves `*patch` alone if the manifest needs no change. Fails if the record cannot be read. */
static bool make_record_patch(struct arena *arena, struct record_edit *edit,
                              const struct value *live, struct value **patch)
{
    const struct helm_release *release = helm_release_decode(arena, live, 0, NULL, &edit->err);
    if (!release)
        return false;
    const char *manifest = edit_manifest(arena, edit, release->manifest);
    if (!manifest)
        return false;
    const char *record = helm_release_with_manifest(arena, live, manifest, &edit->err);
    if (!record)
        return false;
    if (!text_equal(manifest, release->manifest)) {
        *patch = value_new(arena, VALUE_OBJECT);
        value_put_text(arena, value_ensure(arena, *patch, "data"), "release", record);
    }
    return true;
}

static struct value *change_record(struct arena *arena, const struct value *live, void *context)
{
    struct record_edit *edit = context;
    edit->is_stale = !text_equal(object_label(live, "status"), edit->change->revision->status);
    if (edit->is_stale)
        return NULL;
    struct value *patch = NULL;
    edit->is_unreadable = !make_record_patch(arena, edit, live, &patch);
    return patch;
}

static bool write_record(struct run *run, struct cluster *cluster,
                         const struct protection *protection, const struct record_change *change,
                         struct findings *findings)
{
    const struct helm_revision *revision = change->revision;
    struct record_edit record = {.protection = protection, .change = change};
    struct edit edit = {
        .resource = revision->storage,
        .namespace = revision->namespace,
        .name = revision->storage_name,
        .must_hold = true,
        .change = change_record,
        .context = &record,
    };
    struct failure failure;
    const char *doing = text_format(run->arena, "change Helm's record of %s",
                                    helm_revision_key(run->arena, revision));
    if (!edit_apply(cluster->client, &edit, &failure))
        return run_fail_request(run, failure.status, failure.err.message, doing);
    if (edit.is_absent || record.is_stale)
        return run_fail(run, &REQUEST_FAILED,
                        "cannot %s: Helm has changed it meanwhile; run the command again", doing);
    if (record.is_unreadable)
        return run_fail(run, &BAD_INPUT, "cannot %s: %s", doing, record.err.message);
    if (!protection->removes)
        check_changed_record(protection, revision, &record.unmarked, findings);
    return true;
}

/* Tries every record, whatever has failed before it. */
static bool tell_installers(struct run *run, struct cluster *cluster,
                            const struct protection_plan *plan, struct findings *findings)
{
    bool done = write_annotations(run, cluster, plan);
    FOR_EACH (change, &plan->record_changes)
        if (!write_record(run, cluster, plan->protection, change, findings))
            done = false;
    return done;
}

static void add_guard_unproven(struct arena *arena, const char *crd, const char *problem,
                               struct findings *findings)
{
    struct finding *finding = finding_add(
        arena, findings, &GUARD_UNPROVEN, crd_ref(arena, crd),
        "The guard is written, but a dry-run delete did not show that the change is in force.");
    VEC_ADD(arena, &finding->details, problem);
    finding->group_key = "unproven";
    finding->command = shell_command(arena, "kubectl delete crd %s --dry-run=server", crd);
}

bool protection_await(struct cluster *cluster, const struct protection *protection, millis timeout,
                      struct findings *findings)
{
    if (!protection->guard.is_supported)
        return true;
    millis deadline = clock_now() + timeout;
    bool proven = true;
    FOR_EACH (crd, &protection->crds) {
        const char *name = (*crd)->crd.name;
        if (protection->removes && !strings_contain(&protection->guard.crds, name))
            continue;
        progress_headline("Trying a dry-run delete of %s", name);
        const char *problem = guard_await(cluster, name, !protection->removes, deadline);
        if (!problem)
            continue;
        proven = false;
        if (!signal_received())
            add_guard_unproven(cluster->arena, name, problem, findings);
    }
    progress_end();
    return proven;
}

static bool fail_guard(struct run *run, const struct failure *failure)
{
    return run_fail_request(run, failure->status, failure->err.message,
                            "write the guard " GUARD_NAME);
}

bool protection_apply(struct run *run, struct cluster *cluster, const struct protection_plan *plan,
                      millis timeout, struct findings *findings)
{
    const struct protection *protection = plan->protection;
    if (!protection->guard.is_supported)
        return tell_installers(run, cluster, plan, findings);

    /* The guard comes down last, and goes up first. */
    struct failure failure;
    if (protection->removes) {
        if (!tell_installers(run, cluster, plan, findings))
            return false;
        if (!guard_remove(cluster, &protection->names, &failure))
            return fail_guard(run, &failure);
        return protection_await(cluster, protection, timeout, findings);
    }
    if (!guard_add(cluster, &protection->names, &failure))
        return fail_guard(run, &failure);
    bool told = tell_installers(run, cluster, plan, findings);
    bool proven = protection_await(cluster, protection, timeout, findings);
    return told && proven;
}
