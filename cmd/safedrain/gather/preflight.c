/*
 * Reading all that a plan depends on, in three round trips: the nodes' pods, what those pods name,
 * and what those objects name in turn.
 */
#include "cmd/safedrain/gather/preflight.h"

#include "cmd/safedrain/gather/capacity.h"
#include "cmd/safedrain/gather/dependencies.h"
#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/gather/operators.h"
#include "cmd/safedrain/model/capacity.h"
#include "cmd/safedrain/model/replacement.h"
#include "common/kube/discovery.h"
#include "common/kube/loader.h"
#include "common/model/admission.h"

/* The forecast keeps every node and pod of the cluster, and needs none of these. */
const char *const skip_for_forecast[] = {
    SKIP_MANAGED_FIELDS,       "status.images", "containers.env",
    "containers.volumeMounts", "spec.volumes",  NULL,
};

/* A survey keeps the owners of every pod, so it leaves out what is large. */
#define SKIP_LAST_APPLIED "annotations.kubectl.kubernetes.io/last-applied-configuration"
static const char *const skip_in_owners[] = {SKIP_MANAGED_FIELDS, SKIP_LAST_APPLIED, NULL};
static const char *const skip_in_deployments[] = {SKIP_MANAGED_FIELDS, SKIP_LAST_APPLIED,
                                                  "spec.template", NULL};

/* Owners that need no discovery. */
static const struct resource *const usual_owners[] = {
    &REPLICA_SETS, &STATEFUL_SETS, &DAEMON_SETS, &DEPLOYMENTS, &JOBS, &NODES,
};

struct preflight preflight_for(const struct drain *drain, struct cluster_state *state)
{
    struct loader loader = {
        .client = drain->client,
        .snapshot = &state->snapshot,
        .page_size = drain->config->page_size,
    };
    return (struct preflight){.config = drain->config, .state = state, .batch.loader = loader};
}

static void keep_node_pod(void *state, const struct value *item)
{
    cluster_state_add_node_pod(state, item);
}

static void keep_pod(void *state, const struct value *item)
{
    cluster_state_add_pod(state, item);
}

static void keep_other_pod(void *state, const struct value *item)
{
    cluster_state_add_other_pod(state, item);
}

static void keep_node(void *state, const struct value *item)
{
    cluster_state_add_node(state, item);
}

static void keep_csi_node(void *cluster, const struct value *item)
{
    cluster_nodes_add_csi_node(cluster, item);
}

static void keep_namespace(void *cluster, const struct value *item)
{
    cluster_nodes_add_namespace(cluster, item);
}

struct cluster_state *gather_node_pods(const struct drain *drain)
{
    struct arena *arena = drain->arena;
    struct cluster_state *state = cluster_state_new(arena, clock_wall());
    state->nodes = drain->node_objects;
    size_t count = drain->result->nodes.count;
    struct read_result *results = NEW_ARRAY(arena, struct read_result, count);
    for (size_t i = 0; i < count; i++) {
        struct query query = {
            .resource = &PODS,
            .fields = text_format(arena, "spec.nodeName=%s", drain->result->nodes.items[i].name),
            .page_size = drain->config->page_size,
        };
        read_list(arena, drain->client, query, keep_node_pod, state, &results[i]);
    }
    kube_wait(drain->client);
    for (size_t i = 0; i < count; i++) {
        if (results[i].failure) {
            run_fail_request(drain->run, results[i].status, results[i].failure,
                             "list the node's pods");
            return NULL;
        }
    }
    cluster_state_sort_node_pods(state);
    return state;
}

static void load_by_name(struct preflight *preflight, const struct resource *resource,
                         const char *namespace, const char *name)
{
    batch_load(&preflight->batch,
               (struct query){.resource = resource, .namespace = namespace, .name = name});
}

static void load_all_in(struct preflight *preflight, const struct resource *resource,
                        const char *namespace)
{
    batch_load(&preflight->batch, (struct query){.resource = resource, .namespace = namespace});
}

