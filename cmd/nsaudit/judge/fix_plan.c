#include "cmd/nsaudit/judge/fix_plan.h"

#include "cmd/nsaudit/judge/candidates.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/model.h"
#include "cmd/nsaudit/model/well_known.h"

/* An object leaves its namespace together with all that is tied to it there. */
struct relocation {
    const struct object_index *index;
    const struct problem *problem;
    const char *destination;
    struct objects members;
    struct map member_addresses;
};

static bool is_member(const struct relocation *relocation, const struct object *object)
{
    return map_has(&relocation->member_addresses, address_key(relocation->index->arena, object));
}

static void add_member(struct relocation *relocation, struct object *object)
{
    struct arena *arena = relocation->index->arena;
    if (map_add_key(arena, &relocation->member_addresses, address_key(arena, object)))
        VEC_ADD(arena, &relocation->members, object);
}

/* A binding stays where it is if it serves other accounts too, or grants another install's Role. */
static bool binding_follows(const struct object *binding, const struct object *account)
{
    if (!object_is(binding, "RoleBinding") ||
        !text_equal(binding->id.namespace, account->id.namespace))
        return false;
    FOR_EACH (each, &binding->references) {
        const struct reference *reference = *each;
        if (!reference->targets.count)
            return false;
        if (has_trait(reference, GRANTS) && reference->targets.items[0] != account)
            return false;
    }
    return true;
}

static void find_members(struct relocation *relocation)
{
    add_member(relocation, relocation->problem->object);
    for (size_t i = 0; i < relocation->members.count; i++) {
        const struct object *member = relocation->members.items[i];
        FOR_EACH (neighbour, &member->links.neighbours)
            add_member(relocation, *neighbour);
        FOR_EACH (user, &member->links.users)
            if (binding_follows((*user)->from, member))
                add_member(relocation, (*user)->from);
    }
}

static bool would_find_target(const struct relocation *relocation,
                              const struct reference *reference)
{
    const struct objects *candidates = index_candidates(relocation->index, reference);
    FOR_EACH (candidate, candidates)
        if (text_equal((*candidate)->id.namespace, relocation->destination))
            return true;
    return kind_is_cluster_wide(relocation->index->types, reference->group, reference->kind) ||
           is_in_every_namespace(reference->kind, reference->name);
}

static bool needs_something_left_behind(const struct relocation *relocation,
                                        const struct object *member)
{
    FOR_EACH (each, &member->references) {
        const struct reference *reference = *each;
        if (!reference->implicit || reference->targets.count)
            continue;
        /* The pods that it selects come later, and the rest of their install has moved. */
        if (reference->selector && relocation->problem->is_leftover)
            continue;
        if (reference != relocation->problem->reference &&
            !would_find_target(relocation, reference))
            return true;
    }
    return false;
}

/* In the wrong namespace it would replace settings or credentials, run on them, or cut traffic. */
static bool can_do_harm(const struct object *object)
{
    return object->runs_pods || text_equal(object->generated_kind, "Secret") ||
           TEXT_IS(object->id.kind, "ConfigMap", "NetworkPolicy");
}

/* Plain files can hold several environments, so one shared name does not say where it belongs. */
static bool has_second_tie(const struct relocation *relocation, const struct object *member)
{
    const struct reference *first = relocation->problem->reference;
    const char *destination = relocation->destination;
    if (!first)
        return false;
    FOR_EACH (each, &member->references) {
        const struct reference *reference = *each;
        if (!reference->name)
            continue;
        if (text_equal(reference->kind, first->kind) && text_equal(reference->name, first->name))
            continue;
        if (!reference->implicit && !text_equal(reference->namespace, destination))
            continue;
        if (index_find(relocation->index, reference->kind, destination, reference->name))
            return true;
    }
    return false;
}

static bool also_selects_others(const struct relocation *relocation,
                                const struct reference *reference)
{
    if (reference->namespaces.count > 1)
        return true;
    FOR_EACH (target, &reference->targets)
        if (!is_member(relocation, *target))
            return true;
    return false;
}

/* The end of a sentence that starts with the member's name, or NULL if the member can move. */
static const char *why_member_stays(const struct relocation *relocation,
                                    const struct object *member)
{
    if (member->runs_pods && member != relocation->problem->object)
        return "would have to move too";
    if (member->holds_data)
        return "would be parted from its volumes";
    if (text_is_empty(member->namespace_field.text))
        return "has no metadata.namespace to change";
    if (index_find(relocation->index, member->id.kind, relocation->destination, member->id.name))
        return "would clash with an object of the same name there";
    if (needs_something_left_behind(relocation, member))
        return "uses something that may exist only where it is now";
    FOR_EACH (user, &member->links.users) {
        if (has_trait(*user, IN_FLAG | GUESSED))
            return "is named by a flag or a field whose meaning is a guess";
        if (also_selects_others(relocation, *user))
            return "shares a selector with objects that stay";
    }
    if (object_is(member, "Secret"))
        return "could replace a Secret that is there, so Secrets are never moved";
    if (!member->install && can_do_harm(member) && !has_second_tie(relocation, member))
        return "may belong to another environment, since only one reference ties it to this one";
    return NULL;
}

