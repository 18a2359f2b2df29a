#include "tests/unit/crdorphans/rescue_fixture.h"

static const struct resource custom_types[] = {
    {"x.io", "v1", "ws", "W", true},
    {"x.io", "v1", "ts", "T", true},
    {"y.io", "v1", "vs", "V", true},
};
static const struct resource *const built_in_types[] = {
    &CRDS,          &NAMESPACES, &CONFIG_MAPS,   &STATEFUL_SETS,         &PODS,
    &VOLUME_CLAIMS, &VOLUMES,    &CLUSTER_ROLES, &CLUSTER_ROLE_BINDINGS, &DEPLOYMENTS,
};

static const struct resource *type_of(const char *key)
{
    const char *kind = text_before(scratch(), key, "/");
    FOR_EACH_IN (type, custom_types)
        if (text_equal(type->kind, kind))
            return type;
    FOR_EACH_IN (type, built_in_types)
        if (text_equal((*type)->kind, kind))
            return *type;
    cr_assert(text_equal(kind, "CRD"), "%s", key);
    return &CRDS;
}

static void put_type(struct value *object, const struct resource *type)
{
    value_put_text(scratch(), object, "apiVersion", resource_api_version(scratch(), type));
    value_put_text(scratch(), object, "kind", type->kind);
}

static void put_crd_spec(struct value *crd, const char *name)
{
    FOR_EACH_IN (type, custom_types) {
        if (!text_equal(resource_name(scratch(), type), name))
            continue;
        const char *spec = text_format(scratch(),
                                       "{group: %s, scope: Namespaced, names: {kind: %s, plural: "
                                       "%s}, versions: [{name: v1, served: true, storage: true}]}",
                                       type->group, type->kind, type->plural);
        value_put_copy(scratch(), crd, "spec", from_yaml(spec));
    }
}

static struct value *expanded(const char *key, const struct value *item)
{
    static const char *const shorthands[] = {"uid", "namespace", "deleted", "owners"};
    struct arena *arena = scratch();
    const struct resource *type = type_of(key);
    const char *name = text_after(key, "/");
    struct value *object = value_copy(arena, item);
    put_type(object, type);
    struct value *metadata = value_ensure(arena, object, "metadata");
    value_put_text(arena, metadata, "name", name);
    value_put_text(arena, metadata, "uid", text_or(value_text(item, "uid"), name));
    if (type->namespaced)
        value_put_text(arena, metadata, "namespace", text_or(value_text(item, "namespace"), "ns"));
    if (value_is_true(item, "deleted"))
        value_put_text(arena, metadata, "deletionTimestamp", "2020-01-01T00:00:00Z");
    struct value *references = value_put(arena, metadata, "ownerReferences", VALUE_ARRAY);
    FOR_EACH_ITEM (owner, value_get(item, "owners")) {
        struct value *reference = value_put(arena, references, NULL, VALUE_OBJECT);
        put_type(reference, type_of(owner->text));
        value_put_text(arena, reference, "name", text_after(owner->text, "/"));
        value_put_text(arena, reference, "uid", text_after(owner->text, "/"));
    }
    if (type == &CRDS)
        put_crd_spec(object, name);
    FOR_EACH_IN (shorthand, shorthands)
        value_remove(object, *shorthand);
    return object;
}

struct value *live_object(const char *key, const char *yaml)
{
    return expanded(key, from_yaml(yaml));
}

/* Maps "KIND/NAME" to the whole object. */
static struct value *objects_of(const char *cluster)
{
    const char *yaml = text_format(scratch(), "{Namespace/ns: {}, CRD/ws.x.io: {}, %s}", cluster);
    struct value *objects = value_new(scratch(), VALUE_OBJECT);
    FOR_EACH_MEMBER (item, from_yaml(yaml))
        if (value_is(item, VALUE_OBJECT))
            value_put_copy(scratch(), objects, item->key, expanded(item->key, item));
    return objects;
}

static const struct value *crd_named(const struct value *objects, const char *name)
{
    return value_get(objects, text_format(scratch(), "CRD/%s", name));
}

static void list_type(struct owner_graph *graph, const struct resource *type,
                      const struct value *objects)
{
    struct kind *kind = owner_graph_add_kind(graph, type);
    kind->listed = true;
    FOR_EACH_MEMBER (object, objects)
        if (type_of(object->key) == type)
            owner_graph_add(graph, kind, object);
}

