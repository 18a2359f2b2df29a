#include "cmd/safedrain/judge/scheduler/constraints.h"

#include "common/model/resource.h"

#include <string.h>

/* A volume may carry either spelling, and so may a node. */
static const struct {
    const char *label, *old_label;
} zone_labels[] = {
    {"topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"},
    {"topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"},
};

/* The scheduler reads an in-tree volume's zone and region as those of the driver that took over. */
static const struct migration {
    const char *source;
    const char *labels[COUNT_OF(zone_labels)]; /* NULL for the label of zone_labels */
} migrations[] = {
    {"spec.awsElasticBlockStore", {"topology.ebs.csi.aws.com/zone"}},
    {"spec.gcePersistentDisk", {"topology.gke.io/zone"}},
    {"spec.azureDisk", {"topology.disk.csi.azure.com/zone"}},
    {"spec.cinder", {"topology.cinder.csi.openstack.org/zone"}},
    {"spec.vsphereVolume", {"topology.csi.vmware.com/zone", "topology.csi.vmware.com/region"}},
};

static struct node_rule node_rule_from(struct arena *arena, const struct value *node_selector)
{
    struct node_rule rule = {0};
    FOR_EACH_ITEM (item, value_get(node_selector, "nodeSelectorTerms")) {
        struct node_term term = {0};
        selector_add_expressions(arena, &term.labels, value_get(item, "matchExpressions"));
        selector_add_expressions(arena, &term.fields, value_get(item, "matchFields"));
        if (!term.labels.count && !term.fields.count)
            term.labels.matches_nothing = true;
        VEC_ADD(arena, &rule, term);
    }
    return rule;
}

static const char *why_unknown(struct arena *arena, const struct value *pod)
{
    const char *scheduler = value_text(pod, "spec.schedulerName");
    if (!TEXT_IS(scheduler, "", "default-scheduler"))
        return text_format(arena, "it is placed by the scheduler '%s'", scheduler);
    if (value_count(value_at(pod, "spec.resourceClaims")))
        return "it claims devices";
    if (value_count(value_at(pod, "spec.schedulingGates")))
        return "it has scheduling gates";
    return NULL;
}

void constraints_add_spreads(struct arena *arena, struct pod_constraints *constraints,
                             const struct value *pod, const char *when_unsatisfiable)
{
    FOR_EACH_ITEM (item, value_at(pod, "spec.topologySpreadConstraints")) {
        if (!text_equal(value_text(item, "whenUnsatisfiable"), when_unsatisfiable))
            continue;
        struct spread spread = {
            .topology_key = text_or(value_text_copy(arena, item, "topologyKey"), ""),
            .selector = term_selector(arena, item, pod),
            .max_skew = value_int(item, "maxSkew", 1),
            .min_domains = value_int(item, "minDomains", 1),
            .honours_affinity = !text_equal(value_text(item, "nodeAffinityPolicy"), "Ignore"),
            .honours_taints = text_equal(value_text(item, "nodeTaintsPolicy"), "Honor"),
        };
        /* The scheduler counts no pod for an empty selector. */
        if (!spread.selector.count)
            spread.selector.matches_nothing = true;
        VEC_ADD(arena, &constraints->spreads, spread);
    }
}

struct pod_constraints constraints_from(struct arena *arena, const struct value *pod)
{
    struct pod_constraints constraints = {
        .pod = pod_info_from(arena, pod),
        .node_name = text_or(value_text_copy(arena, pod, "spec.nodeName"), NULL),
        .node_selector = selector_from_labels(arena, value_at(pod, "spec.nodeSelector")),
        .node_affinity =
            node_rule_from(arena, value_get(value_at(pod, "spec.affinity.nodeAffinity"),
                                            "requiredDuringSchedulingIgnoredDuringExecution")),
        .affinity = pod_terms_from(arena, pod, "podAffinity"),
        .may_preempt = !text_equal(value_text(pod, "spec.preemptionPolicy"), "Never"),
        .unknown = why_unknown(arena, pod),
    };
    FOR_EACH_ITEM (item, value_at(pod, "spec.tolerations")) {
        struct toleration toleration = {
            .key = value_text_copy(arena, item, "key"),
            .operation = value_text_copy(arena, item, "operator"),
            .value = value_text_copy(arena, item, "value"),
            .effect = value_text_copy(arena, item, "effect"),
        };
        VEC_ADD(arena, &constraints.tolerations, toleration);
    }
    constraints_add_spreads(arena, &constraints, pod, "DoNotSchedule");
    return constraints;
}

static void add_term(struct arena *arena, struct node_rule *rule, struct requirement requirement)
{
    struct node_term term = {0};
    VEC_ADD(arena, &term.labels, requirement);
    VEC_ADD(arena, rule, term);
}

/* `zones` are joined by "__". A node that has no zone at all passes. */
static struct node_rule zone_rule(struct arena *arena, const char *label, const char *old_label,
                                  const char *zones)
{
    struct node_rule rule = {0};
    struct strings values = {0};
    for (const char *rest = zones; rest; rest = text_after(rest, "__"))
        VEC_ADD(arena, &values, text_copy(arena, text_before(arena, rest, "__")));
    add_term(arena, &rule,
             (struct requirement){.key = label, .operation = SELECT_IN, .values = values});
    add_term(arena, &rule,
             (struct requirement){.key = old_label, .operation = SELECT_IN, .values = values});
    add_term(arena, &rule, (struct requirement){.key = label, .operation = SELECT_DOES_NOT_EXIST});
    VEC_ADD(arena, &VEC_LAST(&rule)->labels,
            (struct requirement){.key = old_label, .operation = SELECT_DOES_NOT_EXIST});
    return rule;
}

