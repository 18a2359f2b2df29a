#include "cmd/safedrain/report/pod_words.h"

#include "cmd/safedrain/judge/scheduler/candidate.h"

static const char *const action_names[] = {
    [ACTION_MOVE] = "move", [ACTION_SURGE] = "surge", [ACTION_REMOVE] = "remove",
    [ACTION_WAIT] = "wait", [ACTION_STAY] = "stay",   [ACTION_SKIP] = "skip",
};

const char *action_name(const struct pod_plan *planned, enum action action)
{
    return planned->refused ? "refuse" : action_names[action];
}

const char *room_action_name(const struct room_move *move)
{
    return action_names[move->surges ? ACTION_SURGE : ACTION_MOVE];
}

const char *forecast_node(const struct pod_plan *planned, enum action action)
{
    if (!planned->candidate || !action_is_awaited(action))
        return NULL;
    return planned->candidate->destination;
}

const char *state_of(const struct pod_progress *pod)
{
    if (pod->gone)
        return pod->replaced_at ? "replaced" : "gone";
    if (pod->down_at || pod->plan->pod->deleted_at)
        return "terminating";
    return pod->surge_is_open ? "surging" : "present";
}

millis time_down(const struct pod_progress *pod)
{
    if (!pod->replaced_at || !pod->down_at)
        return -1;
    return MAX(pod->replaced_at - pod->down_at, 0);
}

void census_add(struct arena *arena, struct map *census, const char *words)
{
    ++*MAP_ENSURE(arena, census, words, size_t);
}

static const char *count_staying(struct arena *arena, size_t count, const char *why)
{
    if (text_equal(why, "DaemonSet"))
        return text_count(arena, count, "DaemonSet pod");
    if (text_ends_with(why, " pod"))
        return text_count(arena, count, why);
    return text_format(arena, "%s (%s)", text_count(arena, count, "pod"), why);
}

const char *describe_staying(struct arena *arena, const struct map *census)
{
    if (!census->count)
        return NULL;
    struct strings parts = {0};
    FOR_EACH (entry, census)
        VEC_ADD(arena, &parts, count_staying(arena, *(const size_t *)entry->value, entry->key));
    return text_format(arena, "Left: %s.", strings_join(arena, &parts, ", "));
}
