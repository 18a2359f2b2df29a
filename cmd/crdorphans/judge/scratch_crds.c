/* The copies that a killed `impact --prove` has left behind. */
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/scratch_crd.h"
#include "common/base/escape.h"

void check_scratch_crds(const struct scan *scan, struct findings *findings)
{
    struct arena *arena = scan->arena;
    FOR_EACH (entry, &scan->crds) {
        const char *name = (*entry)->crd.name;
        const char *original = scratch_crd_original(name, (*entry)->object);
        if (!original || (*entry)->crd.deleted_at)
            continue;
        struct finding *finding = finding_add(
            arena, findings, &SCRATCH_CRD_LEFT, crd_ref(arena, name),
            "impact --prove made this scratch copy of %s, and has not removed it.", original);
        if (scan_resources(scan, *entry)->count) {
            finding->advice = "Someone has stored resources in the copy. See what they hold.";
            finding->command = shell_command(arena, "kubectl crdorphans impact %s", name);
        } else {
            finding->advice = "Delete the copy, unless that command is still running.";
            finding->command = shell_command(arena, "kubectl delete crd %s", name);
        }
    }
}
