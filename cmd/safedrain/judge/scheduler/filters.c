#include "cmd/safedrain/judge/scheduler/filters.h"

#include "cmd/safedrain/judge/scheduler/footprint.h"
#include "cmd/safedrain/judge/scheduler/pool.h"
#include "common/data/quantity.h"

enum {
    NODES_SHOWN = 3,
    REASONS_SHOWN = 8,
    FULL_NODES_EXPLAINED = 64
};

/* In the order of testing, so a later obstacle is a nearer miss. */
enum obstacle {
    NOT_SELECTED,
    CLOSED,
    TAINT,
    VOLUME,
    RULE,
    PORT,
    DISK_LIMIT,
    SHORTAGE,
    NO_OBSTACLE
};

struct filter_result {
    enum obstacle obstacle;
    const char *subject; /* the taint, volume, rule, driver or resource */
    int64_t number;      /* the port, or what is free */
};

int64_t free_on_node(const struct scheduling_context *context, const struct node_info *node,
                     const char *resource)
{
    /* This runs for each pod and node, so start from the sum and look only at the exceptions. */
    if (!node_may_lose_pods(node, lowest_priority_kept(context)))
        return surely_free_on_node(node, resource);
    int64_t used = resource_list_get(&node->requested, resource);
    for (size_t i = 0; i < node->pods.count; i++) {
        const struct pod_info *other = node->pods.items[i];
        bool is_in_sum = i < node->own_count;
        if (pod_takes_room(context, other) == is_in_sum)
            continue;
        int64_t amount = MAX(resource_list_get(&other->requests, resource), 0);
        if (is_in_sum)
            used = MAX(used - amount, 0);
        else
            used = quantity_add(used, amount);
    }
    return MAX(resource_list_get(&node->allocatable, resource) - used, 0);
}

static int64_t spare_on_node(const struct node_info *node, const char *resource)
{
    for (size_t i = 0; i < COUNT_OF(usual_resources); i++)
        if (resource == usual_resources[i])
            return node->spare[i];
    int64_t requested = resource_list_get(&node->requested, resource);
    return MAX(resource_list_get(&node->allocatable, resource) - requested, 0);
}

int64_t surely_free_on_node(const struct node_info *node, const char *resource)
{
    int64_t left = spare_on_node(node, resource);
    for (size_t i = node->own_count; i < node->pods.count; i++) {
        int64_t placed = resource_list_get(&node->pods.items[i]->requests, resource);
        left = MAX(left - MAX(placed, 0), 0);
    }
    return left;
}

static bool ports_clash(const struct host_port *a, const struct host_port *b)
{
    if (a->number != b->number || !text_equal(a->protocol, b->protocol))
        return false;
    return TEXT_IS(a->address, "0.0.0.0", b->address) || text_equal(b->address, "0.0.0.0");
}

int64_t shared_host_port(const struct pod_info *a, const struct pod_info *b)
{
    FOR_EACH (wanted, &a->ports)
        FOR_EACH (port, &b->ports)
            if (ports_clash(wanted, port))
                return port->number;
    return 0;
}

static int64_t taken_port(const struct scheduling_context *context, const struct node_info *node)
{
    if (!context->constraints->pod.ports.count)
        return 0;
    FOR_EACH (other, &node->pods) {
        int64_t port = shared_host_port(&context->constraints->pod, *other);
        if (port && pod_takes_room(context, *other))
            return port;
    }
    return 0;
}

/* A CSI driver that can attach no more, or NULL. */
static const char *full_driver(const struct scheduling_context *context,
                               const struct node_info *node)
{
    /* Volumes also detach, so a full driver proves nothing. */
    if (context->best_case)
        return NULL;
    FOR_EACH (wanted, &context->constraints->pod.disks) {
        int64_t limit = resource_list_get(&node->disk_limits, wanted->resource);
        int64_t used = resource_list_get(&node->disks, wanted->resource);
        FOR_EACH (other, &node->pods)
            used += resource_list_get(&(*other)->disks, wanted->resource);
        if (limit && used + wanted->thousandths > limit)
            return wanted->resource;
    }
    return NULL;
}

static struct filter_result stopped_by(enum obstacle obstacle, const char *subject)
{
    return (struct filter_result){.obstacle = obstacle, .subject = subject};
}

