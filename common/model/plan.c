#include "common/model/plan.h"

struct plan_step *plan_add(struct arena *arena, struct plan *plan, const char *action,
                           struct object_ref object, const char *words)
{
    VEC_ADD(arena, plan, (struct plan_step){.action = action, .object = object, .words = words});
    return VEC_LAST(plan);
}
