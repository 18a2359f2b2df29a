/* Any Flux or Argo CD object can be read, and gives a renderer no namespace that is a flag. */
#include "cmd/nsaudit/model/delivery.h"
#include "tests/fuzz/fuzz.h"

FUZZ(arena, text, length)
{
    struct documents documents = documents_in(arena, text, length);
    struct tree tree = {0};
    map_add_key(arena, &tree.directories, "apps/web");
    struct surroundings around = {
        .arena = arena,
        .tree = &tree,
        .beside = &documents,
        .everywhere = &documents,
    };
    struct deliveries deliveries = {0};
    FOR_EACH (document, &documents)
        deliveries_read(&around, document->object, &deliveries);
    FOR_EACH (delivery, &deliveries) {
        assert(!text_starts_with(delivery->namespace, "-"));
        variables_fill(arena, &delivery->variables, text);
    }
    struct variables none = {.is_partial = true};
    assert(text_equal(variables_fill(arena, &none, text), text));
}
