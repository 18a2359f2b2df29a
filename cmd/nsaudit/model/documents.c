/* Turns manifests into an index, and puts each object in the namespace where it would land. */
#include "cmd/nsaudit/model/model.h"
#include "cmd/nsaudit/model/well_known.h"
#include "common/model/helm.h"

/* For inferring the install namespace: what runs there says more than what is merely put there. */
enum {
    OBJECT_VOTES = 1,
    REFERENCE_VOTES = 4,
    WORKLOAD_VOTES = 6,
};

/*
 * Helm names the template in a comment, and Helm 4 tells a post-renderer in an annotation. If the
 * template starts with its own "---", the comment stands before that line. So the search begins at
 * the end of `previous`, which is the object before this one in the same file, or NULL.
 */
static const char *template_of(struct arena *arena, const struct document *document,
                               const struct object *previous)
{
    /* The items of a List share one document. */
    if (previous && previous->file.document->start == document->start)
        return previous->file.template;
    size_t from = previous ? previous->file.document->end : 0;
    const char *found =
        helm_source_between(arena, document->source->text, from, document->object->span->start);
    /* A file under crds/ gets one comment for all its documents. */
    if (!found && previous && object_is_under_crds(previous))
        return previous->file.template;
    return text_or(found,
                   object_annotation(document->object, "postrenderer.helm.sh/postrender-filename"));
}

/* NULL if the path does not say, as in "crds/widgets.yaml". */
static const char *chart_of(struct arena *arena, const char *template)
{
    if (!template)
        return NULL;
    if (text_starts_with(template, "crds/") && helm_source_is_in_crds(template))
        return NULL;
    return text_before(arena, template, "/");
}

static void read_documents(struct object_index *index, const struct root *root)
{
    struct arena *arena = index->arena;
    const struct object *previous = NULL;
    FOR_EACH (document, &root->documents) {
        if (previous && previous->file.document->source != document->source)
            previous = NULL;
        const struct value *body = document->object;
        struct object *object = object_read_identity(arena, object_ref_of(arena, NULL, body), body);
        object_read_references(arena, object, body);
        object->in_scope = true;
        object->file.document = document;
        object->file.root = root;
        object->file.template = template_of(arena, document, previous);
        object->install = chart_of(arena, object->file.template);
        VEC_ADD(arena, &index->objects, object);
        previous = object;
    }
}

static const struct discovery *types_defined_by(struct arena *arena, const struct objects *objects)
{
    struct discovery *types = NEW(arena, struct discovery);
    types->arena = arena;
    FOR_EACH (object, objects)
        if (object_is(*object, "CustomResourceDefinition"))
            types_add_crd(types, (*object)->file.document->object);
    return types;
}

/* Returns the namespaced objects. The others lose their namespace, as they do in the API server. */
static struct objects clear_cluster_wide_namespaces(const struct object_index *index,
                                                    const struct objects *objects)
{
    struct objects namespaced = {0};
    FOR_EACH (each, objects) {
        struct object *object = *each;
        if (kind_is_cluster_wide(index->types, object->group, object->id.kind))
            object->id.namespace = NULL;
        else
            VEC_ADD(index->arena, &namespaced, object);
    }
    return namespaced;
}

struct namespace_votes {
    struct arena *arena;
    struct map votes;    /* a size_t for each namespace */
    struct map unplaced; /* "Kind/name" of each object that has no namespace */
};

static void vote(struct namespace_votes *tally, const char *namespace, size_t weight)
{
    if (!text_is_empty(namespace))
        *MAP_ENSURE(tally->arena, &tally->votes, namespace, size_t) += weight;
}

static const char *name_key(struct arena *arena, const char *kind, const char *name)
{
    return text_format(arena, "%s/%s", text_or(kind, ""), text_or(name, ""));
}