/* The member's own namespace changes, and so does each reference that spells it out. */
static void add_member_changes(const struct relocation *relocation, struct object *member,
                               struct changes *changes)
{
    struct arena *arena = relocation->index->arena;
    struct change own = {
        .object = member,
        .field = &member->namespace_field,
        .namespace = relocation->destination,
    };
    VEC_ADD(arena, changes, own);
    FOR_EACH (user, &member->links.users) {
        const struct reference *reference = *user;
        if (reference->implicit)
            continue;
        struct change change = {
            .object = reference->from,
            .field = &reference->field,
            .namespace = relocation->destination,
            .reference = reference,
        };
        VEC_ADD(arena, changes, change);
    }
}

static const char *plan_relocation(const struct object_index *index, const struct problem *problem,
                                   struct changes *changes)
{
    struct arena *arena = index->arena;
    const char *from = problem->object->id.namespace;
    if (index->is_live)
        return "A live object cannot move to another namespace.";
    if (problem->is_leftover && is_system_namespace(from))
        return text_format(arena, "A program may look for it in %s.", from);
    if (problem->type == &PINNED_NAMESPACE) {
        if (!text_equal(problem->namespace, index->install_namespace))
            return "Objects are moved only into the namespace that -n gives.";
        if (index_find(index, "Namespace", NULL, from))
            return text_format(arena, "The input creates %s, so the object may belong there.",
                               from);
    }
    struct relocation relocation = {
        .index = index, .problem = problem, .destination = problem->namespace};
    find_members(&relocation);
    bool is_lone_binding =
        relocation.members.count == 1 && object_is(problem->object, "RoleBinding");
    if (problem->type == &WELL_KNOWN_NAMESPACE && !is_lone_binding)
        return "It also relies on the namespace that it is in now.";

    FOR_EACH (each, &relocation.members) {
        struct object *member = *each;
        const char *why = why_member_stays(&relocation, member);
        if (why)
            return text_format(arena, "%s %s %s.", member->id.kind, text_or(member->id.name, ""),
                               why);
        add_member_changes(&relocation, member, changes);
    }
    return NULL;
}

const char *why_not_patchable(const struct object *object)
{
    if (object->live.has_owner)
        return "It has an owner, which would undo the change; fix the owner.";
    if (TEXT_IS(object->id.kind, "Job", "Pod"))
        return "The pods of a Job, and a Pod, cannot be changed; create it again.";
    return NULL;
}

/*
 * A tenant's binding may name an account of its own that is created later. The next tenant's
 * account has the same name and the same labels, and must not get the permissions.
 */
static bool would_grant_to_other_tenant(const struct problem *problem)
{
    return has_trait(problem->reference, GRANTS) &&
           text_equal(problem->reference->namespace, problem->object->id.namespace) &&
           !same_install(problem->object, problem->elsewhere.items[0]);
}

bool fix_may_trust_unrelated_target(const struct object_index *index, const struct problem *problem)
{
    const struct reference *reference = problem->reference;
    if (!index->is_live || !reference || problem_is_own_namespace(problem))
        return false;
    if (!problem->namespace || !problem->elsewhere.count)
        return false;
    if (shares_more_than_name(problem->object, &problem->elsewhere))
        return would_grant_to_other_tenant(problem);
    /* An account's name proves nothing. A Service's name does, unless the name is generic. */
    if (text_equal(reference->kind, "ServiceAccount"))
        return true;
    return has_trait(reference, CALLED | INJECTS_CA) &&
           is_generic_name(index->arena, reference->name);
}

static const char *why_reference_stays(const struct object_index *index,
                                       const struct problem *problem)
{
    if (!has_trait(problem->reference, FIXABLE))
        return "A field of this kind is never rewritten.";
    if (!problem->field->text)
        return "The field is absent, and only what is written is changed.";
    if (index->is_live && why_not_patchable(problem->object))
        return why_not_patchable(problem->object);
    if (fix_may_trust_unrelated_target(index, problem))
        return "Only the name or a common label ties the two together, so the target may be "
               "someone else's.";
    if (!index->is_live && may_be_misplaced(index, &problem->elsewhere))
        return "That Service selects none of the input's pods, so it may be what is misplaced.";
    if (would_call_itself(problem->reference, &problem->elsewhere))
        return "The pods would then call their own Service, which is a loop if they forward to it.";
    return NULL;
}

struct change change_for(const struct problem *problem)
{
    return (struct change){
        .object = problem->object,
        .field = problem->field,
        .namespace = problem->namespace,
        .reference = problem->reference,
    };
}

const char *fix_plan(const struct object_index *index, const struct problem *problem,
                     struct changes *changes)
{
    if (!problem->namespace || problem->doubt)
        return "There is no single correct namespace to put in.";
    if (!is_dns_label(problem->namespace))
        return "The target's own namespace is not a valid name; fix that first.";
    if (problem->type == &PERMISSION_ELSEWHERE)
        return "Only you can say whether the setting or the permission is in the right place.";
    if (problem_is_own_namespace(problem))
        return plan_relocation(index, problem, changes);
    /* An exemption is no reference. It is changed only to follow its webhook. */
    const char *refusal = problem->reference ? why_reference_stays(index, problem) : NULL;
    if (!refusal)
        VEC_ADD(index->arena, changes, change_for(problem));
    return refusal;
}