static struct query owner_query(const struct preflight *preflight, const struct resource *resource,
                                const char *namespace, const char *name)
{
    struct query query = {.resource = resource, .namespace = namespace, .name = name};
    if (preflight->batch.collects)
        query.skip = resource == &DEPLOYMENTS ? skip_in_deployments : skip_in_owners;
    return query;
}

static const struct resource *usual_resource(const struct owner_ref *owner)
{
    FOR_EACH_IN (resource, usual_owners)
        if (owner_is(owner, (*resource)->kind, (*resource)->group))
            return *resource;
    return NULL;
}

static void discover_if_unusual(struct preflight *preflight, const struct owner_ref *owner)
{
    if (preflight->discovery || usual_resource(owner))
        return;
    preflight->discovery =
        discovery_start(preflight->state->snapshot.arena, preflight->batch.loader.client);
    kube_wait(preflight->batch.loader.client);
}

/* NULL if the kind is not served, or if `result` says why that is not known. */
static const struct resource *find_resource(const struct preflight *preflight,
                                            const struct owner_ref *owner,
                                            struct read_result *result)
{
    const struct resource *resource = usual_resource(owner);
    if (resource)
        return resource;
    const struct discovery *discovery = preflight->discovery;
    if (discovery && discovery->failure) {
        result->status = discovery->status;
        result->failure = discovery->failure;
        return NULL;
    }
    resource = discovery_find_kind(discovery, owner->group, NULL, owner->kind);
    if (!resource && discovery_is_stale(discovery, owner->group)) {
        result->status = 503;
        result->failure =
            text_format(preflight->state->snapshot.arena, "the API %s is down", owner->group);
    }
    return resource;
}

/* Call discover_if_unusual first. */
static void load_owner(struct preflight *preflight, const struct owner_ref *owner,
                       const char *namespace)
{
    struct cluster_state *state = preflight->state;
    struct read_result *result = snapshot_open(&state->snapshot, owner_key(owner, namespace));
    if (!result)
        return;
    const struct resource *resource = find_resource(preflight, owner, result);
    if (!resource)
        return;
    struct batch_read read = {.query = owner_query(preflight, resource, namespace, owner->name)};
    batch_add(&preflight->batch, &read, result);
}

struct cluster_state *gather_owners(const struct drain *drain, const struct owed_list *workloads)
{
    struct preflight preflight =
        preflight_for(drain, cluster_state_new(drain->arena, clock_wall()));
    FOR_EACH (owed, workloads)
        discover_if_unusual(&preflight, &owed->owner);
    FOR_EACH (owed, workloads)
        load_owner(&preflight, &owed->owner, owed->namespace);
    kube_wait(drain->client);
    return preflight.state;
}

static void load_what_pod_names(struct preflight *preflight, const struct node_pod *node_pod)
{
    const struct pod *pod = node_pod->pod;
    FOR_EACH (owner, &pod->owners)
        load_owner(preflight, owner, pod->namespace);
    struct strings claims = pod_claims(preflight->state->arena, node_pod->object, true);
    FOR_EACH (claim, &claims)
        load_by_name(preflight, &VOLUME_CLAIMS, pod->namespace, *claim);
    load_all_in(preflight, &DISRUPTION_BUDGETS, pod->namespace);
    load_all_in(preflight, &RESOURCE_QUOTAS, pod->namespace);
    /* Where a budget refuses the drain, --surge is advised only if it is known to apply. */
    if (preflight->config->surge || preflight->config->is_unattended) {
        load_all_in(preflight, &SERVICES, pod->namespace);
        load_all_in(preflight, &NETWORK_POLICIES, pod->namespace);
    }
}

