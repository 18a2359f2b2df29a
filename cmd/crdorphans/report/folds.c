/* Text shows one command for the findings that fold, but a database needs all of its volumes. */
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/report/report.h"
#include "common/base/allowance.h"

typedef const char *volumes_command(struct arena *arena, const struct strings *volumes);

static const struct repair {
    const struct finding_type *type;
    volumes_command *command;
} repairs[] = {
    {&VOLUME_RELEASED, reserve_volumes_command}, {&VOLUME_RELEASED, retain_volumes},
    {&VOLUME_RETAINED, reserve_volumes_command}, {&VOLUME_LOST, retain_volumes},
    {&VOLUME_NOT_RETAINED, retain_volumes},      {&VOLUME_AT_RISK, retain_volumes},
};

struct fold {
    struct finding *shown;
    struct strings volumes;
};

/* One code can have several repairs. */
static bool has_repair(struct arena *arena, const struct finding *finding,
                       const struct repair *repair)
{
    if (finding->type != repair->type)
        return false;
    struct strings only = {.items = (const char *[]){finding->object.name}, .count = 1};
    return text_equal(finding->command, repair->command(arena, &only));
}

void widen_volume_commands(const struct report *report, struct findings *findings)
{
    struct arena *arena = report->arena;
    FOR_EACH_IN (repair, repairs) {
        struct map folds = {0};
        FOR_EACH (finding, findings) {
            if (!finding->group_key || !has_repair(arena, finding, repair))
                continue;
            if (finding_is_allowed(&report->flags->allow, finding))
                continue;
            struct fold *fold = MAP_ENSURE(arena, &folds, finding->group_key, struct fold);
            if (!fold->shown)
                fold->shown = finding;
            VEC_ADD(arena, &fold->volumes, finding->object.name);
        }
        FOR_EACH (entry, &folds) {
            const struct fold *fold = entry->value;
            fold->shown->command = repair->command(arena, &fold->volumes);
        }
    }
}