static const char *migrated_label(const struct migration *migration, const char *label)
{
    for (size_t i = 0; i < COUNT_OF(zone_labels); i++)
        if (TEXT_IS(label, zone_labels[i].label, zone_labels[i].old_label))
            return text_or(migration->labels[i], zone_labels[i].label);
    return label;
}

/* The old terms stay, for a cluster that still has the in-tree driver. */
static struct node_rule volume_affinity(struct arena *arena, const struct value *volume)
{
    const struct value *required = value_at(volume, "spec.nodeAffinity.required");
    struct node_rule rule = node_rule_from(arena, required);
    FOR_EACH_IN (migration, migrations) {
        if (!value_at(volume, migration->source))
            continue;
        struct node_rule migrated = node_rule_from(arena, required);
        FOR_EACH (term, &migrated) {
            FOR_EACH (requirement, &term->labels)
                requirement->key = migrated_label(migration, requirement->key);
            VEC_ADD(arena, &rule, *term);
        }
    }
    return rule;
}

void constraints_add_volume(struct arena *arena, struct pod_constraints *constraints,
                            const struct value *volume)
{
    const char *name = text_or(value_text_copy(arena, volume, "metadata.name"), "?");
    struct node_rule affinity = volume_affinity(arena, volume);
    affinity.volume = name;
    affinity.is_local_disk = value_at(volume, "spec.local") != NULL;
    VEC_ADD(arena, &constraints->volumes, affinity);
    /* A volume that many nodes can use may be attached already. */
    const char *driver = value_text(volume, "spec.csi.driver");
    const struct value *modes = value_at(volume, "spec.accessModes");
    if (driver && !value_has_string(modes, "ReadWriteMany") &&
        !value_has_string(modes, "ReadOnlyMany"))
        resource_list_count(arena, &constraints->pod.disks, driver, 1);
    FOR_EACH_IN (row, zone_labels) {
        const char *zones =
            text_or(object_label(volume, row->label), object_label(volume, row->old_label));
        if (text_is_empty(zones))
            continue;
        struct node_rule zone = zone_rule(arena, row->label, row->old_label, zones);
        zone.volume = name;
        VEC_ADD(arena, &constraints->volumes, zone);
    }
}

static bool rule_holds(const struct node_rule *rule, const struct node_info *node)
{
    struct label name = {"metadata.name", node->name};
    const struct labels fields = {.items = &name, .count = 1, .capacity = 1};
    FOR_EACH (term, rule)
        if (selector_matches(&term->labels, &node->labels) &&
            selector_matches(&term->fields, &fields))
            return true;
    return !rule->count;
}

bool constraints_select(const struct pod_constraints *constraints, const struct node_info *node)
{
    if (constraints->node_name && !text_equal(constraints->node_name, node->name))
        return false;
    return selector_matches(&constraints->node_selector, &node->labels) &&
           rule_holds(&constraints->node_affinity, node);
}

const char *constraints_unreachable_volume(const struct pod_constraints *constraints,
                                           const struct node_info *node)
{
    FOR_EACH (rule, &constraints->volumes)
        if (!rule_holds(rule, node))
            return rule->volume;
    return NULL;
}

static bool toleration_matches(const struct toleration *toleration, const struct taint *taint)
{
    if (!TEXT_IS(toleration->effect, "", taint->effect) ||
        !TEXT_IS(toleration->key, "", taint->key))
        return false;
    bool takes_any_value = !TEXT_IS(toleration->operation, "", "Equal");
    return takes_any_value || text_equal(toleration->value, taint->value);
}

static bool tolerates(const struct pod_constraints *constraints, const struct taint *taint)
{
    FOR_EACH (toleration, &constraints->tolerations)
        if (toleration_matches(toleration, taint))
            return true;
    return false;
}

const struct taint *constraints_untolerated(const struct pod_constraints *constraints,
                                            const struct node_info *node)
{
    FOR_EACH (taint, &node->taints)
        if (!tolerates(constraints, taint))
            return taint;
    return NULL;
}

bool constraints_suit(const struct pod_constraints *constraints, const struct node_info *node)
{
    FOR_EACH (taint, &node->taints)
        if (!text_equal(taint->key, CORDON_TAINT) && !tolerates(constraints, taint))
            return false;
    return constraints_select(constraints, node) &&
           !constraints_unreachable_volume(constraints, node);
}

bool constraints_tolerate_cordon(const struct pod_constraints *constraints)
{
    return tolerates(constraints,
                     &(struct taint){.key = CORDON_TAINT, .value = "", .effect = "NoSchedule"});
}

/* Storage drivers have keys of their own for a machine, such as "topology.topolvm.io/node". */
static bool selects_a_machine(const struct selector *selector)
{
    FOR_EACH (requirement, selector) {
        const char *last = text_or(strrchr(requirement->key, '/'), requirement->key);
        if (requirement->operation != SELECT_IN)
            continue;
        if (text_starts_with(requirement->key, "node-role.kubernetes.io/"))
            continue;
        if (TEXT_IS(last, "/hostname", "/node", "/nodename", "/nodeid", "metadata.name"))
            return true;
    }
    return false;
}

static bool rule_names_a_machine(const struct node_rule *rule)
{
    FOR_EACH (term, rule)
        if (!selects_a_machine(&term->labels) && !selects_a_machine(&term->fields))
            return false;
    return rule->count > 0;
}

bool constraints_name_a_machine(const struct pod_constraints *constraints)
{
    FOR_EACH (rule, &constraints->volumes)
        if (rule->is_local_disk || rule_names_a_machine(rule))
            return true;
    return constraints->node_name || selects_a_machine(&constraints->node_selector) ||
           rule_names_a_machine(&constraints->node_affinity);
}
