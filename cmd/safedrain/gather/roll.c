#include "cmd/safedrain/gather/roll.h"

#include "cmd/safedrain/gather/gather.h"
#include "common/kube/loader.h"

static struct query query_for(const struct drain *drain, const struct resource *resource)
{
    return (struct query){
        .resource = resource,
        .skip = skip_for_forecast,
        .page_size = drain->config->page_size,
    };
}

bool gather_all_nodes(struct arena *arena, const struct drain *drain, struct values *nodes)
{
    struct read_result result;
    read_list(arena, drain->client, query_for(drain, &NODES), NULL, NULL, &result);
    kube_wait(drain->client);
    *nodes = result.items;
    if (result.failure)
        return run_fail_request(drain->run, result.status, result.failure, "list nodes");
    return true;
}

static void keep_node(void *cluster, const struct value *item)
{
    cluster_nodes_add_node(cluster, item);
}

static void keep_pod(void *survey, const struct value *item)
{
    spread_survey_add_pod(survey, item);
}

const char *gather_spreads(const struct drain *drain, struct spread_survey *survey)
{
    struct arena *arena = survey->cluster.arena;
    struct query unfinished = query_for(drain, &PODS);
    unfinished.fields = UNFINISHED_PODS;
    struct read_result nodes;
    struct read_result pods;
    read_list(arena, drain->client, query_for(drain, &NODES), keep_node, &survey->cluster, &nodes);
    read_list(arena, drain->client, unfinished, keep_pod, survey, &pods);
    kube_wait(drain->client);
    if (nodes.failure)
        return read_problem(arena, &nodes);
    return pods.failure ? read_problem(arena, &pods) : NULL;
}
