/* Any Flux or Argo CD object gives an inventory in which each entry names an object. */
#include "cmd/crdorphans/model/gitops.h"
#include "tests/fuzz/fuzz.h"

FUZZ(arena, text, length)
{
    static const struct resource types[] = {
        {.group = "kustomize.toolkit.fluxcd.io", .kind = "Kustomization"},
        {.group = FLUX_HELM_GROUP, .kind = FLUX_HELM_KIND},
        {.group = "argoproj.io", .kind = "Application"},
    };
    struct documents documents = documents_in(arena, text, length);
    FOR_EACH (document, &documents) {
        const struct gitops_marks *marks = gitops_marks_from(arena, document->object);
        FOR_EACH_IN (type, types) {
            assert(type_has_inventory(type));
            const struct inventory *inventory = inventory_from(arena, type, document->object);
            if (!inventory)
                continue;
            FOR_EACH (entry, inventory) {
                assert(entry->kind && entry->name);
                inventory_spares(inventory, entry->kind, marks);
            }
        }
    }
}
