#include "cmd/safedrain/model/nodes.h"

#include "cmd/safedrain/model/conventions.h"
#include "cmd/safedrain/model/pod_index.h"
#include "common/model/pod.h"
#include "common/model/resource.h"

static void narrow(struct arena *arena, struct selector *selector, const struct value *keys,
                   enum selector_operator operation, const struct value *pod)
{
    FOR_EACH_ITEM (key, keys) {
        const char *own = key->text ? object_label(pod, key->text) : NULL;
        if (!own)
            continue;
        struct requirement requirement = {.key = text_copy(arena, key->text),
                                          .operation = operation};
        VEC_ADD(arena, &requirement.values, text_copy(arena, own));
        VEC_ADD(arena, selector, requirement);
    }
}

struct selector term_selector(struct arena *arena, const struct value *term,
                              const struct value *pod)
{
    struct selector selector = selector_from(arena, value_get(term, "labelSelector"));
    narrow(arena, &selector, value_get(term, "matchLabelKeys"), SELECT_IN, pod);
    narrow(arena, &selector, value_get(term, "mismatchLabelKeys"), SELECT_NOT_IN, pod);
    return selector;
}

struct pod_terms pod_terms_from(struct arena *arena, const struct value *pod, const char *kind)
{
    struct pod_terms terms = {0};
    const struct value *rules = value_get(value_at(pod, "spec.affinity"), kind);
    FOR_EACH_ITEM (item, value_get(rules, "requiredDuringSchedulingIgnoredDuringExecution")) {
        const struct value *namespace_selector = value_get(item, "namespaceSelector");
        struct pod_term term = {
            .selector = term_selector(arena, item, pod),
            .namespace_selector = selector_from(arena, namespace_selector),
            .namespaces = value_strings(arena, item, "namespaces"),
            .topology_key = text_or(value_text_copy(arena, item, "topologyKey"), ""),
        };
        if (!namespace_selector && !term.namespaces.count)
            VEC_ADD(arena, &term.namespaces, value_text_copy(arena, pod, "metadata.namespace"));
        VEC_ADD(arena, &terms, term);
    }
    return terms;
}

static void add_ports(struct arena *arena, struct pod_info *info, const struct value *container,
                      bool host_network)
{
    FOR_EACH_ITEM (item, value_get(container, "ports")) {
        int64_t number = value_int(item, host_network ? "containerPort" : "hostPort", 0);
        if (number <= 0)
            continue;
        struct host_port port = {
            .number = number,
            .protocol = text_or(value_text_copy(arena, item, "protocol"), "TCP"),
            .address = text_or(value_text_copy(arena, item, "hostIP"), "0.0.0.0"),
        };
        VEC_ADD(arena, &info->ports, port);
    }
}

struct pod_info pod_info_from(struct arena *arena, const struct value *pod)
{
    struct pod_info info = {
        .namespace = value_text_copy(arena, pod, "metadata.namespace"),
        .name = value_text_copy(arena, pod, "metadata.name"),
        .labels = labels_from(arena, value_at(pod, "metadata.labels")),
        .requests = pod_requests(arena, pod),
        .anti_affinity = pod_terms_from(arena, pod, "podAntiAffinity"),
        .priority = value_int(pod, "spec.priority", 0),
        .terminating = object_is_terminating(pod),
    };
    bool host_network = value_is_true(pod, "spec.hostNetwork");
    FOR_EACH_ITEM (container, value_at(pod, "spec.containers"))
        add_ports(arena, &info, container, host_network);
    FOR_EACH_ITEM (container, value_at(pod, "spec.initContainers"))
        if (text_equal(value_text(container, "restartPolicy"), "Always"))
            add_ports(arena, &info, container, host_network);
    return info;
}

struct cluster_nodes cluster_nodes_new(struct arena *arena)
{
    return (struct cluster_nodes){
        .arena = arena,
        .pods = pod_index_new(arena),
        .pools = NEW(arena, struct map),
    };
}

bool cluster_is_interrupted(const struct cluster_nodes *cluster)
{
    const struct interrupt *interrupt = &cluster->interrupt;
    return interrupt->has_come && interrupt->has_come(interrupt->context);
}

/* A node's pods may be read before the node. */
static struct node_info *node_named(struct cluster_nodes *cluster, const char *name)
{
    struct node_info *node = map_get(&cluster->by_name, name);
    if (!node) {
        node = NEW(cluster->arena, struct node_info);
        node->name = text_copy(cluster->arena, name);
        node->lowest_priority = INT64_MAX;
        map_set(cluster->arena, &cluster->by_name, node->name, node);
    }
    return node;
}

static void count_spare(struct node_info *node)
{
    for (size_t i = 0; i < COUNT_OF(usual_resources); i++) {
        int64_t requested = resource_list_get(&node->requested, usual_resources[i]);
        int64_t allocatable = resource_list_get(&node->allocatable, usual_resources[i]);
        node->spare[i] = MAX(allocatable - requested, 0);
    }
}

static void add_taints(struct arena *arena, struct node_info *node, const struct value *object)
{
    FOR_EACH_ITEM (item, value_at(object, "spec.taints")) {
        if (!TEXT_IS(value_text(item, "effect"), "NoSchedule", "NoExecute"))
            continue;
        struct taint taint = {
            .key = text_or(value_text_copy(arena, item, "key"), ""),
            .value = value_text_copy(arena, item, "value"),
            .effect = value_text_copy(arena, item, "effect"),
        };
        VEC_ADD(arena, &node->taints, taint);
    }
}

