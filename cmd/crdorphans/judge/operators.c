#include "cmd/crdorphans/judge/operators.h"

#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/installers.h"
#include "common/base/allowance.h"
#include "common/base/escape.h"

enum {
    NAMED_IN_EVIDENCE = 3
};

static bool wrote_finalizer(const struct operator_workload *workload,
                            const struct finalizer_evidence *evidence)
{
    return strings_contain(&evidence->managers, workload->ref.name) ||
           strings_contain(&evidence->managers, workload->account);
}

struct operators operators_of(const struct operator_index *index, const struct resource *type,
                              const struct finalizer_evidence *evidence,
                              const struct cascade *operands)
{
    struct operators operators = {
        .accounts = operator_index_accounts(index, type, &evidence->namespaces),
    };
    struct accounts broad = operator_index_broad_accounts(index, type, &evidence->namespaces);
    FOR_EACH (item, &index->workloads) {
        struct operator_workload *workload = *item;
        bool is_manager = wrote_finalizer(workload, evidence);
        bool is_operand = cascade_fate(operands, workload->uid) >= FATE_AT_RISK;
        if (is_operand && !is_manager)
            continue;
        if (operator_workload_runs_as(workload, &operators.accounts)) {
            VEC_ADD(index->arena, &operators.named, workload);
        } else if (operator_workload_runs_as(workload, &broad)) {
            if (is_manager)
                VEC_ADD(index->arena, &operators.named, workload);
            else if (operator_workload_is_up(workload))
                VEC_ADD(index->arena, &operators.possible, workload);
        }
    }
    return operators;
}

const char *operator_workload_stop_command(struct arena *arena,
                                           const struct operator_workload *workload)
{
    struct object_ref ref = workload->ref;
    if (text_equal(ref.kind, PODS.kind))
        return object_ref_command(arena, "delete", ref);
    if (text_equal(ref.kind, DAEMON_SETS.kind))
        return shell_command(arena, "kubectl patch daemonset %s -n %s -p %s", ref.name,
                             ref.namespace,
                             "{\"spec\":{\"template\":{\"spec\":{\"nodeSelector\":"
                             "{\"kubectl-crdorphans.stopped\":\"true\"}}}}}");
    return text_format(arena, "%s --replicas=0", object_ref_command(arena, "scale", ref));
}

void advise_stopping(struct arena *arena, const struct operator_workload *workload,
                     const char *task, struct finding *finding)
{
    if (workload->reconciler)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "suspend %s first, or the operator starts again",
                            workload->reconciler));
    finding->advice = text_format(
        arena,
        "Stop it, and run the %s again once its pods are gone. If it is not the operator, pass %s.",
        task, allow_flag(arena, finding->type, finding->object));
    finding->command = operator_workload_stop_command(arena, workload);
}

void check_operator_stays_stopped(struct arena *arena, const struct operator_workload *workload,
                                  const char *task, struct findings *findings)
{
    if (!workload->reconciler)
        return;
    struct finding *finding =
        finding_add(arena, findings, &OPERATOR_MAY_RETURN, workload->ref,
                    "The operator is stopped, but %s may start it again.", workload->reconciler);
    finding->advice = text_format(arena, "Suspend that until the %s has ended.", task);
}

void operators_describe(struct arena *arena, const struct operators *operators, millis now,
                        struct strings *lines)
{
    struct strings accounts = {0};
    FOR_EACH (account, &operators->accounts)
        VEC_ADD(arena, &accounts, object_key(arena, account->namespace, account->name));
    if (accounts.count)
        VEC_ADD(arena, lines,
                text_format(arena, "ServiceAccounts that may update it: %s",
                            strings_summary(arena, &accounts, NAMED_IN_EVIDENCE)));
    else
        VEC_ADD(arena, lines, "no ServiceAccount has a role that names this type");
    FOR_EACH (item, &operators->named) {
        const struct operator_workload *workload = *item;
        VEC_ADD(arena, lines,
                text_format(arena, "%s has %s", object_ref_format(arena, workload->ref),
                            text_count(arena, workload->pods, "pod")));
        if (workload->lease_renewed_at)
            VEC_ADD(arena, lines,
                    text_format(arena, "%s last renewed its lease %s ago", workload->lease_holder,
                                duration_format(arena, MAX(now - workload->lease_renewed_at, 0))));
    }
    struct strings possible = {0};
    FOR_EACH (workload, &operators->possible)
        VEC_ADD(arena, &possible, object_ref_format(arena, (*workload)->ref));
    if (possible.count)
        VEC_ADD(arena, lines,
                text_format(arena, "unknown, because they run with a broad role: %s",
                            strings_summary(arena, &possible, NAMED_IN_EVIDENCE)));
}

static void note_status_write(struct arena *arena, struct finalizer_evidence *evidence,
                              const struct value *entry)
{
    const char *manager = text_or(value_text(entry, "manager"), "unknown");
    if (!value_at(entry, "fieldsV1.f:status"))
        return;
    if (text_starts_with(manager, "kubectl") || text_starts_with(manager, PLUGIN_MANAGER))
        return;
    millis written_at = value_time(entry, "time");
    if (evidence->status_writer && written_at <= evidence->status_written_at)
        return;
    evidence->status_writer = text_copy(arena, manager);
    evidence->status_written_at = written_at;
}

void finalizer_evidence_add(struct arena *arena, struct finalizer_evidence *evidence,
                            const char *namespace, const struct value *managed_fields)
{
    if (namespace)
        strings_add_once(arena, &evidence->namespaces, namespace);
    FOR_EACH_ITEM (entry, managed_fields) {
        note_status_write(arena, evidence, entry);
        if (value_at(entry, "fieldsV1.f:metadata.f:finalizers") && value_text(entry, "manager"))
            strings_add_once(arena, &evidence->managers, value_text_copy(arena, entry, "manager"));
    }
}
