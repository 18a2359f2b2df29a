#include "cmd/safedrain/judge/scheduler/capacity.h"

#include "common/data/quantity.h"

enum {
    NODES_SHOWN = 4
};

/* Candidates, and all the hosts that are open to any of them. */
struct group {
    struct candidates members;
    struct hosts hosts;
    struct map host_names;
};

static void add_hosts(struct arena *arena, struct group *group, const struct hosts *hosts)
{
    FOR_EACH (host, hosts) {
        if (!map_has(&group->host_names, (*host)->name)) {
            map_set(arena, &group->host_names, (*host)->name, NULL);
            VEC_ADD(arena, &group->hosts, *host);
        }
    }
}

static bool covers(const struct group *group, const struct hosts *hosts)
{
    if (hosts->count > group->hosts.count)
        return false;
    FOR_EACH (host, hosts)
        if (!map_has(&group->host_names, (*host)->name))
            return false;
    return true;
}

static int64_t request_of(const struct candidate *candidate, const char *resource)
{
    return amounts_get(&candidate->needs.pod.requests, resource);
}

static void refuse(struct arena *arena, const struct group *group, struct candidate *candidate,
                   const char *reason)
{
    struct strings names = {0};
    FOR_EACH (host, &group->hosts)
        VEC_ADD(arena, &names, (*host)->name);
    candidate->prospect = PROSPECT_NO_ROOM;
    candidate->reason = reason;
    VEC_ADD(arena, &candidate->details,
            text_format(arena, "open to them: %s", strings_summary(arena, &names, NODES_SHOWN)));
}

static void refuse_from(struct arena *arena, const struct group *group, const char *resource,
                        int64_t size, const char *reason)
{
    FOR_EACH (member, &group->members)
        if (request_of(*member, resource) >= size && (*member)->prospect == PROSPECT_FITS)
            refuse(arena, group, *member, reason);
}

/* The most room that any member sees, which is that of the one that can preempt most. */
static int64_t *measure_room(struct arena *scratch, const struct fleet *fleet,
                             const struct group *group, const char *resource)
{
    struct needs strongest = {.pod.priority = INT64_MIN, .may_preempt = true};
    FOR_EACH (member, &group->members)
        if ((*member)->needs.may_preempt)
            strongest.pod.priority = MAX(strongest.pod.priority, (*member)->needs.pod.priority);
    struct outlook outlook = {fleet, &strongest, .preempts = true, .hopeful = true};
    int64_t *room = NEW_ARRAY(scratch, int64_t, group->hosts.count);
    for (size_t i = 0; i < group->hosts.count; i++)
        room[i] = placement_free(&outlook, group->hosts.items[i], resource);
    return room;
}

/* A pod cannot be split: two nodes with 5 cpu each hold only two pods of 3. */
static void check_size(struct arena *arena, const struct group *group, const char *resource,
                       const int64_t *room, int64_t size)
{
    int64_t places = 0, pods = 0;
    FOR_EACH (member, &group->members)
        pods += request_of(*member, resource) >= size;
    for (size_t i = 0; i < group->hosts.count && places < pods; i++)
        places += MIN(room[i] / size, pods);
    if (pods > places)
        refuse_from(arena, group, resource, size,
                    text_format(arena,
                                "%d replacements each need at least %s %s; the nodes open to them "
                                "have room for %d",
                                (int)pods, amount_format(arena, resource, size), resource,
                                (int)places));
}

static void check_resource(struct arena *arena, const struct fleet *fleet,
                           const struct group *group, struct amount needed)
{
    struct arena *scratch = arena_new();
    const char *resource = needed.resource;
    const int64_t *room = measure_room(scratch, fleet, group, resource);
    int64_t total = 0, checked = 0;
    for (size_t i = 0; i < group->hosts.count; i++)
        total = quantity_add(total, room[i]);
    if (needed.thousandths > total)
        refuse_from(arena, group, resource, 1,
                    text_format(arena,
                                "together the replacements need %s %s; the nodes open to them "
                                "have %s",
                                amount_format(arena, resource, needed.thousandths),
                                text_equal(resource, "pods") ? "pod slots" : resource,
                                amount_format(arena, resource, total)));
    FOR_EACH (member, &group->members) {
        int64_t size = request_of(*member, resource);
        if (size > 0 && size != checked && (*member)->prospect == PROSPECT_FITS)
            check_size(arena, group, resource, room, size);
        checked = size;
    }
    arena_free(scratch);
}