/* An object without a namespace lands in the install namespace, so references to it name that. */
static void vote_by_reference(struct namespace_votes *tally, const struct reference *reference)
{
    const char *target = name_key(tally->arena, reference->kind, reference->name);
    if (map_has(&tally->unplaced, target) && !has_trait(reference, AMBIGUOUS)) {
        vote(tally, reference->namespace, REFERENCE_VOTES);
        return;
    }
    if (!reference->implicit || reference->from->id.namespace)
        return;
    const struct well_known *known = well_known_find(reference->kind, reference->name);
    if (known && known->only_there)
        vote(tally, known->namespace, OBJECT_VOTES);
}

static const char *most_voted(const struct namespace_votes *tally)
{
    const char *winner = NULL;
    size_t most = 0;
    FOR_EACH (entry, &tally->votes) {
        const size_t *votes = entry->value;
        if (*votes > most) {
            winner = entry->key;
            most = *votes;
        }
    }
    return winner;
}

/* NULL if the input names no namespace. */
static const char *infer_install_namespace(struct arena *arena, const struct objects *objects,
                                           const struct objects *namespaced)
{
    struct namespace_votes tally = {.arena = arena};
    FOR_EACH (each, namespaced) {
        const struct object_ref *id = &(*each)->id;
        if (text_is_empty(id->namespace))
            map_set(arena, &tally.unplaced, name_key(arena, id->kind, id->name), NULL);
        vote(&tally, id->namespace, (*each)->runs_pods ? WORKLOAD_VOTES : OBJECT_VOTES);
    }
    FOR_EACH (object, objects)
        FOR_EACH (reference, &(*object)->references)
            vote_by_reference(&tally, *reference);
    return most_voted(&tally);
}

static void place_objects(struct object_index *index, struct root *root,
                          const struct objects *objects)
{
    struct arena *arena = index->arena;
    struct objects namespaced = clear_cluster_wide_namespaces(index, objects);
    const char *inferred = NULL;
    if (!root->namespace) {
        inferred = infer_install_namespace(arena, objects, &namespaced);
        root->namespace = text_or(inferred, "default");
        root->namespace_is_inferred = true;
    }
    FOR_EACH (each, &namespaced) {
        struct object *object = *each;
        if (!text_is_empty(object->id.namespace))
            continue;
        object->id.namespace = root->namespace;
        if (inferred)
            VEC_ADD(arena, &index->placed_by_guess, object);
    }
}

/* One chart that two roots render is two installs. */
static void name_install(struct arena *arena, struct map *installs, struct root *root,
                         const struct objects *objects)
{
    FOR_EACH (each, objects) {
        struct object *object = *each;
        if (!object->install)
            continue;
        if (!map_has(installs, object->install))
            map_set(arena, installs, object->install, root);
        if (map_get(installs, object->install) != root)
            object->install = text_format(arena, "%s (%s/%s)", object->install, root->namespace,
                                          text_or(root->release, object->install));
    }
}

static struct object_index *unlinked_index(struct arena *arena, const struct roots *roots)
{
    struct object_index *index = NEW(arena, struct object_index);
    index->arena = arena;
    FOR_EACH (root, roots)
        read_documents(index, *root);
    index->types = types_defined_by(arena, &index->objects);

    struct map installs = {0};
    size_t first = 0;
    FOR_EACH (root, roots) {
        struct objects own = {.count = (*root)->documents.count};
        own.items = own.count ? &index->objects.items[first] : NULL;
        place_objects(index, *root, &own);
        name_install(arena, &installs, *root, &own);
        first += own.count;
    }
    return index;
}

struct object_index *index_of_root(struct arena *arena, struct root *root)
{
    struct object_index *index = unlinked_index(arena, &(struct roots){.items = &root, .count = 1});
    index->install_namespace = root->namespace;
    index->namespace_is_inferred = root->namespace_is_inferred;
    index_link(index);
    return index;
}

struct object_index *index_of_roots(struct arena *arena, const struct roots *roots)
{
    struct object_index *index = unlinked_index(arena, roots);
    index->has_many_roots = true;
    index_link(index);
    return index;
}

struct object_index *index_of_documents(struct arena *arena, const struct documents *documents,
                                        const char *install_namespace)
{
    struct root *root = NEW(arena, struct root);
    *root = (struct root){.namespace = install_namespace, .documents = *documents};
    return index_of_root(arena, root);
}