static void try_replacement(struct preflight *preflight, const struct node_pod *node_pod)
{
    struct cluster_state *state = preflight->state;
    struct arena *scratch = arena_new();
    struct replacement replacement =
        replacement_for(scratch, state, node_pod->pod, node_pod->object);
    struct read_result *result = snapshot_open(&state->snapshot, dry_run_key(replacement.origin));
    if (result) {
        struct batch_read read = {
            .query = {.resource = &PODS,
                      .namespace = node_pod->pod->namespace,
                      .skip = skip_for_forecast},
            .create = replacement.pod,
        };
        batch_add(&preflight->batch, &read, result);
    }
    arena_free(scratch);
}

/* Whether the plan may come to await a replacement, as far as the pod alone tells. */
static bool may_be_awaited(const struct drain_config *config, const struct pod *pod)
{
    if (config->like_kubectl || !pod->owners.count)
        return false;
    if (!pod_serves(pod) && !pod->stranded)
        return false;
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    if (owner_is(controller, "Node", "") || owner_behavior_of(controller) == OWNER_RUNS_DAEMONS)
        return false;
    return selector_matches(&config->pod_selector, &pod->labels);
}

static bool needs_forecast(const struct preflight *preflight)
{
    FOR_EACH (node_pod, &preflight->state->node_pods)
        if (may_be_awaited(preflight->config, node_pod->pod))
            return true;
    return false;
}

static void load_what_those_name(struct preflight *preflight, const struct node_pod *node_pod)
{
    const struct pod *pod = node_pod->pod;
    struct cluster_state *state = preflight->state;
    struct owner deployment = cluster_state_deployment(state, pod);
    if (deployment.ref)
        batch_load(&preflight->batch,
                   owner_query(preflight, &DEPLOYMENTS, pod->namespace, deployment.ref->name));
    if (preflight->config->like_kubectl)
        return;
    struct strings claims = pod_claims(state->arena, node_pod->object, false);
    FOR_EACH (claim, &claims) {
        const char *volume = cluster_state_volume_name(state, pod->namespace, *claim);
        if (!volume)
            continue;
        load_by_name(preflight, &VOLUMES, NULL, volume);
        load_each(&preflight->batch.loader, (struct query){.resource = &CSI_NODES}, keep_csi_node,
                  &state->cluster);
    }
    if (!may_be_awaited(preflight->config, pod))
        return;
    try_replacement(preflight, node_pod);
    load_dependencies(&preflight->batch, state, node_pod);
    load_operators(&preflight->batch.loader, state, pod);
}

static bool has_pod_in(const struct cluster_state *state, const char *namespace)
{
    FOR_EACH (node_pod, &state->node_pods)
        if (text_equal(node_pod->pod->namespace, namespace))
            return true;
    return false;
}

/* Only the Services that a pod on the drained nodes could be behind. */
static void load_webhook_services(struct preflight *preflight, const struct resource *kind)
{
    const struct read_result *configs = snapshot_get(&preflight->state->snapshot, kind, NULL, NULL);
    FOR_EACH (config, &configs->items) {
        FOR_EACH_ITEM (hook, value_get(*config, "webhooks")) {
            const struct value *service = value_at(hook, "clientConfig.service");
            const char *namespace = value_text(service, "namespace");
            if (has_pod_in(preflight->state, namespace))
                load_by_name(preflight, &SERVICES, namespace, value_text(service, "name"));
        }
    }
}

void load_namespaces(const struct loader *loader, struct cluster_nodes *cluster)
{
    struct query namespaces = {.resource = &NAMESPACES, .metadata_only = true};
    load_each(loader, namespaces, keep_namespace, cluster);
}

static void load_cluster_settings(const struct preflight *preflight)
{
    const struct loader *loader = &preflight->batch.loader;
    struct query nodes = {.resource = &NODES, .skip = skip_for_forecast};
    load_each(loader, nodes, keep_node, preflight->state);
    load_namespaces(loader, &preflight->state->cluster);
    load_webhooks(loader);
    load_hidden_capacity(loader, preflight->state);
}

