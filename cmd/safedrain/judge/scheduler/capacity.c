/* Proof that replacements which each fit alone cannot all fit. */
#include "cmd/safedrain/judge/scheduler/filters.h"
#include "cmd/safedrain/judge/scheduler/forecast.h"
#include "common/data/quantity.h"

enum {
    NODES_SHOWN = 4
};

/* Candidates, and all the nodes that are open to any of them. */
struct group {
    struct candidates members;
    struct node_infos nodes;
    bool *has_node; /* by index */
};

static struct group group_new(struct arena *arena, const struct cluster_nodes *cluster)
{
    return (struct group){.has_node = NEW_ARRAY(arena, bool, cluster->nodes.count)};
}

static void add_nodes(struct arena *arena, struct group *group, const struct node_infos *nodes)
{
    FOR_EACH (node, nodes) {
        if (!group->has_node[(*node)->index]) {
            group->has_node[(*node)->index] = true;
            VEC_ADD(arena, &group->nodes, *node);
        }
    }
}

static bool covers(const struct group *group, const struct node_infos *nodes)
{
    if (nodes->count > group->nodes.count)
        return false;
    FOR_EACH (node, nodes)
        if (!group->has_node[(*node)->index])
            return false;
    return true;
}

static int64_t request_of(const struct candidate *candidate, const char *resource)
{
    return resource_list_get(&candidate->constraints.pod.requests, resource);
}

static void refuse(struct arena *arena, const struct group *group, struct candidate *candidate,
                   const char *reason)
{
    struct arena *scratch = arena_new();
    struct strings names = {0};
    FOR_EACH (node, &group->nodes)
        VEC_ADD(scratch, &names, (*node)->name);
    candidate->fit = FIT_NO_ROOM;
    candidate->reason = reason;
    VEC_ADD(arena, &candidate->details,
            text_format(arena, "open to them: %s", strings_summary(scratch, &names, NODES_SHOWN)));
    arena_free(scratch);
}

/* Refuses each member that requests at least `size`, and has not been refused yet. */
static void refuse_from(struct arena *arena, const struct group *group, const char *resource,
                        int64_t size, const char *reason)
{
    FOR_EACH (member, &group->members)
        if (request_of(*member, resource) >= size && (*member)->fit == FIT_SURE)
            refuse(arena, group, *member, reason);
}

/* The most room that any member sees, which is that of the member that can preempt most. */
static int64_t *measure_room(struct arena *scratch, const struct cluster_nodes *cluster,
                             const struct group *group, const char *resource)
{
    struct pod_constraints strongest = {.pod.priority = INT64_MIN, .may_preempt = true};
    FOR_EACH (member, &group->members)
        if ((*member)->constraints.may_preempt)
            strongest.pod.priority =
                MAX(strongest.pod.priority, (*member)->constraints.pod.priority);
    struct scheduling_context context = {
        .cluster = cluster,
        .constraints = &strongest,
        .preempts = true,
        .best_case = true,
    };
    int64_t *room = NEW_ARRAY(scratch, int64_t, group->nodes.count);
    for (size_t i = 0; i < group->nodes.count; i++)
        room[i] = free_on_node(&context, group->nodes.items[i], resource);
    return room;
}

/* A pod cannot be split: two nodes with 5 cpu each hold only two pods of 3. */
static void check_size(struct arena *arena, const struct group *group, const char *resource,
                       const int64_t *room, int64_t size)
{
    int64_t pods = 0;
    FOR_EACH (member, &group->members)
        if (request_of(*member, resource) >= size)
            pods++;
    int64_t places = 0;
    for (size_t i = 0; i < group->nodes.count && places < pods; i++)
        places += MIN(room[i] / size, pods);
    if (pods > places)
        refuse_from(arena, group, resource, size,
                    text_format(arena,
                                "%d replacements each need at least %s %s; the nodes open to them "
                                "have room for %d",
                                (int)pods, amount_format(arena, resource, size), resource,
                                (int)places));
}

