#include "cmd/safedrain/judge/surge.h"

#include "cmd/safedrain/judge/scheduler/candidate.h"
#include "cmd/safedrain/judge/scheduler/filters.h"
#include "cmd/safedrain/model/codes.h"

static bool is_rolling_out(const struct workload_plan *workload, const struct value *replica_set)
{
    const struct value *deployment = workload->owner.object;
    if (value_int(deployment, "status.observedGeneration", 0) <
        value_int(deployment, "metadata.generation", 0))
        return true;
    if (value_int(deployment, "status.updatedReplicas", 0) <
        value_int(deployment, "status.replicas", 0))
        return true;
    return value_int(replica_set, "spec.replicas", 0) != workload->desired;
}

static const char *strategy_obstacle(const struct workload_plan *workload,
                                     const struct value *replica_set)
{
    if (text_equal(value_text(workload->owner.object, "spec.strategy.type"), "Recreate"))
        return "its strategy is Recreate, so two pods must not run at once";
    if (!workload->max_surge)
        return "its maxSurge is 0";
    if (is_rolling_out(workload, replica_set))
        return "a rollout is under way";
    if (!value_get(value_at(replica_set, "spec.selector.matchLabels"), HASH_LABEL))
        return "its ReplicaSet does not select on " HASH_LABEL;
    return NULL;
}

static const char *unreadable(struct arena *arena, const struct read_result *result)
{
    const char *permission = missing_permission(arena, result);
    if (permission)
        return text_format(arena, "checking it takes %s", permission);
    return text_format(arena, "a check failed (%s)", result->failure);
}

static const char *volume_obstacle(const struct drain_plan *plan, const struct pod_plan *planned)
{
    struct strings claims = pod_claims(plan->arena, planned->object, false);
    FOR_EACH (claim, &claims) {
        const struct read_result *result =
            snapshot_get(&plan->state->snapshot, &VOLUME_CLAIMS, planned->pod->namespace, *claim);
        if (result->failure)
            return unreadable(plan->arena, result);
        FOR_EACH_ITEM (mode, value_at(result->object, "spec.accessModes"))
            if (text_starts_with(mode->text, "ReadWriteOnce"))
                return text_format(plan->arena, "its claim %s is %s", *claim, mode->text);
    }
    return NULL;
}

/* Selectors sit at many depths, in two forms; the label's name appears in a spec only in them. */
static bool mentions_hash(const struct value *value)
{
    if (text_equal(value->key, HASH_LABEL) || text_equal(value->text, HASH_LABEL))
        return true;
    for (const struct value *child = value->first; child; child = child->next)
        if (mentions_hash(child))
            return true;
    return false;
}

/* The selector takes the pod, either now or once the label is gone. */
static bool selects_with_or_without_hash(struct arena *arena, const struct selector *selector,
                                         const struct pod *pod)
{
    struct labels surged = {0};
    FOR_EACH (label, &pod->labels)
        if (!text_equal(label->key, HASH_LABEL))
            VEC_ADD(arena, &surged, *label);
    return selector_matches(selector, &pod->labels) || selector_matches(selector, &surged);
}

/* A policy selects the pods that it protects, and in its rules the pods that they may talk to. */
static bool policy_selects_by_hash(struct arena *arena, const struct value *value,
                                   const struct pod *pod)
{
    if (text_equal(value->key, "podSelector")) {
        struct selector selector = selector_from(arena, value);
        return mentions_hash(value) && selects_with_or_without_hash(arena, &selector, pod);
    }
    for (const struct value *child = value->first; child; child = child->next)
        if (policy_selects_by_hash(arena, child, pod))
            return true;
    return false;
}

static bool selects_by_hash(struct arena *arena, const struct resource *resource,
                            const struct value *object, const struct pod *pod)
{
    const struct value *spec = value_get(object, "spec");
    if (!spec || !mentions_hash(spec))
        return false;
    if (resource == &NETWORK_POLICIES)
        return policy_selects_by_hash(arena, spec, pod);
    const struct value *field = value_get(spec, "selector");
    struct selector selector = resource == &DISRUPTION_BUDGETS ? selector_from(arena, field)
                                                               : selector_from_labels(arena, field);
    return selects_with_or_without_hash(arena, &selector, pod);
}

static const char *selector_obstacle(const struct drain_plan *plan, const struct pod_plan *planned)
{
    static const struct resource *const selecting[] = {&SERVICES, &DISRUPTION_BUDGETS,
                                                       &NETWORK_POLICIES};
    const struct pod *pod = planned->pod;
    FOR_EACH_IN (resource, selecting) {
        const struct read_result *result =
            snapshot_get(&plan->state->snapshot, *resource, pod->namespace, NULL);
        /* Without --surge, not all of these are read. */
        if (result->failure && plan->config->surge)
            return unreadable(plan->arena, result);
        FOR_EACH (item, &result->items)
            if (selects_by_hash(plan->arena, *resource, *item, pod))
                return text_format(plan->arena, "the %s %s selects on " HASH_LABEL,
                                   (*resource)->kind, value_text(*item, "metadata.name"));
    }
    return NULL;
}

