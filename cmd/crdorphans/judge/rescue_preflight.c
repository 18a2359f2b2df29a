/* What must hold before a rescue's first write. A rescue that is cut short is worse than none. */
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/rescue.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/allowance.h"

void check_other_rescues(const struct rescue_state *state, struct findings *findings)
{
    FOR_EACH (crd, &state->crds)
        if (is_lock_of_other_rescue(state->backup, crd->lock))
            check_unfinished_rescue(state->arena, crd->name, crd->lock, findings);
}

static const char *how_it_runs(const struct operator_workload *workload)
{
    bool is_bare_pod = text_equal(workload->ref.kind, PODS.kind);
    if (!workload->desired && !is_bare_pod)
        return "its pods have not ended yet";
    return workload->pods ? "it runs" : "it is about to run";
}

static void add_running(struct arena *arena, const struct operator_workload *workload,
                        const char *crd_name, struct findings *findings)
{
    struct finding *finding =
        finding_add(arena, findings, &OPERATOR_RUNNING, workload->ref,
                    "This looks like the operator of %s, and %s. It would finish the deletion.",
                    crd_name, how_it_runs(workload));
    VEC_ADD(arena, &finding->details,
            text_format(arena, "its ServiceAccount, %s, may update those resources",
                        workload->account));
    advise_stopping(arena, workload, "rescue", finding);
}

static void check_workload_stopped(struct arena *arena, const struct operator_workload *workload,
                                   const char *crd_name, struct findings *findings)
{
    if (operator_workload_is_up(workload))
        add_running(arena, workload, crd_name, findings);
    else
        check_operator_stays_stopped(arena, workload, "rescue", findings);
}

static void add_operator_unknown(struct arena *arena, const struct operators *operators,
                                 const char *crd_name, millis now, struct findings *findings)
{
    struct finding *finding =
        finding_add(arena, findings, &OPERATOR_UNKNOWN, crd_ref(arena, crd_name),
                    "No operator of this CRD could be identified. If an operator runs, in the "
                    "cluster or outside it, stop the operator first.");
    operators_describe(arena, operators, now, &finding->details);
    finding->group_key = strings_join(arena, &finding->details, " ");
}

static struct finalizer_evidence evidence_of(const struct rescue_state *state,
                                             const struct rescued_crd *crd)
{
    struct finalizer_evidence evidence = {0};
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        if (is_resource_of(object, crd))
            finalizer_evidence_add(state->arena, &evidence, object->saved->id.namespace,
                                   object->saved->managed_fields);
    }
    return evidence;
}

void check_operators_stopped(const struct rescue_state *state,
                             const struct operator_index *operator_index, millis now,
                             struct findings *findings)
{
    struct arena *arena = state->arena;
    struct cascade operands = rescue_operands(state);
    struct map checked_uids = {0};
    FOR_EACH (crd, &state->crds) {
        if (!crd->object)
            continue;
        struct finalizer_evidence evidence = evidence_of(state, crd);
        struct operators operators =
            operators_of(operator_index, &crd->spec.resource, &evidence, &operands);
        if (!operators.named.count)
            add_operator_unknown(arena, &operators, crd->name, now, findings);
        FOR_EACH (workload, &operators.named) {
            bool is_new = map_add_key(arena, &checked_uids, text_or((*workload)->uid, ""));
            if (is_new)
                check_workload_stopped(arena, *workload, crd->name, findings);
        }
    }
}

void check_terminating_namespaces(const struct rescue_state *state, struct findings *findings)
{
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        if (!object->live.is_left_out)
            continue;
        const struct object_id *id = &object->saved->id;
        struct finding *finding = finding_add(
            state->arena, findings, &NAMESPACE_TERMINATING, object_id_ref(state->arena, id),
            "Its namespace is being deleted, so this resource cannot be created again, and its "
            "claims will go.");
        finding->group_key = id->namespace;
        finding->advice =
            text_format(state->arena,
                        "Pass %s now: that backs this resource up, "
                        "retains its volumes, and rescues the others.",
                        allow_flag(state->arena, finding->type,
                                   (struct object_ref){.namespace = id->namespace, .name = "*"}));
    }
}

static void need_to_rescue(struct permission_set *set, const struct saved_object *saved)
{
    const struct object_id *id = &saved->id;
    need_to_edit(set, id);
    if (!object_id_is_crd(id)) {
        need_permission(set, "create", id, NULL);
        need_permission(set, "delete", id, NULL);
        if (value_get(saved->body, "status"))
            need_permission(set, "update", id, "status");
    } else if (saved->was_terminating) {
        need_permission(set, "create", id, NULL);
        need_permission(set, "patch", id, "status");
    }
}

struct accesses needed_permissions(const struct rescue_state *state)
{
    struct permission_set set = {.arena = state->arena};
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        if (!object->live.is_left_out)
            need_to_rescue(&set, object->saved);
    }
    FOR_EACH (entry, &state->backup->dependents) {
        const struct dependent *dependent = entry->value;
        need_to_edit(&set, &dependent->id);
    }
    FOR_EACH (entry, &state->backup->volumes)
        need_to_edit(&set, retained_volume_id(state->arena, entry->value));
    return set.list;
}
