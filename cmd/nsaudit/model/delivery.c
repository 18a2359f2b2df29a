#include "cmd/nsaudit/model/delivery.h"

#include "cmd/nsaudit/model/field_location.h"

static bool has_type(const struct value *object, const char *group, const char *kind)
{
    return text_equal(value_text(object, "kind"), kind) &&
           text_starts_with(value_text(object, "apiVersion"), group);
}

void deliveries_read(const struct surroundings *around, const struct value *object,
                     struct deliveries *deliveries)
{
    struct arena *arena = around->arena;
    size_t first = deliveries->count;
    if (has_type(object, "kustomize.toolkit.fluxcd.io/", "Kustomization"))
        VEC_ADD(arena, deliveries, flux_kustomization_read(around, object));
    if (has_type(object, "helm.toolkit.fluxcd.io/", "HelmRelease"))
        VEC_ADD(arena, deliveries, flux_helm_release_read(around, object));
    if (has_type(object, "argoproj.io/", "Application"))
        argo_application_read(arena, object, deliveries);
    if (has_type(object, "argoproj.io/", "ApplicationSet"))
        FOR_EACH_ITEM (application, application_set_expand(arena, around->tree, object))
            argo_application_read(arena, application, deliveries);

    for (size_t i = first; i < deliveries->count; i++) {
        struct delivery *delivery = &deliveries->items[i];
        delivery->by = (struct object_ref){
            .api_version = value_text(object, "apiVersion"),
            .kind = value_text(object, "kind"),
            .namespace = text_or(value_text(object, "metadata.namespace"), around->namespace),
            .name = value_text(object, "metadata.name"),
        };
        if (!is_dns_label(delivery->namespace))
            delivery->namespace = NULL;
    }
}
