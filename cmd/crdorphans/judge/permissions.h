/* The permissions that a command's writes take. A change that is cut short is worse than none. */
#pragma once

#include "cmd/crdorphans/model/backup.h"
#include "common/model/access.h"

/* Set `arena`, and leave the rest zeroed. */
struct permission_set {
    struct arena *arena;
    struct accesses list;
    struct map described; /* so that each is asked for once */
};

/* `subresource` may be NULL. The set keeps pointers into `id`. */
void need_permission(struct permission_set *set, const char *verb, const struct object_id *id,
                     const char *subresource);
void need_to_edit(struct permission_set *set, const struct object_id *id);
/* Takes them with their answers, and returns whether all are granted. `task` is a noun. */
bool check_permissions(struct arena *arena, const struct accesses *needed, const char *task,
                       struct findings *findings);
