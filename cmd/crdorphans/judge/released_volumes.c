/* Volumes that have outlived their claims, and how to get their data back. */
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/escape.h"
#include "common/data/quantity.h"

const char *reserve_volumes_command(struct arena *arena, const struct strings *volumes)
{
    struct buf command = buf_new(arena);
    buf_add(&command, "kubectl patch pv");
    FOR_EACH (volume, volumes)
        shell_command_add(&command, " %s", *volume);
    /* The server refuses the patch if the volume has been bound by the time that it is pasted. */
    shell_command_add(&command, " --type=json -p %s",
                      "[{\"op\":\"test\",\"path\":\"/status/phase\",\"value\":\"Released\"},"
                      "{\"op\":\"add\",\"path\":\"/spec/claimRef/uid\",\"value\":\"\"}]");
    return buf_text(&command);
}

static const char *claim_namespace(struct arena *arena, const struct volume *volume)
{
    return text_before(arena, volume->claim, "/");
}

static bool is_left_over(const struct scan *scan, const struct object *object)
{
    const struct volume *volume = object->volume;
    if (!volume->is_released || !volume->is_claimed || object->deleted_at)
        return false;
    return !scan->namespace || text_equal(claim_namespace(scan->arena, volume), scan->namespace);
}

/* By claim, the volumes that the next claim of that name could be meant to have. */
static struct map volumes_by_claim(const struct scan *scan)
{
    struct map by_claim = {0};
    FOR_EACH (object, owner_graph_objects(scan->graph, &VOLUMES)) {
        struct strings *names =
            MAP_ENSURE(scan->arena, &by_claim, (*object)->volume->claim, struct strings);
        VEC_ADD(scan->arena, names, (*object)->name);
    }
    return by_claim;
}

static void advise(const struct scan *scan, const struct object *object,
                   const struct strings *rivals, struct finding *finding)
{
    struct arena *arena = scan->arena;
    const char *namespace = claim_namespace(arena, object->volume);
    const struct object *successor = owner_graph_find(scan->graph, &VOLUME_CLAIMS, namespace,
                                                      text_after(object->volume->claim, "/"));
    struct strings only = {.items = (const char *[]){object->name}, .count = 1};
    const char *way;
    if (!text_equal(object->volume->reclaim_policy, "Retain")) {
        /* Its driver may be down, or may have gone with the operator. */
        way = "doomed";
        VEC_ADD(arena, &finding->details,
                text_format(arena, "its reclaim policy is %s, so its driver will erase it",
                            object->volume->reclaim_policy));
        finding->advice = "If the data should live, set the volume to Retain now, check that the "
                          "driver has not erased the disk already, and scan again.";
        finding->command = retain_volumes(arena, &only);
    } else if (successor && successor->volume_name &&
               !text_equal(successor->volume_name, object->name)) {
        way = "replaced";
        VEC_ADD(arena, &finding->details,
                text_format(arena, "a new claim of that name uses another volume, %s",
                            successor->volume_name));
        finding->advice = "To go back to the old data, stop what uses the new claim, set the new "
                          "volume to Retain, delete the new claim, and scan again.";
    } else if (rivals->count > 1) {
        way = "contested";
        VEC_ADD(arena, &finding->details,
                text_format(arena, "these volumes all name that claim: %s",
                            strings_summary(arena, rivals, 4)));
        finding->advice =
            "Choose the volume with the right data, remove spec.claimRef.uid from it with "
            "kubectl edit pv, and then create the claim or start its operator.";
    } else {
        way = "free";
        finding->advice = "If you have a backup, kubectl crdorphans restore FILE binds the claim "
                          "again. If not, this command keeps the volume for the next claim of that "
                          "name; run it before you start the operator.";
        finding->command = reserve_volumes_command(arena, &only);
    }
    finding->group_key = text_format(arena, "%s %s", way, namespace);
}

void check_released_volumes(const struct scan *scan, struct findings *findings)
{
    struct arena *arena = scan->arena;
    /* Nothing ties a volume to a CRD once its claim is gone. */
    if (scan->is_narrowed)
        return;
    struct map by_claim = volumes_by_claim(scan);
    FOR_EACH (each, owner_graph_objects(scan->graph, &VOLUMES)) {
        const struct object *object = *each;
        if (!is_left_over(scan, object))
            continue;
        struct finding *finding = finding_add(
            arena, findings, &VOLUME_RELEASED, object_ref(arena, object),
            "This volume (%s) has outlived its claim %s. No new claim gets the volume or its data "
            "while it is Released.",
            quantity_format_bytes(arena, object->volume->size), object->volume->claim);
        finding->stays_warning = true;
        advise(scan, object, map_get(&by_claim, object->volume->claim), finding);
    }
}
