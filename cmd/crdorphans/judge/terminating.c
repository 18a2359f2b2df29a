/* CRDs and resources that are being deleted, and finalizers that nobody answers. */
#include "cmd/crdorphans/gather/list_all.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/judge/operators.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/scan.h"
#include "common/base/escape.h"

static struct forecast forecast_of(const struct scan *scan, const struct object *object)
{
    struct forecast forecast = {scan->arena, scan->inventory};
    forecast_delete(&forecast, object, NULL);
    forecast_run(&forecast);
    return forecast;
}

static struct forecast forecast_of_crd(const struct scan *scan, const struct definition *crd)
{
    return forecast_of(scan, inventory_find(scan->inventory, &CRDS, NULL, crd->crd.name));
}

/* Whether more goes than the object itself. */
static bool takes_others(const struct forecast *forecast)
{
    size_t count = 0;
    FOR_EACH (entry, &forecast->by_uid)
        count += ((const struct outcome *)entry->value)->fate >= FATE_AT_RISK;
    return count > 1;
}

static void judge_terminating_crd(struct scan *scan, const struct definition *definition)
{
    struct arena *arena = scan->arena;
    const struct crd *crd = &definition->crd;
    const struct kind *kind = map_get(&scan->inventory->kinds_by_crd, crd->name);
    struct forecast forecast = forecast_of_crd(scan, definition);
    bool is_empty = kind && kind->listed && !scan->namespace && !takes_others(&forecast);
    const char *age = scan_age(scan, crd->deleted_at);
    struct object_ref ref = crd_ref(arena, crd->name);
    struct finding *finding =
        is_empty
            ? finding_add(arena, scan->findings, &CRD_TERMINATING, ref,
                          "This CRD has been terminating for %s, and has no resources left.", age)
            : finding_add(arena, scan->findings, &CRD_TERMINATING, ref,
                          "Do not start the operator. This CRD has been terminating for %s, "
                          "and only finalizers hold its resources: the operator would finish "
                          "the deletion, and this is what it would delete%s%s.",
                          age, scan->namespace ? " in the namespace " : "",
                          text_or(scan->namespace, ""));
    if (is_empty)
        finding->severity = SEVERITY_WARNING;
    else
        losses_describe(arena, &forecast, &finding->details);
    if (crd->cleanup.reason)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "the server's cleanup is at %s", crd->cleanup.reason));
    installers_describe(arena, &definition->installers, &finding->details);
    finding->advice = "A rescue undoes the deletion while the pods keep running.";
    finding->command = shell_command(arena, "kubectl crdorphans rescue %s", crd->name);
}

static void judge_terminating_resource(struct scan *scan, const struct definition *crd,
                                       const struct object *object)
{
    struct arena *arena = scan->arena;
    struct forecast forecast = forecast_of(scan, object);
    bool owns = takes_others(&forecast);
    struct finding *finding = finding_add(
        arena, scan->findings, &RESOURCE_TERMINATING, object_ref(arena, object),
        owns ? "Unless you mean it to go, do not start the operator. This resource has been "
               "terminating for %s: the operator would finish the deletion, and this is what it "
               "would delete."
             : "This resource has been terminating for %s. It owns nothing in the cluster.",
        scan_age(scan, object->deleted_at));
    if (owns)
        losses_describe(arena, &forecast, &finding->details);
    else
        finding->severity = SEVERITY_WARNING;
    VEC_ADD(arena, &finding->details,
            text_format(arena, "held by %s", strings_join(arena, &object->finalizers, ", ")));
    installers_describe(arena, &crd->installers, &finding->details);
    finding->group_key = crd->crd.name;

    struct buf command = buf_new(arena);
    shell_command_add(&command, "kubectl crdorphans rescue %s", crd->crd.name);
    if (object->namespace)
        shell_command_add(&command, " -n %s", object->namespace);
    shell_command_add(&command, " --name %s", object->name);
    finding->command = buf_text(&command);
}

void scan_deletions(struct scan *scan)
{
    FOR_EACH (item, &scan->crds) {
        const struct definition *crd = *item;
        rescue_mark_judge(scan->arena, crd->crd.name,
                          object_annotation(crd->object, RESCUE_ANNOTATION), scan->findings);
        if (crd->crd.deleted_at || scan->is_narrowed)
            census_check_served(scan->cluster, scan->inventory, crd->crd.name);
        if (crd->crd.deleted_at) {
            judge_terminating_crd(scan, crd);
            continue;
        }
        FOR_EACH (object, scan_resources(scan, crd))
            if ((*object)->deleted_at)
                judge_terminating_resource(scan, crd, *object);
    }
}

