#include "cmd/safedrain/judge/plan.h"

#include "cmd/safedrain/judge/owners.h"
#include "cmd/safedrain/judge/replacements.h"
#include "cmd/safedrain/judge/risks.h"
#include "cmd/safedrain/judge/webhooks.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/model/replacement.h"
#include "common/base/escape.h"

#define MIRROR_ANNOTATION "kubernetes.io/config.mirror"

struct finding *plan_report(struct plan *plan, struct move *move, const struct finding_type *type,
                            const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct finding *finding = finding_vadd(plan->arena, &plan->findings, type,
                                           pod_ref(move->resident.pod), format, arguments);
    va_end(arguments);
    finding->group_key = finding->message;
    return finding;
}

bool plan_allows(const struct plan *plan, const struct finding_type *type)
{
    return strings_contain(&plan->options->allowed_codes, type->code);
}

enum severity plan_accepted_severity(const struct plan *plan)
{
    return plan->options->strict ? SEVERITY_NOTE : SEVERITY_WARNING;
}

void plan_offer_to_go_without(struct plan *plan, struct move *move, struct finding *finding,
                              const char *advice)
{
    const struct finding_type *type = finding->type;
    if (!plan_allows(plan, type)) {
        finding->advice = advice;
        finding->command = drain_command_allowing(plan->arena, plan->options, type);
    } else if (move_is_awaited(move)) {
        move->fate = FATE_REMOVE;
        move->why = text_format(plan->arena, "--allow %s", type->code);
        plan_report(plan, move, &REPLACEMENT_NOT_AWAITED,
                    "It goes under %s, and no replacement is awaited.", move->why)
            ->severity = plan_accepted_severity(plan);
    }
}

void plan_report_unchecked(struct plan *plan, const struct reading *reading, const char *what)
{
    const char *message =
        reading_lacks_right(plan->arena, reading)
            ? text_format(plan->arena, "Not checked: %s. That takes %s.", what, reading->right)
            : text_format(plan->arena, "Not checked: %s (%s).", what, reading->failure);
    FOR_EACH (finding, &plan->findings)
        if (text_equal(finding->message, message))
            return;
    finding_add(plan->arena, &plan->findings, &NOT_CHECKED, (struct object_ref){0}, "%s", message);
}

static bool settle(struct move *move, enum fate fate, const char *why)
{
    move->fate = fate;
    move->why = why;
    return true;
}

/* Settles the pods that are not to be evicted, in the order of kubectl's filters. */
static bool is_left_alone(struct plan *plan, struct move *move)
{
    const struct pod *pod = move->resident.pod;
    const char *wish = labels_get(&pod->labels, DRAIN_LABEL);
    if (!selector_matches(&plan->options->pods, &pod->labels))
        return settle(move, FATE_STAY, "not selected");
    if (pod_is_past_waiting(pod, plan->options->skip_wait_seconds, plan->survey->wall))
        return settle(move, FATE_SKIP, "long overdue");
    if (!pod->finished && ownership_keeps_in_place(plan, move))
        return settle(move, FATE_STAY, "DaemonSet");
    if (object_annotation(move->resident.object, MIRROR_ANNOTATION))
        return settle(move, FATE_STAY, "static pod");
    if (text_equal(wish, "skip")) {
        plan_report(plan, move, &POD_STAYS,
                    "It stays, since it has the label " DRAIN_LABEL "=skip.");
        return settle(move, FATE_STAY, "labelled skip");
    }
    return text_equal(wish, "wait-completed") && !pod->finished &&
           settle(move, FATE_OUTWAIT, "labelled wait-completed");
}

static void check_local_data(struct plan *plan, struct move *move)
{
    const struct value *pod = move->resident.object;
    struct strings lost = {0}, expendable = {0};
    struct strings listed =
        strings_split(plan->arena, text_or(object_annotation(pod, SAFE_LOCAL_VOLUMES), ""), ',');
    FOR_EACH (name, &listed)
        VEC_ADD(plan->arena, &expendable, text_trim(plan->arena, *name));
    FOR_EACH_ITEM (volume, value_at(pod, "spec.volumes")) {
        const char *name = text_or(value_text(volume, "name"), "?");
        move->loses_data |= value_get(volume, "emptyDir") != NULL;
        if (value_get(volume, "emptyDir") && !strings_contain(&expendable, name))
            VEC_ADD(plan->arena, &lost, name);
    }
    if (!lost.count || plan->options->delete_emptydir_data || pod_is_safe_to_evict(pod))
        return;
    plan_report(plan, move, &EMPTYDIR_DATA, "Eviction deletes its local storage (emptyDir %s).",
                strings_join(plan->arena, &lost, ", "))
        ->command = drain_command_with(plan->arena, plan->options, "--delete-emptydir-data");
}

