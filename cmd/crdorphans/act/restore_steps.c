/* The steps of a restore. restore.h gives the reasons for their order. */
#include "cmd/crdorphans/act/restore.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/judge/restore.h"
#include "cmd/crdorphans/model/backup_patches.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/restore_patches.h"
#include "common/base/escape.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"
#include "common/kube/poll.h"

/* An API server that has yet to learn of a CRD tells the garbage collector that an owner is gone.
 */
#define TIME_TO_SPREAD (5 * SECOND)

static struct restored_objects those(const struct restore_run *run,
                                     const struct restored_objects *objects,
                                     bool (*is_wanted)(const struct restored_object *))
{
    struct restored_objects wanted = {0};
    FOR_EACH (object, objects)
        if (is_wanted(*object))
            VEC_ADD(run->restore->arena, &wanted, *object);
    return wanted;
}

static bool edit_those(const struct restore_run *run, const struct restore_edit *edit,
                       const struct restored_objects *objects,
                       bool (*is_wanted)(const struct restored_object *))
{
    struct restored_objects wanted = those(run, objects, is_wanted);
    return restore_edit_all(run, edit, &wanted);
}

static void say_done(const char *subject, size_t count, const char *words)
{
    if (count)
        progress_set(subject, PROGRESS_DONE, "%zu %s", count, words);
}

static bool has_dangling(const struct restored_object *object)
{
    return object->dangling.count > 0;
}

static struct value *cut_dangling(struct arena *arena, const struct restore_run *run,
                                  struct restored_object *object, const struct value *live)
{
    (void)run;
    return cut_dangling_patch(arena, live, object);
}

static bool detach(struct restore_run *run)
{
    static const struct restore_edit edit = {
        .verb = "detach", .suffix = AS_RESCUE, .must_hold = true, .change = cut_dangling};
    struct restored_objects dependents = those(run, &run->restore->survivors, has_dangling);
    if (!restore_edit_all(run, &edit, &dependents))
        return false;
    say_done("Survivors", dependents.count, "detached from owners that are gone");
    return true;
}

static struct value *reserve(struct arena *arena, const struct value *live, void *binding)
{
    return reserve_patch(arena, live, binding);
}

static bool reserve_volumes(struct restore_run *run)
{
    if (!restore_create_all(run, &run->restore->volumes))
        return false;
    FOR_EACH (binding, &run->restore->bindings) {
        const struct object *live = binding->volume->live;
        if (!binding->reserves)
            continue;
        struct edit edit = rescue_edit(&binding->volume->id, reserve, binding);
        edit.uid = live ? live->uid : NULL;
        edit.suffix = AS_PLUGIN;
        edit.must_hold = true;
        struct failure failure;
        if (!edit_apply(run->client, &edit, &failure))
            return restore_note_failure(run, binding->volume, "reserve", &failure);
    }
    return true;
}

static bool is_established(void *unused, const struct kube_reply *reply)
{
    (void)unused;
    return object_condition_is_true(reply->body, "Established");
}

static bool is_bound(void *volume, const struct kube_reply *reply)
{
    return text_equal(value_text(reply->body, "status.phase"), "Bound") &&
           text_equal(value_text(reply->body, "spec.volumeName"),
                      ((const struct restored_object *)volume)->id.name);
}

/* `state` completes "It was not ... in time". */
static bool await(const struct restore_run *run, const struct restored_object *object,
                  poll_callback *has_arrived, void *context, const char *state)
{
    struct arena *arena = run->restore->arena;
    struct kube_request request = request_by_id(arena, &object->id, NULL);
    progress_headline("Waiting for %s to be %s", object->id.name, state);
    if (kube_poll(run->client, &request, clock_now() + run->timeout, has_arrived, context))
        return true;
    if (signal_received())
        return false;
    struct object_ref ref = object_id_ref(arena, &object->id);
    struct finding *finding =
        finding_add(arena, run->findings, &NOT_RESCUED, ref, "It was not %s within %s.", state,
                    duration_format(arena, run->timeout));
    finding->command = object_ref_command(arena, "describe", ref);
    return false;
}

