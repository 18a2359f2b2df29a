/* Whether finalizers may run, or be stripped. Either can do what no restore undoes. */
#include "cmd/crdorphans/judge/retire.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/scan.h"
#include "common/base/allowance.h"

#define MAY_DESTROY "the finalizers may destroy things outside the cluster"
#define LEFT_BEHIND "whatever the finalizers guard outside the cluster is left behind"

/* The finalizers of one CRD and its resources, and who would answer them. */
struct held_type {
    const struct object *crd;
    struct retire_steps strips;
    const char *finalizers; /* their names, for a message */
    struct finalizer_evidence evidence;
    struct operator_verdict verdict;
};

struct held_types {
    VEC(struct held_type);
};

static void add_held(struct arena *arena, struct held_type *type, enum retire_action action,
                     const struct object *object)
{
    struct retire_step step = {
        .action = action,
        .object = object,
        .names = operator_finalizers(arena, &object->finalizers),
    };
    if (step.names.count)
        VEC_ADD(arena, &type->strips, step);
}

static const char *finalizer_names(struct arena *arena, const struct retire_steps *strips)
{
    struct map seen = {0};
    struct strings names = {0};
    FOR_EACH (step, strips)
        FOR_EACH (name, &step->names)
            if (map_add_key(arena, &seen, *name))
                VEC_ADD(arena, &names, *name);
    return strings_join(arena, &names, ", ");
}

static struct operator_verdict operator_of(const struct round *round, const struct held_type *type,
                                           const struct kind *kind)
{
    struct cascade operands = {
        .arena = round->arena, .graph = round->graph, .ignores_inventories = true};
    FOR_EACH (resource, &kind->objects)
        cascade_delete(&operands, *resource, NULL);
    cascade_run(&operands);
    return judge_operator(round->operators, &kind->resource, &type->evidence, &operands);
}

/* The controller that holds one type may write a status only to another type of the group. */
static struct finalizer_evidence evidence_of(const struct round *round, const struct kind *kind)
{
    const struct finalizer_evidence *own = map_get(&round->evidence, kind->crd->name);
    struct finalizer_evidence evidence = own ? *own : (struct finalizer_evidence){0};
    FOR_EACH (entry, &round->evidence) {
        const struct finalizer_evidence *other = entry->value;
        if (!text_equal(text_after(entry->key, "."), kind->resource.group))
            continue;
        if (other->status_written_at > evidence.status_written_at) {
            evidence.status_writer = other->status_writer;
            evidence.status_written_at = other->status_written_at;
        }
    }
    return evidence;
}

static struct held_types held_types_of(const struct round *round)
{
    struct held_types types = {0};
    FOR_EACH (name, &round->retirement->crds) {
        const struct kind *kind = map_get(&round->graph->kinds_by_crd, *name);
        if (!kind || !kind->crd)
            continue;
        struct held_type type = {.crd = kind->crd};
        FOR_EACH (resource, &kind->objects)
            if (retirement_covers(round->retirement, *resource))
                add_held(round->arena, &type, RETIRE_STRIP, *resource);
        if (!round->retirement->namespace && !is_needed_by_uninstall(round, type.crd))
            add_held(round->arena, &type, RETIRE_STRIP_CRD, type.crd);
        if (!type.strips.count)
            continue;
        type.evidence = evidence_of(round, kind);
        type.finalizers = finalizer_names(round->arena, &type.strips);
        type.verdict = operator_of(round, &type, kind);
        VEC_ADD(round->arena, &types, type);
    }
    return types;
}

static struct finding *add_error(struct round *round, const struct held_type *type,
                                 const struct finding_type *code, const char *message)
{
    struct arena *arena = round->arena;
    struct finding *finding =
        finding_add(arena, &round->findings, code, crd_ref(arena, type->crd->name), "%s", message);
    finding->severity = SEVERITY_ERROR;
    finding->group_key = strings_join(arena, &type->verdict.reasons, " ");
    VEC_ADD(arena, &finding->details, text_format(arena, "finalizers: %s", type->finalizers));
    FOR_EACH (reason, &type->verdict.reasons)
        VEC_ADD(arena, &finding->details, *reason);
    return finding;
}

