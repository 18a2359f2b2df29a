/* Reads the cluster into a rescue_state and its backup, and changes nothing. */
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/judge/rescue.h"

struct kube_request request_by_id(struct arena *arena, const struct object_id *id,
                                  const char *accept)
{
    return kube_get_request(arena, &id->type, id->namespace, id->name, accept);
}

struct kube_reply get_by_id(struct arena *arena, struct client *client, const struct object_id *id,
                            const char *accept)
{
    struct kube_request request = request_by_id(arena, id, accept);
    return kube_fetch(arena, client, &request);
}

const char *read_cluster_uid(struct run *run, struct cluster *cluster)
{
    struct object_id id = {.type = NAMESPACES, .name = "kube-system"};
    struct kube_reply reply = get_by_id(cluster->arena, cluster->client, &id, ACCEPT_METADATA);
    if (kube_ok(&reply))
        return text_or(value_text(reply.body, "metadata.uid"), "");
    run_fail_request(run, reply.status, reply.message,
                     "read the namespace kube-system, which tells clusters apart");
    return NULL;
}

bool rescue_read_cluster(struct run *run, struct cluster *cluster, struct rescue_state *state,
                         struct findings *findings)
{
    state->crd_list = crd_list_load(run, cluster);
    if (!state->crd_list)
        return false;
    state->graph = list_all_objects(run, cluster, NULL, findings);
    return state->graph != NULL;
}

bool rescue_choose_crds(struct run *run, struct cluster *cluster, const struct crd_choice *choice,
                        struct rescue_state *state, struct findings *findings)
{
    struct strings names;
    if (!crd_choice_names(run, state->crd_list, choice, &names))
        return false;
    struct crd_entries chosen = {0};
    struct error err;
    if (!choose_named_crds(state, &names, &chosen, &err))
        return run_fail(run, &USAGE, "%s", err.message);
    if (has_other_terminating_crd(state)) {
        const struct operator_index *roles =
            operator_index_load(cluster, &(struct resources){0}, findings);
        choose_related_crds(state, roles, &chosen, findings);
    }
    /* Two rescues at once then lock the CRDs in the same order, so that one of them gets all. */
    strings_sort(&state->backup->crds);
    check_narrowing(state, &chosen, findings);
    return true;
}

struct resource_reader {
    struct rescue_state *state;
    const struct rescued_crd *crd;
    struct resource type;
};

static void on_resource(void *context, const struct value *live)
{
    const struct resource_reader *reader = context;
    note_resource(reader->state, reader->crd, &reader->type, live);
}

static bool list_version(struct client *client, struct rescue_state *state,
                         const struct rescued_crd *crd, const char *version,
                         struct failure *failure)
{
    static const char *const skip_nothing[] = {NULL};
    struct arena *scratch = arena_new();
    struct resource_reader reader = {
        .state = state,
        .crd = crd,
        .type = crd_resource(&crd->spec, version),
    };
    struct query query = {.resource = &reader.type, .skip = skip_nothing};
    const struct listing *listing = list_start(scratch, client, &query, on_resource, &reader);
    kube_wait(client);
    bool is_listed = !listing->failure;
    failure->status = listing->status;
    error_format(&failure->err, "%s", text_or(listing->failure, ""));
    arena_free(scratch);
    return is_listed;
}

bool rescue_list_resources(struct client *client, struct rescue_state *state,
                           const struct rescued_crd *crd, struct failure *failure)
{
    forget_resources(state, crd);
    /* The storage version needs no conversion, unless the resources are still in an older one. */
    const char *first = crd->spec.resource.version;
    if (list_version(client, state, crd, first, failure))
        return true;
    FOR_EACH (version, &crd->spec.served_versions) {
        if (failure->status < 500)
            return false;
        if (text_equal(*version, first))
            continue;
        if (list_version(client, state, crd, *version, failure))
            return true;
    }
    return false;
}

static bool read_crd(struct run *run, struct client *client, struct rescue_state *state,
                     struct rescued_crd *crd)
{
    struct object_id id = rescued_crd_id(crd);
    struct kube_reply reply = get_by_id(state->arena, client, &id, NULL);
    if (kube_says_absent(&reply)) {
        note_crd(state, crd, NULL);
        return true;
    }
    if (!kube_ok(&reply))
        return run_fail_request(run, reply.status, reply.message, "read the CRD");
    note_crd(state, crd, reply.body);

    struct failure failure;
    if (!rescue_list_resources(client, state, crd, &failure))
        return run_fail_request(run, failure.status, failure.err.message,
                                text_format(state->arena, "list the resources of %s", crd->name));
    return true;
}

struct dependent_reader {
    struct backup *backup;
    const struct resource *type;
    const struct map *rescued_uids;
    struct failure *failure;
};

static void on_dependent(void *context, const struct kube_reply *reply)
{
    const struct dependent_reader *reader = context;
    if (kube_ok(reply))
        record_dependent(reader->backup, reader->type, reply->body, reader->rescued_uids);
    else if (!kube_says_absent(reply))
        failure_from(reader->failure, reply);
}

/* The graph has neither whole owner references nor field managers, so each is read again. */
static bool read_dependents(struct run *run, struct client *client, struct rescue_state *state)
{
    struct arena *arena = state->arena;
    struct map uids = rescued_uids(state);
    struct objects dependents = dependents_of_uids(state, &uids);
    struct failure failure = {0};
    FOR_EACH (each, &dependents) {
        const struct object *object = *each;
        struct dependent_reader *reader = NEW(arena, struct dependent_reader);
        *reader = (struct dependent_reader){
            .backup = state->backup,
            .type = &object->kind->resource,
            .rescued_uids = &uids,
            .failure = &failure,
        };
        struct object_id id = object_id_in_graph(object);
        struct kube_request request = request_by_id(arena, &id, ACCEPT_METADATA);
        kube_send(client, &request, on_dependent, reader);
    }
    kube_wait(client);
    if (!text_is_empty(failure.err.message))
        return run_fail_request(run, failure.status, failure.err.message, "read a dependent");
    return true;
}

bool rescue_read_objects(struct run *run, struct client *client, struct rescue_state *state)
{
    note_crd_names(state);
    FOR_EACH (crd, &state->crds)
        if (!read_crd(run, client, state, crd))
            return false;
    note_terminating_namespaces(state);
    if (!read_dependents(run, client, state))
        return false;
    note_detached_dependents(state);
    note_volumes(state);
    return true;
}

void rescue_read_volumes(struct client *client, const struct rescue_state *state,
                         struct findings *findings)
{
    struct arena *scratch = arena_new();
    FOR_EACH (entry, &state->backup->volumes) {
        const struct retained_volume *volume = entry->value;
        arena_reset(scratch);
        struct kube_reply reply =
            get_by_id(scratch, client, retained_volume_id(scratch, volume), NULL);
        check_retained_volume(state, volume, kube_says_absent(&reply),
                              value_text(reply.body, "status.phase"), findings);
    }
    arena_free(scratch);
}
