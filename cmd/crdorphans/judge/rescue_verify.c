/* Reads everything again, and says what could not be restored and what to do next. */
#include "cmd/crdorphans/act/receipt.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/rescue.h"
#include "common/base/escape.h"
#include "common/data/json.h"

enum {
    DIFFERENCES_SHOWN = 6
};

static void judge_owners(struct rescue *rescue, const struct object_id *id, const struct value *had,
                         const struct strings *only, const struct value *live)
{
    FOR_EACH_ITEM (old, had) {
        const char *kind = value_text(old, "kind"), *name = value_text(old, "name");
        bool is_linked = only && !strings_contain(only, value_text(old, "uid"));
        FOR_EACH_ITEM (owner, value_at(live, "metadata.ownerReferences"))
            is_linked |= text_equal(value_text(owner, "kind"), kind) &&
                         text_equal(value_text(owner, "name"), name);
        if (is_linked)
            continue;
        struct finding *finding = finding_add(
            rescue->arena, rescue->findings, &NOT_RESTORED, object_id_ref(rescue->arena, id),
            "It no longer has the %s %s as an owner, which is gone, is being deleted, or was "
            "replaced by another controller.",
            text_or(kind, ""), text_or(name, ""));
        finding->field = "metadata.ownerReferences";
        finding->group_key = text_format(rescue->arena, "owner %s", text_or(kind, ""));
    }
}

static void judge_content(struct rescue *rescue, struct arena *scratch,
                          const struct saved_object *saved, const struct value *live)
{
    struct arena *arena = rescue->arena;
    struct object_ref ref = object_id_ref(arena, &saved->id);
    struct strings paths = {0};
    value_differences(arena, cleaned(scratch, saved->object, NULL), cleaned(scratch, live, NULL),
                      DIFFERENCES_SHOWN, &paths);
    if (paths.count) {
        struct finding *finding =
            finding_add(arena, rescue->findings, &NOT_RESTORED, ref,
                        "It differs from the backup at %s.", strings_join(arena, &paths, ", "));
        finding->group_key = finding->message;
        finding->advice = text_format(arena,
                                      "A webhook, a default or the schema may have changed "
                                      "it; the old one is in %s.",
                                      rescue->path);
    }
    int64_t observed = value_int(live, "status.observedGeneration", 0);
    if (observed > value_int(live, "metadata.generation", 0)) {
        struct finding *finding = finding_add(
            arena, rescue->findings, &NOT_RESTORED, ref,
            "Its generation starts again at 1, behind the observed %lld, so an operator that "
            "compares the two may overlook the next changes.",
            (long long)observed);
        finding->field = "status.observedGeneration";
        finding->group_key = "generation";
    }
}

/* Whether another run of the rescue has nothing to do for it. */
static bool judge_saved_object(struct rescue *rescue, struct arena *scratch,
                               const struct saved_object *saved, const struct kube_reply *reply)
{
    struct arena *arena = rescue->arena;
    const struct object_id *id = &saved->id;
    if (saved->is_left_out || !kube_ok(reply) || object_is_terminating(reply->body)) {
        struct finding *finding =
            finding_add(arena, rescue->findings, &NOT_RESCUED, object_id_ref(arena, id), "%s",
                        saved->is_left_out ? "It goes with its namespace."
                        : kube_ok(reply)   ? "It is being deleted again."
                                           : "It is gone.");
        finding->group_key = finding->message;
        if (kube_ok(reply) && !saved->is_left_out && !rescue->has_work)
            finding->command = shell_command(
                arena, "kubectl crdorphans rescue %s",
                saved_object_is_crd(saved) ? id->name : resource_name(arena, &id->type));
        else
            finding->advice = text_format(arena, "%s holds it as a plain object.", rescue->path);
        return saved->is_left_out;
    }
    if (rescue->has_work && !text_equal(value_text(reply->body, "metadata.uid"), id->uid)) {
        judge_content(rescue, scratch, saved, reply->body);
        if (!map_has(&rescue->backup->dependents,
                     backup_key(scratch, &id->type, id->namespace, id->name)))
            judge_owners(rescue, id, saved->owners, NULL, reply->body);
    }
    return true;
}

