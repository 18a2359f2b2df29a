#include "cmd/nsaudit/judge/fix_plan.h"

#include "cmd/nsaudit/judge/candidates.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/well_known.h"
#include "common/cli/report.h"

/* An object leaves its namespace together with all that is tied to it there. */
struct move {
    const struct inventory *inventory;
    const struct problem *problem;
    struct objects members;
    struct map seen;
};

static bool is_member(const struct move *move, const struct object *object)
{
    return map_has(&move->seen, address_key(move->inventory->arena, object));
}

static void take_along(struct move *move, struct object *object)
{
    struct arena *arena = move->inventory->arena;
    if (map_add_key(arena, &move->seen, address_key(arena, object)))
        VEC_ADD(arena, &move->members, object);
}

/* One that also serves others, or grants a Role that is not ours, is needed where it is. */
static bool binding_follows(const struct object *binding, const struct object *account)
{
    if (!object_is(binding, "RoleBinding") ||
        !text_equal(binding->id.namespace, account->id.namespace))
        return false;
    FOR_EACH (each, &binding->references) {
        const struct objects *targets = &(*each)->targets;
        if (!targets->count || (has_trait(*each, GRANTS) && targets->items[0] != account))
            return false;
    }
    return true;
}

static void gather_members(struct move *move)
{
    take_along(move, move->problem->object);
    for (size_t i = 0; i < move->members.count; i++) {
        const struct object *member = move->members.items[i];
        FOR_EACH (neighbour, &member->neighbours)
            take_along(move, *neighbour);
        FOR_EACH (user, &member->users)
            if (binding_follows((*user)->from, member))
                take_along(move, (*user)->from);
    }
}

static bool would_find_target(const struct move *move, const struct reference *reference)
{
    const struct objects *candidates = inventory_candidates(move->inventory, reference);
    FOR_EACH (candidate, candidates)
        if (text_equal((*candidate)->id.namespace, move->problem->namespace))
            return true;
    return kind_is_cluster_wide(reference->kind) ||
           is_in_every_namespace(reference->kind, reference->name);
}

static bool needs_something_left_behind(const struct move *move, const struct object *member)
{
    FOR_EACH (each, &member->references) {
        const struct reference *reference = *each;
        if (reference->implicit && !reference->targets.count &&
            reference != move->problem->reference && !would_find_target(move, reference))
            return true;
    }
    return false;
}

/* In the wrong place it would replace settings or credentials, run on them, or cut traffic. */
static bool can_do_harm(const struct object *object)
{
    return object->runs_pods || text_equal(object->product_kind, "Secret") ||
           TEXT_IS(object->id.kind, "ConfigMap", "NetworkPolicy");
}

/* Plain files can hold several environments, so one shared name does not say where it belongs. */
static bool has_second_tie(const struct move *move, const struct object *member)
{
    const struct reference *first = move->problem->reference;
    FOR_EACH (each, &member->references) {
        const struct reference *reference = *each;
        if (!reference->name ||
            (text_equal(reference->kind, first->kind) && text_equal(reference->name, first->name)))
            continue;
        const char *there = move->problem->namespace;
        if ((reference->implicit || text_equal(reference->namespace, there)) &&
            inventory_find(move->inventory, reference->kind, there, reference->name))
            return true;
    }
    return false;
}

static const char *obstacle(const struct move *move, const struct object *member)
{
    if (member->runs_pods && member != move->problem->object)
        return "would have to move too";
    if (member->holds_data)
        return "would be parted from its volumes";
    if (text_is_empty(member->namespace_site.text))
        return "has no metadata.namespace to change";
    if (inventory_find(move->inventory, member->id.kind, move->problem->namespace, member->id.name))
        return "already has a namesake there";
    if (needs_something_left_behind(move, member))
        return "uses something that may exist only where it is now";
    FOR_EACH (user, &member->users) {
        if (has_trait(*user, IN_FLAG | GUESSED))
            return "is named by a flag or a field whose meaning is a guess";
        FOR_EACH (target, &(*user)->targets)
            if (!is_member(move, *target) || (*user)->namespaces.count > 1)
                return "shares a selector with objects that stay";
    }
    if (object_is(member, "Secret"))
        return "could replace one that is there, so Secrets are never moved";
    if (!member->install && can_do_harm(member) && !has_second_tie(move, member))
        return "may belong to another environment, since only one reference ties it to this one";
    return NULL;
}

