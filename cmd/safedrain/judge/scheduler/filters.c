#include "cmd/safedrain/judge/scheduler/filters.h"

#include "common/data/quantity.h"

enum {
    NODES_SHOWN = 3,
    REASONS_SHOWN = 8
};

/* In the order of testing, so a later one is a nearer miss. */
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

struct verdict {
    enum obstacle obstacle;
    const char *subject; /* the taint, volume, rule, driver or resource */
    int64_t number;      /* the port, or what is free */
};

int64_t placement_free(const struct outlook *outlook, const struct host *host, const char *resource)
{
    /* This runs for each pod and node, so start from the sum and look only at the exceptions. */
    int64_t used = amounts_get(&host->requested, resource);
    for (size_t i = 0; i < host->occupants.count; i++) {
        const struct occupant *other = host->occupants.items[i];
        bool is_own = i < host->own_count;
        if (outlook_counts(outlook, other) != is_own) {
            int64_t amount = MAX(amounts_get(&other->requests, resource), 0);
            used = is_own ? MAX(used - amount, 0) : quantity_add(used, amount);
        }
    }
    return MAX(amounts_get(&host->allocatable, resource) - used, 0);
}

static bool ports_clash(const struct host_port *a, const struct host_port *b)
{
    return a->number == b->number && text_equal(a->protocol, b->protocol) &&
           (TEXT_IS(a->address, "0.0.0.0", b->address) || text_equal(b->address, "0.0.0.0"));
}

static int64_t taken_port(const struct outlook *outlook, const struct host *host)
{
    FOR_EACH (wanted, &outlook->needs->pod.ports)
        FOR_EACH (other, &host->occupants)
            FOR_EACH (port, &(*other)->ports)
                if (ports_clash(wanted, port) && outlook_counts(outlook, *other))
                    return port->number;
    return 0;
}

/* A CSI driver that can attach no more, or NULL. Never proof: volumes also detach. */
static const char *full_driver(const struct outlook *outlook, const struct host *host)
{
    FOR_EACH (wanted, &outlook->needs->pod.disks) {
        int64_t limit = amounts_get(&host->disk_limits, wanted->resource);
        int64_t used = amounts_get(&host->disks, wanted->resource);
        FOR_EACH (other, &host->occupants)
            used += amounts_get(&(*other)->disks, wanted->resource);
        if (limit && used + wanted->thousandths > limit && !outlook->hopeful)
            return wanted->resource;
    }
    return NULL;
}

static struct verdict judge(const struct outlook *outlook, const struct topology *topology,
                            const struct host *host)
{
    const struct needs *needs = outlook->needs;
    if (!needs_select(needs, host))
        return (struct verdict){NOT_SELECTED};
    if (host->drained || (host->cordoned && !needs_tolerate_cordon(needs)))
        return (struct verdict){CLOSED, host->drained ? "being drained" : "cordoned"};
    const struct taint *taint = needs_untolerated(needs, host);
    if (taint)
        return (struct verdict){TAINT, taint->key};
    const char *volume = needs_unreachable_volume(needs, host);
    if (volume)
        return (struct verdict){VOLUME, volume};
    const char *rule = topology_objection(topology, host);
    if (rule)
        return (struct verdict){RULE, rule};
    int64_t port = taken_port(outlook, host);
    if (port)
        return (struct verdict){PORT, .number = port};
    const char *driver = full_driver(outlook, host);
    if (driver)
        return (struct verdict){DISK_LIMIT, driver};
    FOR_EACH (request, &needs->pod.requests) {
        int64_t room = placement_free(outlook, host, request->resource);
        if (request->thousandths > room)
            return (struct verdict){SHORTAGE, request->resource, room};
    }
    return (struct verdict){NO_OBSTACLE};
}

struct hosts placement_open_hosts(struct arena *arena, const struct outlook *outlook)
{
    struct arena *scratch = arena_new();
    const struct topology *topology = topology_new(scratch, outlook);
    struct hosts open = {0};
    FOR_EACH (host, &outlook->fleet->hosts)
        if (judge(outlook, topology, *host).obstacle == NO_OBSTACLE)
            VEC_ADD(arena, &open, *host);
    arena_free(scratch);
    return open;
}

