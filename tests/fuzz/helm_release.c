/* A record decodes or is refused, and marking a CRD in its manifest can always be taken back. */
#include "cmd/crdorphans/model/keep_manifest.h"
#include "common/base/encoding.h"
#include "common/model/built_in.h"
#include "common/model/helm.h"
#include "tests/fuzz/fuzz.h"

static void mark_and_unmark(struct arena *arena, const struct helm_release *release)
{
    struct strings crds = {0};
    struct strings unmarked = {0};
    struct error err;
    FOR_EACH (document, &release->objects)
        if (document_crd_name(document))
            VEC_ADD(arena, &crds, document_crd_name(document));
    const char *marked = keep_add(arena, release->manifest, &crds, &unmarked, &err);
    if (marked && !text_contains(release->manifest, "# added by"))
        assert(text_equal(keep_remove(arena, marked, &crds, &err), release->manifest));
}

FUZZ(arena, text, length)
{
    struct value *stored = value_new(arena, VALUE_OBJECT);
    struct value *data = value_ensure(arena, stored, "data");
    struct error err;
    value_put_text(arena, data, "release", base64_encode(arena, text, length));
    const struct helm_release *release =
        helm_release_decode(arena, stored, HELM_MANIFEST | HELM_HOOKS | HELM_CRD_FILES, NULL, &err);
    if (!release)
        return;
    mark_and_unmark(arena, release);
    const char *rewritten = helm_release_with_manifest(arena, stored, "new", &err);
    if (!rewritten)
        return;
    value_put_text(arena, data, "release", rewritten);
    release = helm_release_decode(arena, stored, 0, NULL, &err);
    assert(text_equal(release->manifest, "new"));
}
