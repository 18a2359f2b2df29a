#include "cmd/crdorphans/model/crd_choice.h"

#include "common/base/suggest.h"

bool crd_choice_is_empty(const struct crd_choice *choice)
{
    return !choice->groups.count && !choice->selector;
}

static struct strings groups_of(const struct crd_list *crd_list)
{
    struct strings groups = {0};
    FOR_EACH (entry, &crd_list->all)
        strings_add_once(crd_list->arena, &groups, (*entry)->crd.resource.group);
    return groups;
}

struct strings crd_choice_absent_groups(const struct crd_choice *choice,
                                        const struct crd_list *crd_list)
{
    struct strings known = groups_of(crd_list);
    struct strings absent = {0};
    FOR_EACH (group, &choice->groups)
        if (!strings_contain(&known, *group))
            VEC_ADD(crd_list->arena, &absent, *group);
    return absent;
}

static bool check_groups(const struct crd_choice *choice, const struct crd_list *crd_list,
                         struct error *err)
{
    struct strings absent = crd_choice_absent_groups(choice, crd_list);
    if (!absent.count)
        return true;
    struct strings known = groups_of(crd_list);
    return error_set(err, "there is no CRD in the group '%s'%s", absent.items[0],
                     did_you_mean(crd_list->arena, absent.items[0], &known));
}

bool crd_choice_parse(struct arena *arena, const struct crd_choice *choice, bool has_names,
                      struct selector *selector, struct error *err)
{
    *selector = (struct selector){0};
    if (!choice->selector)
        return true;
    if (has_names)
        return error_set(err, "choose CRDs by their names or with -l, but not both");
    if (!selector_parse(arena, choice->selector, selector, err))
        return error_wrap(err, "-l");
    /* It is what a script passes when its variable is not set. */
    if (!selector->count)
        return error_set(err, "-l is empty, which would choose every CRD");
    return true;
}

bool crd_choice_expand(const struct crd_choice *choice, const struct crd_list *crd_list,
                       struct strings *names, struct error *err)
{
    struct arena *arena = crd_list->arena;
    if (crd_choice_is_empty(choice))
        return true;
    struct selector selector;
    if (!crd_choice_parse(arena, choice, names->count > 0, &selector, err))
        return false;
    FOR_EACH (entry, &crd_list->all) {
        const struct crd *crd = &(*entry)->crd;
        if (choice->groups.count && !strings_contain(&choice->groups, crd->resource.group))
            continue;
        struct labels labels = labels_from(arena, value_at((*entry)->object, "metadata.labels"));
        if (selector_matches(&selector, &labels))
            VEC_ADD(arena, names, crd->name);
    }
    return check_groups(choice, crd_list, err);
}