/* The resource with an operator's finalizer that has been terminating longest, else any, or NULL.
 */
static const struct object *held_resource(const struct scan *scan, const struct definition *crd)
{
    const struct object *held = NULL;
    FOR_EACH (item, scan_resources(scan, crd)) {
        const struct object *object = *item;
        if (object_operator_finalizer(object) &&
            (!held ||
             (object->deleted_at && (!held->deleted_at || object->deleted_at < held->deleted_at))))
            held = object;
    }
    return held;
}

/* One resource that stands for its CRD, read again for its field managers. */
struct sample {
    const struct definition *crd;
    const struct object *held;
    const struct kube_reply *reply;
};

static void urge_to_stop(struct scan *scan, const struct runner *runner)
{
    const char *command = runner_stop_command(scan->arena, runner);
    FOR_EACH (earlier, scan->findings)
        if (text_equal(earlier->command, command))
            return;
    struct finding *finding =
        finding_add(scan->arena, scan->findings, &OPERATOR_RUNNING, runner->ref,
                    "This looks like the operator of a terminating CRD, and it is not stopped. It "
                    "can finish the deletion at any moment.");
    if (runner->reconciler)
        VEC_ADD(scan->arena, &finding->details,
                text_format(scan->arena, "suspend %s too, or it starts again", runner->reconciler));
    finding->advice = "Unless the deletion is meant, stop it now, and then run the rescue.";
    finding->command = command;
}

static void judge_finalizer(struct scan *scan, const struct workforce *workforce,
                            const struct sample *sample)
{
    struct arena *arena = scan->arena;
    const struct definition *crd = sample->crd;
    const struct object *held = sample->held;
    struct finalized finalized = {0};
    finalized_add(arena, &finalized, held->namespace,
                  value_at(sample->reply->body, "metadata.managedFields"));
    struct forecast operands = forecast_of_crd(scan, crd);
    struct operators operators = operators_of(workforce, &crd->crd.resource, &finalized, &operands);
    bool is_attended = false;
    FOR_EACH (runner, &operators.named) {
        is_attended |= (*runner)->pods > 0;
        if (crd->crd.deleted_at && runner_is_up(*runner))
            urge_to_stop(scan, *runner);
    }
    if (is_attended)
        return;
    bool is_unknown = operators.possible.count && !operators.named.count;
    if (is_unknown && !held->deleted_at)
        return;

    struct finding *finding = finding_add(
        arena, scan->findings, &FINALIZER_UNATTENDED, crd_ref(arena, crd->crd.name),
        "%s controller for the finalizer %s, so deletions wait until one runs.",
        is_unknown ? "It is unknown whether there is a" : "There seems to be no running",
        object_operator_finalizer(held));
    operators_describe(arena, &operators, scan->now, &finding->details);
    if (finalized.managers.count)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "the finalizer was written by %s",
                            strings_join(arena, &finalized.managers, ", ")));
    if (held->deleted_at)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "%s has been terminating for %s",
                            object_ref_format(arena, object_ref(arena, held)),
                            scan_age(scan, held->deleted_at)));
    finding->advice = "Start the operator, unless it runs outside the cluster. Do not strip the "
                      "finalizer of a terminating resource: that deletes all that it owns.";
}

void scan_finalizers(struct scan *scan)
{
    struct resources types = {0};
    struct {
        VEC(struct sample);
    } samples = {0};
    FOR_EACH (crd, &scan->crds) {
        const struct object *held = held_resource(scan, *crd);
        if (!held)
            continue;
        const struct kube_reply *reply =
            cluster_get_later(scan->arena, scan->cluster, &held->kind->resource, held->namespace,
                              held->name, ACCEPT_METADATA);
        VEC_ADD(scan->arena, &samples, (struct sample){*crd, held, reply});
        VEC_ADD(scan->arena, &types, &(*crd)->crd.resource);
    }
    const struct workforce *workforce = types.count ? workforce_load(scan->cluster, &types) : NULL;
    FOR_EACH (sample, &samples)
        if (workforce->is_whole)
            judge_finalizer(scan, workforce, sample);
}
