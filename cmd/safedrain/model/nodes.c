#include "cmd/safedrain/model/nodes.h"

#include "cmd/safedrain/model/conventions.h"
#include "common/model/pod.h"
#include "common/model/resource.h"

static void narrow(struct arena *arena, struct selector *selector, const struct value *keys,
                   enum selector_operator operation, const struct value *pod)
{
    FOR_EACH_ITEM (key, keys) {
        const char *own = key->text ? object_label(pod, key->text) : NULL;
        if (!own)
            continue;
        struct requirement requirement = {text_copy(arena, key->text), operation};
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

static void add_ports(struct arena *arena, struct occupant *occupant, const struct value *container,
                      bool host_network)
{
    FOR_EACH_ITEM (port, value_get(container, "ports")) {
        int64_t number = value_int(port, host_network ? "containerPort" : "hostPort", 0);
        if (number > 0)
            VEC_ADD(arena, &occupant->ports,
                    (struct host_port){number,
                                       text_or(value_text_copy(arena, port, "protocol"), "TCP"),
                                       text_or(value_text_copy(arena, port, "hostIP"), "0.0.0.0")});
    }
}

struct occupant occupant_from(struct arena *arena, const struct value *pod)
{
    struct occupant occupant = {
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
        add_ports(arena, &occupant, container, host_network);
    FOR_EACH_ITEM (container, value_at(pod, "spec.initContainers"))
        if (text_equal(value_text(container, "restartPolicy"), "Always"))
            add_ports(arena, &occupant, container, host_network);
    return occupant;
}

static struct host *host_named(struct fleet *fleet, const char *name)
{
    struct host *host = map_get(&fleet->by_name, name);
    if (!host) {
        host = NEW(fleet->arena, struct host);
        host->name = text_copy(fleet->arena, name);
        map_set(fleet->arena, &fleet->by_name, host->name, host);
    }
    return host;
}

void fleet_add_node(struct fleet *fleet, const struct value *node)
{
    struct arena *arena = fleet->arena;
    struct host *host = host_named(fleet, text_or(value_text(node, "metadata.name"), ""));
    host->labels = labels_from(arena, value_at(node, "metadata.labels"));
    host->allocatable = amounts_from(arena, value_at(node, "status.allocatable"));
    host->cordoned = value_is_true(node, "spec.unschedulable");
    FOR_EACH_ITEM (taint, value_at(node, "spec.taints"))
        if (TEXT_IS(value_text(taint, "effect"), "NoSchedule", "NoExecute"))
            VEC_ADD(arena, &host->taints,
                    (struct taint){text_or(value_text_copy(arena, taint, "key"), ""),
                                   value_text_copy(arena, taint, "value"),
                                   value_text_copy(arena, taint, "effect")});
    FOR_EACH_ITEM (volume, value_at(node, "status.volumesAttached")) {
        const char *id = text_after(value_text(volume, "name"), "kubernetes.io/csi/");
        if (id)
            amounts_count(arena, &host->disks, text_before(arena, id, "^"), 1);
    }
    fleet->autoscaled |= object_label(node, KARPENTER_POOL_LABEL) != NULL;
    VEC_ADD(arena, &fleet->hosts, host);
}

void fleet_add_csi_node(struct fleet *fleet, const struct value *csi_node)
{
    struct host *host = host_named(fleet, text_or(value_text(csi_node, "metadata.name"), ""));
    FOR_EACH_ITEM (driver, value_at(csi_node, "spec.drivers"))
        amounts_count(fleet->arena, &host->disk_limits, text_or(value_text(driver, "name"), ""),
                      value_int(driver, "allocatable.count", 0));
}

void fleet_add_pod(struct fleet *fleet, const struct value *pod)
{
    const char *node = value_text(pod, "spec.nodeName");
    if (text_is_empty(node) || pod_is_finished(pod))
        return;
    struct host *host = host_named(fleet, node);
    struct occupant *occupant = NEW(fleet->arena, struct occupant);
    *occupant = occupant_from(fleet->arena, pod);
    VEC_ADD(fleet->arena, &host->occupants, occupant);
    host->own_count++;
    amounts_add(fleet->arena, &host->requested, &occupant->requests);
}

void fleet_add_namespace(struct fleet *fleet, const struct value *namespace)
{
    struct labels *labels = NEW(fleet->arena, struct labels);
    *labels = labels_from(fleet->arena, value_at(namespace, "metadata.labels"));
    map_set(fleet->arena, &fleet->namespace_labels,
            text_or(value_text_copy(fleet->arena, namespace, "metadata.name"), ""), labels);
}

struct occupant *fleet_find_pod(const struct fleet *fleet, const char *node, const char *namespace,
                                const char *name)
{
    const struct host *host = map_get(&fleet->by_name, node);
    if (!host)
        return NULL;
    FOR_EACH (occupant, &host->occupants)
        if (text_equal((*occupant)->name, name) && text_equal((*occupant)->namespace, namespace))
            return *occupant;
    return NULL;
}