bool placement_is_possible(const struct outlook *outlook)
{
    struct arena *scratch = arena_new();
    const struct topology *topology = topology_new(scratch, outlook);
    bool found = false;
    FOR_EACH (host, &outlook->fleet->hosts)
        found = found || judge(outlook, topology, *host).obstacle == NO_OBSTACLE;
    arena_free(scratch);
    return found;
}

static const char *describe(struct arena *arena, struct verdict verdict)
{
    switch (verdict.obstacle) {
    case NOT_SELECTED:
        return "not matched by its node selector or affinity";
    case TAINT:
        return text_format(arena, "has the taint %s, which it does not tolerate", verdict.subject);
    case VOLUME:
        return text_format(arena, "cannot reach its volume %s", verdict.subject);
    case RULE:
        return text_format(arena, "closed by %s", verdict.subject);
    case PORT:
        return text_format(arena, "host port %d is taken", (int)verdict.number);
    case DISK_LIMIT:
        return text_format(arena, "at its limit of %s volumes", verdict.subject);
    case SHORTAGE:
        if (text_equal(verdict.subject, "pods"))
            return "at its limit of pods";
        return text_format(arena, "has only %s %s free",
                           amount_format(arena, verdict.subject, verdict.number), verdict.subject);
    default:
        return text_or(verdict.subject, "open");
    }
}

static const char *summarise(struct arena *arena, const struct needs *needs, struct verdict best)
{
    switch (best.obstacle) {
    case SHORTAGE:
        if (text_equal(best.subject, "pods"))
            return "the best node is at its limit of pods";
        return text_format(
            arena, "it needs %s %s; the best node has %s",
            amount_format(arena, best.subject, amounts_get(&needs->pod.requests, best.subject)),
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

static int nearest_first(const void *a, const void *b)
{
    const struct reason *left = a, *right = b;
    if (left->obstacle != right->obstacle)
        return left->obstacle < right->obstacle ? 1 : -1;
    return text_compare(left->nodes.items[0], right->nodes.items[0]);
}

static bool is_nearer(struct verdict a, struct verdict b)
{
    if (a.obstacle != b.obstacle)
        return a.obstacle > b.obstacle;
    return a.obstacle == SHORTAGE && text_equal(a.subject, b.subject) && a.number > b.number;
}

const char *placement_explain(struct arena *arena, const struct outlook *outlook,
                              struct strings *details)
{
    struct arena *scratch = arena_new();
    const struct topology *topology = topology_new(scratch, outlook);
    struct {
        VEC(struct reason);
    } reasons = {0};
    struct verdict best = {NOT_SELECTED};
    FOR_EACH (host, &outlook->fleet->hosts) {
        struct verdict verdict = judge(outlook, topology, *host);
        const char *text = describe(scratch, verdict);
        size_t at = 0;
        while (at < reasons.count && !text_equal(reasons.items[at].text, text))
            at++;
        if (at == reasons.count)
            VEC_ADD(scratch, &reasons, (struct reason){verdict.obstacle, text});
        VEC_ADD(scratch, &reasons.items[at].nodes, (*host)->name);
        best = is_nearer(verdict, best) ? verdict : best;
    }
    VEC_SORT(&reasons, nearest_first);
    size_t unlisted = 0;
    FOR_EACH (reason, &reasons) {
        if (reason < reasons.items + REASONS_SHOWN)
            VEC_ADD(arena, details,
                    text_format(arena, "%s: %s",
                                strings_summary(scratch, &reason->nodes, NODES_SHOWN),
                                reason->text));
        else
            unlisted += reason->nodes.count;
    }
    if (unlisted)
        VEC_ADD(arena, details,
                text_format(arena, "and %s", text_count(scratch, unlisted, "more node")));
    const char *summary = summarise(arena, outlook->needs, best);
    arena_free(scratch);
    return summary;
}