static struct value *add_stored_versions(struct arena *arena, const struct restore_run *run,
                                         struct restored_object *crd, const struct value *live)
{
    (void)run;
    return crd->has_retire_mark ? NULL : stored_versions_patch(arena, live, crd->saved);
}

static bool restore_crds(struct restore_run *run)
{
    static const struct restore_edit edit = {
        .verb = "restore the stored versions of",
        .suffix = "/status" AS_RESCUE,
        .reads_whole = true,
        .change = add_stored_versions,
    };
    struct restored_objects crds = those(run, &run->restore->crds, is_to_be_written);
    if (!restore_create_all(run, &crds))
        return false;
    FOR_EACH (crd, &crds) {
        if (!await(run, *crd, is_established, NULL, "established"))
            return false;
        run->crds_settle_at = clock_now() + TIME_TO_SPREAD;
    }
    if (!restore_edit_all(run, &edit, &crds))
        return false;
    say_done("CRDs", crds.count, "established");
    return true;
}

static bool restore_claims(struct restore_run *run)
{
    const struct restore *restore = run->restore;
    if (!restore_create_all(run, &restore->namespaces))
        return false;
    if (!restore_create_all(run, &restore->claims))
        return false;
    size_t count = 0;
    FOR_EACH (binding, &restore->bindings) {
        if (!binding->is_awaited)
            continue;
        const char *state = text_format(restore->arena, "bound to %s", binding->volume->id.name);
        if (!await(run, binding->claim, is_bound, binding->volume, state))
            return false;
        count++;
    }
    say_done("Claims", count, "bound to the old data");
    return true;
}

static bool has_late_status(const struct restored_object *resource)
{
    return is_to_be_written(resource) && has_status_to_write(resource);
}

static struct value *add_status(struct arena *arena, const struct restore_run *run,
                                struct restored_object *resource, const struct value *live)
{
    (void)run;
    if (!object_annotation(live, RESTORE_ANNOTATION))
        return NULL;
    return with_saved_status(arena, live, resource->saved);
}

/* No dry run can foresee this refusal, and it is no reason to leave the rest undone. */
static bool on_status_refused(const struct restore_run *run, struct restored_object *resource,
                              const struct failure *failure)
{
    if (failure->status != 422)
        return restore_note_failure(run, resource, "restore the status of", failure);
    struct findings refusal = {0};
    add_status_refused(run->restore->arena, &resource->id, failure->err.message, &refusal);
    struct finding *finding = VEC_LAST(&refusal);
    finding->advice = "Relax the schema, or write a status with kubectl edit --subresource=status, "
                      "and restore again.";
    offer_to_accept(run->restore, finding, "it has no status");
    report_weigh(run->report, &refusal);
    resource->awaits_status = finding->severity == SEVERITY_ERROR;
    VEC_ADD(run->restore->arena, run->findings, *finding);
    return true;
}

static bool restore_resources(struct restore_run *run)
{
    static const struct restore_edit edit = {
        .suffix = "/status" AS_RESCUE,
        .reads_whole = true,
        .replaces = true,
        .change = add_status,
        .on_failure = on_status_refused,
    };
    const struct restored_objects *resources = &run->restore->resources;
    if (!restore_create_all(run, resources))
        return false;
    if (!edit_those(run, &edit, resources, has_late_status))
        return false;
    say_done("Resources", those(run, resources, is_to_be_written).count, "created again");
    return true;
}

static struct value *note_living_uid(struct arena *arena, const struct restore_run *run,
                                     struct restored_object *owner, const struct value *live)
{
    (void)arena;
    owner->living_uid = NULL;
    if (live && !object_is_terminating(live))
        owner->living_uid = value_text_copy(run->restore->arena, live, "metadata.uid");
    return NULL;
}