static void check_resource(struct arena *arena, const struct cluster_nodes *cluster,
                           const struct group *group, struct amount needed)
{
    struct arena *scratch = arena_new();
    const char *resource = needed.resource;
    const int64_t *room = measure_room(scratch, cluster, group, resource);
    int64_t total = 0;
    for (size_t i = 0; i < group->nodes.count; i++)
        total = quantity_add(total, room[i]);
    if (needed.thousandths > total)
        refuse_from(arena, group, resource, 1,
                    text_format(arena,
                                "together the replacements need %s %s; the nodes open to them "
                                "have %s",
                                amount_format(arena, resource, needed.thousandths),
                                text_equal(resource, "pods") ? "pod slots" : resource,
                                amount_format(arena, resource, total)));
    int64_t last_size = 0;
    FOR_EACH (member, &group->members) {
        int64_t size = request_of(*member, resource);
        if (size > 0 && size != last_size && (*member)->fit == FIT_SURE)
            check_size(arena, group, resource, room, size);
        last_size = size;
    }
    arena_free(scratch);
}

/* Takes all candidates that can go nowhere but to the group's nodes. */
static void check_room(struct arena *arena, struct arena *scratch,
                       const struct cluster_nodes *cluster, const struct candidates *candidates,
                       struct group *group)
{
    struct resource_list needed = {0};
    FOR_EACH (candidate, candidates) {
        if ((*candidate)->fit == FIT_SURE && covers(group, &(*candidate)->open)) {
            VEC_ADD(scratch, &group->members, *candidate);
            resource_list_add(scratch, &needed, &(*candidate)->constraints.pod.requests);
        }
    }
    FOR_EACH (amount, &needed)
        check_resource(arena, cluster, group, *amount);
}

/* Replicas may also keep each other out. Each group is checked once, at its first member. */
static void check_replicas(struct arena *arena, struct arena *scratch,
                           const struct cluster_nodes *cluster, const struct candidates *candidates,
                           const struct candidate *first)
{
    struct group group = group_new(scratch, cluster);
    FOR_EACH (candidate, candidates) {
        if ((*candidate)->origin == first->origin && (*candidate)->fit == FIT_SURE) {
            VEC_ADD(scratch, &group.members, *candidate);
            add_nodes(scratch, &group, &(*candidate)->open);
        }
    }
    if (group.members.count < 2 || group.members.items[0] != first)
        return;
    struct scheduling_context context = candidate_best_case(cluster, first);
    const char *rule = NULL;
    int64_t places = topology_capacity(topology_new(scratch, &context), &group.nodes, &rule);
    if (first->constraints.pod.ports.count && (int64_t)group.nodes.count < places) {
        places = (int64_t)group.nodes.count;
        rule = text_format(scratch, "its host port %d",
                           (int)first->constraints.pod.ports.items->number);
    }
    if ((int64_t)group.members.count > places)
        refuse_from(arena, &group, "pods", 1,
                    text_format(arena, "%zu replicas must move, and %s leaves room for %d",
                                group.members.count, rule, (int)places));
}

static bool same_nodes(const struct node_infos *a, const struct node_infos *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->items[i] != b->items[i])
            return false;
    return true;
}

struct node_sets {
    VEC(struct node_infos);
};

static bool has_set(const struct node_sets *sets, const struct node_infos *nodes)
{
    FOR_EACH (set, sets)
        if (same_nodes(set, nodes))
            return true;
    return false;
}

static int fewest_nodes_first(const void *a, const void *b)
{
    size_t left = ((const struct node_infos *)a)->count;
    size_t right = ((const struct node_infos *)b)->count;
    if (left == right)
        return 0;
    return left < right ? -1 : 1;
}

void check_capacity(struct arena *arena, const struct cluster_nodes *cluster,
                    const struct candidates *candidates)
{
    struct arena *kept = arena_new();
    struct arena *scratch = arena_new();
    struct group all = group_new(kept, cluster);
    struct node_sets sets = {0};
    FOR_EACH (candidate, candidates) {
        if ((*candidate)->fit != FIT_SURE || cluster_is_interrupted(cluster))
            continue;
        check_replicas(arena, scratch, cluster, candidates, *candidate);
        arena_reset(scratch);
        if (!has_set(&sets, &(*candidate)->open)) {
            VEC_ADD(kept, &sets, (*candidate)->open);
            add_nodes(kept, &all, &(*candidate)->open);
        }
    }
    /* The narrowest proof comes first, since it blames the fewest pods. */
    VEC_SORT(&sets, fewest_nodes_first);
    FOR_EACH (set, &sets) {
        if (cluster_is_interrupted(cluster))
            break;
        struct group group = group_new(scratch, cluster);
        add_nodes(scratch, &group, set);
        check_room(arena, scratch, cluster, candidates, &group);
        arena_reset(scratch);
    }
    check_room(arena, scratch, cluster, candidates, &all);
    arena_free(scratch);
    arena_free(kept);
}