/* A claim that was deleted by mistake can serve for months, since its pod holds it. */
static void check_claims(struct plan *plan, struct move *move)
{
    const char *namespace = move->resident.pod->namespace;
    struct strings claims = pod_claims(plan->arena, move->resident.object, false);
    FOR_EACH (name, &claims) {
        const struct value *claim =
            survey_get(plan->survey, subject_of(&VOLUME_CLAIMS, namespace, *name))->object;
        if (!object_is_terminating(claim))
            continue;
        struct finding *finding =
            plan_report(plan, move, &CLAIM_DELETED,
                        "Its claim %s is being deleted and goes with its last pod, so the data on "
                        "volume %s may be lost, and %s.",
                        *name, text_or(value_text(claim, "spec.volumeName"), "?"),
                        move->family->stateful ? "its replacement starts without it"
                                               : "no replacement can start");
        /* A StatefulSet makes a new claim, so its pod is still awaited. */
        if (!move->family->stateful || !plan_allows(plan, &CLAIM_DELETED))
            plan_offer_to_go_without(
                plan, move, finding,
                "Save the data, or set the volume's reclaim policy to Retain. Then:");
    }
}

static void resume_surge(struct plan *plan, struct move *move)
{
    const struct pod *pod = move->resident.pod;
    if (!pod->surge->readable) {
        struct finding *finding = plan_report(
            plan, move, &SURGE_RECORD_UNREADABLE,
            "Its annotation " SURGE_RECORD " is damaged, or from a newer safedrain, so the surge "
            "can be neither finished nor reverted.");
        finding->advice = "Upgrade safedrain; or remove the record, which leaves a bare pod.";
        finding->command = shell_command(plan->arena, "kubectl annotate pod %s -n %s %s", pod->name,
                                         pod->namespace, SURGE_RECORD "-");
        return;
    }
    move->surge = pod->surge;
    move->released = true;
    settle(move, FATE_SURGE, "finishes an earlier surge");
}

/* Maintenance must not hang on a replacement that cannot be expected. */
static void check_expectation(struct plan *plan, struct move *move)
{
    const struct pod *pod = move->resident.pod;
    if (plan->options->like_kubectl && move->fate == FATE_MOVE) {
        settle(move, FATE_REMOVE, "--like-kubectl");
    } else if (move->fate == FATE_MOVE && (move->family->habit == HABIT_BELONGS_TO_NODE ||
                                           labels_belong_to_node(&pod->labels))) {
        settle(move, FATE_REMOVE, "belongs to the node");
        plan_report(plan, move, &REPLACEMENT_NOT_AWAITED,
                    "It belongs to its node and returns with it, so no replacement is awaited.");
    } else if (move_is_awaited(move) && !pod->ready) {
        settle(move, FATE_REMOVE, "was not Ready");
        struct finding *finding =
            plan_report(plan, move, &REPLACEMENT_NOT_AWAITED,
                        "It is not Ready, so it goes at once and no replacement is awaited.");
        VEC_ADD(plan->arena, &finding->details,
                text_format(plan->arena, "%s %s", pod->name, text_or(pod->problem, "")));
    }
}

static void check_budgets(struct plan *plan, struct move *move, struct map *parsed)
{
    const struct pod *pod = move->resident.pod;
    const struct reading *reading =
        survey_get(plan->survey, subject_of(&DISRUPTION_BUDGETS, pod->namespace, NULL));
    if (reading->failure)
        plan_report_unchecked(plan, reading, "disruption budgets, which the server still enforces");
    struct budgets *budgets = map_get(parsed, pod->namespace);
    if (!budgets) {
        map_set(plan->arena, parsed, pod->namespace, budgets = NEW(plan->arena, struct budgets));
        FOR_EACH (item, &reading->items)
            VEC_ADD(plan->arena, budgets, budget_from(plan->arena, *item));
    }
    struct strings names = {0};
    FOR_EACH (budget, budgets) {
        if (budget_covers(*budget, pod)) {
            move->budget = *budget;
            VEC_ADD(plan->arena, &names, (*budget)->name);
        }
    }
    if (names.count < 2)
        return;
    struct finding *finding = plan_report(
        plan, move, &BUDGETS_OVERLAP,
        "More than one PodDisruptionBudget selects it (%s), so the server refuses to evict it.",
        strings_join(plan->arena, &names, ", "));
    finding->advice = "Narrow or delete all but one.";
    finding->command = object_ref_command(plan->arena, "edit", budget_ref(move->budget));
    move->budget = NULL;
}

