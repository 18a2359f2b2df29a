/* Asks the server, before a rescue's first write, whether each of its writes would succeed. */
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/judge/rescue.h"
#include "common/kube/access.h"
#include "common/kube/loader.h"

#define DRY_RUN "?dryRun=All"

static struct kube_request probe_request(struct arena *arena, const struct probe *probe)
{
    const struct object_id *id = probe->id;
    struct kube_request request = {
        .path = object_path(arena, &id->type, id->namespace, id->name, DRY_RUN),
        .body = probe->body,
        .keep_warnings = true,
    };
    switch (probe->verb) {
    case PROBE_CHANGE:
    case PROBE_BLOCK:
        request.method = "PATCH";
        request.content_type = MERGE_PATCH;
        request.accept = text_starts_with(probe->field, "spec.") ? NULL : ACCEPT_METADATA;
        break;
    case PROBE_CREATE:
        request.method = "POST";
        request.path =
            collection_path(arena, &id->type, id->namespace, DRY_RUN "&fieldValidation=Strict");
        break;
    case PROBE_DELETE:
        request.method = "DELETE";
        break;
    }
    return request;
}

struct open_probe {
    struct arena *arena;
    struct probe *probe;
};

/* There may be thousands of replies, so keep only what the judge reads. */
static void store_reply(void *context, const struct kube_reply *reply)
{
    const struct open_probe *open = context;
    struct probe *probe = open->probe;
    probe->reply = (struct probe_reply){
        .status = reply->status,
        .reason = text_copy(open->arena, reply->reason),
        .message = text_copy(open->arena, reply->message),
        .says_absent = kube_says_absent(reply),
    };
    if (probe->field)
        probe->reply.field = value_copy(open->arena, value_at(reply->body, probe->field));
}

void send_probes(struct arena *arena, struct client *client, struct probes *probes)
{
    FOR_EACH (probe, probes) {
        struct open_probe *open = NEW(arena, struct open_probe);
        *open = (struct open_probe){.arena = arena, .probe = probe};
        struct kube_request request = probe_request(arena, probe);
        kube_send(client, &request, store_reply, open);
    }
    kube_wait(client);
}

void rescue_probe_creation(struct client *client, const struct rescue_state *state,
                           const struct rescued_crd *crd, struct findings *findings)
{
    struct probes probes = probes_of_creation(state, crd);
    send_probes(state->arena, client, &probes);
    check_probes(state, &probes, findings);
}

static struct operator_index *
load_operators(struct cluster *cluster, const struct rescue_state *state, struct findings *findings)
{
    struct resources types = {0};
    FOR_EACH (crd, &state->crds)
        if (crd->object)
            VEC_ADD(state->arena, &types, &crd->spec.resource);
    return operator_index_load(cluster, &types, findings);
}

static void load_hook_details(const struct loader *loader, const struct rescue_state *state,
                              const struct rescued_crd *crd, const struct configured_hooks *hooks,
                              millis now)
{
    FOR_EACH (hook, hooks)
        load_webhook_backend(loader, &hook->webhook->address);
    kube_wait(loader->client);
    struct map namespaces = namespaces_to_match(state, crd, hooks, now);
    FOR_EACH (entry, &namespaces) {
        struct query query = {.resource = &NAMESPACES, .name = entry->key, .metadata_only = true};
        load_object(loader, query);
    }
    kube_wait(loader->client);
}

void rescue_check_unprobed_hooks(struct client *client, struct rescue_state *state,
                                 const struct rescued_crd *crd, struct findings *findings)
{
    struct loader loader = {.client = client, .snapshot = &state->snapshot};
    struct configured_hooks hooks = unprobed_hooks(state, crd, findings);
    millis now = clock_wall();
    load_hook_details(&loader, state, crd, &hooks, now);
    check_hooks_up(state, crd, &hooks, now, findings);
}

void rescue_read_webhooks(struct client *client, struct rescue_state *state,
                          struct findings *findings)
{
    state->snapshot = (struct snapshot){.arena = state->arena};
    struct loader loader = {.client = client, .snapshot = &state->snapshot};
    load_webhooks(&loader);
    kube_wait(client);
    state->webhooks = webhook_configs_in(state->arena, &state->snapshot);
    check_webhooks_listed(state, findings);
}

static void probe_writes(struct client *client, struct rescue_state *state,
                         struct findings *findings)
{
    rescue_read_webhooks(client, state, findings);
    struct probes changes = probes_of_changes(state);
    send_probes(state->arena, client, &changes);
    check_probes(state, &changes, findings);

    FOR_EACH (crd, &state->crds) {
        if (!crd->object)
            continue;
        if (crd->object->live.seen == SEEN_ALIVE)
            rescue_probe_creation(client, state, crd, findings);
        rescue_check_unprobed_hooks(client, state, crd, findings);
    }
}

void rescue_preflight(struct cluster *cluster, struct rescue_state *state,
                      struct findings *findings)
{
    check_other_rescues(state, findings);
    const struct operator_index *operators = load_operators(cluster, state, findings);
    check_operators_stopped(state, operators, clock_wall(), findings);
    check_terminating_namespaces(state, findings);

    struct accesses needed = needed_permissions(state);
    access_check(state->arena, cluster->client, &needed);
    /* Without a permission, its dry runs would only say the same again. */
    if (check_permissions(state->arena, &needed, state->task, findings))
        probe_writes(cluster->client, state, findings);
}
