#include "cmd/safedrain/judge/scheduler/spread.h"

#include "cmd/safedrain/judge/scheduler/pool.h"
#include "cmd/safedrain/model/annotations.h"

struct tally {
    int64_t pods;
    int64_t may_have; /* with those that could still be there, or could come */
    bool open;
};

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
    return MAP_ENSURE(arena, &skew->tallies, domain, struct tally);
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
    if (pod_stays(context, other))
        return true;
    if (!context->best_case)
        return false;
    return context->kept || other->leaves_with != context->workload;
}

static void count_pods(struct arena *arena, const struct scheduling_context *context,
                       struct skew *skew)
{
    const struct pod_constraints *constraints = context->constraints;
    struct strings namespaces = {0};
    VEC_ADD(arena, &namespaces, constraints->pod.namespace);
    struct pod_infos others =
        pods_maybe_selected(arena, context->cluster, &skew->spread->selector, &namespaces);
    FOR_EACH (each, &others) {
        const struct pod_info *other = *each;
        if (!is_spread_over(constraints, skew->spread, other))
            continue;
        if (other->leaves_with)
            skew->moving++;
        if (!is_counted(constraints, skew->spread, other->node))
            continue;
        struct tally *tally = tally_of(arena, skew, other->node);
        if (pod_takes_room(context, other))
            tally->pods++;
        if (may_be_there(context, other))
            tally->may_have++;
    }
}

static const struct map *domains_of(const struct scheduling_context *context,
                                    const struct spread *spread)
{
    const struct pod_constraints *selecting =
        spread->honours_affinity ? context->constraints : NULL;
    return pool_domains(context->cluster, pool_for(context->cluster, selecting),
                        spread->topology_key);
}

/* Finds out whether the domain is open. NULL if none of its nodes counts. */
static const struct tally *visit_domain(struct arena *arena,
                                        const struct pod_constraints *constraints,
                                        struct skew *skew, const struct node_infos *nodes)
{
    struct tally *tally = NULL;
    FOR_EACH (node, nodes) {
        if (!is_counted(constraints, skew->spread, *node))
            continue;
        tally = tally_of(arena, skew, *node);
        tally->open = is_open(constraints, *node);
        if (tally->open)
            break;
    }
    return tally;
}

/* `arrivals` are the other replacements that may have come to any open domain. */
static int64_t least_in_a_domain(struct arena *arena, const struct scheduling_context *context,
                                 struct skew *skew, int64_t arrivals)
{
    const struct map *domains = domains_of(context, skew->spread);
    int64_t least = INT64_MAX;
    FOR_EACH (entry, domains) {
        const struct tally *tally = visit_domain(arena, context->constraints, skew, entry->value);
        if (tally)
            least = MIN(least, tally->open ? tally->may_have + arrivals : tally->may_have);
        if (least == 0)
            return 0;
    }
    return (int64_t)skew->tallies.count < MAX(skew->spread->min_domains, 1) ? 0 : least;
}

struct skew skew_measure(struct arena *arena, const struct scheduling_context *context,
                         const struct spread *spread)
{
    struct scheduling_context seen = as_seen_by(spread, *context);
    const struct pod_constraints *constraints = context->constraints;
    struct skew skew = {
        .spread = spread,
        .rule = text_format(arena, "its topology spread (maxSkew %d, by %s)", (int)spread->max_skew,
                            spread->topology_key),
        .counts_itself = is_spread_over(constraints, spread, &constraints->pod),
    };
    count_pods(arena, &seen, &skew);
    int64_t others = skew.counts_itself ? MAX(skew.moving - 1, 0) : skew.moving;
    skew.least = least_in_a_domain(arena, context, &skew, context->best_case ? others : 0);
    return skew;
}

int64_t skew_headroom(const struct skew *skew, const char *domain)
{
    const struct tally *tally = map_get(&skew->tallies, domain);
    return skew->least + skew->spread->max_skew - (tally ? tally->pods : 0);
}

/* The emptiest domain that takes no new pod, or NULL. */
static const struct map_entry *emptiest_closed(const struct skew *skew)
{
    const struct map_entry *emptiest = NULL;
    int64_t least = INT64_MAX;
    FOR_EACH (entry, &skew->tallies) {
        const struct tally *tally = entry->value;
        if (!tally->open && tally->pods < least) {
            least = tally->pods;
            emptiest = entry;
        }
    }
    return emptiest;
}

/* How many more pods the open domains can have, with `least` in the emptiest domain. */
static int64_t room_above(const struct skew *skew, int64_t least)
{
    int64_t room = 0;
    FOR_EACH (entry, &skew->tallies) {
        const struct tally *tally = entry->value;
        if (tally->open)
            room += MAX(least + skew->spread->max_skew - tally->pods, 0);
    }
    return room;
}

const char *spread_left_broken(struct arena *arena, const struct scheduling_context *context)
{
    struct scheduling_context after = *context;
    after.kept = NULL;
    FOR_EACH (spread, &context->constraints->spreads) {
        struct skew skew = skew_measure(arena, &after, spread);
        const struct map *domains = domains_of(context, spread);
        FOR_EACH (entry, domains)
            visit_domain(arena, context->constraints, &skew, entry->value);
        const struct map_entry *domain = emptiest_closed(&skew);
        if (!domain || !skew.counts_itself)
            continue;
        const struct tally *left = domain->value;
        if (skew.moving > room_above(&skew, left->pods))
            return text_format(arena, "%s, with %s in %s", skew.rule,
                               text_count(arena, (size_t)left->pods, "pod"), domain->key);
    }
    return NULL;
}
