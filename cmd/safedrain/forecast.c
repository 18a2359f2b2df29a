#include "cmd/safedrain/forecast.h"

#include "cmd/safedrain/totals.h"

enum {
    VICTIMS_SHOWN = 4
};

struct outlook candidate_best_case(const struct fleet *fleet, const struct candidate *candidate)
{
    return (struct outlook){fleet, &candidate->needs, candidate->workload, .preempts = true,
                            .hopeful = true};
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
            VEC_ADD(arena, &victims,
                    text_format(arena, "%s/%s", (*other)->namespace, (*other)->name));
    return text_format(arena, "on %s, some of %s", host->name,
                       strings_summary(arena, &victims, VICTIMS_SHOWN));
}

static bool place(struct arena *arena, struct fleet *fleet, struct candidate *candidate,
                  bool preempts)
{
    struct outlook outlook = {fleet, &candidate->needs, candidate->workload, .preempts = preempts};
    struct host *host = choose_host(&outlook);
    if (!host)
        return false;
    if (preempts) {
        candidate->prospect = PROSPECT_PREEMPTS;
        candidate->reason = name_victims(arena, candidate, host);
    }
    candidate->destination = host->name;
    VEC_ADD(fleet->arena, &host->occupants, &candidate->needs.pod);
    return true;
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

static void pack(struct arena *arena, struct fleet *fleet, const struct candidates *candidates)
{
    struct candidates queue = {0};
    FOR_EACH (candidate, candidates)
        if ((*candidate)->prospect == PROSPECT_FITS)
            VEC_ADD(arena, &queue, *candidate);
    VEC_SORT(&queue, hardest_first);

    /* One that is placed can open a node to another, by affinity or by evening out a spread. */
    for (bool placed = true; placed;) {
        placed = false;
        FOR_EACH (candidate, &queue)
            placed |= !(*candidate)->destination && place(arena, fleet, *candidate, false);
    }
    FOR_EACH (each, &queue) {
        struct candidate *candidate = *each;
        if (candidate->destination || place(arena, fleet, candidate, true))
            continue;
        struct outlook outlook = {fleet, &candidate->needs, candidate->workload};
        candidate->prospect = PROSPECT_DOUBTFUL;
        candidate->reason = placement_explain(arena, &outlook, &candidate->details);
    }
}

void forecast(struct arena *arena, struct fleet *fleet, const struct candidates *candidates)
{
    FOR_EACH (candidate, candidates)
        judge_alone(arena, fleet, *candidate);
    totals_check(arena, fleet, candidates);
    pack(arena, fleet, candidates);
}
