/* CRDs and resources that are being deleted, and finalizers that nobody answers. */
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/judge/operators.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/report/report.h"
#include "cmd/crdorphans/scan.h"
#include "common/base/escape.h"

static struct cascade cascade_of(const struct scan *scan, const struct object *object)
{
    struct cascade cascade = {scan->arena, scan->graph};
    cascade_delete(&cascade, object, NULL);
    cascade_run(&cascade);
    return cascade;
}

static struct cascade cascade_of_crd(const struct scan *scan, const struct crd_entry *crd)
{
    return cascade_of(scan, owner_graph_find(scan->graph, &CRDS, NULL, crd->crd.name));
}

/* Whether more goes than the object itself. */
static bool takes_others(const struct cascade *cascade)
{
    size_t count = 0;
    FOR_EACH (entry, &cascade->by_uid)
        count += ((const struct cascade_node *)entry->value)->fate >= FATE_AT_RISK;
    return count > 1;
}

static void judge_terminating_crd(struct scan *scan, const struct crd_entry *crd_entry)
{
    struct arena *arena = scan->arena;
    const struct crd *crd = &crd_entry->crd;
    const struct kind *kind = map_get(&scan->graph->kinds_by_crd, crd->name);
    struct cascade cascade = cascade_of_crd(scan, crd_entry);
    bool is_empty = kind && kind->listed && !scan->namespace && !takes_others(&cascade);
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
        losses_describe(arena, &cascade, &finding->details);
    if (crd->cleanup.reason)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "the server's cleanup is at %s", crd->cleanup.reason));
    installers_describe(arena, &crd_entry->installers, &finding->details);
    finding->advice = "A rescue undoes the deletion while the pods keep running.";
    finding->command = shell_command(arena, "kubectl crdorphans rescue %s", crd->name);
}

static void judge_terminating_resource(struct scan *scan, const struct crd_entry *crd,
                                       const struct object *object)
{
    struct arena *arena = scan->arena;
    struct cascade cascade = cascade_of(scan, object);
    bool owns = takes_others(&cascade);
    struct finding *finding = finding_add(
        arena, scan->findings, &RESOURCE_TERMINATING, object_ref(arena, object),
        owns ? "Unless you mean it to go, do not start the operator. This resource has been "
               "terminating for %s: the operator would finish the deletion, and this is what it "
               "would delete."
             : "This resource has been terminating for %s. It owns nothing in the cluster.",
        scan_age(scan, object->deleted_at));
    if (owns)
        losses_describe(arena, &cascade, &finding->details);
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
        const struct crd_entry *crd = *item;
        check_unfinished_rescue(scan->arena, crd->crd.name,
                                object_annotation(crd->object, RESCUE_ANNOTATION), scan->findings);
        if (crd->crd.deleted_at || scan->is_narrowed)
            check_crd_is_served(scan->cluster, scan->graph, crd->crd.name, scan->findings);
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
static const struct object *held_resource(const struct scan *scan, const struct crd_entry *crd)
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
    const struct crd_entry *crd;
    const struct object *held;
    const struct kube_reply *reply;
};

static void urge_to_stop(struct scan *scan, const struct operator_workload *workload)
{
    const char *command = operator_workload_stop_command(scan->arena, workload);
    FOR_EACH (earlier, scan->findings)
        if (text_equal(earlier->command, command))
            return;
    struct finding *finding =
        finding_add(scan->arena, scan->findings, &OPERATOR_RUNNING, workload->ref,
                    "This looks like the operator of a terminating CRD, and it is not stopped. It "
                    "can finish the deletion at any moment.");
    if (workload->reconciler)
        VEC_ADD(
            scan->arena, &finding->details,
            text_format(scan->arena, "suspend %s too, or it starts again", workload->reconciler));
    finding->advice = "Unless the deletion is meant, stop it now, and then run the rescue.";
    finding->command = command;
}

static void judge_finalizer(struct scan *scan, const struct operator_index *operator_index,
                            const struct sample *sample)
{
    struct arena *arena = scan->arena;
    const struct crd_entry *crd = sample->crd;
    const struct object *held = sample->held;
    struct finalizer_evidence evidence = {0};
    finalizer_evidence_add(arena, &evidence, held->namespace,
                           value_at(sample->reply->body, "metadata.managedFields"));
    struct cascade operands = cascade_of_crd(scan, crd);
    struct operators operators =
        operators_of(operator_index, &crd->crd.resource, &evidence, &operands);
    bool is_attended = false;
    FOR_EACH (workload, &operators.named) {
        is_attended |= (*workload)->pods > 0;
        if (crd->crd.deleted_at && operator_workload_is_up(*workload))
            urge_to_stop(scan, *workload);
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
    if (evidence.managers.count)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "the finalizer was written by %s",
                            strings_join(arena, &evidence.managers, ", ")));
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
    const struct operator_index *operator_index =
        types.count ? operator_index_load(scan->cluster, &types, scan->findings) : NULL;
    FOR_EACH (sample, &samples)
        if (operator_index->is_whole)
            judge_finalizer(scan, operator_index, sample);
}
