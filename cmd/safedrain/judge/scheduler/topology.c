#include "cmd/safedrain/judge/scheduler/topology.h"

#include "cmd/safedrain/model/annotations.h"

/* A set of values of one topology key, such as some zones. */
struct domains {
    const char *key, *rule;
    struct map values;
};

struct tally {
    int64_t pods;
    int64_t may_have; /* with those that could still be there, or could come */
    bool open;
};

struct skew {
    const struct spread *spread;
    const char *rule;
    struct map tallies;
    int64_t least; /* the pods in the emptiest domain */
    bool counts_itself;
};

struct topology {
    struct arena *arena;
    struct scheduling_context context;
    struct {
        VEC(struct domains);
    } closed, required;
    bool any_domain_will_do; /* for `required` */
    struct {
        VEC(struct skew);
    } skews;
};

static bool stays(const struct scheduling_context *context, const struct pod_info *other)
{
    if (other == context->kept)
        return true;
    return !other->terminating && !other->leaves_with;
}

bool pod_takes_room(const struct scheduling_context *context, const struct pod_info *other)
{
    const struct pod_constraints *constraints = context->constraints;
    if (other->terminating && !other->leaves_with)
        return !context->best_case;
    if (!stays(context, other))
        return false;
    bool is_preempted = context->preempts && constraints->may_preempt &&
                        other->priority < constraints->pod.priority;
    return !is_preempted;
}

/* `if_unknown` is the answer where it depends on a namespace whose labels could not be read. */
static bool term_matches(const struct cluster_nodes *cluster, const struct pod_term *term,
                         const struct pod_info *pod, bool if_unknown)
{
    const struct selector *namespaces = &term->namespace_selector;
    bool is_listed = strings_contain(&term->namespaces, pod->namespace);
    if (!is_listed && namespaces->matches_nothing)
        return false;
    if (!selector_matches(&term->selector, &pod->labels))
        return false;
    if (is_listed || !namespaces->count)
        return true;
    const struct labels *labels = map_get(&cluster->namespace_labels, pod->namespace);
    return labels ? selector_matches(namespaces, labels) : if_unknown;
}

static const char *describe(struct arena *arena, const char *kind, const struct pod_term *term)
{
    return text_format(arena, "%s (%s, by %s)", kind,
                       text_or(selector_format(arena, &term->selector), "any pod"),
                       term->topology_key);
}

static void add_domain(struct arena *arena, struct domains *domains, const struct node_info *node)
{
    const char *value = labels_get(&node->labels, domains->key);
    if (value)
        map_set(arena, &domains->values, value, NULL);
}

static bool has_domain(const struct domains *domains, const struct node_info *node)
{
    const char *value = labels_get(&node->labels, domains->key);
    return value && map_has(&domains->values, value);
}

static void close_domain(struct topology *topology, const char *kind, const struct pod_term *term,
                         const struct node_info *node)
{
    const char *rule = describe(topology->arena, kind, term);
    FOR_EACH (domains, &topology->closed) {
        if (text_equal(domains->rule, rule)) {
            add_domain(topology->arena, domains, node);
            return;
        }
    }
    VEC_ADD(topology->arena, &topology->closed,
            (struct domains){.key = term->topology_key, .rule = rule});
    add_domain(topology->arena, VEC_LAST(&topology->closed), node);
}

/* Anti-affinity works both ways. */
static void note_repulsion(struct topology *topology, const struct node_info *node,
                           const struct pod_info *other)
{
    const struct scheduling_context *context = &topology->context;
    const struct pod_info *pod = &context->constraints->pod;
    FOR_EACH (term, &pod->anti_affinity)
        if (term_matches(context->cluster, term, other, !context->best_case))
            close_domain(topology, "its pod anti-affinity", term, node);
    FOR_EACH (term, &other->anti_affinity)
        if (term_matches(context->cluster, term, pod, !context->best_case))
            close_domain(topology, "the anti-affinity of a pod there", term, node);
}

static bool attracts(const struct scheduling_context *context, const struct pod_info *other)
{
    FOR_EACH (term, &context->constraints->affinity)
        if (!term_matches(context->cluster, term, other, context->best_case))
            return false;
    return true;
}

/* Replicas move in turn, so the first replacement meets the other old pods. */
static bool moves_later(const struct scheduling_context *context, const struct pod_info *other)
{
    if (context->best_case || other->terminating)
        return false;
    return other->leaves_with == context->workload &&
           !text_equal(other->name, context->constraints->pod.name);
}

static void note_attraction(struct topology *topology, const struct node_info *node,
                            const struct pod_info *other)
{
    const struct scheduling_context *context = &topology->context;
    if (stays(context, other) || moves_later(context, other)) {
        FOR_EACH (domains, &topology->required)
            add_domain(topology->arena, domains, node);
    } else if (context->best_case) {
        /* The other pod moves too, and may go anywhere. */
        topology->any_domain_will_do = true;
    }
}

