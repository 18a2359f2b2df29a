#include "cmd/safedrain/judge/scheduler/topology.h"

#include "cmd/safedrain/judge/scheduler/spread.h"
#include "cmd/safedrain/model/pod_index.h"

/* A term, which is put in words only when someone asks. */
struct rule {
    const char *kind;
    const struct pod_term *term;
    const char *words;
};

/* A set of values of one topology key, such as some zones. */
struct domains {
    const char *key;
    struct rule *rule; /* that requires them */
    struct map values; /* each with the rule that closes it */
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

static struct rule *rule_new(struct arena *arena, const char *kind, const struct pod_term *term)
{
    struct rule *rule = NEW(arena, struct rule);
    *rule = (struct rule){.kind = kind, .term = term};
    return rule;
}

static const char *rule_words(struct arena *arena, struct rule *rule)
{
    if (!rule->words)
        rule->words = describe(arena, rule->kind, rule->term);
    return rule->words;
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

static struct domains *closed_by_key(struct topology *topology, const char *key)
{
    FOR_EACH (domains, &topology->closed)
        if (text_equal(domains->key, key))
            return domains;
    VEC_ADD(topology->arena, &topology->closed, (struct domains){.key = key});
    return VEC_LAST(&topology->closed);
}

static void close_domain(struct topology *topology, const char *kind, const struct pod_term *term,
                         const struct node_info *node)
{
    struct domains *domains = closed_by_key(topology, term->topology_key);
    const char *value = labels_get(&node->labels, domains->key);
    if (value && !map_has(&domains->values, value))
        map_set(topology->arena, &domains->values, value, rule_new(topology->arena, kind, term));
}

static struct pod_infos pods_for_term(const struct topology *topology, const struct pod_term *term)
{
    return pods_maybe_selected(topology->arena, topology->context.cluster, &term->selector,
                               term_namespaces(term));
}

const char *topology_conflict(const struct cluster_nodes *cluster, const struct pod_info *a,
                              const struct pod_info *b)
{
    FOR_EACH (term, &a->anti_affinity)
        if (term_matches(cluster, term, b, true))
            return term->topology_key;
    FOR_EACH (term, &b->anti_affinity)
        if (term_matches(cluster, term, a, true))
            return term->topology_key;
    return NULL;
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
    if (pod_stays(context, other) || moves_later(context, other)) {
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
        struct rule *rule = rule_new(topology->arena, "its pod affinity", term);
        VEC_ADD(topology->arena, &topology->required,
                (struct domains){.key = term->topology_key, .rule = rule});
    }
    struct pod_infos others = pods_for_term(topology, context->constraints->affinity.items);
    FOR_EACH (other, &others)
        if (attracts(context, *other))
            note_attraction(topology, (*other)->node, *other);
    /* The first pod of a group that keeps together may go anywhere. */
    if (!has_required_domain(topology) && attracts(context, &context->constraints->pod))
        topology->any_domain_will_do = true;
}

static void find_own_repulsion(struct topology *topology, const struct pod_term *term)
{
    const struct scheduling_context *context = &topology->context;
    struct pod_infos others = pods_for_term(topology, term);
    FOR_EACH (other, &others)
        if (pod_takes_room(context, *other) &&
            term_matches(context->cluster, term, *other, !context->best_case))
            close_domain(topology, "its pod anti-affinity", term, (*other)->node);
}

/* Anti-affinity works both ways. */
static void find_repulsion(struct topology *topology)
{
    const struct scheduling_context *context = &topology->context;
    const struct pod_info *pod = &context->constraints->pod;
    FOR_EACH (term, &pod->anti_affinity)
        find_own_repulsion(topology, term);
    struct pod_infos others = pods_maybe_repelling(topology->arena, context);
    FOR_EACH (other, &others) {
        if (!pod_takes_room(context, *other))
            continue;
        FOR_EACH (term, &(*other)->anti_affinity)
            if (term_matches(context->cluster, term, pod, !context->best_case))
                close_domain(topology, "the anti-affinity of a pod there", term, (*other)->node);
    }
}

struct topology *topology_new(struct arena *arena, const struct scheduling_context *context)
{
    struct topology *topology = NEW(arena, struct topology);
    *topology = (struct topology){.arena = arena, .context = *context};
    find_repulsion(topology);
    if (context->constraints->affinity.count)
        find_attraction(topology);
    FOR_EACH (spread, &context->constraints->spreads)
        VEC_ADD(arena, &topology->skews, skew_measure(arena, context, spread));
    return topology;
}

static bool meets_affinity(const struct topology *topology, const struct domains *required,
                           const struct node_info *node)
{
    if (topology->any_domain_will_do)
        return labels_get(&node->labels, required->key) != NULL;
    return has_domain(required, node);
}

const struct scheduling_context *topology_context(const struct topology *topology)
{
    return &topology->context;
}

static struct rule *broken_term(const struct topology *topology, const struct node_info *node)
{
    FOR_EACH (domains, &topology->closed) {
        struct rule *rule = map_get(&domains->values, labels_get(&node->labels, domains->key));
        if (rule)
            return rule;
    }
    FOR_EACH (domains, &topology->required)
        if (!meets_affinity(topology, domains, node))
            return domains->rule;
    return NULL;
}

static const char *broken_spread(const struct topology *topology, const struct node_info *node)
{
    FOR_EACH (skew, &topology->skews) {
        const char *domain = labels_get(&node->labels, skew->spread->topology_key);
        int64_t needed = skew->counts_itself ? 1 : 0;
        if (!domain || skew_headroom(skew, domain) < needed)
            return skew->rule;
    }
    return NULL;
}

bool topology_admits(const struct topology *topology, const struct node_info *node)
{
    return !broken_term(topology, node) && !broken_spread(topology, node);
}

const char *topology_objection(const struct topology *topology, const struct node_info *node)
{
    struct rule *rule = broken_term(topology, node);
    return rule ? rule_words(topology->arena, rule) : broken_spread(topology, node);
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
        capacity += MAX(skew_headroom(skew, entry->key), 0) + earlier;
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