static const char *plan_move(const struct inventory *inventory, const struct problem *problem,
                             struct changes *changes)
{
    struct arena *arena = inventory->arena;
    const char *from = problem->object->id.namespace;
    if (inventory->is_live)
        return "A live object cannot move to another namespace.";
    if (problem->type == &PINNED_NAMESPACE) {
        if (!text_equal(problem->namespace, inventory->home))
            return "Objects are moved only into the namespace that -n gives.";
        if (inventory_find(inventory, "Namespace", NULL, from))
            return text_format(arena, "The input creates %s, so the object may belong there.",
                               from);
    }
    struct move move = {inventory, problem};
    gather_members(&move);
    if (problem->type == &WELL_KNOWN_NAMESPACE &&
        (move.members.count > 1 || !object_is(problem->object, "RoleBinding")))
        return "It also relies on the namespace that it is in now.";

    FOR_EACH (each, &move.members) {
        struct object *member = *each;
        const char *why = obstacle(&move, member);
        if (why)
            return text_format(arena, "%s %s %s.", member->id.kind, text_or(member->id.name, ""),
                               why);
        VEC_ADD(arena, changes,
                (struct change){member, &member->namespace_site, problem->namespace});
        FOR_EACH (user, &member->users)
            if (!(*user)->implicit)
                VEC_ADD(arena, changes,
                        (struct change){(*user)->from, &(*user)->site, problem->namespace, *user});
    }
    return NULL;
}

const char *repair_live_obstacle(const struct object *object)
{
    if (object->has_owner)
        return "It has an owner, which would undo the change; mend the owner.";
    if (TEXT_IS(object->id.kind, "Job", "Pod"))
        return "The pods of a Job, and a Pod, cannot be changed; create it again.";
    return NULL;
}

/* A tenant's binding to its own account, which may come later; the next tenant has the same labels.
 */
static bool would_grant_to_neighbour(const struct problem *problem)
{
    return has_trait(problem->reference, GRANTS) &&
           text_equal(problem->reference->namespace, problem->object->id.namespace) &&
           !same_install(problem->object, problem->elsewhere.items[0]);
}

/* Anyone can name an account, but only an operator's own Service has the operator's name. */
bool repair_may_trust_stranger(const struct inventory *inventory, const struct problem *problem)
{
    const struct reference *reference = problem->reference;
    if (!inventory->is_live || !problem->namespace || !problem->elsewhere.count ||
        problem_is_placement(problem))
        return false;
    if (shares_more_than_name(problem->object, &problem->elsewhere))
        return would_grant_to_neighbour(problem);
    return text_equal(reference->kind, "ServiceAccount") ||
           (has_trait(reference, CALLED | INJECTS_CA) &&
            is_generic_name(inventory->arena, reference->name));
}

const char *repair_plan(const struct inventory *inventory, const struct problem *problem,
                        struct changes *changes)
{
    if (!problem->namespace || problem->doubt)
        return "There is no single right namespace to put in.";
    if (!is_dns_label(problem->namespace))
        return "The target's own namespace is not a valid name; mend that first.";
    if (problem_is_placement(problem))
        return plan_move(inventory, problem, changes);
    if (!has_trait(problem->reference, MENDABLE))
        return "A field of this kind is never rewritten.";
    if (!problem->site->text)
        return "The field is absent, and only what is written is changed.";
    if (inventory->is_live && repair_live_obstacle(problem->object))
        return repair_live_obstacle(problem->object);
    if (repair_may_trust_stranger(inventory, problem))
        return "Only the name or a common label ties the two together, so the target may be "
               "someone else's.";
    if (!inventory->is_live && may_be_misplaced(inventory, &problem->elsewhere))
        return "That Service selects none of the input's pods, so it may be what is misplaced.";
    if (would_call_itself(problem->reference, &problem->elsewhere))
        return "The pods would then call their own Service, which is a loop if they forward to it.";
    VEC_ADD(
        inventory->arena, changes,
        (struct change){problem->object, problem->site, problem->namespace, problem->reference});
    return NULL;
}

const char *change_describe(struct arena *arena, const struct change *change)
{
    return text_format(arena, "%s -> %s", text_or(site_phrase(arena, change->site), "(empty)"),
                       site_phrase_with(arena, change->site, change->namespace));
}

void change_put(struct arena *arena, struct value *fixes, const struct change *change,
                const char *file, bool applied)
{
    struct value *fix = value_put(arena, fixes, NULL, VALUE_OBJECT);
    object_ref_put(arena, fix, "object", change->object->id);
    value_put_text(arena, fix, "field", change->site->field);
    value_put_text(arena, fix, "file", file);
    value_put_text(arena, fix, "from", site_phrase(arena, change->site));
    value_put_text(arena, fix, "to", site_phrase_with(arena, change->site, change->namespace));
    value_put_bool(arena, fix, "applied", applied);
}
