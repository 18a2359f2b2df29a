#include "cmd/nsaudit/gather/release_scope.h"

#include "cmd/nsaudit/model/model.h"
#include "common/base/log.h"
#include "common/kube/edit.h"
#include "common/kube/helm.h"

static const char *key_of(struct arena *arena, struct object_ref id)
{
    return text_format(arena, "%s/%s", id.kind, object_key(arena, id.namespace, id.name));
}

static void add_objects(struct arena *arena, struct release_scope *releases, struct map *installs,
                        const struct helm_release *release, const struct documents *documents)
{
    char *install = text_copy(arena, object_key(arena, release->namespace, release->name));
    FOR_EACH (document, documents) {
        struct object_ref *id = NEW(arena, struct object_ref);
        *id = object_ref_of(arena, NULL, document->object);
        const char *group = api_version_group(arena, id->api_version);
        if (kind_is_cluster_wide(releases->types, group, id->kind))
            id->namespace = NULL;
        else
            id->namespace = text_copy(arena, text_or(id->namespace, release->namespace));
        map_set(arena, installs, key_of(arena, *id), install);
        if (id->namespace && !text_equal(id->namespace, releases->scope.namespace))
            map_set(arena, &releases->other_namespaces, object_key(arena, id->kind, id->namespace),
                    id);
    }
}

static bool load_revision(struct arena *arena, struct client *client,
                          struct release_scope *releases, const struct helm_revision *revision,
                          struct failure *failure)
{
    static const char *const skip[] = {SKIP_SCHEMAS, NULL};
    struct arena *scratch = arena_new();
    const struct helm_release *release =
        helm_release_load(scratch, client, revision, HELM_MANIFEST | HELM_HOOKS | HELM_CRD_FILES,
                          skip, &failure->status, &failure->err);
    if (release) {
        add_objects(arena, releases, &releases->recorded, release, &release->objects);
        add_objects(arena, releases, &releases->crds, release, &release->crds);
        FOR_EACH (hook, &release->hooks)
            add_objects(arena, releases, &releases->recorded, release, &hook->objects);
    }
    arena_free(scratch);
    return release != NULL;
}

/* Helm's annotations on the objects say nearly as much, so a failure here costs little. */
static void load_all_releases(struct arena *arena, struct client *client,
                              struct release_scope *releases)
{
    const struct helm_history *history =
        helm_history_start(arena, client, releases->scope.namespace, NULL);
    kube_wait(client);
    struct helm_revisions latest = helm_latest_revisions(arena, history);
    FOR_EACH (each, &latest) {
        const struct helm_revision *revision = *each;
        if (helm_revision_is_uninstalled(revision))
            continue;
        /* A release that has changed its storage driver can leave old revisions behind. */
        if (revision != helm_latest(history, revision->namespace, revision->name, NULL))
            continue;
        struct failure failure;
        if (!load_revision(arena, client, releases, revision, &failure))
            log_at(LOG_DECISIONS, "going by Helm's annotations alone: %s", failure.err.message);
    }
}

static bool load_named_release(struct arena *arena, struct client *client,
                               struct release_scope *releases, struct failure *failure)
{
    struct audit_scope scope = releases->scope;
    const struct helm_history *history = helm_history_load(
        arena, client, scope.namespace, scope.release, &failure->status, &failure->err);
    if (!history)
        return false;
    const struct helm_revision *latest = helm_latest(history, scope.namespace, scope.release, NULL);
    return load_revision(arena, client, releases, latest, failure);
}

bool release_scope_load(struct run *run, struct client *client, struct release_scope *releases)
{
    if (releases->scope.release) {
        struct failure failure;
        if (!load_named_release(run->arena, client, releases, &failure))
            return run_fail_request(run, failure.status, failure.err.message, "read the release");
    } else if (releases->scope.namespace) {
        load_all_releases(run->arena, client, releases);
    }
    return true;
}

static bool is_in_scope(struct arena *scratch, struct audit_scope scope,
                        const struct object *object)
{
    if (scope.release)
        return text_equal(object->install, object_key(scratch, scope.namespace, scope.release));
    if (!scope.namespace || text_equal(object->id.namespace, scope.namespace))
        return true;
    return text_equal(text_before(scratch, object->install, "/"), scope.namespace);
}

void release_scope_apply(struct arena *arena, const struct release_scope *releases,
                         struct object *object, const struct value *body)
{
    struct arena *scratch = arena_new();
    const char *key = key_of(scratch, object->id);
    const char *recorded_by = map_get(&releases->recorded, key);
    const char *crd_of = map_get(&releases->crds, key);
    const char *name = object_annotation(body, HELM_RELEASE_NAME_ANNOTATION);
    const char *namespace = object_annotation(body, HELM_RELEASE_NAMESPACE_ANNOTATION);
    bool is_annotated = name && namespace;
    /* What an install elsewhere has taken over is still needed by the release that recorded it. */
    bool is_claimed_elsewhere = recorded_by && !text_equal(namespace, releases->scope.namespace);

    object->live.from_crds_directory = crd_of && !name;
    object->live.is_helm_managed = is_annotated || recorded_by;
    if (is_annotated && !is_claimed_elsewhere)
        object->install = helm_owner_key(arena, body);
    else
        object->install = text_or(recorded_by, crd_of);
    object->in_scope = is_in_scope(scratch, releases->scope, object);
    arena_free(scratch);
}
