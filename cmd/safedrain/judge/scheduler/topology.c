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
    int64_t least;
    bool counts_itself;
};

struct topology {
    struct arena *arena;
    struct outlook outlook;
    struct {
        VEC(struct domains);
    } closed, required;
    bool any_domain_will_do; /* for `required` */
    struct {
        VEC(struct skew);
    } skews;
};

static bool stays(const struct outlook *outlook, const struct occupant *occupant)
{
    return occupant == outlook->kept || (!occupant->terminating && !occupant->leaves_with);
}

bool outlook_counts(const struct outlook *outlook, const struct occupant *occupant)
{
    const struct needs *needs = outlook->needs;
    if (occupant->terminating && !occupant->leaves_with)
        return !outlook->hopeful;
    return stays(outlook, occupant) &&
           !(outlook->preempts && needs->may_preempt && occupant->priority < needs->pod.priority);
}

/* `if_unknown` is the answer where it depends on a namespace whose labels could not be read. */
static bool term_matches(const struct fleet *fleet, const struct pod_term *term,
                         const struct occupant *pod, bool if_unknown)
{
    const struct selector *namespaces = &term->namespace_selector;
    bool is_listed = strings_contain(&term->namespaces, pod->namespace);
    if ((!is_listed && namespaces->matches_nothing) ||
        !selector_matches(&term->selector, &pod->labels))
        return false;
    if (is_listed || !namespaces->count)
        return true;
    const struct labels *labels = map_get(&fleet->namespace_labels, pod->namespace);
    return labels ? selector_matches(namespaces, labels) : if_unknown;
}

static const char *describe(struct arena *arena, const char *kind, const struct pod_term *term)
{
    return text_format(arena, "%s (%s, by %s)", kind,
                       text_or(selector_format(arena, &term->selector), "any pod"),
                       term->topology_key);
}

static void add_domain(struct arena *arena, struct domains *domains, const struct host *host)
{
    const char *value = labels_get(&host->labels, domains->key);
    if (value)
        map_set(arena, &domains->values, value, NULL);
}

static bool has_domain(const struct domains *domains, const struct host *host)
{
    const char *value = labels_get(&host->labels, domains->key);
    return value && map_has(&domains->values, value);
}

static void close_domain(struct topology *topology, const char *kind, const struct pod_term *term,
                         const struct host *host)
{
    const char *rule = describe(topology->arena, kind, term);
    FOR_EACH (domains, &topology->closed) {
        if (text_equal(domains->rule, rule)) {
            add_domain(topology->arena, domains, host);
            return;
        }
    }
    VEC_ADD(topology->arena, &topology->closed, (struct domains){term->topology_key, rule});
    add_domain(topology->arena, VEC_LAST(&topology->closed), host);
}

/* Anti-affinity works both ways. */
static void note_repulsion(struct topology *topology, const struct host *host,
                           const struct occupant *other)
{
    const struct outlook *outlook = &topology->outlook;
    const struct occupant *pod = &outlook->needs->pod;
    FOR_EACH (term, &pod->anti_affinity)
        if (term_matches(outlook->fleet, term, other, !outlook->hopeful))
            close_domain(topology, "its pod anti-affinity", term, host);
    FOR_EACH (term, &other->anti_affinity)
        if (term_matches(outlook->fleet, term, pod, !outlook->hopeful))
            close_domain(topology, "the anti-affinity of a pod there", term, host);
}

static bool attracts(const struct outlook *outlook, const struct occupant *other)
{
    FOR_EACH (term, &outlook->needs->affinity)
        if (!term_matches(outlook->fleet, term, other, outlook->hopeful))
            return false;
    return true;
}

/* Replicas move in turn, so the first replacement meets the other old pods. */
static bool moves_later(const struct outlook *outlook, const struct occupant *other)
{
    return !outlook->hopeful && other->leaves_with == outlook->workload && !other->terminating &&
           !text_equal(other->name, outlook->needs->pod.name);
}

static void find_attraction(struct topology *topology)
{
    const struct outlook *outlook = &topology->outlook;
    FOR_EACH (term, &outlook->needs->affinity)
        VEC_ADD(topology->arena, &topology->required,
                (struct domains){term->topology_key,
                                 describe(topology->arena, "its pod affinity", term)});
    bool has_anchor = false;
    FOR_EACH (host, &outlook->fleet->hosts) {
        FOR_EACH (other, &(*host)->occupants) {
            if (!attracts(outlook, *other))
                continue;
            if (!stays(outlook, *other) && !moves_later(outlook, *other)) {
                topology->any_domain_will_do |= outlook->hopeful;
                continue;
            }
            FOR_EACH (domains, &topology->required) {
                add_domain(topology->arena, domains, *host);
                has_anchor |= domains->values.count > 0;
            }
        }
    }
    /* The first of a group that keeps together may go anywhere. */
    topology->any_domain_will_do |= !has_anchor && attracts(outlook, &outlook->needs->pod);
}

/* A cordoned node still counts, unless the constraint honours the taint that it will get. */
static bool is_counted(const struct needs *needs, const struct spread *spread,
                       const struct host *host)
{
    FOR_EACH (each, &needs->spreads)
        if (!labels_get(&host->labels, each->topology_key))
            return false;
    if (spread->honours_affinity && !needs_select(needs, host))
        return false;
    return !spread->honours_taints ||
           (!needs_untolerated(needs, host) && (!host->drained || needs_tolerate_cordon(needs)));
}

static bool is_spread_over(const struct needs *needs, const struct spread *spread,
                           const struct occupant *other)
{
    return !other->terminating && text_equal(other->namespace, needs->pod.namespace) &&
           selector_matches(&spread->selector, &other->labels);
}