/* For a node of the pod's pool. */
static struct filter_result run_filters(const struct topology *topology,
                                        const struct node_info *node)
{
    const struct scheduling_context *context = topology_context(topology);
    const struct pod_constraints *constraints = context->constraints;
    if (node->drained)
        return stopped_by(CLOSED, "being drained");
    if (node->cordoned && !constraints_tolerate_cordon(constraints))
        return stopped_by(CLOSED, "cordoned");
    const struct taint *taint = constraints_untolerated(constraints, node);
    if (taint)
        return stopped_by(TAINT, taint->key);
    const char *volume = constraints_unreachable_volume(constraints, node);
    if (volume)
        return stopped_by(VOLUME, volume);
    if (!topology_admits(topology, node))
        return stopped_by(RULE, NULL);
    int64_t port = taken_port(context, node);
    if (port)
        return (struct filter_result){.obstacle = PORT, .number = port};
    const char *driver = full_driver(context, node);
    if (driver)
        return stopped_by(DISK_LIMIT, driver);
    FOR_EACH (request, &constraints->pod.requests) {
        if (request->thousandths <= surely_free_on_node(node, request->resource))
            continue;
        int64_t room = free_on_node(context, node, request->resource);
        if (request->thousandths > room)
            return (struct filter_result){
                .obstacle = SHORTAGE, .subject = request->resource, .number = room};
    }
    return (struct filter_result){.obstacle = NO_OBSTACLE};
}

static struct filter_result find_obstacle(const struct topology *topology,
                                          const struct node_info *node)
{
    if (!constraints_select(topology_context(topology)->constraints, node))
        return stopped_by(NOT_SELECTED, NULL);
    struct filter_result result = run_filters(topology, node);
    if (result.obstacle == RULE)
        result.subject = topology_objection(topology, node);
    return result;
}

bool filters_pass_node(const struct topology *topology, const struct node_info *node)
{
    return constraints_select(topology_context(topology)->constraints, node) &&
           run_filters(topology, node).obstacle == NO_OBSTACLE;
}

struct node_infos filter_some_nodes(struct arena *arena, const struct topology *topology,
                                    const struct node_infos *nodes, size_t limit, size_t *cursor)
{
    struct footprint footprint = footprint_of(topology_context(topology));
    struct node_infos open = {0};
    size_t next = *cursor;
    for (size_t tried = 0; tried < nodes->count && open.count < limit; tried++) {
        if (next >= nodes->count)
            next %= nodes->count;
        struct node_info *node = nodes->items[next++];
        if (footprint_rules_out(&footprint, node))
            continue;
        if (run_filters(topology, node).obstacle == NO_OBSTACLE)
            VEC_ADD(arena, &open, node);
    }
    *cursor = next;
    return open;
}

bool filters_pass_any_node(const struct scheduling_context *context)
{
    struct arena *scratch = arena_new();
    const struct node_pool *pool = pool_for(context->cluster, context->constraints);
    size_t cursor = 0;
    struct node_infos open =
        filter_some_nodes(scratch, topology_new(scratch, context), &pool->nodes, 1, &cursor);
    arena_free(scratch);
    return open.count > 0;
}

static const char *describe(struct arena *arena, struct filter_result result)
{
    switch (result.obstacle) {
    case NOT_SELECTED:
        return "not matched by its node selector or affinity";
    case TAINT:
        return text_format(arena, "has the taint %s, which it does not tolerate", result.subject);
    case VOLUME:
        return text_format(arena, "cannot reach its volume %s", result.subject);
    case RULE:
        return text_format(arena, "closed by %s", result.subject);
    case PORT:
        return text_format(arena, "host port %d is taken", (int)result.number);
    case DISK_LIMIT:
        return text_format(arena, "at its limit of %s volumes", result.subject);
    case SHORTAGE:
        if (text_equal(result.subject, "pods"))
            return "at its limit of pods";
        return text_format(arena, "has only %s %s free",
                           amount_format(arena, result.subject, result.number), result.subject);
    default:
        return text_or(result.subject, "open");
    }
}

static const char *summarise(struct arena *arena, const struct pod_constraints *constraints,
                             struct filter_result best)
{
    switch (best.obstacle) {
    case SHORTAGE:
        if (text_equal(best.subject, "pods"))
            return "the best node is at its limit of pods";
        return text_format(
            arena, "it needs %s %s; the best node has %s",
            amount_format(arena, best.subject,
                          resource_list_get(&constraints->pod.requests, best.subject)),
            best.subject, amount_format(arena, best.subject, best.number));
    case PORT:
        return text_format(arena, "its host port %d is taken", (int)best.number);
    case DISK_LIMIT:
        return text_format(arena, "the best node is at its limit of %s volumes", best.subject);
    case RULE:
        return text_format(arena, "%s leaves none", best.subject);
    case VOLUME:
        return text_format(arena, "no open node can reach its volume %s", best.subject);
    case TAINT:
        return text_format(arena, "it does not tolerate the taint %s", best.subject);
    case CLOSED:
        return "every node that it may run on is cordoned or being drained";
    default:
        return "none matches its node selector or affinity";
    }
}

