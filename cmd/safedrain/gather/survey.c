#include "cmd/safedrain/gather/survey.h"

#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/gather/preflight.h"

static const char *const skip_in_nodes[] = {"status.images", "status.nodeInfo", NULL};

/* No judge reads these, and they would keep replicas from sharing their status. */
static const char *const skip_in_pods[] = {
    SKIP_MANAGED_FIELDS,
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
    "containerStatuses.containerID",
    "containerStatuses.volumeMounts",
    "initContainerStatuses.containerID",
    "initContainerStatuses.volumeMounts",
    "running.startedAt",
    "terminated.containerID",
    "terminated.startedAt",
    "terminated.finishedAt",
    NULL,
};

struct node_filter {
    struct survey *survey;
    const struct node_selection *selection;
};

static void keep_node(void *context, const struct value *node)
{
    const struct node_filter *filter = context;
    survey_add_node(filter->survey, node, node_selection_has(filter->selection, node));
}

static void keep_pod(void *survey, const struct value *pod)
{
    survey_add_pod(survey, pod);
}

static bool found_selection(const struct drain *drain, const struct survey *survey)
{
    struct strings found = {0};
    FOR_EACH (node, &survey->nodes)
        VEC_ADD(drain->arena, &found, (*node)->name);
    return gather_check_selection(drain, &found);
}

static bool read_nodes(const struct drain *drain, const struct loader *loader,
                       struct survey *survey)
{
    struct node_filter filter = {survey, drain->selection};
    struct query query = {.resource = &NODES, .skip = skip_in_nodes};
    const struct read_result *nodes = load_each(loader, query, keep_node, &filter);
    kube_wait(drain->client);
    if (nodes->failure)
        return run_fail_request(drain->run, nodes->status, nodes->failure, "list nodes");
    return found_selection(drain, survey);
}

static bool read_pods(const struct drain *drain, const struct loader *loader, struct survey *survey)
{
    struct query query = {.resource = &PODS, .fields = UNFINISHED_PODS, .skip = skip_in_pods};
    const struct read_result *pods = load_each(loader, query, keep_pod, survey);
    load_namespaces(loader, &survey->state->cluster);
    kube_wait(drain->client);
    if (pods->failure)
        return run_fail_request(drain->run, pods->status, pods->failure, "list pods");
    return true;
}

static void for_each_node(struct preflight *preflight, struct survey *survey,
                          void (*round)(struct preflight *preflight))
{
    FOR_EACH (node, &survey->nodes) {
        if (cluster_is_interrupted(&survey->state->cluster))
            break;
        survey_unpack(survey, *node, DISTINCT_PODS);
        round(preflight);
        survey_put_away(survey);
    }
}

static bool read_all(const struct drain *drain, struct survey *survey)
{
    struct preflight preflight = preflight_for(drain, survey->state);
    preflight.batch.collects = true;
    if (!read_nodes(drain, &preflight.batch.loader, survey))
        return false;
    if (!read_pods(drain, &preflight.batch.loader, survey))
        return false;
    for_each_node(&preflight, survey, preflight_first_round);
    bool is_in_time = plan_is_whole(drain->run, drain->client);
    batch_finish(&preflight.batch);
    if (!is_in_time || !preflight_check_answers(drain, survey->state))
        return false;
    for_each_node(&preflight, survey, preflight_second_round);
    is_in_time = plan_is_whole(drain->run, drain->client);
    preflight_finish(&preflight);
    return is_in_time && preflight_check_answers(drain, survey->state);
}

/* What reads a node later on, for the search of --make-room. */
struct reader {
    struct survey *survey;
    struct preflight preflight;
};

/* A read that fails stays in the snapshot, and keeps the pod from being chosen. */
static void read_node(void *context, const struct survey_node *node)
{
    struct reader *reader = context;
    survey_unpack(reader->survey, node, EVERY_POD);
    preflight_first_round(&reader->preflight);
    batch_finish(&reader->preflight.batch);
    preflight_second_round(&reader->preflight);
    batch_finish(&reader->preflight.batch);
    survey_put_away(reader->survey);
}

struct survey *gather_survey(struct run *run, struct client *client,
                             const struct drain_config *config,
                             const struct node_selection *selection)
{
    struct survey *survey = survey_new(clock_wall());
    survey->state->cluster.interrupt = interrupt_by(client);
    struct drain drain = {
        .run = run,
        .client = client,
        .config = config,
        .selection = selection,
        .arena = survey->arena,
    };
    struct reader *reader = NEW(survey->arena, struct reader);
    *reader = (struct reader){survey, preflight_for(&drain, survey->state)};
    survey->reader = reader;
    survey->read_node = read_node;
    if (read_all(&drain, survey))
        return survey;
    survey_free(survey);
    return NULL;
}