static bool read_owners(const struct restore_run *run)
{
    static const struct restore_edit edit = {.verb = "read", .change = note_living_uid};
    struct restored_objects owners = {0};
    FOR_EACH (entry, &run->restore->objects) {
        struct restored_object *object = entry->value;
        if (object->is_owner && !object->is_left_out)
            VEC_ADD(run->restore->arena, &owners, object);
    }
    if (owners.count)
        loop_sleep(run->crds_settle_at);
    return restore_edit_all(run, &edit, &owners);
}

static struct value *add_owners(struct arena *arena, const struct restore_run *run,
                                struct restored_object *object, const struct value *live)
{
    return live ? adoption_patch(arena, live, run->restore, object) : NULL;
}

static struct value *give_fields_back(struct arena *arena, const struct restore_run *run,
                                      struct restored_object *object, const struct value *live)
{
    return finish_patch(arena, live, run->restore, object);
}

static struct value *compare(struct arena *arena, const struct restore_run *run,
                             struct restored_object *object, const struct value *live)
{
    (void)arena;
    check_restored(run->restore, object, live, run->findings);
    return NULL;
}

static bool awaits_adoption(const struct restored_object *object)
{
    return object->awaits_adoption && (object->live || is_to_be_written(object));
}

/* The mark is what lets a later run write the status. */
static bool can_be_finished(const struct restored_object *object)
{
    return !object->awaits_status;
}

static bool adopt_and_finish(const struct restore_run *run, const struct restored_objects *objects)
{
    static const struct restore_edit adopt = {
        .verb = "adopt", .suffix = AS_RESCUE, .change = add_owners};
    static const struct restore_edit finish = {
        .verb = "restore the field managers of", .suffix = AS_RESCUE, .change = give_fields_back};
    static const struct restore_edit verify = {
        .verb = "read", .reads_whole = true, .change = compare};
    if (!edit_those(run, &adopt, objects, awaits_adoption))
        return false;
    if (!edit_those(run, &finish, objects, can_be_finished))
        return false;
    return restore_edit_all(run, &verify, objects);
}

static bool is_only_adopted(const struct restored_object *survivor)
{
    return !is_to_be_written(survivor);
}

/* The survivors come first: while the marks are on, a later run knows that it has work to do. */
static bool restore_owners(struct restore_run *run)
{
    struct restored_objects survivors = those(run, &run->restore->survivors, is_only_adopted);
    struct restored_objects written = restore_objects_to_write(run->restore, false);
    if (!read_owners(run) || !adopt_and_finish(run, &survivors))
        return false;
    say_done("Dependents", those(run, &survivors, awaits_adoption).count, "adopted");
    return adopt_and_finish(run, &written);
}

static bool regains_rules(const struct restored_object *removal)
{
    return removal->regains_rules;
}

static struct value *add_rules(struct arena *arena, const struct restore_run *run,
                               struct restored_object *removal, const struct value *live)
{
    (void)run;
    return rules_patch(arena, live, removal->saved);
}

static bool restore_removals(struct restore_run *run)
{
    static const struct restore_edit edit = {
        .verb = "restore the rules of",
        .suffix = AS_PLUGIN,
        .reads_whole = true,
        .change = add_rules,
    };
    /* A later run has resources to write, which these hooks may refuse. */
    report_weigh(run->report, run->findings);
    if (findings_count(run->findings, SEVERITY_ERROR))
        return false;
    struct restored_objects written = restore_objects_to_write(run->restore, true);
    if (!restore_create_all(run, &written) || !adopt_and_finish(run, &written))
        return false;
    return edit_those(run, &edit, &run->restore->removals, regains_rules);
}

bool restore_take_steps(struct restore_run *run)
{
    static bool (*const steps[])(struct restore_run *) = {
        detach,         reserve_volumes,  restore_crds, restore_claims, restore_resources,
        restore_owners, restore_removals,
    };
    FOR_EACH_IN (step, steps)
        if (!(*step)(run) || signal_received())
            return false;
    return true;
}
