#include "cmd/safedrain/judge/node_return.h"

#include "cmd/safedrain/model/conventions.h"

/* A pod's age is by the server's clock, and the baseline's is by ours. */
#define CLOCK_SKEW MINUTE

const char *node_return_problem(const struct value *node, const char *old_boot_id)
{
    const char *boot_id = value_text(node, "status.nodeInfo.bootID");
    bool is_ready = object_condition_is_true(node, "Ready");
    if (!is_ready)
        return "is not Ready";
    if (old_boot_id && TEXT_IS(boot_id, "", old_boot_id))
        return "has not rebooted";
    FOR_EACH_ITEM (taint, value_at(node, "spec.taints"))
        if (TEXT_IS(value_text(taint, "key"), "node.kubernetes.io/not-ready",
                    "node.kubernetes.io/unreachable"))
            return "still has the taint of a node that is down";
    return NULL;
}

struct unready_pod *unready_pod_from(struct arena *arena, const struct value *object)
{
    const struct pod *pod = pod_from(arena, object);
    if (pod->ready || !pod_is_active(pod))
        return NULL;
    struct unready_pod *unready = NEW(arena, struct unready_pod);
    *unready = (struct unready_pod){
        .pod = pod,
        .key = baseline_key(arena, pod),
        .constraints = constraints_from(arena, object),
        .created_at = value_time(object, "metadata.creationTimestamp"),
        .is_tied = pod_node_tie(pod, object) == TIE_FIRM,
    };
    struct strings claims = pod_claims(arena, object, false);
    FOR_EACH (claim, &claims)
        VEC_ADD(arena, &unready->claims, text_copy(arena, *claim));
    return unready;
}

static struct pod_constraints with_volumes(struct arena *arena, const struct cluster_state *state,
                                           const struct unready_pod *pod)
{
    struct pod_constraints constraints = pod->constraints;
    FOR_EACH (claim, &pod->claims) {
        const char *name = cluster_state_volume_name(state, pod->pod->namespace, *claim);
        if (!name)
            continue;
        const struct value *volume = snapshot_get(&state->snapshot, &VOLUMES, NULL, name)->object;
        if (volume)
            constraints_add_volume(arena, &constraints, volume);
    }
    return constraints;
}

static bool suits_another_node(const struct returning_node *node,
                               const struct pod_constraints *constraints)
{
    FOR_EACH (other, &node->state->cluster.nodes)
        if (!text_equal((*other)->name, node->name) && constraints_suit(constraints, *other))
            return true;
    return false;
}

static bool came_after_cordon(const struct returning_node *node, const struct unready_pod *pod)
{
    return pod->created_at + CLOCK_SKEW >= node->baseline->at;
}

bool pod_lost_its_node(const struct returning_node *node, const struct unready_pod *pod)
{
    return text_is_empty(pod->pod->node) && came_after_cordon(node, pod);
}

static enum expectation expect_of_unscheduled(struct arena *arena,
                                              const struct returning_node *node,
                                              const struct unready_pod *pod)
{
    struct pod_constraints constraints = with_volumes(arena, node->state, pod);
    const struct node_info *info = map_get(&node->state->cluster.by_name, node->name);
    if (!info || !constraints_suit(&constraints, info))
        return EXPECT_NOTHING;
    if (!pod_lost_its_node(node, pod) && !constraints_name_a_machine(&constraints))
        return EXPECT_NOTHING;
    return suits_another_node(node, &constraints) ? EXPECT_PERHAPS : EXPECT_READY;
}

/* An earlier run may have seen it without a node, and this run has not. */
static bool has_only_this_node(struct arena *arena, const struct returning_node *node,
                               const struct unready_pod *pod)
{
    struct pod_constraints constraints = with_volumes(arena, node->state, pod);
    constraints.node_name = NULL;
    return came_after_cordon(node, pod) && !suits_another_node(node, &constraints);
}

enum expectation expect_of_pod(struct arena *arena, const struct returning_node *node,
                               const struct unready_pod *pod)
{
    const struct owner_ref *controller = owner_refs_controller(&pod->pod->owners);
    enum owner_behavior behavior = owner_behavior_of(controller);
    bool is_daemon = behavior == OWNER_RUNS_DAEMONS || owner_is(controller, "Node", "");
    if (behavior == OWNER_RUNS_JOB || strings_contain(&node->baseline->unready, pod->key))
        return EXPECT_NOTHING;
    if (!is_daemon && !node->is_open)
        return EXPECT_NOTHING;
    if (text_is_empty(pod->pod->node))
        return expect_of_unscheduled(arena, node, pod);
    if (is_daemon || pod->is_tied || behavior == OWNER_BELONGS_TO_NODE)
        return EXPECT_READY;
    if (map_has(node->homeless, pod->key))
        return EXPECT_READY;
    return has_only_this_node(arena, node, pod) ? EXPECT_READY : EXPECT_NOTHING;
}
