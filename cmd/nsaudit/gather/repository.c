/*
 * Finds the roots of a repository. What Flux or Argo CD installs is known only once the root that
 * holds their objects is rendered, so this goes in waves: first the roots that install others, then
 * what those install, and so on. Whatever no wave has read is at last a root of its own.
 */
#include "cmd/nsaudit/gather/gather.h"
#include "cmd/nsaudit/gather/render.h"
#include "cmd/nsaudit/gather/root_plan.h"
#include "cmd/nsaudit/gather/root_render.h"
#include "cmd/nsaudit/gather/tree.h"
#include "cmd/nsaudit/model/model.h"
#include "common/base/file.h"
#include "common/base/signals.h"
#include "common/data/json.h"

enum {
    /* A chart could install itself with new values for ever. */
    MOST_WAVES = 20
};

struct search {
    struct arena *arena;
    struct repository *repository;
    struct inventory *inventory;
    struct workshop workshop;
    const char *namespace; /* of -n, or NULL */

    struct map own_sources;  /* the names and URLs under which this repository is known */
    struct map delivering;   /* the files that hold a delivery from this repository */
    struct map claimed;      /* the paths that those deliveries read, as they are written */
    struct map planned;      /* each delivery's key, to its root */
    struct map delivered;    /* each path, to the first root that reads it for a delivery */
    struct map taken;        /* the paths that any root reads */
    struct found_roots wave; /* planned, and not yet rendered */
};

/* Every repository has a top, so that path alone does not show which one is meant. */
static const char *directory_of(struct search *search, const struct delivery *delivery)
{
    struct arena *arena = search->arena;
    const struct tree *tree = &search->repository->tree;
    const char *path = delivery->path ? tree_resolve(arena, tree, ".", delivery->path).path : NULL;
    if (!path || !file_is_directory(tree_open_path(arena, tree, path)))
        return NULL;
    if (text_equal(path, "."))
        return map_has(&search->own_sources, delivery->source) ? path : NULL;
    map_add_key(arena, &search->own_sources, text_or(delivery->source, ""));
    return path;
}

static bool is_left_out(const struct search *search, const char *directory)
{
    return directory && !map_has(&search->repository->tree.directories, directory);
}

static struct deliveries deliveries_of(const struct search *search, const struct document *document,
                                       const struct root *root)
{
    struct surroundings around = {
        .arena = search->arena,
        .tree = &search->repository->tree,
        .beside = &root->documents,
        .everywhere = &search->inventory->documents,
        .namespace = root->namespace,
    };
    struct deliveries deliveries = {0};
    deliveries_read(&around, document->object, &deliveries);
    return deliveries;
}

/* Deliveries with the same key install the same objects in the same cluster. */
static const char *delivery_key(struct arena *arena, const struct delivery *delivery,
                                const char *path)
{
    const struct helm_inputs *helm = &delivery->helm;
    struct value *key = value_new(arena, VALUE_ARRAY);
    const char *texts[] = {
        delivery->by.kind,   text_or(path, object_ref_format(arena, delivery->by)),
        delivery->chart,     delivery->cluster,
        delivery->namespace, helm->release,
        delivery->include,   delivery->exclude,
        delivery->doubt,     delivery->recurses ? "recurses" : "",
    };
    FOR_EACH_IN (text, texts)
        value_put_text(arena, key, NULL, text_or(*text, ""));
    value_put_copy(arena, key, NULL, delivery->overlay);
    value_put_strings(arena, key, NULL, &helm->value_files);
    value_put_strings(arena, key, NULL, &helm->values);
    value_put_strings(arena, key, NULL, &helm->flags);
    FOR_EACH (variable, &delivery->variables.values) {
        value_put_text(arena, key, NULL, variable->key);
        value_put_text(arena, key, NULL, variable->value);
    }
    return json_format(arena, key);
}

static void add_to_wave(struct search *search, struct found_root *found)
{
    FOR_EACH (path, &found->reads) {
        map_add_key(search->arena, &search->taken, *path);
        if (found->delivery && !map_has(&search->delivered, *path))
            map_set(search->arena, &search->delivered, *path, found);
    }
    VEC_ADD(search->arena, &search->wave, found);
}

static void add_entry(struct search *search, struct found_root *found)
{
    add_to_wave(search, found);
    VEC_ADD(search->arena, &search->repository->entries, found);
}

