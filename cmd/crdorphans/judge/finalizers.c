/* Finalizers that no operator would remove, and operators that must not remove them yet. */
#include "cmd/crdorphans/judge/operators.h"
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/model/codes.h"

static void add_operator_running(struct arena *arena, const struct operator_workload *workload,
                                 struct findings *findings)
{
    const char *command = operator_workload_stop_command(arena, workload);
    FOR_EACH (earlier, findings)
        if (earlier->type == &OPERATOR_RUNNING && text_equal(earlier->command, command))
            return;
    struct finding *finding =
        finding_add(arena, findings, &OPERATOR_RUNNING, workload->ref,
                    "This looks like the operator of a terminating CRD, and it is not stopped. It "
                    "can finish the deletion at any moment.");
    if (workload->reconciler)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "suspend %s too, or it starts again", workload->reconciler));
    finding->advice =
        "Unless the deletion is meant, stop the operator now, and then run the rescue.";
    finding->command = command;
}

static void check_attended(const struct scan *scan, const struct finalizer_sample *sample,
                           const struct finalizer_evidence *evidence,
                           const struct operators *operators, struct findings *findings)
{
    struct arena *arena = scan->arena;
    const struct object *held = sample->held;
    FOR_EACH (workload, &operators->named)
        if ((*workload)->pods)
            return;
    bool is_unknown = operators->possible.count && !operators->named.count;
    if (is_unknown && !held->deleted_at)
        return;

    struct finding *finding = finding_add(
        arena, findings, &FINALIZER_UNATTENDED, crd_ref(arena, sample->crd->crd.name),
        "%s controller for the finalizer %s, so deletions wait until one runs.",
        is_unknown ? "It is unknown whether there is a" : "There seems to be no running",
        object_operator_finalizer(held));
    operators_describe(arena, operators, scan->now, &finding->details);
    if (evidence->managers.count)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "the finalizer was written by %s",
                            strings_join(arena, &evidence->managers, ", ")));
    if (held->deleted_at)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "%s has been terminating for %s",
                            object_ref_format(arena, object_ref(arena, held)),
                            scan_age(scan, held->deleted_at)));
    finding->advice =
        "Start the operator, unless it runs outside the cluster. Do not strip the "
        "finalizer of a terminating resource: that deletes all that it owns. If the operator is "
        "gone for good, kubectl crdorphans retire removes its resources safely.";
}

static struct operators operators_of_sample(const struct scan *scan,
                                            const struct finalizer_sample *sample,
                                            struct finalizer_evidence *evidence)
{
    struct arena *arena = scan->arena;
    const struct crd *crd = &sample->crd->crd;
    finalizer_evidence_add(arena, evidence, sample->held->namespace,
                           value_at(sample->read.object, "metadata.managedFields"));
    struct cascade operands = {.arena = arena, .graph = scan->graph, .ignores_inventories = true};
    cascade_delete(&operands, owner_graph_find(scan->graph, &CRDS, NULL, crd->name), NULL);
    cascade_run(&operands);
    return operators_of(scan->operators, &crd->resource, evidence, &operands);
}

const struct operator_workload *running_operator(const struct scan *scan,
                                                 const struct crd_entry *crd)
{
    FOR_EACH (sample, &scan->samples) {
        if (sample->crd != crd)
            continue;
        struct operators operators =
            operators_of_sample(scan, sample, &(struct finalizer_evidence){0});
        FOR_EACH (workload, &operators.named)
            if (operator_workload_is_up(*workload))
                return *workload;
    }
    return NULL;
}

static void check_sample(const struct scan *scan, const struct finalizer_sample *sample,
                         struct findings *findings)
{
    struct finalizer_evidence evidence = {0};
    struct operators operators = operators_of_sample(scan, sample, &evidence);
    FOR_EACH (workload, &operators.named)
        if (sample->crd->crd.deleted_at && operator_workload_is_up(*workload))
            add_operator_running(scan->arena, *workload, findings);
    check_attended(scan, sample, &evidence, &operators, findings);
}

void check_finalizers(const struct scan *scan, struct findings *findings)
{
    /* What could not be listed has a finding already, and may hold the operator. */
    if (!scan->operators || !scan->operators->is_whole)
        return;
    FOR_EACH (sample, &scan->samples)
        check_sample(scan, sample, findings);
}
