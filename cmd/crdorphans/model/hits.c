#include "cmd/crdorphans/model/hits.h"

struct membership {
    const struct hit_group *group;
    struct membership *next;
};

static const char *uid_of(const struct value *object)
{
    return text_or(value_text(object, "metadata.uid"), "");
}

bool hits_have(const struct hits *hits, const char *cause, const struct value *object)
{
    const struct membership *member = map_get(&hits->objects, uid_of(object));
    while (member && !text_equal(member->group->cause, cause))
        member = member->next;
    return member != NULL;
}

static struct hit_group *ensure_group(struct hits *hits, const char *cause)
{
    struct hit_group *group = map_get(&hits->groups, cause);
    if (group)
        return group;
    group = NEW(hits->arena, struct hit_group);
    group->cause = text_copy(hits->arena, cause);
    map_set(hits->arena, &hits->groups, group->cause, group);
    return group;
}

static void join_group(struct hits *hits, struct hit_group *group, const char *uid)
{
    struct membership *member = NEW(hits->arena, struct membership);
    struct membership *first = map_get(&hits->objects, uid);
    member->group = group;
    group->objects++;
    if (!first) {
        map_set(hits->arena, &hits->objects, text_copy(hits->arena, uid), member);
        return;
    }
    member->next = first->next;
    first->next = member;
}

void hits_add(struct hits *hits, const char *cause, const struct value *object, const char *field,
              const char *detail)
{
    struct arena *arena = hits->arena;
    if (hits_have(hits, cause, object))
        return;
    struct hit_group *group = ensure_group(hits, cause);
    join_group(hits, group, uid_of(object));
    bool has_room = hits->names_all || hits->named < MOST_HITS_NAMED;
    if (group->count && !has_room)
        return;
    struct hit hit = {
        .object = object_ref_copy(arena, object_ref_of(arena, NULL, object)),
        .field = text_copy(arena, field),
        .detail = text_copy(arena, detail),
    };
    VEC_ADD(arena, group, hit);
    hits->named++;
}

void hits_spread_finding(struct arena *arena, const struct hit_group *group,
                         struct findings *findings)
{
    struct finding common = *VEC_LAST(findings);
    findings->count--;
    common.group_key = text_format(arena, "%s %s", common.message, group->cause);
    const char *rest = NULL;
    if (group->count < group->objects)
        rest = text_format(arena, "%zu of the %zu are named; --show-all names them all",
                           group->count, group->objects);
    FOR_EACH (hit, group) {
        struct finding finding = common;
        finding.object = hit->object;
        finding.field = hit->field;
        finding.details = (struct strings){0};
        if (hit->detail)
            VEC_ADD(arena, &finding.details, hit->detail);
        if (rest)
            VEC_ADD(arena, &finding.details, rest);
        VEC_ADD(arena, findings, finding);
    }
}