/* Takes all candidates that can go nowhere but to the group's hosts. */
static void check_room(struct arena *arena, struct arena *scratch, const struct fleet *fleet,
                       const struct candidates *candidates, struct group *group)
{
    struct amounts needed = {0};
    FOR_EACH (candidate, candidates) {
        if ((*candidate)->prospect == PROSPECT_FITS && covers(group, &(*candidate)->open)) {
            VEC_ADD(scratch, &group->members, *candidate);
            amounts_add(scratch, &needed, &(*candidate)->needs.pod.requests);
        }
    }
    FOR_EACH (amount, &needed)
        check_resource(arena, fleet, group, *amount);
}

/* Replicas may also keep each other out. */
static void check_replicas(struct arena *arena, struct arena *scratch, const struct fleet *fleet,
                           const struct candidates *candidates, const struct candidate *first)
{
    struct group group = {0};
    FOR_EACH (candidate, candidates) {
        if ((*candidate)->origin == first->origin && (*candidate)->prospect == PROSPECT_FITS) {
            VEC_ADD(scratch, &group.members, *candidate);
            add_hosts(scratch, &group, &(*candidate)->open);
        }
    }
    if (group.members.count < 2 || group.members.items[0] != first)
        return;
    struct outlook outlook = candidate_best_case(fleet, first);
    const char *rule = NULL;
    int64_t places = topology_capacity(topology_new(scratch, &outlook), &group.hosts, &rule);
    if (first->needs.pod.ports.count && (int64_t)group.hosts.count < places) {
        places = (int64_t)group.hosts.count;
        rule = text_format(scratch, "its host port %d", (int)first->needs.pod.ports.items->number);
    }
    if ((int64_t)group.members.count > places)
        refuse_from(arena, &group, "pods", 1,
                    text_format(arena, "%zu replicas must move, and %s leaves room for %d",
                                group.members.count, rule, (int)places));
}

static bool same_hosts(const struct hosts *a, const struct hosts *b)
{
    for (size_t i = 0; i < a->count && a->count == b->count; i++)
        if (a->items[i] != b->items[i])
            return false;
    return a->count == b->count;
}

static int fewest_hosts_first(const void *a, const void *b)
{
    size_t left = ((const struct hosts *)a)->count, right = ((const struct hosts *)b)->count;
    return (left > right) - (left < right);
}

void totals_check(struct arena *arena, const struct fleet *fleet,
                  const struct candidates *candidates)
{
    struct arena *kept = arena_new(), *scratch = arena_new();
    struct group all = {0};
    struct {
        VEC(struct hosts);
    } sets = {0};
    FOR_EACH (candidate, candidates) {
        if ((*candidate)->prospect != PROSPECT_FITS)
            continue;
        check_replicas(arena, scratch, fleet, candidates, *candidate);
        arena_reset(scratch);
        bool is_known = false;
        FOR_EACH (set, &sets)
            is_known = is_known || same_hosts(set, &(*candidate)->open);
        if (!is_known) {
            VEC_ADD(kept, &sets, (*candidate)->open);
            add_hosts(kept, &all, &(*candidate)->open);
        }
    }
    /* The narrowest proof comes first, since it blames the fewest pods. */
    VEC_SORT(&sets, fewest_hosts_first);
    FOR_EACH (set, &sets) {
        struct group group = {0};
        add_hosts(scratch, &group, set);
        check_room(arena, scratch, fleet, candidates, &group);
        arena_reset(scratch);
    }
    check_room(arena, scratch, fleet, candidates, &all);
    arena_free(scratch);
    arena_free(kept);
}