static struct tally *tally_of(struct arena *arena, struct skew *skew, const struct host *host)
{
    const char *domain = labels_get(&host->labels, skew->spread->topology_key);
    struct tally *tally = map_get(&skew->tallies, domain);
    if (!tally)
        map_set(arena, &skew->tallies, domain, tally = NEW(arena, struct tally));
    return tally;
}

/* A surge takes the hash off the old pod, which a spread that selects on it then cannot see. */
static struct outlook as_seen_by(const struct spread *spread, struct outlook outlook)
{
    FOR_EACH (requirement, &spread->selector)
        if (text_equal(requirement->key, HASH_LABEL))
            outlook.kept = NULL;
    return outlook;
}

/*
 * The hopeful minimum is that which the workload's last replacement can meet at best: its own old
 * pods are gone by then unless they surge, those of other workloads may not be, and any
 * replacement may have come.
 */
static struct skew measure_skew(struct arena *arena, const struct outlook *outlook,
                                const struct spread *spread)
{
    const struct needs *needs = outlook->needs;
    struct skew skew = {
        .spread = spread,
        .rule = text_format(arena, "its topology spread (maxSkew %d, by %s)", (int)spread->max_skew,
                            spread->topology_key),
        .least = INT64_MAX,
        .counts_itself = is_spread_over(needs, spread, &needs->pod),
    };
    int64_t arrivals = 0;
    FOR_EACH (host, &outlook->fleet->hosts) {
        struct tally uncounted = {0};
        struct tally *tally =
            is_counted(needs, spread, *host) ? tally_of(arena, &skew, *host) : &uncounted;
        tally->open |= !(*host)->drained && (!(*host)->cordoned || needs_tolerate_cordon(needs));
        FOR_EACH (other, &(*host)->occupants) {
            if (!is_spread_over(needs, spread, *other))
                continue;
            bool may_linger = outlook->kept || (*other)->leaves_with != outlook->workload;
            tally->pods += outlook_counts(outlook, *other);
            tally->may_have += stays(outlook, *other) || (outlook->hopeful && may_linger);
            arrivals += (*other)->leaves_with != NULL;
        }
    }
    arrivals = outlook->hopeful ? MAX(arrivals - skew.counts_itself, 0) : 0;
    FOR_EACH (entry, &skew.tallies) {
        const struct tally *tally = entry->value;
        skew.least = MIN(skew.least, tally->may_have + (tally->open ? arrivals : 0));
    }
    if ((int64_t)skew.tallies.count < MAX(spread->min_domains, 1))
        skew.least = 0;
    return skew;
}

struct topology *topology_new(struct arena *arena, const struct outlook *outlook)
{
    const struct needs *needs = outlook->needs;
    struct topology *topology = NEW(arena, struct topology);
    topology->arena = arena;
    topology->outlook = *outlook;
    FOR_EACH (host, &outlook->fleet->hosts)
        FOR_EACH (other, &(*host)->occupants)
            if ((needs->pod.anti_affinity.count || (*other)->anti_affinity.count) &&
                outlook_counts(outlook, *other))
                note_repulsion(topology, *host, *other);
    if (needs->affinity.count)
        find_attraction(topology);
    FOR_EACH (spread, &needs->spreads) {
        struct outlook seen = as_seen_by(spread, *outlook);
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

const char *topology_objection(const struct topology *topology, const struct host *host)
{
    FOR_EACH (domains, &topology->closed)
        if (has_domain(domains, host))
            return domains->rule;
    FOR_EACH (domains, &topology->required)
        if (topology->any_domain_will_do ? !labels_get(&host->labels, domains->key)
                                         : !has_domain(domains, host))
            return domains->rule;
    FOR_EACH (skew, &topology->skews) {
        const char *domain = labels_get(&host->labels, skew->spread->topology_key);
        if (!domain || headroom(skew, domain) < skew->counts_itself)
            return skew->rule;
    }
    return NULL;
}

/* Fails if a host is in no domain. */
static bool collect_domains(struct arena *arena, const struct hosts *hosts, struct domains *domains)
{
    FOR_EACH (host, hosts) {
        if (!labels_get(&(*host)->labels, domains->key))
            return false;
        add_domain(arena, domains, *host);
    }
    return true;
}

/* Each earlier replacement saw one more old pod, which may have held the minimum up by one. */
static int64_t spread_capacity(const struct skew *skew, const struct domains *domains)
{
    int64_t capacity = 0, earlier = 0;
    FOR_EACH (entry, &domains->values)
        capacity += MAX(headroom(skew, entry->key), 0) + earlier++;
    return capacity;
}

int64_t topology_capacity(const struct topology *topology, const struct hosts *open,
                          const char **rule)
{
    const struct outlook *outlook = &topology->outlook;
    const struct occupant *pod = &outlook->needs->pod;
    int64_t least = INT64_MAX;
    FOR_EACH (term, &pod->anti_affinity) {
        struct domains domains = {term->topology_key};
        if (term_matches(outlook->fleet, term, pod, false) &&
            collect_domains(topology->arena, open, &domains) &&
            (int64_t)domains.values.count < least) {
            least = (int64_t)domains.values.count;
            *rule = describe(topology->arena, "its pod anti-affinity", term);
        }
    }
    FOR_EACH (skew, &topology->skews) {
        struct domains domains = {skew->spread->topology_key};
        if (skew->counts_itself && collect_domains(topology->arena, open, &domains) &&
            spread_capacity(skew, &domains) < least) {
            least = spread_capacity(skew, &domains);
            *rule = skew->rule;
        }
    }
    return least;
}
