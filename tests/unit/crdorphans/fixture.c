#include "tests/unit/crdorphans/fixture.h"

static const struct resource WS = {"x.io", "v1", "ws", "W", true};
static const struct resource *const types[] = {
    &CRDS,          &WS,      &NAMESPACES,    &CONFIG_MAPS, &STATEFUL_SETS, &PODS,
    &VOLUME_CLAIMS, &VOLUMES, &CLUSTER_ROLES,
};

static const char *api_version_of(const char *kind)
{
    FOR_EACH_IN (type, types)
        if (text_equal((*type)->kind, kind))
            return resource_api_version(scratch(), *type);
    return "gone.io/v1";
}

static void add_object(struct owner_graph *graph, const struct resource *type, struct value *item)
{
    struct arena *arena = scratch();
    struct value *metadata = value_ensure(arena, item, "metadata");
    value_put_text(arena, metadata, "name", text_after(item->key, "/"));
    value_put_text(arena, metadata, "uid", text_after(item->key, "/"));
    if (type->namespaced && !value_get(metadata, "namespace"))
        value_put_text(arena, metadata, "namespace", "ns");
    struct value *references = value_put(arena, metadata, "ownerReferences", VALUE_ARRAY);
    FOR_EACH_ITEM (owner, value_get(item, "owners")) {
        struct value *reference = value_put(arena, references, NULL, VALUE_OBJECT);
        const char *kind = text_before(arena, owner->text, "/");
        value_put_text(arena, reference, "apiVersion", api_version_of(kind));
        value_put_text(arena, reference, "kind", kind);
        value_put_text(arena, reference, "name", text_after(owner->text, "/"));
        value_put_text(arena, reference, "uid", text_after(owner->text, "/"));
    }
    struct kind *kind = owner_graph_add_kind(graph, type);
    owner_graph_add(graph, kind, item);
}

struct owner_graph *owner_graph_of(const char *yaml)
{
    struct owner_graph *graph = NEW(scratch(), struct owner_graph);
    graph->arena = scratch();
    struct value *items =
        from_yaml(text_format(scratch(), "{CustomResourceDefinition/ws.x.io: {}, %s}", yaml));
    FOR_EACH_IN (type, types) {
        owner_graph_add_kind(graph, *type)->listed = true;
        FOR_EACH_MEMBER (item, items)
            if (text_equal(text_before(scratch(), item->key, "/"), (*type)->kind))
                add_object(graph, *type, item);
    }
    owner_graph_link(graph);
    return graph;
}

struct documents documents_of(const char *yaml)
{
    struct documents documents = {0};
    struct error err = {""};
    const struct source *source = source_decode(scratch(), "f", yaml, strlen(yaml), &err);
    cr_assert(source && manifests_parse(scratch(), source, NULL, &documents, &err), "%s",
              err.message);
    return documents;
}

const char *fates_of(struct cascade *cascade)
{
    struct strings fates = {0};
    cascade_run(cascade);
    FOR_EACH (entry, &cascade->by_uid)
        VEC_ADD(scratch(), &fates,
                text_format(scratch(), "%s=%s", entry->key,
                            fate_name(cascade_fate(cascade, entry->key))));
    strings_sort(&fates);
    return strings_join(scratch(), &fates, " ");
}
