/* What still carries the lock of a rescue, or the mark of a restore. */
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/restore.h"
#include "common/base/allowance.h"
#include "common/base/escape.h"

const char *resume_command(struct arena *arena, const char *backup_path)
{
    if (!backup_path)
        return NULL;
    return shell_command(arena, "kubectl crdorphans rescue --resume %s", backup_path);
}

void check_unfinished_rescue(struct arena *arena, const char *crd, const char *lock,
                             struct findings *findings)
{
    const char *backup = text_after(lock, " ");
    if (!backup)
        return;
    struct finding *finding =
        finding_add(arena, findings, &RESCUE_UNFINISHED, crd_ref(arena, crd),
                    "A rescue of this CRD has not ended, and only its backup knows who owned what. "
                    "Keep the operator stopped.");
    finding->advice =
        text_format(arena,
                    "Unless the rescue still runs, finish it where the backup is. If the backup "
                    "is lost, pass %s.",
                    allow_flag(arena, finding->type, finding->object));
    finding->command = resume_command(arena, backup);
}

static void check_restore_mark(struct arena *arena, const char *mark, struct object_ref object,
                               struct findings *findings)
{
    if (!text_equal(mark, MARK_CREATED))
        return;
    struct finding *finding =
        finding_add(arena, findings, &RESTORE_UNFINISHED, object,
                    "A restore created this and has not ended, so resources may lack their status "
                    "and owners. Keep the operator stopped.");
    finding->group_key = "all";
    finding->advice = "Unless the restore still runs, run it again with the same file.";
}

void check_unfinished_restores(const struct scan *scan, struct findings *findings)
{
    struct arena *arena = scan->arena;
    FOR_EACH (entry, &scan->crds) {
        check_restore_mark(arena, object_annotation((*entry)->object, RESTORE_ANNOTATION),
                           crd_ref(arena, (*entry)->crd.name), findings);
        FOR_EACH (resource, scan_resources(scan, *entry))
            if ((*resource)->restore_mark)
                check_restore_mark(arena, (*resource)->restore_mark, object_ref(arena, *resource),
                                   findings);
    }
}