void cluster_nodes_add_node(struct cluster_nodes *cluster, const struct value *object)
{
    struct arena *arena = cluster->arena;
    struct node_info *node = node_named(cluster, text_or(value_text(object, "metadata.name"), ""));
    node->labels = labels_from(arena, value_at(object, "metadata.labels"));
    node->allocatable = resource_list_from(arena, value_at(object, "status.allocatable"));
    count_spare(node);
    node->cordoned = value_is_true(object, "spec.unschedulable");
    add_taints(arena, node, object);
    FOR_EACH_ITEM (volume, value_at(object, "status.volumesAttached")) {
        const char *id = text_after(value_text(volume, "name"), "kubernetes.io/csi/");
        if (id)
            resource_list_count(arena, &node->disks, text_before(arena, id, "^"), 1);
    }
    if (object_label(object, KARPENTER_POOL_LABEL))
        cluster->autoscaled = true;
    node->index = cluster->nodes.count;
    VEC_ADD(arena, &cluster->nodes, node);
}

void cluster_nodes_add_csi_node(struct cluster_nodes *cluster, const struct value *csi_node)
{
    struct node_info *node =
        node_named(cluster, text_or(value_text(csi_node, "metadata.name"), ""));
    FOR_EACH_ITEM (driver, value_at(csi_node, "spec.drivers"))
        resource_list_count(cluster->arena, &node->disk_limits,
                            text_or(value_text(driver, "name"), ""),
                            value_int(driver, "allocatable.count", 0));
}

void cluster_nodes_count_pod(struct cluster_nodes *cluster, const struct value *pod)
{
    const struct value *owners = value_at(pod, "metadata.ownerReferences");
    const struct value *controller = value_find(owners, "controller", "true");
    if (TEXT_IS(value_text(controller, "apiVersion"), "", "v1", "apps/v1", "batch/v1"))
        return;
    const char *uid = text_or(value_text(controller, "uid"), "");
    struct census *census = MAP_ENSURE(cluster->arena, &cluster->censuses, uid, struct census);
    if (pod_is_finished(pod) || object_is_terminating(pod))
        return;
    census->active++;
    if (pod_is_ready(pod))
        census->ready++;
    int64_t ordinal = name_ordinal(text_or(value_text(pod, "metadata.name"), ""));
    census->highest_ordinal = MAX(census->highest_ordinal, ordinal);
}

static void join_node(struct arena *arena, struct pod_info *pod, struct node_info *node)
{
    pod->node = node;
    VEC_ADD(arena, &node->pods, pod);
    node->own_count++;
    resource_list_add(arena, &node->requested, &pod->requests);
    count_spare(node);
    node->lowest_priority = MIN(node->lowest_priority, pod->priority);
    if (pod->terminating)
        node->has_terminating_pod = true;
}

/* The pods stay in the vector, past its count. */
static void empty_node(struct node_info *node)
{
    node->pods.count = node->own_count = 0;
    FOR_EACH (amount, &node->requested)
        amount->thousandths = 0;
    count_spare(node);
    node->lowest_priority = INT64_MAX;
    node->has_terminating_pod = false;
}

void cluster_nodes_put_pod(struct cluster_nodes *cluster, const char *node_name,
                           struct pod_info *pod)
{
    join_node(cluster->arena, pod, node_named(cluster, node_name));
    pod_index_add(cluster->pods, pod);
}

void cluster_nodes_add_pod(struct cluster_nodes *cluster, const struct value *pod)
{
    const char *node_name = value_text(pod, "spec.nodeName");
    if (text_is_empty(node_name) || pod_is_finished(pod))
        return;
    struct pod_info *info = NEW(cluster->arena, struct pod_info);
    *info = pod_info_from(cluster->arena, pod);
    cluster_nodes_put_pod(cluster, node_name, info);
}

void cluster_nodes_move_pod(struct cluster_nodes *cluster, struct pod_info *pod,
                            struct node_info *node)
{
    struct node_info *old = pod->node;
    size_t count = old->pods.count;
    empty_node(old);
    for (size_t i = 0; i < count; i++)
        if (old->pods.items[i] != pod)
            join_node(cluster->arena, old->pods.items[i], old);
    pod->node = NULL;
    if (node)
        join_node(cluster->arena, pod, node);
}

void cluster_nodes_add_namespace(struct cluster_nodes *cluster, const struct value *namespace)
{
    struct labels *labels = NEW(cluster->arena, struct labels);
    *labels = labels_from(cluster->arena, value_at(namespace, "metadata.labels"));
    map_set(cluster->arena, &cluster->namespace_labels,
            text_or(value_text_copy(cluster->arena, namespace, "metadata.name"), ""), labels);
}

struct pod_info *cluster_nodes_find_pod(const struct cluster_nodes *cluster, const struct pod *pod)
{
    const struct node_info *node = map_get(&cluster->by_name, pod->node);
    if (!node)
        return NULL;
    FOR_EACH (info, &node->pods)
        if (text_equal((*info)->name, pod->name) && text_equal((*info)->namespace, pod->namespace))
            return *info;
    return NULL;
}

bool node_is_down(const struct value *node)
{
    return TEXT_IS(value_text(object_condition(node, "Ready"), "status"), "False", "Unknown");
}

bool node_is_out_of_service(const struct value *node)
{
    const struct value *taints = value_at(node, "spec.taints");
    return value_find(taints, "key", "node.kubernetes.io/out-of-service") != NULL;
}