static struct acceptance with_flags(const struct round *round, const char *damage,
                                    const char *flags)
{
    return (struct acceptance){
        damage, text_format(round->arena, "%s %s", round->retirement->command, flags)};
}

static void add_doubt(struct round *round, const struct held_type *type,
                      const struct finding_type *code, const char *message, const char *advice)
{
    struct finding *finding = add_error(round, type, code, message);
    finding->advice = advice;
}

static bool is_open_doubt(const struct round *round, const struct finding *finding)
{
    const struct finding_type *type = finding->type;
    if (finding_is_allowed(&round->retirement->allowed, finding))
        return false;
    return type == &OPERATOR_STOPPED || type == &OPERATOR_UNKNOWN || type == &STATUS_RECENT;
}

/* One command for all of them, so that the user is not refused once for each. */
static void offer_to_accept_doubts(struct round *round)
{
    struct strings flags = {0};
    VEC_ADD(round->arena, &flags, "--strip-finalizers");
    FOR_EACH (finding, &round->findings)
        if (is_open_doubt(round, finding))
            strings_add_once(round->arena, &flags, finding->type->code);
    const char *words = strings_join(round->arena, &flags, " --allow ");
    FOR_EACH (finding, &round->findings)
        if (is_open_doubt(round, finding))
            finding->accept = with_flags(round, LEFT_BEHIND, words);
}

static bool operator_may_run(const struct held_type *type)
{
    return type->verdict.state == OPERATOR_IS_RUNNING || type->verdict.state == OPERATOR_IS_UNKNOWN;
}

struct map types_stripped_unanswered(const struct round *round)
{
    struct map names = {0};
    if (round->retirement->finalizers != FINALIZERS_STRIP)
        return names;
    struct held_types types = held_types_of(round);
    FOR_EACH (type, &types)
        if (!operator_may_run(type) && !status_is_fresh(&type->evidence, round->now))
            map_add_key(round->arena, &names, type->crd->name);
    return names;
}

static void add_unattended(struct round *round, const struct held_type *type)
{
    /* Without a flag for the finalizers, no --allow may stand in for one. */
    bool has_consent = round->retirement->finalizers == FINALIZERS_RUN;
    const struct finding_type *code = has_consent ? &FINALIZER_UNATTENDED : &FINALIZERS_UNDECIDED;
    if (type->verdict.state == OPERATOR_IS_STOPPED) {
        struct finding *finding = add_error(
            round, type, code, "Its operator is stopped, so nothing would answer the finalizers.");
        finding->advice = "Start the operator, and retire with --run-finalizers. It will finish "
                          "the deletion of whatever is terminating already, so back that up first.";
        return;
    }
    struct finding *finding =
        add_error(round, type, code, "No operator is found to answer the finalizers.");
    finding->advice =
        text_format(round->arena,
                    "Install the operator again, or strip the finalizers. If it runs outside the "
                    "cluster, pass --run-finalizers %s.",
                    allow_flag(round->arena, &FINALIZER_UNATTENDED, finding->object));
    finding->accept = with_flags(round, LEFT_BEHIND, "--strip-finalizers");
}

static void check_may_run(struct round *round, const struct held_type *type)
{
    if (!operator_may_run(type)) {
        add_unattended(round, type);
        return;
    }
    if (round->retirement->finalizers == FINALIZERS_RUN)
        return;
    struct finding *finding =
        add_error(round, type, &FINALIZERS_UNDECIDED,
                  "Its finalizers would run. They may destroy things outside the cluster, which no "
                  "restore brings back.");
    if (type->verdict.state != OPERATOR_IS_RUNNING)
        finding->advice = "It is not certain that an operator runs. If none is left, pass "
                          "--strip-finalizers instead.";
    finding->accept = with_flags(round, MAY_DESTROY, "--run-finalizers");
}

