#include "cmd/safedrain/judge/scheduler/forecast.h"

#include "cmd/safedrain/judge/scheduler/capacity.h"
#include "common/model/resource.h"

enum {
    PODS_SHOWN = 4
};

/* Replacements that stand on the fleet's hosts for a trial, in the order in which they came. */
struct packing {
    struct arena *arena;
    struct fleet *fleet;
    struct hosts taken;
};

static struct outlook outlook_of(const struct fleet *fleet, const struct candidate *candidate,
                                 bool preempts)
{
    return (struct outlook){fleet, &candidate->needs, candidate->workload, candidate->kept,
                            preempts};
}

struct outlook candidate_best_case(const struct fleet *fleet, const struct candidate *candidate)
{
    struct outlook outlook = outlook_of(fleet, candidate, true);
    outlook.hopeful = true;
    return outlook;
}

/* What ties it to a drained node, or NULL. A pool that is drained whole is a lack of room. */
static const char *find_pin(struct arena *arena, const struct fleet *fleet,
                            const struct needs *needs)
{
    const struct host *home = NULL;
    const char *volume = NULL;
    size_t homes = 0;
    FOR_EACH (host, &fleet->hosts) {
        if (!needs_select(needs, *host))
            continue;
        const char *unreachable = needs_unreachable_volume(needs, *host);
        volume = text_or(volume, unreachable);
        if (unreachable)
            continue;
        if (!(*host)->drained)
            return NULL;
        home = *host;
        homes++;
    }
    bool is_only_match = homes == 1 && fleet->hosts.count > 1 && !fleet->autoscaled;
    if (!home || (!needs_name_a_machine(needs) && !is_only_match))
        return NULL;
    if (needs->node_name)
        return text_format(arena, "its template sets nodeName to %s", home->name);
    if (volume)
        return text_format(arena, "its volume %s can be used only on %s", volume, home->name);
    return text_format(arena, "its node selector%s matches only %s",
                       needs->volumes.count ? ", affinity or volume" : " or affinity", home->name);
}

static void judge_alone(struct arena *arena, const struct fleet *fleet, struct candidate *candidate)
{
    const struct needs *needs = &candidate->needs;
    candidate->reason = find_pin(arena, fleet, needs);
    if (candidate->reason) {
        candidate->prospect = PROSPECT_PINNED;
    } else if (needs->unknown || needs->node_name) {
        candidate->prospect = PROSPECT_UNKNOWN;
        candidate->reason = text_or(needs->unknown, "its template names a node");
    } else {
        struct outlook outlook = candidate_best_case(fleet, candidate);
        candidate->open = placement_open_hosts(arena, &outlook);
        if (!candidate->open.count) {
            candidate->prospect = PROSPECT_NO_ROOM;
            candidate->reason = placement_explain(arena, &outlook, &candidate->details);
        }
    }
}

/* The scheduler prefers the emptiest node. */
static double emptiness(const struct outlook *outlook, const struct host *host)
{
    static const char *const resources[] = {"cpu", "memory", "pods"};
    double sum = 0;
    FOR_EACH_IN (resource, resources)
        sum += (double)placement_free(outlook, host, *resource) /
               (double)MAX(amounts_get(&host->allocatable, *resource), 1);
    return sum;
}

static struct host *choose_host(const struct outlook *outlook)
{
    struct arena *scratch = arena_new();
    struct hosts open = placement_open_hosts(scratch, outlook);
    struct host *best = NULL;
    double most = -1;
    FOR_EACH (host, &open) {
        double score = emptiness(outlook, *host);
        if (score > most) {
            most = score;
            best = *host;
        }
    }
    arena_free(scratch);
    return best;
}

static const char *name_victims(struct arena *arena, const struct candidate *candidate,
                                const struct host *host)
{
    struct strings victims = {0};
    FOR_EACH (other, &host->occupants)
        if ((*other)->priority < candidate->needs.pod.priority && !(*other)->terminating)
            VEC_ADD(arena, &victims, object_key(arena, (*other)->namespace, (*other)->name));
    return text_format(arena, "on %s, some of %s", host->name,
                       strings_summary(arena, &victims, PODS_SHOWN));
}

/* The host that it takes, or NULL. */
static const struct host *place(struct packing *packing, struct candidate *candidate, bool preempts)
{
    struct outlook outlook = outlook_of(packing->fleet, candidate, preempts);
    struct host *host = choose_host(&outlook);
    if (host) {
        VEC_ADD(packing->fleet->arena, &host->occupants, &candidate->needs.pod);
        VEC_ADD(packing->arena, &packing->taken, host);
        candidate->destination = text_or(candidate->destination, host->name);
    }
    return host;
}

