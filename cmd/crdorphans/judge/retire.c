/* One round's judgement: the steps that are left, and all that forbids them. */
#include "cmd/crdorphans/judge/retire.h"

#include "cmd/crdorphans/judge/impact.h"
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/allowance.h"
#include "common/base/escape.h"

enum {
    MOST_ATTEMPTS = 3
};

static void check_crds(struct round *round)
{
    struct arena *arena = round->arena;
    FOR_EACH (name, &round->retirement->crds) {
        const struct crd_entry *entry = map_get(&round->crd_list->by_name, *name);
        if (entry)
            check_unfinished_rescue(arena, *name,
                                    object_annotation(entry->object, RESCUE_ANNOTATION),
                                    &round->findings);
    }
    struct strings going = endangered_crds(&round->cascade);
    struct buf unprotect = buf_new(arena);
    buf_add(&unprotect, "kubectl crdorphans unprotect");
    FOR_EACH (name, &going)
        if (guard_covers(&round->guard, *name))
            shell_command_add(&unprotect, " %s", *name);
    FOR_EACH (name, &going) {
        if (!guard_covers(&round->guard, *name))
            continue;
        struct finding *finding =
            finding_add(arena, &round->findings, &GUARD_IN_THE_WAY, crd_ref(arena, *name),
                        "This CRD is protected, so neither it nor its resources are deleted.");
        finding->group_key = "guarded";
        finding->accept = (struct acceptance){"it can be deleted", buf_text(&unprotect)};
    }
}

static void check_release(struct round *round)
{
    const struct helm_revision *revision = round->named.revision;
    if (!revision || !helm_revision_is_pending(revision))
        return;
    struct finding *finding = finding_add(
        round->arena, &round->findings, &RELEASE_PENDING, helm_revision_ref(round->arena, revision),
        "Helm is at work on this release, so what an uninstall would delete is not settled.");
    finding->severity = SEVERITY_ERROR;
    finding->advice = "Run the command again when Helm is done.";
}

static void add_undone(struct round *round, const struct retire_step *step)
{
    struct arena *arena = round->arena;
    struct object_ref ref = object_ref(arena, step->object);
    struct finding *finding;
    if (step->action == RETIRE_DETACH && object_is(step->object, &SECRETS)) {
        finding = finding_add(arena, &round->findings, &SECRET_LOST, ref,
                              "Its operator keeps making itself the only owner of this Secret, "
                              "so it would be deleted, and no backup holds a Secret.");
        finding->advice = text_format(arena, "If you need what it holds, copy it. Then pass %s.",
                                      allow_flag(arena, finding->type, ref));
    } else if (step->action == RETIRE_REMOVE_RULES || step->action == RETIRE_DELETE_API) {
        finding = finding_add(arena, &round->findings, &MAY_BE_PUT_BACK, ref,
                              "Something keeps putting this back, so it is left as it is.");
        finding->advice = "Remove it once the operator is gone.";
    } else {
        finding = finding_add(arena, &round->findings, &CHANGE_UNDONE, ref,
                              "Something keeps undoing the change to this object.");
        finding->advice = "Find it in the object's managedFields, and stop it.";
    }
    finding->group_key = finding->message;
}

/* Keeps the order of the steps of each action, and gives up on those that are undone. */
static void order_steps(struct round *round)
{
    struct retire_steps ordered = {0};
    for (enum retire_action action = RETIRE_MARK; action <= RETIRE_LOSE; action++) {
        FOR_EACH (step, &round->steps) {
            if (step->action != action)
                continue;
            if (retirement_attempts(round->retirement, step_key(round->arena, step)) <
                MOST_ATTEMPTS)
                VEC_ADD(round->arena, &ordered, *step);
            else
                add_undone(round, step);
        }
    }
    round->steps = ordered;
}

/* An API that is down is no reason to stop if it is to go, or the namespace goes regardless. */
static bool is_excused(const struct round *round, const char *name)
{
    if (round->retirement->frees_namespace)
        return true;
    FOR_EACH (step, &round->steps)
        if (step->action == RETIRE_DELETE_API && text_equal(step->object->name, name))
            return true;
    /* Discovery lists it for a moment longer. */
    return !owner_graph_find(round->graph, &API_SERVICES, NULL, name);
}

static void excuse_dead_apis(struct round *round)
{
    struct findings kept = {0};
    FOR_EACH (finding, &round->findings) {
        if (finding->type != &API_UNAVAILABLE || !is_excused(round, finding->object.name))
            VEC_ADD(round->arena, &kept, *finding);
    }
    round->findings = kept;
}

void judge_round(struct round *round)
{
    follow_retirement(round, types_stripped_unanswered(round));
    plan_deletions(round);
    check_crds(round);
    check_release(round);
    judge_finalizers(round);
    if (!round->retirement->namespace)
        plan_dangling(round);
    check_retirement_losses(round);
    order_steps(round);
    excuse_dead_apis(round);
}

bool round_has_work(const struct round *round)
{
    return round->steps.count && round->steps.items[0].action != RETIRE_LOSE;
}
