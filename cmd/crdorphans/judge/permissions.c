#include "cmd/crdorphans/judge/permissions.h"

#include "cmd/crdorphans/model/codes.h"

void need_permission(struct permission_set *set, const char *verb, const struct object_id *id,
                     const char *subresource)
{
    /* A permission on CRDs may be granted by name, but no permission to create can be. */
    bool is_by_name = object_id_is_crd(id) && !text_equal(verb, "create");
    struct access access = {
        .verb = verb,
        .resource = &id->type,
        .subresource = subresource,
        .namespace = id->namespace,
        .name = is_by_name ? id->name : NULL,
    };
    bool is_new = map_add_key(set->arena, &set->described, access_describe(set->arena, &access));
    if (is_new)
        VEC_ADD(set->arena, &set->list, access);
}

void need_to_edit(struct permission_set *set, const struct object_id *id)
{
    need_permission(set, "get", id, NULL);
    need_permission(set, "patch", id, NULL);
}

bool check_permissions(struct arena *arena, const struct accesses *needed, const char *task,
                       struct findings *findings)
{
    struct strings missing = {0};
    FOR_EACH (access, needed) {
        const char *words = access_describe(arena, access);
        if (access->answer == ACCESS_DENIED)
            VEC_ADD(arena, &missing, words);
        else if (access->answer == ACCESS_UNKNOWN)
            VEC_ADD(arena, &missing, text_format(arena, "%s (the server would not say)", words));
    }
    if (!missing.count)
        return true;
    struct finding *finding =
        finding_add(arena, findings, &RIGHT_MISSING, (struct object_ref){0},
                    "The %s would be cut short, because you lack these permissions.", task);
    finding->details = missing;
    finding->advice = "Grant them, or use another account.";
    return false;
}
