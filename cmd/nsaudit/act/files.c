/* Writes fixed manifests back to their files. */
#include "cmd/nsaudit/act/act.h"
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/base/signals.h"

static bool replace_if_unchanged(struct arena *arena, const struct source *old,
                                 const struct source *fixed, struct error *err)
{
    struct buf on_disk;
    if (!file_read(arena, old->name, MAX_INPUT_BYTES, &on_disk, err))
        return false;
    if (on_disk.length != old->raw_length || memcmp(on_disk.bytes, old->raw, old->raw_length) != 0)
        return error_set(err, "%s changed while it was being audited, so run the command again",
                         old->name);
    return file_replace(fixed->name, fixed->raw, fixed->raw_length, err);
}

static bool fail_to_replace(struct run *run, const struct error *err, const struct strings *written)
{
    if (!written->count)
        return run_fail(run, &BAD_INPUT, "%s; no file was changed", err->message);
    return run_fail(run, &BAD_INPUT, "%s; these were fixed: %s", err->message,
                    strings_join(run->arena, written, ", "));
}

bool replace_files(struct run *run, const struct sources *before, const struct sources *after)
{
    struct strings written = {0};
    for (size_t i = 0; i < MIN(before->count, after->count) && !signal_received(); i++) {
        const struct source *old = before->items[i];
        const struct source *fixed = after->items[i];
        if (fixed == old)
            continue;
        struct error err;
        if (!replace_if_unchanged(run->arena, old, fixed, &err))
            return fail_to_replace(run, &err, &written);
        VEC_ADD(run->arena, &written, fixed->name);
    }
    return !signal_received();
}
