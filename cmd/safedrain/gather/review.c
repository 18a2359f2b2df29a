#include "cmd/safedrain/gather/review.h"

#include "cmd/safedrain/gather/gather.h"
#include "common/kube/loader.h"

static bool is_cluster_wide_list(const struct read_result *result)
{
    return text_equal(result->permission.verb, "list") && !result->permission.namespace;
}

/* What was forbidden is not asked for again. */
static void carry_over(struct cluster_state *state, const struct cluster_state *planned)
{
    FOR_EACH (entry, &planned->snapshot.results) {
        const struct read_result *result = entry->value;
        if (is_cluster_wide_list(result) || (result->status == 403 && read_is_forbidden(result)))
            map_set(state->arena, &state->snapshot.results, entry->key, entry->value);
    }
    state->nodes = planned->nodes;
    if (!planned->cluster.nodes.count)
        return;
    /* Its maps of namespaces and controllers are shared, and nothing adds to them. */
    state->cluster.namespace_labels = planned->cluster.namespace_labels;
    state->cluster.censuses = planned->cluster.censuses;
    state->cluster.autoscaled = planned->cluster.autoscaled;
}

static void carry_over_disk_limits(struct cluster_nodes *cluster,
                                   const struct cluster_nodes *planned)
{
    FOR_EACH (node, &cluster->nodes) {
        const struct node_info *before = map_get(&planned->by_name, (*node)->name);
        if (before)
            (*node)->disk_limits = before->disk_limits;
    }
}

static void add_failure(struct review_facts *facts, const struct read_result *result)
{
    map_set(facts->state->arena, &facts->failures, text_or(result->permission.namespace, ""),
            (void *)result);
}

static void add_pod(struct cluster_state *state, const struct pod_progress *pod,
                    const struct value *object)
{
    bool is_same = text_equal(value_text(object, "metadata.uid"), pod->plan->pod->uid);
    if (!is_same || object_is_terminating(object))
        return;
    struct pod *fresh = cluster_state_add_node_pod(state, object);
    /* A pod that falters during the drain is still owed its replacement. */
    if (pod->plan->pod->ready && !fresh->finished)
        fresh->ready = true;
}

/* Each is listed by its name, since a drain has never needed the permission to get pods. */
static void read_pods(struct review_facts *facts, struct client *client,
                      const struct pod_progresses *pods)
{
    struct arena *arena = facts->state->arena;
    struct read_result *results = NEW_ARRAY(arena, struct read_result, pods->count);
    for (size_t i = 0; i < pods->count; i++) {
        const struct pod *pod = pods->items[i]->plan->pod;
        struct query query = {.resource = &PODS, .namespace = pod->namespace, .name = pod->name};
        read_list(arena, client, query, NULL, NULL, &results[i]);
    }
    kube_wait(client);
    for (size_t i = 0; i < pods->count; i++) {
        if (read_presence(&results[i]) == PRESENCE_UNKNOWN)
            add_failure(facts, &results[i]);
        else
            add_pod(facts->state, pods->items[i], results[i].object);
    }
}

/* A dry run that fails is an answer, which the judges weigh. So is a lack of permission. */
static bool is_new_failure(const struct read_result *result, const struct read_result *before)
{
    if (read_presence(result) != PRESENCE_UNKNOWN)
        return false;
    if (before && before->failure && before->status == result->status)
        return false;
    if (!result->status || result->status == 401)
        return true;
    if (text_equal(result->permission.verb, "create"))
        return false;
    return before || result->status != 403;
}

static void find_new_failures(struct review_facts *facts, const struct cluster_state *planned)
{
    const struct cluster_state *state = facts->state;
    FOR_EACH (entry, &state->snapshot.results)
        if (is_new_failure(entry->value, map_get(&planned->snapshot.results, entry->key)))
            add_failure(facts, entry->value);
    if (state->cluster_failure && !planned->cluster_failure)
        add_failure(facts, state->cluster_failure);
}

struct review_facts gather_review(struct arena *arena, const struct drain *drain,
                                  const struct drain_plan *plan, const struct cluster_watch *watch,
                                  const struct pod_progresses *pods)
{
    struct review_facts facts = {.state = cluster_state_new(arena, clock_wall())};
    carry_over(facts.state, plan->state);
    read_pods(&facts, drain->client, pods);
    cluster_watch_add_nodes(watch, facts.state);
    carry_over_disk_limits(&facts.state->cluster, &plan->state->cluster);
    read_surroundings(drain, facts.state);

    find_new_failures(&facts, plan->state);
    const struct read_result *unwatched = cluster_watch_failure(arena, watch);
    if (unwatched)
        add_failure(&facts, unwatched);
    return facts;
}

const struct read_result *review_failure(const struct review_facts *facts, const char *namespace)
{
    const struct read_result *failure = map_get(&facts->failures, namespace);
    return failure ? failure : map_get(&facts->failures, "");
}