/* The longest list is of no use without the nodes, so it waits for them. */
static void load_all_pods(const struct preflight *preflight)
{
    const struct read_result *nodes = snapshot_get(&preflight->state->snapshot, &NODES, NULL, NULL);
    if (nodes->failure)
        return;
    struct query query = {
        .resource = &PODS,
        .fields = UNFINISHED_PODS,
        .skip = skip_for_forecast,
    };
    load_each(&preflight->batch.loader, query, keep_pod, preflight->state);
}

/* Returns a result for each of the state's other drains. */
static const struct read_result *load_pods_of_other_drains(const struct preflight *preflight)
{
    struct cluster_state *state = preflight->state;
    size_t count = state->other_drains.count;
    struct read_result *results = NEW_ARRAY(state->arena, struct read_result, count);
    for (size_t i = 0; i < count; i++) {
        const char *node = state->other_drains.items[i]->node;
        struct query query = {
            .resource = &PODS,
            .fields = text_format(state->arena, "spec.nodeName=%s", node),
            .skip = skip_for_forecast,
            .page_size = preflight->config->page_size,
        };
        read_list(state->arena, preflight->batch.loader.client, query, keep_other_pod, state,
                  &results[i]);
    }
    return results;
}

static void finish_cluster(struct cluster_state *state, const struct read_result *other_drains)
{
    const struct snapshot *snapshot = &state->snapshot;
    const struct read_result *nodes = snapshot_get(snapshot, &NODES, NULL, NULL);
    const struct read_result *pods = snapshot_get(snapshot, &PODS, NULL, NULL);
    for (size_t i = 0; i < state->other_drains.count; i++)
        if (other_drains[i].failure)
            state->cluster_failure = &other_drains[i];
    if (nodes->failure)
        state->cluster_failure = nodes;
    else if (pods->failure)
        state->cluster_failure = pods;
    if (has_autoscaler_status(snapshot))
        state->cluster.autoscaled = true;
}

bool preflight_check_answers(const struct drain *drain, const struct cluster_state *state)
{
    FOR_EACH (entry, &state->snapshot.results) {
        const struct read_result *result = entry->value;
        if (!result->failure)
            continue;
        struct admission admission =
            admission_classify(drain->arena, result->status, result->failure);
        if (admission.outcome == ADMISSION_NO_ANSWER || result->status == 401)
            return run_fail_request(drain->run, result->status, result->failure, "plan the drain");
    }
    return true;
}

void preflight_first_round(struct preflight *preflight)
{
    const struct cluster_state *state = preflight->state;
    FOR_EACH (node_pod, &state->node_pods)
        FOR_EACH (owner, &node_pod->pod->owners)
            discover_if_unusual(preflight, owner);
    if (needs_forecast(preflight))
        load_cluster_settings(preflight);
    FOR_EACH (node_pod, &state->node_pods)
        load_what_pod_names(preflight, node_pod);
}

void preflight_second_round(struct preflight *preflight)
{
    load_all_pods(preflight);
    load_webhook_services(preflight, &MUTATING_WEBHOOKS);
    load_webhook_services(preflight, &VALIDATING_WEBHOOKS);
    FOR_EACH (node_pod, &preflight->state->node_pods)
        load_what_those_name(preflight, node_pod);
}

void preflight_finish(struct preflight *preflight)
{
    const struct read_result *other_drains = load_pods_of_other_drains(preflight);
    batch_finish(&preflight->batch);
    finish_cluster(preflight->state, other_drains);
}

void read_surroundings(const struct drain *drain, struct cluster_state *state)
{
    struct preflight preflight = preflight_for(drain, state);
    preflight_first_round(&preflight);
    batch_finish(&preflight.batch);
    preflight_second_round(&preflight);
    preflight_finish(&preflight);
}

bool gather_surroundings(const struct drain *drain, struct cluster_state *state)
{
    read_surroundings(drain, state);
    return preflight_check_answers(drain, state);
}
