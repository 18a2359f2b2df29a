/* Helm's progress can be taken out of any text, and what parsed before has the same objects. */
#include "common/data/helm_progress.h"
#include "common/data/manifest.h"
#include "tests/fuzz/fuzz.h"

FUZZ(arena, text, length)
{
    struct error err;
    const struct source *source = source_decode(arena, "fuzz", text, length, &err);
    if (!source)
        return;
    const struct source *quiet = helm_progress_remove(arena, source, &err);
    struct documents before = {0};
    struct documents after = {0};
    if (!manifests_parse(arena, source, NULL, &before, &err))
        resembles_manifest(source);
    else if (quiet && manifests_parse(arena, quiet, NULL, &after, &err))
        assert(before.count == after.count);
}
