/*
 * A whole cluster, as it was read once, with the pods of its nodes packed away. A plan
 * needs whole objects, and those of 150,000 pods would take gigabytes. So each is kept as JSON, in
 * parts that replicas share, and only the nodes of one plan are unpacked at a time.
 */
#pragma once

#include "cmd/safedrain/model/cluster_state.h"
#include "cmd/safedrain/model/options.h"
#include "cmd/safedrain/model/room.h"

struct survey_pod;

struct survey_node {
    const char *name;
    const char *json;
    enum cordon_state cordon;
    bool is_selected;
    struct node_info *info;
    struct {
        VEC(struct survey_pod *);
    } pods;
};

struct survey {
    struct arena *arena;
    struct cluster_state *state; /* its `nodes` and `node_pods` are those that are unpacked */
    struct {
        VEC(struct survey_node *);
    } nodes;              /* the selected ones, in the server's order */
    struct map by_name;   /* all nodes */
    struct values rolled; /* the nodes that a roll has marked, selected or not, without status */

    /* Reads what the pods of a node that is not selected depend on. It may be NULL. */
    void (*read_node)(void *reader, const struct survey_node *node);
    void *reader;

    struct map parts, infos;      /* what pods share */
    struct arena *unpacked;       /* the state's arena while any node is unpacked; or NULL */
    struct cluster_state at_rest; /* the state as it was before that */
};

struct survey *survey_new(millis wall);
void survey_free(struct survey *survey);

/* All nodes come before the first pod. Both take the object apart. */
void survey_add_node(struct survey *survey, const struct value *node, bool is_selected);
void survey_add_pod(struct survey *survey, const struct value *pod);

/* The Node as it was read. It has its managedFields only if it is cordoned. */
struct value *survey_node_object(struct arena *arena, const struct survey_node *node);

enum unpacking {
    EVERY_POD,
    DISTINCT_PODS, /* of all nodes together, these name every object that any pod names */
};

/* Adds a node and its pods to those that the state has to drain. */
void survey_unpack(struct survey *survey, const struct survey_node *node, enum unpacking unpacking);
/* Frees all that was unpacked or planned, and takes a plan's marks off the cluster. */
void survey_put_away(struct survey *survey);
/* Forgets for good what earlier drains of the unpacked nodes owe. */
void survey_settle_debts(struct survey *survey);
/* Moves a pod to the node of that name, or with NULL removes it. */
void survey_move_pod(struct survey *survey, const struct pod *pod, const char *destination);
/* Makes any node ready for a plan. It puts away what is unpacked. */
void survey_read_node(struct survey *survey, const char *name);
/* Puts each pod of `room` on its forecast node, and back again. */
void survey_play_room(struct survey *survey, const struct room *room);
void survey_take_back_room(struct survey *survey, const struct room *room);