/* A rendered object has no line, so this looks for the object in the files of its root. */
static struct location locate_object(const struct search *search, const struct found_root *holder,
                                     struct object_ref object)
{
    FOR_EACH (path, &holder->reads) {
        const struct manifest_file *file = map_get(&search->inventory->manifests, *path);
        if (!file)
            continue;
        FOR_EACH (document, &file->documents)
            if (text_equal(value_text(document->object, "kind"), object.kind) &&
                text_equal(value_text(document->object, "metadata.name"), object.name))
                return document_location(document, NULL);
    }
    return (struct location){.file = root_file(search->arena, &holder->root)};
}

static struct found_root *root_for(struct search *search, const struct found_root *holder,
                                   const struct delivery *delivery, const char *directory)
{
    const char *key = delivery_key(search->arena, delivery, directory);
    struct found_root *found = map_get(&search->planned, key);
    if (found)
        return found;
    found = plan_delivery(search->inventory, delivery, directory);
    found->delivered_at = locate_object(search, holder, delivery->by);
    if (value_get(delivery->overlay, "namespace"))
        found->root.namespace_forced_by = found->delivered_at.file;
    map_set(search->arena, &search->planned, key, found);
    add_to_wave(search, found);
    return found;
}

static void add_children(struct search *search, struct found_root *parent)
{
    FOR_EACH (document, &parent->root.documents) {
        struct deliveries deliveries = deliveries_of(search, document, &parent->root);
        FOR_EACH (delivery, &deliveries) {
            const char *directory = directory_of(search, delivery);
            if (!is_left_out(search, directory))
                VEC_ADD(search->arena, &parent->children,
                        root_for(search, parent, delivery, directory));
        }
    }
}

static void run_waves(struct search *search)
{
    for (int count = 0; search->wave.count && !signal_received(); count++) {
        struct found_roots wave = search->wave;
        search->wave = (struct found_roots){0};
        FOR_EACH (found, &wave) {
            if (count < MOST_WAVES)
                break;
            (*found)->state = ROOT_FAILED;
            (*found)->why = "too many roots install one another on the way to it";
        }
        roots_render(&search->workshop, &wave);
        FOR_EACH (found, &wave)
            if ((*found)->state == ROOT_READ)
                add_children(search, *found);
    }
}

/* A delivery that installs its own file, as Flux's bootstrap does, is where a cluster starts. */
static void note_written_delivery(struct search *search, const struct found_root *holder,
                                  const struct delivery *delivery)
{
    const char *directory = directory_of(search, delivery);
    if (!directory || is_left_out(search, directory))
        return;
    map_add_key(search->arena, &search->delivering, holder->path);
    const struct found_root *planned = plan_delivery(search->inventory, delivery, directory);
    FOR_EACH (path, &planned->reads)
        map_add_key(search->arena, &search->claimed, *path);
    if (strings_contain(&planned->reads, holder->path))
        VEC_ADD(search->arena, &search->repository->entries,
                root_for(search, holder, delivery, directory));
}

static void note_written_deliveries(struct search *search)
{
    FOR_EACH (file, &search->inventory->manifests) {
        struct strings *files = NEW(search->arena, struct strings);
        VEC_ADD(search->arena, files, file->key);
        const struct found_root *holder = plan_files(search->inventory, file->key, files, NULL);
        FOR_EACH (document, &holder->root.documents) {
            struct deliveries deliveries = deliveries_of(search, document, &holder->root);
            FOR_EACH (delivery, &deliveries)
                note_written_delivery(search, holder, delivery);
        }
    }
}

static bool may_deliver(const struct search *search, const struct found_root *found)
{
    if (found->root.chart)
        return chart_may_deliver(search->inventory, found->path);
    FOR_EACH (path, &found->reads)
        if (map_has(&search->delivering, *path))
            return true;
    return false;
}

/* Which of the roots that nothing installs are wanted now. */
enum turn {
    THOSE_THAT_DELIVER,
    ALL_THE_REST
};

static bool is_free(const struct search *search, const char *path, enum turn turn)
{
    if (map_has(&search->taken, path) || map_has(&search->inventory->included, path))
        return false;
    return turn == ALL_THE_REST || !map_has(&search->claimed, path);
}

static void offer_entry(struct search *search, struct found_root *found, enum turn turn)
{
    if (turn == ALL_THE_REST || may_deliver(search, found))
        add_entry(search, found);
}

/* A directory's files are one root, but "prod.yaml" and "dev.yaml" may each start a cluster. */
static struct map group_free_files(const struct search *search, enum turn turn)
{
    struct arena *arena = search->arena;
    struct map groups = {0};
    FOR_EACH (entry, &search->inventory->manifests) {
        const struct manifest_file *file = entry->value;
        if (file->failure || !is_free(search, entry->key, turn))
            continue;
        const char *path = path_directory(arena, entry->key);
        if (map_has(&search->delivering, entry->key) &&
            !text_equal(environment_of(arena, entry->key), environment_of(arena, path)))
            path = entry->key;
        struct strings *files = MAP_ENSURE(arena, &groups, path, struct strings);
        VEC_ADD(arena, files, entry->key);
    }
    return groups;
}

