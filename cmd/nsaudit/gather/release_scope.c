#include "cmd/nsaudit/gather/release_scope.h"

#include "cmd/nsaudit/model/well_known.h"
#include "common/base/log.h"
#include "common/kube/helm.h"

static const char *key_of(struct arena *arena, struct object_ref id)
{
    return text_format(arena, "%s/%s", id.kind, object_key(arena, id.namespace, id.name));
}

static void record(struct arena *arena, struct membership *membership, struct map *map,
                   const struct helm_release *release, const struct documents *documents)
{
    char *install = text_copy(arena, object_key(arena, release->namespace, release->name));
    FOR_EACH (document, documents) {
        struct object_ref *id = NEW(arena, struct object_ref);
        *id = object_ref_of(arena, NULL, document->object);
        id->namespace = kind_is_cluster_wide(id->kind)
                            ? NULL
                            : text_copy(arena, text_or(id->namespace, release->namespace));
        map_set(arena, map, key_of(arena, *id), install);
        if (id->namespace && !text_equal(id->namespace, membership->scope.namespace))
            map_set(arena, &membership->outposts, object_key(arena, id->kind, id->namespace), id);
    }
}

static bool load_release(struct run *run, struct client *client, struct membership *membership,
                         const struct helm_revision *revision, int *status, struct error *err)
{
    static const char *const skip[] = {SKIP_SCHEMAS, NULL};
    struct arena *scratch = arena_new();
    const struct helm_release *release = helm_release_load(
        scratch, client, revision, HELM_MANIFEST | HELM_HOOKS | HELM_CRD_FILES, skip, status, err);
    if (release) {
        record(run->arena, membership, &membership->recorded, release, &release->objects);
        record(run->arena, membership, &membership->crds, release, &release->crds);
        FOR_EACH (hook, &release->hooks)
            record(run->arena, membership, &membership->recorded, release, &hook->objects);
    }
    arena_free(scratch);
    return release != NULL;
}

/* Helm's marks on the objects say nearly as much, so a failure here costs little. */
static void load_all_releases(struct run *run, struct client *client, struct membership *membership)
{
    const struct helm_history *history =
        helm_history_start(run->arena, client, membership->scope.namespace, NULL);
    kube_wait(client);
    FOR_EACH (revision, history) {
        struct error err;
        int status;
        if (revision == helm_latest(history, revision->namespace, revision->name, NULL) &&
            !text_equal(revision->status, "uninstalled") &&
            !load_release(run, client, membership, revision, &status, &err))
            log_at(LOG_DECISIONS, "going by Helm's annotations alone: %s", err.message);
    }
}

bool membership_load(struct run *run, struct client *client, struct membership *membership)
{
    struct scope scope = membership->scope;
    if (!scope.release) {
        if (scope.namespace)
            load_all_releases(run, client, membership);
        return true;
    }
    struct error err;
    int status;
    const struct helm_history *history =
        helm_history_load(run->arena, client, scope.namespace, scope.release, &status, &err);
    if (history &&
        load_release(run, client, membership,
                     helm_latest(history, scope.namespace, scope.release, NULL), &status, &err))
        return true;
    return run_fail_request(run, status, err.message, "read the release");
}

void membership_apply(struct arena *arena, const struct membership *membership,
                      struct object *object, const struct value *body)
{
    const char *release = object_annotation(body, "meta.helm.sh/release-name"),
               *home = object_annotation(body, "meta.helm.sh/release-namespace");
    struct arena *scratch = arena_new();
    const char *key = key_of(scratch, object->id);
    const char *recorded = map_get(&membership->recorded, key);
    object->from_crds_directory = !release && map_has(&membership->crds, key);
    object->is_helm_managed = (release && home) || recorded;
    struct scope scope = membership->scope;
    /* What an install elsewhere has taken over is still needed by the release that recorded it. */
    bool is_taken = recorded && !text_equal(home, scope.namespace);
    object->install = release && home && !is_taken
                          ? object_key(arena, home, release)
                          : text_or(recorded, map_get(&membership->crds, key));

    if (scope.release)
        object->in_scope =
            text_equal(object->install, object_key(scratch, scope.namespace, scope.release));
    else
        object->in_scope = !scope.namespace || text_equal(object->id.namespace, scope.namespace) ||
                           text_equal(text_before(scratch, object->install, "/"), scope.namespace);
    arena_free(scratch);
}