static struct scheduling_context beside_old_pod(const struct drain_plan *plan,
                                                const struct pod_plan *planned)
{
    const struct cluster_nodes *cluster = &plan->state->cluster;
    struct scheduling_context context = candidate_best_case(cluster, planned->candidate);
    context.kept = cluster_nodes_find_pod(cluster, planned->pod);
    return context;
}

static const char *scheduling_obstacle(const struct drain_plan *plan,
                                       const struct pod_plan *planned)
{
    if (plan->state->cluster_failure || planned->candidate->constraints.unknown)
        return NULL;
    struct scheduling_context beside = beside_old_pod(plan, planned);
    struct scheduling_context after = candidate_best_case(beside.cluster, planned->candidate);
    if (filters_pass_any_node(&beside) || !filters_pass_any_node(&after))
        return NULL;
    struct strings details = {0};
    return text_format(plan->arena, "no node is open while the old pod runs (%s)",
                       filters_explain(plan->arena, &beside, &details));
}

static const char *owner_obstacle(const struct drain_plan *plan, const struct pod_plan *planned,
                                  struct owner replica_set)
{
    const struct workload_plan *workload = planned->workload;
    if (owner_is(workload->owner.ref, "ReplicaSet", "apps")) {
        bool has_deployment = cluster_state_deployment(plan->state, planned->pod).ref != NULL;
        if (has_deployment || replica_set.state == OWNER_UNKNOWN)
            return "its ReplicaSet or Deployment could not be read";
    }
    if (workload->stateful)
        return "a StatefulSet's new pod needs the old one's name";
    if (!owner_is(workload->owner.ref, "Deployment", "apps") || !workload->owner.object)
        return "only a Deployment's pods can";
    return NULL;
}

/* Why the pod cannot surge, or NULL. */
static const char *find_obstacle(const struct drain_plan *plan, const struct pod_plan *planned)
{
    const struct pod *pod = planned->pod;
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    struct owner replica_set = {0};
    if (controller)
        replica_set = cluster_state_owner(plan->state, controller, pod->namespace);

    const char *obstacle = owner_obstacle(plan, planned, replica_set);
    if (!obstacle && planned->fills_quota)
        obstacle = "a quota has no room for a second pod";
    if (!obstacle)
        obstacle = strategy_obstacle(planned->workload, replica_set.object);
    if (!obstacle)
        obstacle = volume_obstacle(plan, planned);
    if (!obstacle)
        obstacle = selector_obstacle(plan, planned);
    if (!obstacle)
        obstacle = scheduling_obstacle(plan, planned);
    return obstacle;
}

void check_surge(struct drain_plan *plan, struct pod_plan *planned)
{
    const struct pod *pod = planned->pod;
    const struct workload_plan *workload = planned->workload;
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    const char *obstacle = find_obstacle(plan, planned);
    if (obstacle || !controller) {
        struct finding *finding =
            plan_report(plan, planned, &SURGE_UNSAFE, "It cannot surge, and is simply evicted: %s.",
                        text_or(obstacle, "it has no controller"));
        /* Nobody expects other kinds to surge, and with several replicas they leave no gap. */
        if (!owner_is(controller, "ReplicaSet", "apps") && workload->desired != 1)
            finding->severity = SEVERITY_NOTE;
        return;
    }
    struct surge_record *record = NEW(plan->arena, struct surge_record);
    *record = (struct surge_record){
        .readable = true,
        .hash = labels_get(&pod->labels, HASH_LABEL),
        .replica_set = controller->name,
        .replica_set_uid = controller->uid,
        .deployment = workload->ref.name,
        .replicas = workload->desired,
    };
    planned->surge = record;
    planned->action = ACTION_SURGE;
    planned->candidate->kept = cluster_nodes_find_pod(&plan->state->cluster, pod);
}

bool surge_is_possible(const struct drain_plan *plan, const struct pod_plan *planned)
{
    if (plan->config->surge || !planned->candidate || planned->is_stranded)
        return false;
    return !find_obstacle(plan, planned);
}

bool surge_makes_room(const struct drain_plan *plan, const struct pod_plan *planned)
{
    /* Only under these rules can a pod that stays open a node. */
    const struct pod_constraints *constraints = &planned->candidate->constraints;
    if (!constraints->spreads.count && !constraints->affinity.count)
        return false;
    struct scheduling_context beside = beside_old_pod(plan, planned);
    return !planned->candidate->open.count && filters_pass_any_node(&beside) &&
           surge_is_possible(plan, planned);
}

const char *surge_revert_obstacle(const struct surge_record *record,
                                  const struct value *replica_set)
{
    if (!text_equal(value_text(replica_set, "metadata.uid"), record->replica_set_uid) ||
        object_is_terminating(replica_set))
        return "its ReplicaSet is gone, so nothing would take the pod back";
    if (value_int(replica_set, "spec.replicas", 0) == 0)
        return "its ReplicaSet is scaled to 0, and would delete the pod at once, past any budget";
    return NULL;
}
