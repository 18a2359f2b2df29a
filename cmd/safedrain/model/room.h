/* What --make-room does before a drain: it closes a few other nodes, and moves pods off them. */
#pragma once

#include "cmd/safedrain/model/cluster_state.h"

/* In the plan, for each pod that gives way. */
#define ROOM_NOTE "makes room"

struct room_move {
    const char *namespace, *name, *uid;
    const char *from, *to;    /* `to` is a forecast */
    const char *gives_way_to; /* the pod that needs the room, as NAMESPACE/NAME */
    bool surges;
};

struct room {
    /* Cordoned while the pods move, so that none of those takes the room. Not all lose a pod. */
    struct strings hosts;
    struct {
        VEC(struct room_move);
    } moves;
    struct strings unhelped; /* the UIDs of the drain's pods that lack room all the same */
    bool is_begun;           /* the moves have a plan of their own, which tells how they went */
};

struct room *room_copy(struct arena *arena, const struct room *room);
/* NULL if the pod does not move. */
struct room_move *room_find_move(const struct room *room, const char *uid);
/* Leaves the pods that do not move out of the state's node_pods. */
void room_narrow_state(const struct room *room, struct cluster_state *state);
/* Enough of a pod to find it on `node`. */
struct pod room_moved_pod(const struct room_move *move, const char *node);
/* Puts each pod on its forecast node, if both are still there. */
void room_play(const struct room *room, struct cluster_nodes *cluster);
