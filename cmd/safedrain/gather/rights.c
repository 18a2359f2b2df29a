#include "cmd/safedrain/gather/rights.h"

#include "common/kube/access.h"

enum {
    RIGHTS_SHOWN = 6
};

static void ask(struct drain *drain, struct map *asked, struct access access)
{
    const char *right = access_describe(drain->arena, &access);
    if (map_has(asked, right))
        return;
    struct access *review = NEW(drain->arena, struct access);
    *review = access;
    map_set(drain->arena, asked, right, review);
    access_review(drain->client, review);
}

bool rights_check(struct drain *drain, const struct plan *plan)
{
    struct map asked = {0};
    FOR_EACH (target, &drain->targets)
        if (target->cordon == CORDON_NONE)
            ask(drain, &asked, (struct access){"patch", &NODES, .name = target->name});
    FOR_EACH (move, &plan->moves) {
        const char *namespace = (*move)->resident.pod->namespace;
        if (move_evicts(*move))
            ask(drain, &asked,
                drain->options->disable_eviction
                    ? (struct access){"delete", &PODS, NULL, namespace}
                    : (struct access){"create", &PODS, "eviction", namespace});
        if ((*move)->fate == FATE_SURGE && !(*move)->released)
            ask(drain, &asked, (struct access){"patch", &PODS, NULL, namespace});
    }
    kube_wait(drain->client);

    struct strings missing = {0};
    FOR_EACH (entry, &asked)
        if (((const struct access *)entry->value)->answer == ACCESS_DENIED)
            VEC_ADD(drain->arena, &missing, entry->key);
    return !missing.count || run_fail(drain->run, &FORBIDDEN,
                                      "nothing was changed: the drain is forbidden without %s",
                                      strings_summary(drain->arena, &missing, RIGHTS_SHOWN));
}