static void add_free_roots(struct search *search, enum turn turn)
{
    struct inventory *inventory = search->inventory;
    const struct map *const directories[] = {&inventory->charts, &inventory->kustomizations};
    FOR_EACH_IN (map, directories)
        FOR_EACH (entry, *map)
            if (is_free(search, entry->key, turn))
                offer_entry(search, plan_directory(inventory, entry->key, search->namespace), turn);
    struct map groups = group_free_files(search, turn);
    FOR_EACH (group, &groups)
        offer_entry(search, plan_files(inventory, group->key, group->value, search->namespace),
                    turn);
}

/* Kustomizations that name each other are all bases, so no other step would report them. */
static void add_unreached_bases(struct search *search)
{
    FOR_EACH (entry, &search->inventory->kustomizations)
        if (!map_has(&search->taken, entry->key))
            add_entry(search, plan_directory(search->inventory, entry->key, search->namespace));
}

static bool leads_to(struct arena *arena, const struct found_root *from,
                     const struct found_root *to, struct map *seen)
{
    if (!map_add_key(arena, seen, address_key(arena, from)))
        return false;
    FOR_EACH (child, &from->children)
        if (*child == to || leads_to(arena, *child, to, seen))
            return true;
    return false;
}

static bool is_delivered_whole(const struct search *search, const struct found_root *entry)
{
    FOR_EACH (path, &entry->reads)
        if (!map_has(&search->delivered, *path))
            return false;
    return true;
}

/* A template or a patch can hide until a later wave that something installs an entry. */
static void drop_delivered_entries(struct search *search)
{
    struct found_roots kept = {0};
    FOR_EACH (each, &search->repository->entries) {
        struct found_root *entry = *each;
        struct found_root *delivered =
            entry->delivery ? NULL : map_get(&search->delivered, entry->reads.items[0]);
        if (!delivered || !is_delivered_whole(search, entry))
            VEC_ADD(search->arena, &kept, entry);
        else if (leads_to(search->arena, entry, delivered, &(struct map){0}))
            VEC_ADD(search->arena, &kept, delivered);
    }
    search->repository->entries = kept;
}

/* A file that a kustomization names may be a patch or data, so Kustomize judges that one. */
static void add_unread_files(struct search *search)
{
    struct arena *arena = search->arena;
    struct repository *repository = search->repository;
    FOR_EACH (entry, &search->inventory->manifests) {
        const struct manifest_file *file = entry->value;
        if (!file->failure || !is_free(search, entry->key, ALL_THE_REST))
            continue;
        struct found_root *broken = NEW(arena, struct found_root);
        *broken =
            (struct found_root){.path = entry->key, .state = ROOT_FAILED, .why = file->failure};
        VEC_ADD(arena, &repository->entries, broken);
    }
    FOR_EACH (path, &search->inventory->other_files)
        if (is_free(search, *path, ALL_THE_REST))
            VEC_ADD(arena, &repository->skipped_files,
                    tree_open_path(arena, &repository->tree, *path));
}

bool read_repository(struct run *run, const struct audit_options *options, struct scratch *scratch,
                     struct repository *repository)
{
    struct arena *arena = run->arena;
    const char *top = options->repositories.items[0];
    struct error err;
    if (!tree_list(arena, top, &options->excludes, &repository->tree, &err))
        return run_fail(run, &BAD_INPUT, "%s", err.message);
    struct search search = {
        .arena = arena,
        .repository = repository,
        .inventory = inventory_take(arena, &repository->tree),
        .workshop = {.arena = arena, .tree = &repository->tree, .scratch = scratch},
        .namespace = run->connection_flags.namespace,
    };
    map_add_key(arena, &search.own_sources, "flux-system");
    note_written_deliveries(&search);
    add_free_roots(&search, THOSE_THAT_DELIVER);
    run_waves(&search);
    add_free_roots(&search, ALL_THE_REST);
    run_waves(&search);
    add_unreached_bases(&search);
    run_waves(&search);
    drop_delivered_entries(&search);
    add_unread_files(&search);
    if (signal_received())
        return false;
    if (!repository->entries.count)
        return run_fail(run, &BAD_INPUT, "%s holds no chart, kustomization or manifest", top);
    return true;
}
