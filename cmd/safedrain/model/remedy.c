#include "cmd/safedrain/model/remedy.h"

void remedy_add(struct arena *arena, struct remedy *remedy, const struct drain_config *config,
                const struct finding *finding)
{
    const char *repair = drain_command_added_flags(arena, config, finding->command);
    const char *acceptance = drain_command_added_flags(arena, config, finding->accept.command);
    if (text_starts_with(repair, "--allow-owner ")) {
        /* Only the user can know whether this is a repair. */
        strings_add_once(arena, &remedy->acceptances, repair);
        strings_add_once(
            arena, &remedy->damages,
            text_format(arena, "%s is lost unless its owner recreates it", finding->object.name));
    } else if (repair) {
        strings_add_once(arena, &remedy->repairs, repair);
    } else if (acceptance) {
        strings_add_once(arena, &remedy->acceptances, acceptance);
        strings_add_once(arena, &remedy->damages, finding->accept.damage);
    } else {
        remedy->unsolved++;
    }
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
