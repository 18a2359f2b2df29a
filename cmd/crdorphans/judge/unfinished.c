/* A CRD that still carries the lock of a rescue. */
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/crds.h"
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