static void judge_old_uids(struct rescue *rescue, struct arena *scratch,
                           const struct dependent *dependent, struct value *live)
{
    struct arena *arena = rescue->arena;
    value_remove(value_get(live, "metadata"), "managedFields");
    const char *whole = json_format(scratch, live);
    const char *templates = json_format(scratch, value_at(live, "spec.volumeClaimTemplates"));
    FOR_EACH (uid, &dependent->detached) {
        if (!text_contains(whole, *uid) || text_equal(map_get(&rescue->new_uids, *uid), *uid))
            continue;
        bool in_templates = text_contains(templates, *uid);
        struct finding *finding = finding_add(
            arena, rescue->findings, &OLD_UID_IN_USE, object_id_ref(arena, &dependent->id),
            in_templates ? "Its claim templates name the old owner, %s, and cannot be changed, so "
                           "the garbage collector would delete every new claim."
                         : "It still holds its owner's old UID, %s.",
            *uid);
        finding->group_key = in_templates ? "templates" : dependent->id.type.kind;
        finding->advice = in_templates ? "Before it scales up, delete it with --cascade=orphan and "
                                         "let the operator create it again."
                                       : "Replace the UID, unless the operator does.";
    }
}

static void judge_dependent(struct rescue *rescue, struct arena *scratch,
                            const struct dependent *dependent, const struct kube_reply *reply)
{
    bool is_saved_object = rescue_saved_object_of(rescue, dependent) != NULL;
    bool lives = kube_ok(reply) && !object_is_terminating(reply->body);
    if (lives && (is_saved_object ||
                  text_equal(value_text(reply->body, "metadata.uid"), dependent->id.uid))) {
        judge_owners(rescue, &dependent->id, dependent->owners,
                     is_saved_object ? NULL : &dependent->detached, reply->body);
        judge_old_uids(rescue, scratch, dependent, reply->body);
    } else if (!is_saved_object) {
        struct finding *finding =
            finding_add(rescue->arena, rescue->findings, &NOT_RESTORED,
                        object_id_ref(rescue->arena, &dependent->id),
                        "This dependent was deleted, which a rescue cannot undo. Any volume of it "
                        "is retained.");
        finding->group_key = "deleted";
    }
}

/* The reply is the object, or says that it is absent. */
static bool read_again(struct rescue *rescue, struct arena *scratch, const struct object_id *id,
                       struct kube_reply *reply)
{
    struct failure failure;
    bool is_secret = text_equal(id->type.kind, SECRETS.kind) && !*id->type.group;
    arena_reset(scratch);
    *reply = cluster_get(scratch, rescue->cluster, &id->type, id->namespace, id->name,
                         is_secret ? ACCEPT_METADATA : NULL);
    return kube_ok(reply) || reply->status == 404 || failure_from(&failure, reply) ||
           rescue_stop(rescue, "read", object_id_ref(rescue->arena, id), &failure);
}

static bool has_missing_crd(const struct rescue *rescue)
{
    FOR_EACH (rescued_crd, &rescue->rescued_crds)
        if (!rescued_crd->saved)
            return true;
    return false;
}

bool rescue_verify(struct rescue *rescue)
{
    struct arena *scratch = arena_new();
    struct kube_reply reply;
    bool could_read = true, is_whole = true;
    FOR_EACH (entry, &rescue->backup->saved_objects) {
        const struct saved_object *saved = entry->value;
        could_read = could_read && read_again(rescue, scratch, &saved->id, &reply);
        is_whole &= could_read && judge_saved_object(rescue, scratch, saved, &reply);
        is_whole &= !saved->awaits_status;
    }
    FOR_EACH (entry, &rescue->backup->dependents) {
        const struct dependent *dependent = entry->value;
        if (!rescue->has_work || has_missing_crd(rescue))
            break;
        could_read = could_read && read_again(rescue, scratch, &dependent->id, &reply);
        if (could_read)
            judge_dependent(rescue, scratch, dependent, &reply);
    }
    arena_free(scratch);
    return could_read && is_whole;
}

/* A volume that is not Bound is destroyed by the policy Delete, so only a Bound one gets the
 * command. */
static void note_volume(struct rescue *rescue, const struct retained_volume *volume)
{
    struct arena *arena = rescue->arena;
    struct kube_reply reply =
        cluster_get(arena, rescue->cluster, &VOLUMES, NULL, volume->name, NULL);
    struct object_ref ref = resource_ref(arena, &VOLUMES, NULL, volume->name);
    if (reply_says_absent(&reply)) {
        finding_add(arena, rescue->findings, &NOT_RESCUED, ref,
                    "This volume, of the claim %s, is gone.", volume->claim);
        return;
    }
    const struct object *claim =
        owner_graph_find(rescue->graph, &VOLUME_CLAIMS, text_before(arena, volume->claim, "/"),
                         text_after(volume->claim, "/"));
    bool is_safe =
        text_equal(value_text(reply.body, "status.phase"), "Bound") && claim && !claim->deleted_at;
    struct finding *finding = finding_add(
        arena, rescue->findings, &VOLUME_RETAINED, ref,
        is_safe ? "Its reclaim policy is now Retain, and was %s."
                : "Its reclaim policy is now Retain. Its claim is going or gone, so putting %s "
                  "back would destroy the data.",
        volume->reclaim_policy);
    finding->group_key = is_safe ? volume->reclaim_policy : "unbound";
    if (is_safe) {
        finding->advice = "Once the operator runs and all is well, you may put it back, but only "
                          "while the volume is Bound.";
        finding->command = reclaim_command(arena, volume->name, volume->reclaim_policy);
    } else {
        finding->severity = SEVERITY_WARNING;
        finding->advice = "To use it again, create a claim with this volumeName, and clear the uid "
                          "and resourceVersion of the volume's spec.claimRef.";
    }
}