static bool has_required_domain(const struct topology *topology)
{
    FOR_EACH (domains, &topology->required)
        if (domains->values.count)
            return true;
    return false;
}

static void find_attraction(struct topology *topology)
{
    const struct scheduling_context *context = &topology->context;
    FOR_EACH (term, &context->constraints->affinity) {
        const char *rule = describe(topology->arena, "its pod affinity", term);
        VEC_ADD(topology->arena, &topology->required,
                (struct domains){.key = term->topology_key, .rule = rule});
    }
    FOR_EACH (node, &context->cluster->nodes)
        FOR_EACH (other, &(*node)->pods)
            if (attracts(context, *other))
                note_attraction(topology, *node, *other);
    /* The first pod of a group that keeps together may go anywhere. */
    if (!has_required_domain(topology) && attracts(context, &context->constraints->pod))
        topology->any_domain_will_do = true;
}

/* A cordoned node still counts, unless the constraint honours the taint that it will get. */
static bool is_counted(const struct pod_constraints *constraints, const struct spread *spread,
                       const struct node_info *node)
{
    FOR_EACH (each, &constraints->spreads)
        if (!labels_get(&node->labels, each->topology_key))
            return false;
    if (spread->honours_affinity && !constraints_select(constraints, node))
        return false;
    if (!spread->honours_taints)
        return true;
    if (constraints_untolerated(constraints, node))
        return false;
    return !node->drained || constraints_tolerate_cordon(constraints);
}

static bool is_spread_over(const struct pod_constraints *constraints, const struct spread *spread,
                           const struct pod_info *other)
{
    return !other->terminating && text_equal(other->namespace, constraints->pod.namespace) &&
           selector_matches(&spread->selector, &other->labels);
}

static struct tally *tally_of(struct arena *arena, struct skew *skew, const struct node_info *node)
{
    const char *domain = labels_get(&node->labels, skew->spread->topology_key);
    struct tally *tally = map_get(&skew->tallies, domain);
    if (!tally) {
        tally = NEW(arena, struct tally);
        map_set(arena, &skew->tallies, domain, tally);
    }
    return tally;
}

/* A surge takes the hash off the old pod, which a spread that selects on it then cannot see. */
static struct scheduling_context as_seen_by(const struct spread *spread,
                                            struct scheduling_context context)
{
    FOR_EACH (requirement, &spread->selector)
        if (text_equal(requirement->key, HASH_LABEL))
            context.kept = NULL;
    return context;
}

static bool is_open(const struct pod_constraints *constraints, const struct node_info *node)
{
    if (node->drained)
        return false;
    return !node->cordoned || constraints_tolerate_cordon(constraints);
}

/*
 * The best case is that of the workload's last replacement. The workload's own old pods are gone by
 * then unless they surge, and those of other workloads may still be there.
 */
static bool may_be_there(const struct scheduling_context *context, const struct pod_info *other)
{
    if (stays(context, other))
        return true;
    if (!context->best_case)
        return false;
    return context->kept || other->leaves_with != context->workload;
}

/* Counts the node's pods that the spread selects. Returns how many of them the drain moves. */
static int64_t count_node(const struct scheduling_context *context, const struct spread *spread,
                          const struct node_info *node, struct tally *tally)
{
    int64_t moving = 0;
    if (is_open(context->constraints, node))
        tally->open = true;
    FOR_EACH (other, &node->pods) {
        if (!is_spread_over(context->constraints, spread, *other))
            continue;
        if (pod_takes_room(context, *other))
            tally->pods++;
        if (may_be_there(context, *other))
            tally->may_have++;
        if ((*other)->leaves_with)
            moving++;
    }
    return moving;
}

/* `arrivals` are the other replacements that may have come to any open domain. */
static int64_t least_in_a_domain(const struct skew *skew, int64_t arrivals)
{
    if ((int64_t)skew->tallies.count < MAX(skew->spread->min_domains, 1))
        return 0;
    int64_t least = INT64_MAX;
    FOR_EACH (entry, &skew->tallies) {
        const struct tally *tally = entry->value;
        int64_t pods = tally->open ? tally->may_have + arrivals : tally->may_have;
        least = MIN(least, pods);
    }
    return least;
}

