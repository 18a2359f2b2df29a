/* The annotation that keeps two rescues of a CRD apart, and tells scan of an unfinished rescue. */
#include "cmd/crdorphans/act/rescue.h"
#include "cmd/crdorphans/judge/judge.h"
#include "common/model/patch.h"

const char *rescue_lock_value(const struct rescue_run *rescue)
{
    char *absolute = realpath(rescue->path, NULL);
    const char *value =
        text_format(rescue->arena, "%s %s", rescue->backup->id, text_or(absolute, rescue->path));
    free(absolute);
    return value;
}

struct lock_change {
    const struct rescue_run *rescue;
    const struct rescued_crd *crd;
    const char *wanted; /* NULL removes the lock */
    bool is_held_by_other;
};

/* Another rescue's lock is taken over only if the checks have seen it, and it was allowed. */
static struct value *change_lock(struct arena *arena, const struct value *live, void *context)
{
    struct lock_change *change = context;
    const struct rescue_run *rescue = change->rescue;
    const char *lock = object_annotation(live, RESCUE_ANNOTATION);
    change->is_held_by_other =
        is_lock_of_other_rescue(rescue->backup, lock) && !text_equal(lock, change->crd->lock);
    if (change->is_held_by_other) {
        check_unfinished_rescue(rescue->arena, change->crd->name, lock, rescue->findings);
        return NULL;
    }
    if (text_equal(lock, change->wanted))
        return NULL;
    struct value *patch = value_new(arena, VALUE_OBJECT);
    patch_annotation(arena, patch, RESCUE_ANNOTATION, change->wanted);
    return patch;
}

static bool set_locks(const struct rescue_run *rescue, const struct rescue_state *state,
                      const char *wanted)
{
    FOR_EACH (crd, &state->crds) {
        struct object_id id = rescued_crd_id(crd);
        struct lock_change change = {.rescue = rescue, .crd = crd, .wanted = wanted};
        struct edit edit = rescue_edit(&id, change_lock, &change);
        edit.metadata_only = true;
        if (!rescue_apply(rescue, "annotate", &edit))
            return false;
        if (change.is_held_by_other)
            return false;
    }
    return true;
}

bool rescue_lock(const struct rescue_run *rescue, struct rescue_state *state)
{
    return set_locks(rescue, state, rescue_lock_value(rescue));
}

bool rescue_unlock(const struct rescue_run *rescue, struct rescue_state *state)
{
    return set_locks(rescue, state, NULL);
}
