/* Any two CRDs can be compared and tried on any object, and a CRD does no harm to itself. */
#include "common/model/crd_change.h"
#include "common/model/managed_fields.h"
#include "common/model/pruning.h"
#include "tests/fuzz/fuzz.h"

static void try_object(struct arena *arena, const struct crd_change *change,
                       const struct value *object)
{
    last_applied_of(arena, object);
    stale_managers(arena, &change->after, object);
    FOR_EACH (check, &change->checks) {
        struct strings lost = pruned_by_check(arena, check, object);
        FOR_EACH (path, &lost)
            path_without_indexes(arena, *path);

        struct value *fields = value_copy(arena, value_get(object, "fieldsV1"));
        field_set_prune(check->schema, fields);
        assert(!pruned_field_set(arena, check->schema, fields).count);
    }
}

FUZZ(arena, text, length)
{
    struct documents documents = documents_in(arena, text, length);
    if (documents.count != 3)
        return;
    const struct value *live = documents.items[0].object;
    struct crd_change none = crd_change_of(arena, live, live);
    assert(!none.dropped.count);
    assert(!none.tightened.count);

    struct crd_change change = crd_change_of(arena, live, documents.items[1].object);
    crd_change_summary(arena, &change);
    try_object(arena, &change, documents.items[2].object);
}
