#include "cmd/safedrain/model/room.h"

static struct strings copy_strings(struct arena *arena, const struct strings *strings)
{
    struct strings copy = {0};
    FOR_EACH (text, strings)
        VEC_ADD(arena, &copy, text_copy(arena, *text));
    return copy;
}

struct room *room_copy(struct arena *arena, const struct room *room)
{
    struct room *copy = NEW(arena, struct room);
    copy->hosts = copy_strings(arena, &room->hosts);
    copy->unhelped = copy_strings(arena, &room->unhelped);
    FOR_EACH (move, &room->moves) {
        struct room_move own = {
            .namespace = text_copy(arena, move->namespace),
            .name = text_copy(arena, move->name),
            .uid = text_copy(arena, move->uid),
            .from = text_copy(arena, move->from),
            .to = text_copy(arena, move->to),
            .gives_way_to = text_copy(arena, move->gives_way_to),
            .surges = move->surges,
        };
        VEC_ADD(arena, &copy->moves, own);
    }
    return copy;
}

struct room_move *room_find_move(const struct room *room, const char *uid)
{
    FOR_EACH (move, &room->moves)
        if (text_equal(move->uid, uid))
            return move;
    return NULL;
}

void room_narrow_state(const struct room *room, struct cluster_state *state)
{
    size_t kept = 0;
    FOR_EACH (node_pod, &state->node_pods)
        if (room_find_move(room, node_pod->pod->uid))
            state->node_pods.items[kept++] = *node_pod;
    state->node_pods.count = kept;
}

struct pod room_moved_pod(const struct room_move *move, const char *node)
{
    return (struct pod){.namespace = move->namespace, .name = move->name, .node = node};
}

void room_play(const struct room *room, struct cluster_nodes *cluster)
{
    FOR_EACH (move, &room->moves) {
        struct pod pod = room_moved_pod(move, move->from);
        struct pod_info *info = cluster_nodes_find_pod(cluster, &pod);
        struct node_info *destination = map_get(&cluster->by_name, move->to);
        if (info && destination)
            cluster_nodes_move_pod(cluster, info, destination);
    }
}
