#include "cmd/safedrain/judge/room_search.h"

#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/judge/room.h"
#include "cmd/safedrain/judge/scheduler/shortage.h"

enum {
    MOST_MOVES = 8,
    MOST_HOSTS = 6,
    MOST_TRIALS = 24
};

/* A pod that could give way. */
struct spare_pod {
    struct room_move move;
    const struct resource_list *requests; /* the survey's */
};

struct spare_pods {
    VEC(struct spare_pod);
};

struct search {
    struct arena *arena;
    struct survey *survey;
    const struct drain_config *config;
    struct drain_config config_of_moves;
    const struct strings *names;
    struct map spare_pods; /* by node */
    size_t lacking;        /* the pods that lack room if nothing moves */
    unsigned trials;
};

/* How the drain would fare after some moves. */
struct trial {
    bool has_succeeded;
    const char *left_over; /* as NAMESPACE/NAME */
    struct shortages shortages;
};

static struct shortages shortages_of(struct arena *arena, const struct drain_plan *plan)
{
    if (!count_lacking_room(plan))
        return (struct shortages){0};
    struct candidates candidates = {0};
    FOR_EACH (planned, &plan->pods) {
        struct candidate *candidate = (*planned)->candidate;
        if (candidate && candidate->topology && candidate->fit != FIT_BY_PREEMPTION)
            VEC_ADD(arena, &candidates, candidate);
    }
    return find_shortages(arena, &plan->state->cluster, &candidates);
}

bool room_may_exist(const struct drain_plan *plan)
{
    struct arena *scratch = arena_new();
    bool may_exist = shortages_of(scratch, plan).count > 0;
    arena_free(scratch);
    return may_exist;
}

/* The nodes to drain are cordoned by then. With NULL for `room`, it plans for all pods. */
static const struct drain_plan *plan_moves(const struct search *search, const struct strings *hosts,
                                           const struct room *room)
{
    struct survey *survey = search->survey;
    survey_put_away(survey);
    FOR_EACH (host, hosts)
        survey_unpack(survey, map_get(&survey->by_name, *host), EVERY_POD);
    struct cluster_state *state = survey->state;
    if (room)
        room_narrow_state(room, state);
    cluster_state_sort_node_pods(state);

    struct node_infos closed = {0};
    FOR_EACH (name, search->names) {
        struct node_info *node = map_get(&state->cluster.by_name, *name);
        if (!node->cordoned)
            VEC_ADD(state->arena, &closed, node);
        node->cordoned = true;
    }
    const struct drain_plan *plan = plan_drain(state->arena, &search->config_of_moves, state);
    FOR_EACH (node, &closed)
        (*node)->cordoned = false;
    return plan;
}

static const struct spare_pods *spare_pods_on(struct search *search, const char *host)
{
    struct arena *arena = search->arena;
    struct spare_pods *pods = map_get(&search->spare_pods, host);
    if (pods)
        return pods;
    pods = NEW(arena, struct spare_pods);
    map_set(arena, &search->spare_pods, host, pods);
    survey_read_node(search->survey, host);
    struct strings hosts = {.items = &host, .count = 1};
    const struct drain_plan *plan = plan_moves(search, &hosts, NULL);
    FOR_EACH (planned, &plan->pods) {
        const struct pod *pod = (*planned)->pod;
        const struct pod_info *info = cluster_nodes_find_pod(&plan->state->cluster, pod);
        if (!info || !room_can_spare(plan, *planned))
            continue;
        struct room_move move = {
            .namespace = info->namespace,
            .name = info->name,
            .uid = text_copy(arena, pod->uid),
            .from = host,
        };
        VEC_ADD(arena, pods, (struct spare_pod){move, &info->requests});
    }
    return pods;
}

/* Fills in where each pod goes. False if one of them is not sure to move well. */
static bool forecast_moves(const struct search *search, struct room *room)
{
    const struct drain_plan *plan = plan_moves(search, &room->hosts, room);
    if (cluster_is_interrupted(&plan->state->cluster) || !room_plan_is_sound(plan))
        return false;
    FOR_EACH (planned, &plan->pods) {
        struct room_move *move = room_find_move(room, (*planned)->pod->uid);
        move->to = (*planned)->candidate->destination;
        move->surges = (*planned)->action == ACTION_SURGE;
    }
    return true;
}

static struct trial try_room(struct search *search, struct room *room)
{
    struct arena *arena = search->arena;
    search->trials++;
    if (room->moves.count && !forecast_moves(search, room))
        return (struct trial){0};
    survey_play_room(search->survey, room);
    const struct drain_plan *plan = survey_plan(search->survey, search->config, search->names);
    struct trial trial = {.shortages = shortages_of(arena, plan)};
    survey_take_back_room(search->survey, room);

    FOR_EACH (planned, &plan->pods)
        if (pod_lacks_room(*planned))
            VEC_ADD(arena, &room->unhelped, text_copy(arena, (*planned)->pod->uid));
    if (!room->moves.count)
        search->lacking = room->unhelped.count;
    if (trial.shortages.left_over) {
        const struct pod_info *pod = &trial.shortages.left_over->constraints.pod;
        trial.left_over = object_key(arena, pod->namespace, pod->name);
    }
    trial.has_succeeded = !trial.left_over && room->unhelped.count < search->lacking;
    return trial;
}

