#include "cmd/safedrain/judge/check.h"

#include "cmd/safedrain/model/remedy.h"

static bool is_same_object(struct object_ref a, struct object_ref b)
{
    return text_equal(a.name, b.name) && text_equal(a.namespace, b.namespace) &&
           text_equal(a.kind, b.kind);
}

static bool is_about(const struct finding *finding, const struct pod_plan *planned)
{
    if (is_same_object(finding->object, pod_ref(planned->pod)) ||
        is_same_object(finding->object, planned->workload->ref))
        return true;
    return planned->budget && is_same_object(finding->object, budget_ref(planned->budget));
}

/* The first pod that the finding concerns, or NULL. */
static const struct pod_plan *find_pod(const struct drain_plan *plan, const struct finding *finding)
{
    FOR_EACH (planned, &plan->pods)
        if (is_about(finding, *planned))
            return *planned;
    return NULL;
}

/* From the workload, or its pod, or else its namespace. */
static const char *find_group(const struct drain_plan *plan, const struct pod_plan *planned,
                              const char *label)
{
    const struct pod *pod = planned->pod;
    const char *value = text_or(object_label(planned->workload->owner.object, label),
                                labels_get(&pod->labels, label));
    const struct labels *namespace =
        map_get(&plan->state->cluster.namespace_labels, pod->namespace);
    if (text_is_empty(value) && namespace)
        value = labels_get(namespace, label);
    return text_or(value, NULL);
}

/* Such as that a permission is missing. The plan of every node says it, and once is enough. */
static void keep_general(struct check *check, const struct drain_plan *plan,
                         const struct finding *finding)
{
    const char *key =
        text_format(plan->arena, "%s %s %s", finding->type->code,
                    object_ref_format(plan->arena, finding->object), finding->message);
    if (map_add_key(check->arena, &check->general, key))
        finding_copy(check->arena, &check->total.findings, finding);
}

static void keep_finding(struct check *check, const struct drain_plan *plan,
                         const struct checked_node *node, struct finding finding)
{
    const struct pod_plan *planned = find_pod(plan, &finding);
    bool is_of_node =
        text_equal(finding.object.kind, "Node") && text_equal(finding.object.name, node->name);
    if (!planned && !is_of_node) {
        keep_general(check, plan, &finding);
        return;
    }
    /* These narrate a drain, and none is about to start. */
    if (finding.type->severity == SEVERITY_NOTE)
        return;
    finding.node = node->name;
    if (planned)
        finding.workload = planned->workload->ref;
    if (planned && check->group_label)
        finding.group = find_group(plan, planned, check->group_label);
    finding_copy(check->arena, &check->total.findings, &finding);
}

static bool leaves_workload_down(const struct drain_plan *plan, const struct finding *finding)
{
    const struct offer *offer = map_get(&plan->offers, finding->accept.command);
    return offer && offer->pods[DAMAGE_STAYS_DOWN].count;
}

static void add_error(struct check *check, const struct drain_plan *plan, struct checked_node *node,
                      const struct finding *finding)
{
    struct remedy remedy = {0};
    remedy_add(plan->arena, &remedy, finding);
    if (remedy.unsolved || (!remedy.repairs.count && leaves_workload_down(plan, finding))) {
        node->verdict = NODE_BLOCKED;
        strings_add_once(check->arena, &node->blockers, finding->type->code);
        return;
    }
    node->verdict = MAX(node->verdict, NODE_NEEDS_FLAGS);
    const char *flag = remedy_flags(plan->arena, &remedy);
    if (!strings_contain(&node->flags, flag))
        VEC_ADD(check->arena, &node->flags, text_copy(check->arena, flag));
}

static void add_offer(struct check *check, const char *command, const struct offer *offer)
{
    struct arena *arena = check->arena;
    struct offer *total = MAP_ENSURE(arena, &check->total.offers, command, struct offer);
    for (size_t i = 0; i < COUNT_OF(offer->pods); i++)
        FOR_EACH (pod, &offer->pods[i])
            VEC_ADD(arena, &total->pods[i], text_copy(arena, *pod));
}

void check_add_node(struct check *check, const struct drain_plan *plan)
{
    const struct map_entry *entry = plan->nodes.items;
    struct checked_node node = {
        .name = text_copy(check->arena, entry->key),
        .is_cordoned = value_is_true(entry->value, "spec.unschedulable"),
    };
    FOR_EACH (planned, &plan->pods)
        if (action_evicts((*planned)->action))
            node.evictions++;
    FOR_EACH (finding, &plan->findings) {
        keep_finding(check, plan, &node, *finding);
        if (finding->severity == SEVERITY_ERROR)
            add_error(check, plan, &node, finding);
        else if (finding->severity == SEVERITY_WARNING)
            strings_add_once(check->arena, &node.warnings, finding->type->code);
    }
    FOR_EACH (offer, &plan->offers)
        add_offer(check, offer->key, offer->value);
    VEC_ADD(check->arena, &check->nodes, node);
}

void check_finish(struct check *check)
{
    check->total.arena = check->arena;
    plan_total_offers(&check->total);
}
