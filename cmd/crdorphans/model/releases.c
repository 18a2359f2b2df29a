#include "cmd/crdorphans/model/releases.h"

#include "cmd/crdorphans/model/keep_manifest.h"
#include "common/model/built_in.h"

void release_crds_add(struct arena *arena, struct release_crds *release_crds,
                      const struct helm_revision *revision, const struct documents *objects)
{
    FOR_EACH (document, objects) {
        const char *name = document_crd_name(document);
        if (!name)
            continue;
        struct release_crd release_crd = {
            .crd = text_copy(arena, name),
            .revision = revision,
            .kept = keep_is_stored(document),
            .kept_by_us = keep_is_ours(document),
        };
        VEC_ADD(arena, release_crds, release_crd);
    }
}

void release_resources_add(struct arena *arena, struct release_resources *resources,
                           const struct helm_revision *revision, const struct documents *objects,
                           const struct strings *api_versions)
{
    FOR_EACH (document, objects) {
        if (!strings_contain(api_versions, value_text(document->object, "apiVersion")))
            continue;
        struct object_ref object = object_ref_of(arena, NULL, document->object);
        VEC_ADD(arena, resources,
                (struct release_resource){revision, object_ref_copy(arena, object)});
    }
}
