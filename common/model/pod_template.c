#include "common/model/pod_template.h"

/* Custom workloads nearly all keep their template where a Deployment does. */
const char *pod_template_path(const char *kind, const struct value *object)
{
    static const char *const paths[] = {"spec.template", "spec.jobTemplate.spec.template"};
    if (text_equal(kind, "Pod"))
        return "";
    FOR_EACH_IN (path, paths)
        if (value_at(value_at(object, *path), "spec.containers"))
            return *path;
    return NULL;
}

const struct value *pod_template_of(const char *kind, const struct value *object)
{
    const char *path = pod_template_path(kind, object);
    if (!path)
        return NULL;
    return *path ? value_at(object, path) : object;
}

const char *pod_service_account(const struct value *pod)
{
    const char *deprecated = value_text(pod, "spec.serviceAccount");
    return text_or(value_text(pod, "spec.serviceAccountName"), text_or(deprecated, "default"));
}

struct strings pod_claims(struct arena *arena, const struct value *pod, bool with_ephemeral)
{
    struct strings claims = {0};
    FOR_EACH_ITEM (volume, value_at(pod, "spec.volumes")) {
        const char *claim = value_text_copy(arena, volume, "persistentVolumeClaim.claimName");
        if (with_ephemeral && value_get(volume, "ephemeral"))
            claim = text_format(arena, "%s-%s", text_or(value_text(pod, "metadata.name"), ""),
                                text_or(value_text(volume, "name"), ""));
        if (claim)
            VEC_ADD(arena, &claims, claim);
    }
    return claims;
}