/* The operator's return would finish these deletions too. */
static void note_others_terminating(struct rescue *rescue, const struct kind *kind)
{
    struct arena *arena = rescue->arena;
    bool is_related = false;
    FOR_EACH (rescued_crd, &rescue->rescued_crds)
        is_related |= text_equal(text_after(rescued_crd->name, "."), kind->resource.group);
    for (size_t i = 0; is_related && kind->crd && i < kind->objects.count; i++) {
        const struct object *object = kind->objects.items[i];
        if (!object->deleted_at ||
            map_has(&rescue->backup->saved_objects,
                    backup_key(arena, &kind->resource, object->namespace, object->name)))
            continue;
        struct finding *finding =
            finding_add(arena, rescue->findings, &RESOURCE_TERMINATING, object_ref(arena, object),
                        "This one is terminating too, and was left alone. "
                        "The operator will finish its deletion.");
        finding->severity = SEVERITY_WARNING;
        finding->group_key = kind->crd->name;
        finding->command = shell_command(arena, "kubectl crdorphans scan %s", kind->crd->name);
    }
}

static void advise(struct rescue *rescue)
{
    struct arena *arena = rescue->arena;
    struct buf protect = buf_new(arena);
    const char *release = NULL;
    buf_add(&protect, "kubectl crdorphans protect");
    FOR_EACH (rescued_crd, &rescue->rescued_crds) {
        shell_command_add(&protect, " %s", rescued_crd->name);
        if (rescued_crd->saved && rescued_crd->saved->was_terminating && !release)
            release =
                helm_owner_key(arena, rescued_crd->saved->object);
    }
    plan_next(rescue->run, "Keep this from happening again.", buf_text(&protect));
    if (release)
        plan_next(rescue->run,
                  text_format(arena,
                              "Helm lets only the release %s install over these CRDs. For another, "
                              "first run kubectl crdorphans handover, with --to NS/NAME.",
                              release),
                  NULL);
    plan_next(rescue->run, "Start the operator.", NULL);
}

void rescue_conclude(struct rescue *rescue)
{
    struct arena *arena = rescue->arena;
    if (!has_missing_crd(rescue))
        receipt_write(rescue->backup);
    FOR_EACH (entry, &rescue->backup->volumes)
        note_volume(rescue, entry->value);
    FOR_EACH (entry, &rescue->graph->kinds)
        note_others_terminating(rescue, entry->value);
    FOR_EACH (rescued_crd, &rescue->rescued_crds) {
        if (rescued_crd->saved)
            continue;
        struct finding *finding = finding_add(
            arena, rescue->findings, &NOT_RESCUED, crd_ref(arena, rescued_crd->name),
            "This CRD is gone, but its dependents are now detached and their volumes retained. Its "
            "resources may still be in storage.");
        finding->advice =
            "Install the CRD alone, without the operator, and then finish the rescue.";
        finding->command =
            shell_command(arena, "kubectl crdorphans rescue --resume %s", rescue->path);
    }
    if (!print_findings(&rescue->run->report, rescue->findings) || has_missing_crd(rescue))
        return;
    size_t crds = 0, resources = 0;
    FOR_EACH (entry, &rescue->backup->saved_objects) {
        const struct saved_object *saved = entry->value;
        crds += saved_object_is_crd(saved) && saved->was_terminating;
        resources += !saved_object_is_crd(saved);
    }
    struct report *report = &rescue->run->report;
    report_say(report, GREEN, "Rescued %s%s%s, with %s.",
               crds ? text_count(arena, crds, "CRD") : "", crds ? " and " : "",
               text_count(arena, resources, "resource"),
               text_count(arena, rescue->backup->dependents.count, "dependent"));
    report_say(report, PLAIN,
               "What was created again has a new UID, creation time and generation.");
    report_say(report, YELLOW,
               "What went before the rescue is not in the backup, such as %swhat a deletion "
               "with --cascade=foreground took. Apply that again from its source.",
               crds ? "a resource without a finalizer, or " : "");
    advise(rescue);
}
