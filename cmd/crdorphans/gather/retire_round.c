/* One round of retire: all that its judge needs, and all that its backup must hold. */
#include "cmd/crdorphans/gather/backup.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/gather/retire.h"
#include "common/base/signals.h"
#include "common/kube/loader.h"

static void on_saved(void *context, const struct resource *type, const struct value *live)
{
    struct round *round = context;
    struct arena *arena = round->arena;
    struct retirement *retirement = round->retirement;
    if (type == &CRDS) {
        retirement_record(retirement, type, live);
        return;
    }
    const char *crd = resource_name(arena, type);
    struct finalizer_evidence *evidence = map_get(&round->evidence, crd);
    if (!evidence) {
        evidence = NEW(arena, struct finalizer_evidence);
        map_set(arena, &round->evidence, crd, evidence);
    }
    finalizer_evidence_add(arena, evidence, value_text_copy(arena, live, "metadata.namespace"),
                           value_at(live, "metadata.managedFields"));
    bool takes_all = !retirement->namespace || retirement->frees_namespace;
    if (takes_all || object_is_terminating(live))
        retirement_record(retirement, type, live);
}

static void read_operators(struct cluster *cluster, struct round *round)
{
    struct resources types = {0};
    FOR_EACH (name, &round->retirement->crds) {
        const struct kind *kind = map_get(&round->graph->kinds_by_crd, *name);
        if (kind)
            VEC_ADD(round->arena, &types, &kind->resource);
    }
    /* What could not be listed makes the operator's state unknown, where that matters. */
    round->operators = operator_index_load_wide(cluster, &types, &(struct findings){0});
}

static void read_installers(struct cluster *cluster, struct round *round, struct crd_list *crd_list)
{
    crd_list_add_argo(cluster, crd_list);
    struct strings api_versions = {0};
    FOR_EACH (name, &round->retirement->crds) {
        const struct kind *kind = map_get(&round->graph->kinds_by_crd, *name);
        if (!kind)
            continue;
        FOR_EACH (version, &kind->versions)
            strings_add_once(round->arena, &api_versions,
                             text_format(round->arena, "%s/%s", kind->resource.group, *version));
    }
    if (api_versions.count)
        round->release_resources = release_resources_load(cluster, &api_versions, &round->findings);
}

static void read_snapshot(struct client *client, struct round *round)
{
    round->snapshot = (struct snapshot){.arena = round->arena};
    struct loader loader = {.client = client, .snapshot = &round->snapshot};
    load_webhooks(&loader);
    load_list(&loader, (struct query){.resource = &API_SERVICES});
    if (round->retirement->frees_namespace)
        load_object(&loader,
                    (struct query){.resource = &NAMESPACES, .name = round->retirement->namespace});
    kube_wait(client);
}

/* What changes the fastest, the operator and the guard, is read last. */
static bool read_facts(struct run *run, struct cluster *cluster, struct round *round)
{
    struct retirement *retirement = round->retirement;
    if (!cluster_discover(run, cluster))
        return false;
    struct crd_list *crd_list = crd_list_load(run, cluster);
    if (!crd_list)
        return false;
    round->crd_list = crd_list;
    const char *release = retirement->release;
    if (release && !release_load(run, cluster, release, AS_UNINSTALL_DOES, &round->named))
        return false;
    struct backup_sink sink = {on_saved, round};
    round->graph = gather_backup(run, cluster, retirement->backup, retirement->namespace, &sink,
                                 &round->findings);
    if (!round->graph)
        return false;
    if (!retirement->mark && !retirement->namespace)
        read_installers(cluster, round, crd_list);
    read_snapshot(cluster->client, round);
    read_operators(cluster, round);
    struct failure failure;
    if (!retirement->namespace && !guard_read(cluster, &round->guard, &failure))
        return run_fail_request(run, failure.status, failure.err.message, "read the guard");
    round->now = clock_wall();
    return !signal_received();
}

struct step_reader {
    struct round *round;
    const struct retire_step *step;
    struct failure *failure;
};

static void on_step_object(void *context, const struct kube_reply *reply)
{
    const struct step_reader *reader = context;
    struct retirement *retirement = reader->round->retirement;
    const struct resource *type = &reader->step->object->kind->resource;
    if (kube_says_absent(reply))
        return;
    if (!kube_ok(reply)) {
        failure_from(reader->failure, reply);
        return;
    }
    if (reader->step->action == RETIRE_LOSE) {
        retirement_record(retirement, type, reply->body);
        return;
    }
    struct map owners = {0};
    FOR_EACH (uid, &reader->step->names)
        map_add_key(reply->arena, &owners, *uid);
    record_dependent(retirement->backup, type, reply->body, &owners);
}

static void read_step_object(struct client *client, struct step_reader reader, const char *accept)
{
    struct arena *arena = reader.round->arena;
    struct step_reader *lasting = NEW(arena, struct step_reader);
    *lasting = reader;
    struct object_id id = object_id_in_graph(reader.step->object);
    struct kube_request request = request_by_id(arena, &id, accept);
    kube_send(client, &request, on_step_object, lasting);
}

static void record_step(struct client *client, struct step_reader reader)
{
    const struct retirement *retirement = reader.round->retirement;
    const struct retire_step *step = reader.step;
    const struct object *object = step->object;
    switch (step->action) {
    case RETIRE_RETAIN:
        record_volume(retirement->backup, object);
        break;
    case RETIRE_DETACH:
        read_step_object(client, reader, ACCEPT_METADATA);
        break;
    case RETIRE_REMOVE_RULES:
    case RETIRE_DELETE_API:
        record_removal(retirement->backup, &object->kind->resource, step->live, step->hooks_left);
        break;
    case RETIRE_LOSE:
        if (!object->kind->crd && !object_is(object, &CRDS))
            break;
        if (!retirement->mark || !retirement_saved(retirement, object))
            read_step_object(client, reader, NULL);
        break;
    default:
        break;
    }
}

/* gather_backup knows only what the resources lead to, and the steps may reach further. */
static bool record_steps(struct run *run, struct cluster *cluster, struct round *round)
{
    struct failure failure = {0};
    FOR_EACH (step, &round->steps)
        record_step(cluster->client,
                    (struct step_reader){.round = round, .step = step, .failure = &failure});
    kube_wait(cluster->client);
    if (!text_is_empty(failure.err.message))
        return run_fail_request(run, failure.status, failure.err.message,
                                "read an object for the backup");
    return gather_related(run, cluster, round->retirement->backup, &round->cascade);
}

struct round *round_read(struct run *run, struct client *client, struct retirement *retirement)
{
    millis start = clock_now();
    struct cluster cluster = {.arena = arena_new(), .client = client};
    struct round *round = NEW(cluster.arena, struct round);
    *round = (struct round){.arena = cluster.arena, .retirement = retirement};
    if (read_facts(run, &cluster, round)) {
        judge_round(round);
        if (record_steps(run, &cluster, round)) {
            round->read_for = clock_now() - start;
            return round;
        }
    }
    kube_wait(client);
    round_free(round);
    return NULL;
}

void round_free(struct round *round)
{
    if (round)
        arena_free(round->arena);
}
