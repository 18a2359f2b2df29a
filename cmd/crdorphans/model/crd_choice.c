#include "cmd/crdorphans/model/crd_choice.h"

#include "common/base/suggest.h"
#include "common/model/selector.h"

bool crd_choice_is_empty(const struct crd_choice *choice)
{
    return !choice->groups.count && !choice->selector;
}

static bool check_groups(const struct crd_choice *choice, const struct crd_list *crd_list,
                         struct error *err)
{
    struct strings known = {0};
    FOR_EACH (entry, &crd_list->all)
        strings_add_once(crd_list->arena, &known, (*entry)->crd.resource.group);
    FOR_EACH (group, &choice->groups)
        if (!strings_contain(&known, *group))
            return error_set(err, "there is no CRD in the group '%s'%s", *group,
                             did_you_mean(crd_list->arena, *group, &known));
    return true;
}

static bool parse_selector(struct arena *arena, const char *text, struct selector *selector,
                           struct error *err)
{
    if (!selector_parse(arena, text, selector, err))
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
    if (choice->selector && names->count)
        return error_set(err, "choose CRDs by their names or with -l, but not both");
    struct selector selector = {0};
    if (choice->selector && !parse_selector(arena, choice->selector, &selector, err))
        return false;
    if (!check_groups(choice, crd_list, err))
        return false;

    FOR_EACH (entry, &crd_list->all) {
        const struct crd *crd = &(*entry)->crd;
        if (choice->groups.count && !strings_contain(&choice->groups, crd->resource.group))
            continue;
        struct labels labels = labels_from(arena, value_at((*entry)->object, "metadata.labels"));
        if (selector_matches(&selector, &labels))
            VEC_ADD(arena, names, crd->name);
    }
    return true;
}
