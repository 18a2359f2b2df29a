/* Reading the nodes that are named or selected. */
#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/model/codes.h"
#include "common/base/suggest.h"
#include "common/kube/loader.h"

/* A node's managedFields say whose cordon it has. */
static const char *const skip_nothing[] = {NULL};

static struct read_result list_nodes(const struct drain *drain, struct query query)
{
    struct read_result result;
    query.resource = &NODES;
    query.page_size = drain->config->page_size;
    read_list(drain->arena, drain->client, query, NULL, NULL, &result);
    kube_wait(drain->client);
    return result;
}

static void report_no_node_matches(const struct drain *drain)
{
    struct findings findings = {0};
    struct finding *finding = finding_add(
        drain->arena, &findings, &NODE_NOT_FOUND, (struct object_ref){0},
        "Nothing was changed: no node matches '%s'.", text_or(drain->selection->labels, ""));
    finding->command = "kubectl get nodes --show-labels";
    report_add(&drain->run->report, &findings);
}

static void report_node_not_found(const struct drain *drain, const char *name)
{
    struct arena *arena = drain->arena;
    struct read_result all = list_nodes(drain, (struct query){.metadata_only = true});
    struct strings names = {0};
    FOR_EACH (node, &all.items)
        VEC_ADD(arena, &names, text_or(value_text(*node, "metadata.name"), ""));

    struct findings findings = {0};
    struct finding *finding =
        finding_add(arena, &findings, &NODE_NOT_FOUND, resource_ref(arena, &NODES, NULL, name),
                    "Nothing was changed: this node is not found%s",
                    text_or(did_you_mean(arena, name, &names), "."));
    finding->command = "kubectl get nodes";
    report_add(&drain->run->report, &findings);
}

bool gather_check_selection(const struct drain *drain, const struct strings *found)
{
    const struct strings *names = &drain->selection->names;
    FOR_EACH (name, names)
        if (!strings_contain(found, *name))
            report_node_not_found(drain, *name);
    if (!names->count && !found->count)
        report_no_node_matches(drain);
    return found->count && found->count >= names->count;
}

static bool read_selected(struct drain *drain)
{
    struct query query = {.labels = drain->selection->labels, .skip = skip_nothing};
    struct read_result selected = list_nodes(drain, query);
    if (selected.failure)
        return run_fail_request(drain->run, selected.status, selected.failure, "list nodes");
    if (!selected.items.count) {
        report_no_node_matches(drain);
        return false;
    }
    drain->node_objects = selected.items;
    return true;
}

static bool read_named(struct drain *drain)
{
    struct arena *arena = drain->arena;
    const struct strings *names = &drain->selection->names;
    struct read_result *results = NEW_ARRAY(arena, struct read_result, names->count);
    for (size_t i = 0; i < names->count; i++) {
        struct query query = {.resource = &NODES, .name = names->items[i], .skip = skip_nothing};
        read_object(arena, drain->client, query, &results[i]);
    }
    kube_wait(drain->client);
    for (size_t i = 0; i < names->count; i++) {
        if (results[i].failure)
            return run_fail_request(drain->run, results[i].status, results[i].failure,
                                    text_format(arena, "get node %s", names->items[i]));
        if (results[i].object)
            VEC_ADD(arena, &drain->node_objects, results[i].object);
        else
            report_node_not_found(drain, names->items[i]);
    }
    return drain->node_objects.count == names->count;
}

bool gather_nodes(struct drain *drain)
{
    bool found_all;
    if (drain->selection->names.count)
        found_all = read_named(drain);
    else
        found_all = read_selected(drain);
    if (!found_all)
        return false;
    FOR_EACH (node, &drain->node_objects)
        drain_add_node(drain->result, *node);
    return true;
}

bool gather_finds_new_cordon(const struct drain *drain, const struct drain_plan *plan)
{
    const struct cluster_nodes *planned = &plan->state->cluster;
    if (!planned->nodes.count)
        return false;
    struct query query = {.fields = "spec.unschedulable=true", .skip = skip_for_forecast};
    struct read_result cordoned = list_nodes(drain, query);
    FOR_EACH (node, &cordoned.items) {
        const char *name = value_text(*node, "metadata.name");
        const struct node_info *before = map_get(&planned->by_name, name);
        if (before && !before->cordoned && !map_has(&plan->nodes, name))
            return true;
    }
    return false;
}