struct reason {
    enum obstacle obstacle;
    const char *text;
    struct strings nodes;
};

struct reasons {
    VEC(struct reason *);
    struct map by_text;
    struct filter_result last_result; /* neighbours are mostly alike, and words are slow to make */
    struct reason *last;
    struct filter_result best;
    size_t full_nodes, skipped_nodes;
};

static int nearest_first(const void *a, const void *b)
{
    const struct reason *left = *(struct reason *const *)a;
    const struct reason *right = *(struct reason *const *)b;
    if (left->obstacle != right->obstacle)
        return left->obstacle < right->obstacle ? 1 : -1;
    return text_compare(left->nodes.items[0], right->nodes.items[0]);
}

static bool is_nearer(struct filter_result a, struct filter_result b)
{
    if (a.obstacle != b.obstacle)
        return a.obstacle > b.obstacle;
    return a.obstacle == SHORTAGE && text_equal(a.subject, b.subject) && a.number > b.number;
}

static bool is_same_result(struct filter_result a, struct filter_result b)
{
    return a.obstacle == b.obstacle && a.subject == b.subject && a.number == b.number;
}

/* Nodes that are closed for the same reason share a line. */
static struct reason *reason_for(struct arena *arena, struct reasons *reasons,
                                 struct filter_result result)
{
    if (reasons->last && is_same_result(result, reasons->last_result))
        return reasons->last;
    const char *text = describe(arena, result);
    struct reason *reason = map_get(&reasons->by_text, text);
    if (!reason) {
        reason = NEW(arena, struct reason);
        *reason = (struct reason){.obstacle = result.obstacle, .text = text};
        VEC_ADD(arena, reasons, reason);
        map_set(arena, &reasons->by_text, text, reason);
    }
    reasons->last_result = result;
    reasons->last = reason;
    return reason;
}

/* Once enough full nodes are explained, one more matters only if it may be the nearest miss. */
static bool may_skip_full_node(const struct reasons *reasons, const struct node_info *node)
{
    if (reasons->full_nodes <= FULL_NODES_EXPLAINED || reasons->best.obstacle != SHORTAGE)
        return false;
    return spare_on_node(node, reasons->best.subject) <= reasons->best.number;
}

static struct reasons find_reasons(struct arena *arena, const struct scheduling_context *context)
{
    const struct topology *topology = topology_new(arena, context);
    struct footprint footprint = footprint_of(context);
    struct reasons reasons = {.best.obstacle = NOT_SELECTED};
    FOR_EACH (node, &context->cluster->nodes) {
        bool is_full = footprint_rules_out(&footprint, *node);
        if (is_full)
            reasons.full_nodes++;
        if (is_full && may_skip_full_node(&reasons, *node)) {
            reasons.skipped_nodes++;
            continue;
        }
        struct filter_result result = find_obstacle(topology, *node);
        struct reason *reason = reason_for(arena, &reasons, result);
        VEC_ADD(arena, &reason->nodes, (*node)->name);
        if (is_nearer(result, reasons.best))
            reasons.best = result;
    }
    return reasons;
}

static void list_reasons(struct arena *arena, const struct reasons *reasons,
                         struct strings *details)
{
    size_t unlisted = 0;
    for (size_t i = 0; i < reasons->count; i++) {
        const struct reason *reason = reasons->items[i];
        if (i >= REASONS_SHOWN) {
            unlisted += reason->nodes.count;
            continue;
        }
        const char *nodes = strings_summary(arena, &reason->nodes, NODES_SHOWN);
        VEC_ADD(arena, details, text_format(arena, "%s: %s", nodes, reason->text));
    }
    if (reasons->skipped_nodes)
        VEC_ADD(arena, details,
                text_format(arena, "%s: also too full",
                            text_count(arena, reasons->skipped_nodes, "other node")));
    if (unlisted)
        VEC_ADD(arena, details,
                text_format(arena, "and %s", text_count(arena, unlisted, "more node")));
}

const char *filters_explain(struct arena *arena, const struct scheduling_context *context,
                            struct strings *details)
{
    struct arena *scratch = arena_new();
    struct reasons reasons = find_reasons(scratch, context);
    VEC_SORT(&reasons, nearest_first);
    list_reasons(arena, &reasons, details);
    const char *summary = summarise(arena, context->constraints, reasons.best);
    arena_free(scratch);
    return summary;
}
