#include "cmd/safedrain/model/remedy.h"

static void add_acceptance(struct arena *arena, struct remedy *remedy, const char *flags,
                           const char *damage)
{
    strings_add_once(arena, &remedy->acceptances, flags);
    strings_add_once(arena, &remedy->damages, damage);
}

void remedy_add(struct arena *arena, struct remedy *remedy, const struct finding *finding)
{
    if (finding->rerun.risk)
        add_acceptance(arena, remedy, finding->rerun.flags, finding->rerun.risk);
    else if (finding->rerun.flags)
        strings_add_once(arena, &remedy->repairs, finding->rerun.flags);
    else if (finding->accept.flags)
        add_acceptance(arena, remedy, finding->accept.flags, finding->accept.damage);
    else
        remedy->unsolved++;
}

const char *remedy_flags(struct arena *arena, const struct remedy *remedy)
{
    struct strings flags = {0};
    FOR_EACH (flag, &remedy->repairs)
        VEC_ADD(arena, &flags, *flag);
    FOR_EACH (flag, &remedy->acceptances)
        VEC_ADD(arena, &flags, *flag);
    return strings_join(arena, &flags, " ");
}
