#include "cmd/safedrain/judge/surge.h"

#include "cmd/safedrain/model/codes.h"

static const char *strategy_obstacle(const struct family *family, const struct value *replica_set)
{
    const struct value *deployment = family->owner.object;
    if (text_equal(value_text(deployment, "spec.strategy.type"), "Recreate"))
        return "its strategy is Recreate, so two pods must not run at once";
    if (!family->max_surge)
        return "its maxSurge is 0";
    if (value_int(deployment, "status.observedGeneration", 0) <
            value_int(deployment, "metadata.generation", 0) ||
        value_int(deployment, "status.updatedReplicas", 0) <
            value_int(deployment, "status.replicas", 0) ||
        value_int(replica_set, "spec.replicas", 0) != family->desired)
        return "a rollout is under way";
    if (!value_get(value_at(replica_set, "spec.selector.matchLabels"), HASH_LABEL))
        return "its ReplicaSet does not select on " HASH_LABEL;
    return NULL;
}

static const char *unreadable(struct arena *arena, const struct reading *reading)
{
    return reading_lacks_right(arena, reading)
               ? text_format(arena, "checking it takes %s", reading->right)
               : text_format(arena, "a check failed (%s)", reading->failure);
}

static const char *volume_obstacle(struct plan *plan, const struct move *move)
{
    struct strings claims = pod_claims(plan->arena, move->resident.object, false);
    FOR_EACH (claim, &claims) {
        const struct reading *reading = survey_get(
            plan->survey, subject_of(&VOLUME_CLAIMS, move->resident.pod->namespace, *claim));
        if (reading->failure)
            return unreadable(plan->arena, reading);
        FOR_EACH_ITEM (mode, value_at(reading->object, "spec.accessModes"))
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

static const char *selector_obstacle(struct plan *plan, const struct move *move)
{
    static const struct resource *const selecting[] = {&SERVICES, &DISRUPTION_BUDGETS,
                                                       &NETWORK_POLICIES};
    const struct pod *pod = move->resident.pod;
    FOR_EACH_IN (resource, selecting) {
        const struct reading *reading =
            survey_get(plan->survey, subject_of(*resource, pod->namespace, NULL));
        /* Without the flag, not all of them are read. */
        if (reading->failure && plan->options->surge)
            return unreadable(plan->arena, reading);
        FOR_EACH (item, &reading->items) {
            const struct value *spec = value_get(*item, "spec"), *own = value_get(spec, "selector");
            struct selector selector = *resource == &DISRUPTION_BUDGETS
                                           ? selector_from(plan->arena, own)
                                           : selector_from_labels(plan->arena, own);
            if (spec && mentions_hash(spec) && selector_matches(&selector, &pod->labels))
                return text_format(plan->arena, "the %s %s selects on " HASH_LABEL,
                                   (*resource)->kind, value_text(*item, "metadata.name"));
        }
    }
    return NULL;
}

static struct outlook beside_old_pod(const struct plan *plan, const struct move *move)
{
    const struct fleet *fleet = &plan->survey->fleet;
    const struct pod *pod = move->resident.pod;
    struct outlook outlook = candidate_best_case(fleet, move->candidate);
    outlook.kept = fleet_find_pod(fleet, pod->node, pod->namespace, pod->name);
    return outlook;
}

static const char *placement_obstacle(struct plan *plan, const struct move *move)
{
    if (plan->survey->fleet_failure || move->candidate->needs.unknown)
        return NULL;
    struct outlook beside = beside_old_pod(plan, move);
    struct outlook after = candidate_best_case(beside.fleet, move->candidate);
    if (placement_is_possible(&beside) || !placement_is_possible(&after))
        return NULL;
    struct strings details = {0};
    return text_format(plan->arena, "no node is open while the old pod runs (%s)",
                       placement_explain(plan->arena, &beside, &details));
}

static const char *find_obstacle(struct plan *plan, const struct move *move)
{
    const struct pod *pod = move->resident.pod;
    const struct family *family = move->family;
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    struct owner replica_set =
        controller ? survey_owner(plan->survey, controller, pod->namespace) : (struct owner){0};
    if (owner_is(family->owner.ref, "ReplicaSet", "apps") &&
        (replica_set.standing == OWNER_UNKNOWN || survey_deployment(plan->survey, pod).ref))
        return "its ReplicaSet or Deployment could not be read";
    if (family->stateful)
        return "a StatefulSet's new pod needs the old one's name";
    if (!owner_is(family->owner.ref, "Deployment", "apps") || !family->owner.object)
        return "only a Deployment's pods can";
    if (move->fills_quota)
        return "a quota has no room for a second pod";
    const char *obstacle = strategy_obstacle(family, replica_set.object);
    obstacle = obstacle ? obstacle : volume_obstacle(plan, move);
    obstacle = obstacle ? obstacle : selector_obstacle(plan, move);
    return obstacle ? obstacle : placement_obstacle(plan, move);
}

void surge_judge(struct plan *plan, struct move *move)
{
    const struct pod *pod = move->resident.pod;
    const struct family *family = move->family;
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    const char *obstacle = find_obstacle(plan, move);
    if (obstacle || !controller) {
        struct finding *finding =
            plan_report(plan, move, &SURGE_UNSAFE, "It cannot surge, and is simply evicted: %s.",
                        text_or(obstacle, "it has no controller"));
        if (!owner_is(controller, "ReplicaSet", "apps") && family->desired != 1)
            finding->severity = SEVERITY_NOTE;
        return;
    }
    struct surge_record *record = NEW(plan->arena, struct surge_record);
    *record = (struct surge_record){
        .readable = true,
        .hash = labels_get(&pod->labels, HASH_LABEL),
        .replica_set = controller->name,
        .replica_set_uid = controller->uid,
        .deployment = family->ref.name,
        .replicas = family->desired,
    };
    move->surge = record;
    move->fate = FATE_SURGE;
    move->candidate->kept = beside_old_pod(plan, move).kept;
}

bool surge_is_possible(struct plan *plan, const struct move *move)
{
    return !plan->options->surge && move->candidate && !find_obstacle(plan, move);
}

bool surge_makes_room(struct plan *plan, const struct move *move)
{
    struct outlook beside = beside_old_pod(plan, move);
    return !move->candidate->open.count && placement_is_possible(&beside) &&
           surge_is_possible(plan, move);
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