static void check_doubts(struct round *round, const struct held_type *type)
{
    struct arena *arena = round->arena;
    if (type->verdict.state == OPERATOR_IS_STOPPED)
        add_doubt(round, type, &OPERATOR_STOPPED,
                  "Its operator is only stopped, and could still do the finalizers' work.",
                  "Start the operator, and retire with --run-finalizers instead.");
    if (type->verdict.state == OPERATOR_IS_UNKNOWN)
        add_doubt(round, type, &OPERATOR_UNKNOWN, "It is unknown whether an operator is left.",
                  "Make sure that none of these is the operator.");
    if (!status_is_fresh(&type->evidence, round->now))
        return;
    const char *age = age_format(arena, round->now, type->evidence.status_written_at);
    add_doubt(round, type, &STATUS_RECENT,
              text_format(arena, "%s wrote a status %s ago, so a controller may still run.",
                          type->evidence.status_writer, age),
              "Look for it outside the cluster, or wait five minutes.");
}

static void plan_strips(struct round *round, const struct held_type *type)
{
    check_doubts(round, type);
    FOR_EACH (step, &type->strips)
        VEC_ADD(round->arena, &round->steps, *step);
    struct finding *finding = finding_add(
        round->arena, &round->findings, &FINALIZER_STRIPPED, crd_ref(round->arena, type->crd->name),
        "The plan strips %s. Whatever that guards outside the cluster will be left behind.",
        type->finalizers);
    finding->group_key = type->finalizers;
}

static void judge_stripping(struct round *round, const struct held_types *types)
{
    bool strips_any = false;
    FOR_EACH (type, types) {
        if (type->verdict.state != OPERATOR_IS_RUNNING) {
            plan_strips(round, type);
            strips_any = true;
        }
    }
    offer_to_accept_doubts(round);
    FOR_EACH (type, types) {
        if (type->verdict.state != OPERATOR_IS_RUNNING)
            continue;
        struct finding *finding = add_error(
            round, type, &STRIP_REFUSED, "Its operator runs, so its finalizers are not stripped.");
        /* A namespace holds the resources of many operators, and is deleting them all anyway. */
        bool is_under_way = strips_any || round->retirement->mark;
        if (round->retirement->namespace && is_under_way)
            finding->severity = SEVERITY_WARNING;
        else
            finding->accept = with_flags(round, MAY_DESTROY, "--run-finalizers");
    }
}

/* Those of another controller, on what goes with the resources. */
static void check_other_finalizers(struct round *round, const struct cascade_node *node)
{
    struct arena *arena = round->arena;
    const struct object *object = node->object;
    struct strings names = operator_finalizers(arena, &object->finalizers);
    if (!names.count || object->deleted_at || node->fate < FATE_AT_RISK)
        return;
    if (object->volume || object_is(object, &CRDS) || retirement_covers(round->retirement, object))
        return;
    struct finding *finding = finding_add(
        arena, &round->findings, &FINALIZER_WOULD_RUN, object_ref(arena, object),
        "This goes too, and has the finalizer %s, which is never stripped. Its controller may "
        "destroy things outside the cluster; without one, this stays terminating.",
        strings_join(arena, &names, ", "));
    finding->group_key = finding->message;
    if (!is_other_resource(round, node))
        finding->severity = SEVERITY_WARNING;
    else if (round->retirement->finalizers == FINALIZERS_STRIP)
        finding->advice =
            text_format(arena, "If its controller is gone too, retire %s as well. If not, pass %s.",
                        object->kind->crd->name, allow_flag(arena, finding->type, finding->object));
    else
        finding->accept = with_flags(round, MAY_DESTROY, "--run-finalizers");
}

void judge_finalizers(struct round *round)
{
    const struct retirement *retirement = round->retirement;
    struct held_types types = held_types_of(round);
    if (retirement->finalizers == FINALIZERS_STRIP)
        judge_stripping(round, &types);
    else
        FOR_EACH (type, &types)
            check_may_run(round, type);
    if (retirement->finalizers != FINALIZERS_RUN && !retirement->frees_namespace)
        FOR_EACH (entry, &round->cascade.by_uid)
            check_other_finalizers(round, entry->value);
}