static bool may_return(struct plan *plan, const struct move *move)
{
    struct arena *scratch = arena_new();
    struct needs needs =
        needs_from(scratch, replacement_for(scratch, plan->survey, &move->resident).pod);
    bool passes_cordon = needs.node_name || needs_tolerate_cordon(&needs);
    arena_free(scratch);
    return move->family->owner.ref && passes_cordon;
}

static void judge_pod(struct plan *plan, struct move *move, struct map *budgets)
{
    const struct pod *pod = move->resident.pod;
    bool is_left = is_left_alone(plan, move);
    ownership_join_family(plan, move);
    if (is_left)
        return;
    if (pod->finished) {
        settle(move, FATE_REMOVE, "has finished");
        return;
    }
    if (!pod->deleted_at)
        check_local_data(plan, move);
    if (pod->surge)
        resume_surge(plan, move);
    else
        ownership_judge(plan, move);
    check_expectation(plan, move);
    if (!pod->deleted_at && !plan->options->like_kubectl)
        check_claims(plan, move);
    move->may_return = may_return(plan, move);
    if (!plan->options->disable_eviction)
        check_budgets(plan, move, budgets);
}

/* What is down already costs nothing, and what does not come back must not hold up the rest. */
static int turn_of(const struct move *move)
{
    const struct pod *pod = move->resident.pod;
    return !pod->ready || pod->deleted_at || pod->surge ? 0 : move_is_awaited(move) ? 1 : 2;
}

/* A StatefulSet recreates a pod only while those below it are up, so the highest goes first. */
static int by_turn(const void *a, const void *b)
{
    const struct move *left = *(struct move *const *)a, *right = *(struct move *const *)b;
    if (turn_of(left) != turn_of(right))
        return turn_of(left) - turn_of(right);
    int64_t first = pod_ordinal(left->resident.pod), second = pod_ordinal(right->resident.pod);
    if (left->family->stateful && first != second)
        return first > second ? -1 : 1;
    return text_compare(left->resident.pod->name, right->resident.pod->name);
}

static void mark_refusals(struct plan *plan)
{
    struct map refused = {0};
    FOR_EACH (finding, &plan->findings)
        if (finding->severity == SEVERITY_ERROR && !plan_allows(plan, finding->type))
            map_set(plan->arena, &refused, object_ref_format(plan->arena, finding->object),
                    finding);
    FOR_EACH (each, &plan->moves) {
        struct move *move = *each;
        const struct finding *finding =
            map_get(&refused, object_ref_format(plan->arena, pod_ref(move->resident.pod)));
        move->refused = finding != NULL;
        move->why = finding ? finding->type->code : move->why;
    }
}

struct plan *plan_drain(struct arena *arena, const struct drain_options *options,
                        struct survey *survey)
{
    struct plan *plan = NEW(arena, struct plan);
    *plan = (struct plan){arena, options, survey};
    FOR_EACH (node, &survey->nodes)
        map_set(arena, &plan->nodes, text_or(value_text(*node, "metadata.name"), ""), *node);

    struct map budgets = {0};
    FOR_EACH (resident, &survey->residents) {
        struct move *move = NEW(arena, struct move);
        move->resident = *resident;
        VEC_ADD(arena, &plan->moves, move);
        map_set(arena, &plan->by_uid, resident->pod->uid, move);
        judge_pod(plan, move, &budgets);
    }
    risks_judge_jobs(plan);
    prospects_judge(plan);
    webhooks_judge(plan);
    mark_refusals(plan);
    risks_judge(plan);

    FOR_EACH (family, &plan->families)
        VEC_SORT(&(*family)->moves, by_turn);
    return plan;
}