/* Returns those that find no host. One can open a node to another, by affinity or a spread. */
static struct candidates place_all(struct packing *packing, struct candidates queue)
{
    for (;;) {
        struct candidates left = {0};
        FOR_EACH (candidate, &queue)
            if (!place(packing, *candidate, false))
                VEC_ADD(packing->arena, &left, *candidate);
        if (left.count == queue.count)
            return left;
        queue = left;
    }
}

/* Takes back all but the first `count`. */
static void unpack(struct packing *packing, size_t count)
{
    while (packing->taken.count > count)
        packing->taken.items[--packing->taken.count]->occupants.count--;
}

static int hardest_first(const void *a, const void *b)
{
    const struct candidate *left = *(struct candidate *const *)a;
    const struct candidate *right = *(struct candidate *const *)b;
    if (left->open.count != right->open.count)
        return left->open.count < right->open.count ? -1 : 1;
    static const char *const resources[] = {"cpu", "memory"};
    FOR_EACH_IN (resource, resources) {
        int64_t first = amounts_get(&left->needs.pod.requests, *resource);
        int64_t second = amounts_get(&right->needs.pod.requests, *resource);
        if (first != second)
            return first > second ? -1 : 1;
    }
    return text_compare(left->needs.pod.name, right->needs.pod.name);
}

static void doubt(const struct packing *packing, struct candidate *candidate,
                  enum prospect prospect)
{
    struct arena *arena = packing->arena;
    struct outlook outlook = outlook_of(packing->fleet, candidate, false);
    candidate->prospect = prospect;
    candidate->reason = placement_explain(arena, &outlook, &candidate->details);
    struct strings leaving = {0};
    FOR_EACH (host, &candidate->open)
        FOR_EACH (other, &(*host)->occupants)
            if ((*other)->terminating)
                VEC_ADD(arena, &leaving, object_key(arena, (*other)->namespace, (*other)->name));
    if (leaving.count)
        VEC_ADD(arena, &candidate->details,
                text_format(arena, "still terminating there: %s",
                            strings_summary(arena, &leaving, PODS_SHOWN)));
}

/* Returns whether all fit as they are. */
static bool pack_at_best(struct packing *packing, const struct candidates *queue)
{
    struct candidates left = place_all(packing, *queue);
    FOR_EACH (candidate, &left) {
        const struct host *host = place(packing, *candidate, true);
        if (host) {
            (*candidate)->prospect = PROSPECT_PREEMPTS;
            (*candidate)->reason = name_victims(packing->arena, *candidate, host);
        } else {
            doubt(packing, *candidate, PROSPECT_DOUBTFUL);
        }
    }
    return !left.count;
}

/* The scheduler takes pods as they come, and may give a small one the only node for a large one. */
static void pack_at_worst(struct packing *packing, const struct candidates *queue)
{
    struct candidates reversed = {0};
    for (size_t i = queue->count; i > 0; i--)
        VEC_ADD(packing->arena, &reversed, queue->items[i - 1]);
    struct candidates left = place_all(packing, reversed);
    FOR_EACH (candidate, &left)
        doubt(packing, *candidate, PROSPECT_CROWDED);
}

void forecast(struct arena *arena, struct fleet *fleet, const struct candidates *candidates,
              const struct candidates *rivals)
{
    FOR_EACH (candidate, candidates)
        judge_alone(arena, fleet, *candidate);
    totals_check(arena, fleet, candidates);

    struct candidates queue = {0};
    FOR_EACH (candidate, candidates)
        if ((*candidate)->prospect == PROSPECT_FITS)
            VEC_ADD(arena, &queue, *candidate);
    if (!queue.count)
        return;
    VEC_SORT(&queue, hardest_first);
    for (size_t i = 0; i < queue.count; i++)
        queue.items[i]->rank = i + 1;
    struct packing packing = {arena, fleet};
    place_all(&packing, *rivals);
    size_t placed_rivals = packing.taken.count;
    /* Others cannot crowd a pod out of more nodes than there are of them. */
    bool may_crowd = queue.items[0]->open.count < queue.count + placed_rivals;
    if (pack_at_best(&packing, &queue) && may_crowd) {
        unpack(&packing, placed_rivals);
        pack_at_worst(&packing, &queue);
    }
    unpack(&packing, 0);
}