static void list_cluster(struct rescue_state *state, const char *cluster)
{
    struct arena *arena = scratch();
    const struct value *objects = objects_of(cluster);
    struct discovery *discovery = NEW(arena, struct discovery);
    discovery->arena = arena;
    struct crd_list *crd_list = NEW(arena, struct crd_list);
    *crd_list = (struct crd_list){.arena = arena, .discovery = discovery};
    struct owner_graph *graph = NEW(arena, struct owner_graph);
    graph->arena = arena;
    FOR_EACH_IN (type, built_in_types)
        list_type(graph, *type, objects);
    FOR_EACH_IN (type, custom_types) {
        const struct value *crd = crd_named(objects, resource_name(arena, type));
        if (!crd)
            continue;
        crd_list_add(crd_list, crd);
        struct resource *served = NEW(arena, struct resource);
        *served = *type;
        discovery_add(discovery, served);
        list_type(graph, type, objects);
    }
    owner_graph_link(graph);
    state->graph = graph;
    state->crd_list = crd_list;
}

static struct rescue_state *state_of(struct backup *backup, bool is_resume, const char *cluster)
{
    struct rescue_state *state = NEW(scratch(), struct rescue_state);
    *state = rescue_state_new(backup, (struct rescue_scope){.is_resume = is_resume});
    list_cluster(state, cluster);
    return state;
}

struct rescue_state *rescue_looking_at(const char *cluster)
{
    struct backup *backup = NEW(scratch(), struct backup);
    *backup = (struct backup){
        .arena = scratch(), .format = BACKUP_OF_RESOURCES, .id = "ours", .cluster = "c"};
    return state_of(backup, false, cluster);
}

static void read_crd(struct rescue_state *state, struct rescued_crd *crd,
                     const struct value *objects)
{
    const struct value *live = crd_named(objects, crd->name);
    note_crd(state, crd, live);
    if (!live)
        return;
    forget_resources(state, crd);
    FOR_EACH_MEMBER (object, objects)
        if (text_equal(value_text(object, "kind"), crd->spec.resource.kind))
            note_resource(state, crd, &crd->spec.resource, object);
}

void read_into_backup(struct rescue_state *state, const char *cluster)
{
    const struct value *objects = objects_of(cluster);
    note_crd_names(state);
    FOR_EACH (crd, &state->crds)
        read_crd(state, crd, objects);
    note_terminating_namespaces(state);
    struct map uids = rescued_uids(state);
    struct objects dependents = dependents_of_uids(state, &uids);
    FOR_EACH (dependent, &dependents) {
        const struct resource *type = &(*dependent)->kind->resource;
        const char *key = text_format(scratch(), "%s/%s", type->kind, (*dependent)->name);
        record_dependent(state->backup, type, value_get(objects, key), &uids);
    }
    note_detached_dependents(state);
    note_volumes(state);
}

struct rescue_state *rescue_of(const char *cluster)
{
    struct rescue_state *state = rescue_looking_at(cluster);
    struct strings typed = strings_split(scratch(), "ws.x.io", ',');
    struct crd_entries chosen = {0};
    struct error err = {""};
    cr_assert(choose_named_crds(state, &typed, &chosen, &err), "%s", err.message);
    read_into_backup(state, cluster);
    return state;
}

struct rescue_state *resume_of(const char *cluster, const char *later)
{
    struct backup *written = rescue_of(cluster)->backup;
    written->revision = 1;
    const char *text = backup_format(scratch(), written);
    struct error err = {""};
    struct backup *backup = backup_parse(scratch(), "b.json", text, strlen(text), &err);
    cr_assert(backup, "%s", err.message);
    struct rescue_state *state = state_of(backup, true, later);
    read_into_backup(state, later);
    return state;
}

struct rescued_object *rescued_named(const struct rescue_state *state, const char *name)
{
    struct rescued_object *found = NULL;
    FOR_EACH (entry, &state->objects) {
        struct rescued_object *object = entry->value;
        if (text_equal(object->saved->id.name, name))
            found = object;
    }
    cr_assert(found, "%s is not in the backup", name);
    return found;
}

const char *codes_of(const struct findings *findings)
{
    struct strings codes = {0};
    FOR_EACH (finding, findings)
        VEC_ADD(scratch(), &codes,
                text_format(scratch(), "%s:%s", finding->type->code,
                            text_or(finding->object.name, "")));
    return joined(codes);
}

const char *words_of(const struct findings *findings)
{
    struct buf words = buf_new(scratch());
    FOR_EACH (finding, findings)
        buf_format(&words, "%s: %s [%s] %s $ %s\n", severity_name(finding->severity),
                   finding->message, joined(finding->details), text_or(finding->advice, ""),
                   text_or(finding->command, text_or(finding->accept.command, "none")));
    return buf_text(&words);
}

const struct operator_index *operators_from(const char *yaml)
{
    struct operator_index *index = NEW(scratch(), struct operator_index);
    index->arena = scratch();
    FOR_EACH_MEMBER (item, from_yaml(text_format(scratch(), "{%s}", yaml)))
        operator_index_add(index, type_of(item->key), expanded(item->key, item));
    return index;
}