static struct skew measure_skew(struct arena *arena, const struct scheduling_context *context,
                                const struct spread *spread)
{
    const struct pod_constraints *constraints = context->constraints;
    struct skew skew = {
        .spread = spread,
        .rule = text_format(arena, "its topology spread (maxSkew %d, by %s)", (int)spread->max_skew,
                            spread->topology_key),
        .counts_itself = is_spread_over(constraints, spread, &constraints->pod),
    };
    int64_t moving = 0;
    FOR_EACH (node, &context->cluster->nodes) {
        struct tally uncounted = {0};
        struct tally *tally = &uncounted;
        if (is_counted(constraints, spread, *node))
            tally = tally_of(arena, &skew, *node);
        moving += count_node(context, spread, *node, tally);
    }
    if (skew.counts_itself && moving > 0)
        moving--;
    skew.least = least_in_a_domain(&skew, context->best_case ? moving : 0);
    return skew;
}

static void find_repulsion(struct topology *topology)
{
    const struct scheduling_context *context = &topology->context;
    bool repels = context->constraints->pod.anti_affinity.count > 0;
    FOR_EACH (node, &context->cluster->nodes) {
        FOR_EACH (other, &(*node)->pods) {
            if (!repels && !(*other)->anti_affinity.count)
                continue;
            if (pod_takes_room(context, *other))
                note_repulsion(topology, *node, *other);
        }
    }
}

struct topology *topology_new(struct arena *arena, const struct scheduling_context *context)
{
    struct topology *topology = NEW(arena, struct topology);
    *topology = (struct topology){.arena = arena, .context = *context};
    find_repulsion(topology);
    if (context->constraints->affinity.count)
        find_attraction(topology);
    FOR_EACH (spread, &context->constraints->spreads) {
        struct scheduling_context seen = as_seen_by(spread, *context);
        VEC_ADD(arena, &topology->skews, measure_skew(arena, &seen, spread));
    }
    return topology;
}

/* How many more pods the domain may have. */
static int64_t headroom(const struct skew *skew, const char *domain)
{
    const struct tally *tally = map_get(&skew->tallies, domain);
    return skew->least + skew->spread->max_skew - (tally ? tally->pods : 0);
}

static bool meets_affinity(const struct topology *topology, const struct domains *required,
                           const struct node_info *node)
{
    if (topology->any_domain_will_do)
        return labels_get(&node->labels, required->key) != NULL;
    return has_domain(required, node);
}

const char *topology_objection(const struct topology *topology, const struct node_info *node)
{
    FOR_EACH (domains, &topology->closed)
        if (has_domain(domains, node))
            return domains->rule;
    FOR_EACH (domains, &topology->required)
        if (!meets_affinity(topology, domains, node))
            return domains->rule;
    FOR_EACH (skew, &topology->skews) {
        const char *domain = labels_get(&node->labels, skew->spread->topology_key);
        int64_t needed = skew->counts_itself ? 1 : 0;
        if (!domain || headroom(skew, domain) < needed)
            return skew->rule;
    }
    return NULL;
}

/* Fails if a node is in no domain. */
static bool collect_domains(struct arena *arena, const struct node_infos *nodes,
                            struct domains *domains)
{
    FOR_EACH (node, nodes) {
        if (!labels_get(&(*node)->labels, domains->key))
            return false;
        add_domain(arena, domains, *node);
    }
    return true;
}

/* Each earlier replacement saw one more old pod, which may have raised the minimum by one. */
static int64_t spread_capacity(const struct topology *topology, const struct skew *skew,
                               const struct node_infos *open)
{
    if (!skew->counts_itself)
        return INT64_MAX;
    struct domains domains = {.key = skew->spread->topology_key};
    if (!collect_domains(topology->arena, open, &domains))
        return INT64_MAX;
    int64_t capacity = 0;
    int64_t earlier = 0;
    FOR_EACH (entry, &domains.values) {
        capacity += MAX(headroom(skew, entry->key), 0) + earlier;
        earlier++;
    }
    return capacity;
}

/* Pods that repel their own kind take a domain each. */
static int64_t anti_affinity_capacity(const struct topology *topology, const struct pod_term *term,
                                      const struct node_infos *open)
{
    const struct scheduling_context *context = &topology->context;
    if (!term_matches(context->cluster, term, &context->constraints->pod, false))
        return INT64_MAX;
    struct domains domains = {.key = term->topology_key};
    if (!collect_domains(topology->arena, open, &domains))
        return INT64_MAX;
    return (int64_t)domains.values.count;
}

int64_t topology_capacity(const struct topology *topology, const struct node_infos *open,
                          const char **rule)
{
    int64_t least = INT64_MAX;
    FOR_EACH (term, &topology->context.constraints->pod.anti_affinity) {
        int64_t capacity = anti_affinity_capacity(topology, term, open);
        if (capacity < least) {
            least = capacity;
            *rule = describe(topology->arena, "its pod anti-affinity", term);
        }
    }
    FOR_EACH (skew, &topology->skews) {
        int64_t capacity = spread_capacity(topology, skew, open);
        if (capacity < least) {
            least = capacity;
            *rule = skew->rule;
        }
    }
    return least;
}
