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

static struct node_rule node_rule_from(struct arena *arena, const struct value *node_selector)
{
    struct node_rule rule = {0};
    FOR_EACH_ITEM (item, value_get(node_selector, "nodeSelectorTerms")) {
        struct node_term term = {0};
        selector_add_expressions(arena, &term.labels, value_get(item, "matchExpressions"));
        selector_add_expressions(arena, &term.fields, value_get(item, "matchFields"));
        term.labels.matches_nothing |= !term.labels.count && !term.fields.count;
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

static void add_spreads(struct arena *arena, struct needs *needs, const struct value *pod)
{
    FOR_EACH_ITEM (item, value_at(pod, "spec.topologySpreadConstraints")) {
        if (!text_equal(value_text(item, "whenUnsatisfiable"), "DoNotSchedule"))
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
        spread.selector.matches_nothing |= !spread.selector.count;
        VEC_ADD(arena, &needs->spreads, spread);
    }
}

struct needs needs_from(struct arena *arena, const struct value *pod)
{
    struct needs needs = {
        .pod = occupant_from(arena, pod),
        .node_name = text_or(value_text_copy(arena, pod, "spec.nodeName"), NULL),
        .node_selector = selector_from_labels(arena, value_at(pod, "spec.nodeSelector")),
        .node_affinity =
            node_rule_from(arena, value_get(value_at(pod, "spec.affinity.nodeAffinity"),
                                            "requiredDuringSchedulingIgnoredDuringExecution")),
        .affinity = pod_terms_from(arena, pod, "podAffinity"),
        .may_preempt = !text_equal(value_text(pod, "spec.preemptionPolicy"), "Never"),
        .unknown = why_unknown(arena, pod),
    };
    FOR_EACH_ITEM (item, value_at(pod, "spec.tolerations"))
        VEC_ADD(arena, &needs.tolerations,
                (struct toleration){
                    value_text_copy(arena, item, "key"), value_text_copy(arena, item, "operator"),
                    value_text_copy(arena, item, "value"), value_text_copy(arena, item, "effect")});
    add_spreads(arena, &needs, pod);
    return needs;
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
    add_term(arena, &rule, (struct requirement){label, SELECT_IN, values});
    add_term(arena, &rule, (struct requirement){old_label, SELECT_IN, values});
    add_term(arena, &rule, (struct requirement){label, SELECT_DOES_NOT_EXIST});
    VEC_ADD(arena, &VEC_LAST(&rule)->labels,
            (struct requirement){old_label, SELECT_DOES_NOT_EXIST});
    return rule;
}

void needs_add_volume(struct arena *arena, struct needs *needs, const struct value *volume)
{
    const char *name = text_or(value_text_copy(arena, volume, "metadata.name"), "?");
    VEC_ADD(arena, &needs->volumes,
            node_rule_from(arena, value_at(volume, "spec.nodeAffinity.required")));
    VEC_LAST(&needs->volumes)->volume = name;
    VEC_LAST(&needs->volumes)->is_local_disk = value_at(volume, "spec.local") != NULL;
    /* One that many nodes can use may be attached already. */
    const char *driver = value_text(volume, "spec.csi.driver");
    const struct value *modes = value_at(volume, "spec.accessModes");
    if (driver && !value_has_string(modes, "ReadWriteMany") &&
        !value_has_string(modes, "ReadOnlyMany"))
        amounts_count(arena, &needs->pod.disks, driver, 1);
    FOR_EACH_IN (row, zone_labels) {
        const char *zones =
            text_or(object_label(volume, row->label), object_label(volume, row->old_label));
        if (text_is_empty(zones))
            continue;
        VEC_ADD(arena, &needs->volumes, zone_rule(arena, row->label, row->old_label, zones));
        VEC_LAST(&needs->volumes)->volume = name;
    }
}

static bool rule_holds(const struct node_rule *rule, const struct host *host)
{
    struct label name = {"metadata.name", host->name};
    const struct labels fields = {&name, 1, 1};
    FOR_EACH (term, rule)
        if (selector_matches(&term->labels, &host->labels) &&
            selector_matches(&term->fields, &fields))
            return true;
    return !rule->count;
}

bool needs_select(const struct needs *needs, const struct host *host)
{
    return (!needs->node_name || text_equal(needs->node_name, host->name)) &&
           selector_matches(&needs->node_selector, &host->labels) &&
           rule_holds(&needs->node_affinity, host);
}

const char *needs_unreachable_volume(const struct needs *needs, const struct host *host)
{
    FOR_EACH (rule, &needs->volumes)
        if (!rule_holds(rule, host))
            return rule->volume;
    return NULL;
}

static bool tolerates(const struct needs *needs, const struct taint *taint)
{
    FOR_EACH (toleration, &needs->tolerations) {
        bool any_value = !TEXT_IS(toleration->operation, "", "Equal");
        if (TEXT_IS(toleration->effect, "", taint->effect) &&
            TEXT_IS(toleration->key, "", taint->key) &&
            (any_value || text_equal(toleration->value, taint->value)))
            return true;
    }
    return false;
}

const struct taint *needs_untolerated(const struct needs *needs, const struct host *host)
{
    FOR_EACH (taint, &host->taints)
        if (!tolerates(needs, taint))
            return taint;
    return NULL;
}

bool needs_tolerate_cordon(const struct needs *needs)
{
    return tolerates(needs, &(struct taint){CORDON_TAINT, "", "NoSchedule"});
}

/* Storage drivers have keys of their own for a machine, such as "topology.topolvm.io/node". */
static bool selects_a_machine(const struct selector *selector)
{
    FOR_EACH (requirement, selector) {
        const char *last = text_or(strrchr(requirement->key, '/'), requirement->key);
        if (requirement->operation == SELECT_IN &&
            !text_starts_with(requirement->key, "node-role.kubernetes.io/") &&
            TEXT_IS(last, "/hostname", "/node", "/nodename", "/nodeid", "metadata.name"))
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

bool needs_name_a_machine(const struct needs *needs)
{
    FOR_EACH (rule, &needs->volumes)
        if (rule->is_local_disk || rule_names_a_machine(rule))
            return true;
    return needs->node_name || selects_a_machine(&needs->node_selector) ||
           rule_names_a_machine(&needs->node_affinity);
}