/* A cordon alone keeps out the pods that earlier steps would send to the node. */
static struct resource_list missing_once_closed(struct search *search, const struct room *room,
                                                const struct shortage *shortage)
{
    struct resource_list missing = shortage->missing;
    FOR_EACH (move, &room->moves) {
        if (!text_equal(move->to, shortage->node->name))
            continue;
        struct pod pod = room_moved_pod(move, move->from);
        const struct pod_info *info = cluster_nodes_find_pod(&search->survey->state->cluster, &pod);
        missing = shortage_after(search->arena, &missing, &info->requests);
    }
    return missing;
}

enum preference {
    FEWEST_PODS,
    SMALLEST_PODS, /* they fit into smaller pieces */
};

/* The largest share of the node that the pod requests. */
static double size_on(const struct node_info *node, const struct spare_pod *pod)
{
    double size = 0;
    FOR_EACH (request, pod->requests) {
        int64_t whole = MAX(resource_list_get(&node->allocatable, request->resource), 1);
        if (!text_equal(request->resource, "pods"))
            size = MAX(size, (double)request->thousandths / (double)whole);
    }
    return size;
}

static const struct spare_pod *choose_pod(const struct spare_pods *pods, const struct room *room,
                                          const struct shortage *shortage,
                                          enum preference preference)
{
    const struct spare_pod *best = NULL;
    double best_size = 0;
    double most = 0;
    FOR_EACH (pod, pods) {
        double share = shortage_share(&shortage->missing, pod->requests);
        if (share <= 0 || room_find_move(room, pod->move.uid))
            continue;
        double merit = preference == FEWEST_PODS ? share : 1;
        if (merit < most)
            continue;
        double size = size_on(shortage->node, pod);
        if (merit > most || size < best_size) {
            best = pod;
            best_size = size;
            most = merit;
        }
    }
    return best;
}

/* `room`, and the moves that make up for one shortage. NULL if there are none, or too many. */
static struct room *extend(struct search *search, const struct room *room, const char *left_over,
                           struct shortage shortage, enum preference preference)
{
    struct arena *arena = search->arena;
    const struct spare_pods *pods = spare_pods_on(search, shortage.node->name);
    struct room *larger = room_copy(arena, room);
    larger->unhelped.count = 0;
    strings_add_once(arena, &larger->hosts, shortage.node->name);
    shortage.missing = missing_once_closed(search, room, &shortage);
    while (shortage.missing.count) {
        const struct spare_pod *pod = choose_pod(pods, larger, &shortage, preference);
        if (!pod || larger->moves.count == MOST_MOVES)
            return NULL;
        VEC_ADD(arena, &larger->moves, pod->move);
        VEC_LAST(&larger->moves)->gives_way_to = left_over;
        shortage.missing = shortage_after(arena, &shortage.missing, pod->requests);
    }
    return larger->hosts.count <= MOST_HOSTS ? larger : NULL;
}

static bool has_same_moves(const struct room *a, const struct room *b)
{
    FOR_EACH (move, &a->moves)
        if (!room_find_move(b, move->uid))
            return false;
    return a->moves.count == b->moves.count;
}

struct rooms {
    VEC(struct room *);
};

/* Pushes each way to go on from `room`, so that the most promising is on top. */
static void push_extensions(struct search *search, struct rooms *stack, const struct room *room,
                            const struct trial *trial)
{
    for (size_t i = trial->shortages.count; i > 0; i--) {
        struct shortage shortage = trial->shortages.items[i - 1];
        struct room *fewest = extend(search, room, trial->left_over, shortage, FEWEST_PODS);
        if (!fewest)
            continue;
        struct room *smallest = extend(search, room, trial->left_over, shortage, SMALLEST_PODS);
        if (smallest && !has_same_moves(smallest, fewest))
            VEC_ADD(search->arena, stack, smallest);
        VEC_ADD(search->arena, stack, fewest);
    }
}

static const struct room *run_search(struct search *search)
{
    struct rooms stack = {0};
    VEC_ADD(search->arena, &stack, NEW(search->arena, struct room));
    while (stack.count && search->trials < MOST_TRIALS) {
        struct room *room = stack.items[--stack.count];
        struct trial trial = try_room(search, room);
        if (cluster_is_interrupted(&search->survey->state->cluster))
            return NULL;
        if (trial.has_succeeded)
            return room;
        push_extensions(search, &stack, room, &trial);
    }
    return NULL;
}

struct room *room_search(struct arena *arena, struct survey *survey,
                         const struct drain_config *config, const struct strings *names)
{
    struct search search = {
        .arena = arena_new(),
        .survey = survey,
        .config = config,
        .config_of_moves = room_config(config, names),
        .names = names,
    };
    const struct room *found = run_search(&search);
    struct room *room = found ? room_copy(arena, found) : NULL;
    survey_put_away(survey);
    arena_free(search.arena);
    return room;
}

struct drain_plan *survey_plan_with_room(struct survey *survey, const struct drain_config *config,
                                         const struct strings *names)
{
    struct drain_plan *plan = survey_plan(survey, config, names);
    if (!room_may_exist(plan)) {
        room_conclude(plan, NULL);
        return plan;
    }
    struct arena *scratch = arena_new();
    const struct room *room = room_search(scratch, survey, config, names);
    bool is_played = room && config->makes_room;
    if (is_played)
        survey_play_room(survey, room);
    plan = survey_plan(survey, config, names);
    if (is_played)
        survey_take_back_room(survey, room);
    room_conclude(plan, room);
    arena_free(scratch);
    return plan;
}
