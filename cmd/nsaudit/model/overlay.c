/* What Flux and Argo CD add to a kustomization before they build it. */
#include "cmd/nsaudit/model/delivery.h"

struct value *overlay_from(struct arena *arena, const struct value *settings, const char *namespace)
{
    static const char *const fields[] = {"namePrefix", "nameSuffix", "components"};
    struct value *overlay = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, overlay, "namespace", text_or(namespace, NULL));
    FOR_EACH_IN (field, fields)
        value_put_copy(arena, overlay, *field, value_get(settings, *field));
    if (!value_count(value_get(settings, "patches")))
        return overlay;

    /* Only a patch's own text is taken, since a path could name any file or URL. */
    struct value *patches = value_put(arena, overlay, "patches", VALUE_ARRAY);
    FOR_EACH_ITEM (given, value_get(settings, "patches")) {
        struct value *patch = value_put(arena, patches, NULL, VALUE_OBJECT);
        value_put_text(arena, patch, "patch", value_text(given, "patch"));
        value_put_copy(arena, patch, "target", value_get(given, "target"));
    }
    return overlay;
}
