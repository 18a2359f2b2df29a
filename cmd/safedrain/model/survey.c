#include "cmd/safedrain/model/survey.h"

#include "cmd/safedrain/model/conventions.h"
#include "cmd/safedrain/model/roll_mark.h"
#include "common/data/json.h"
#include "common/model/pod.h"

enum part {
    PART_LABELS,
    PART_ANNOTATIONS,
    PART_OWNERS,
    PART_SPEC,
    PART_STATUS,
    PART_COUNT
};

static const struct {
    const char *parent, *key;
} part_paths[PART_COUNT] = {
    [PART_LABELS] = {"metadata", "labels"},
    [PART_ANNOTATIONS] = {"metadata", "annotations"},
    [PART_OWNERS] = {"metadata", "ownerReferences"},
    [PART_SPEC] = {NULL, "spec"},
    [PART_STATUS] = {NULL, "status"},
};

struct survey_pod {
    struct pod_info info;
    const char *parts[PART_COUNT]; /* each is NULL if the pod lacks it */
    const char *rest, *start_time;
    bool is_selected; /* it was first on a selected node */
    bool is_repeat; /* an earlier pod of its ReplicaSet differs in nothing that a plan reads for */
};

struct survey *survey_new(millis wall)
{
    struct arena *arena = arena_new();
    struct survey *survey = NEW(arena, struct survey);
    *survey = (struct survey){.arena = arena, .state = cluster_state_new(arena, wall)};
    return survey;
}

void survey_free(struct survey *survey)
{
    arena_free(survey->unpacked);
    arena_free(survey->arena);
}

static const char *pack(struct arena *arena, const struct value *value)
{
    struct arena *scratch = arena_new();
    const char *json = text_copy(arena, json_format(scratch, value));
    arena_free(scratch);
    return json;
}

static void keep_node(struct survey *survey, const struct value *object, enum cordon_state cordon,
                      bool is_selected)
{
    struct arena *arena = survey->arena;
    struct node_info *info = *VEC_LAST(&survey->state->cluster.nodes);
    struct survey_node *node = NEW(arena, struct survey_node);
    *node = (struct survey_node){
        .name = info->name,
        .json = pack(arena, object),
        .cordon = cordon,
        .is_selected = is_selected,
        .info = info,
    };
    if (is_selected)
        VEC_ADD(arena, &survey->nodes, node);
    map_set(arena, &survey->by_name, node->name, node);
}

void survey_add_node(struct survey *survey, const struct value *node, bool is_selected)
{
    cluster_state_add_node(survey->state, node);
    enum cordon_state cordon = cordon_state_of(node);
    if (cordon == CORDON_NONE)
        value_remove(value_get(node, "metadata"), "managedFields");
    keep_node(survey, node, cordon, is_selected);
    if (object_annotation(node, ROLL_MARK) || object_annotation(node, ROLL_HEARTBEAT)) {
        value_remove((struct value *)node, "status");
        VEC_ADD(survey->arena, &survey->rolled, value_copy(survey->arena, node));
    }
}

struct value *survey_node_object(struct arena *arena, const struct survey_node *node)
{
    return json_or_null(arena, node->json);
}

static void drop_token_volumes(struct value *list)
{
    FOR_EACH_ITEM (item, list)
        if (text_starts_with(value_text(item, "name"), TOKEN_VOLUME_PREFIX))
            value_remove_child(list, item);
}

/* What sets a replica apart from its siblings, and means nothing to a plan. */
static void drop_peculiarities(const struct value *pod)
{
    static const char *const container_lists[] = {"initContainers", "containers"};
    struct value *spec = value_get(pod, "spec");
    drop_token_volumes(value_get(spec, "volumes"));
    FOR_EACH_IN (list, container_lists)
        FOR_EACH_ITEM (container, value_get(spec, *list))
            drop_token_volumes(value_get(container, "volumeMounts"));
    if (!pod_is_ready(pod))
        return;
    FOR_EACH_ITEM (condition, value_at(pod, "status.conditions"))
        value_remove(condition, "lastTransitionTime");
}

static struct value *parent_of(struct value *pod, enum part part)
{
    return part_paths[part].parent ? value_get(pod, part_paths[part].parent) : pod;
}

static const char *share_part(struct survey *survey, struct arena *scratch,
                              const struct value *part)
{
    if (!value_is(part, VALUE_OBJECT) && !value_is(part, VALUE_ARRAY))
        return NULL;
    const char *json = json_format(scratch, part);
    char *shared = map_get(&survey->parts, json);
    if (!shared) {
        shared = text_copy(survey->arena, json);
        map_set(survey->arena, &survey->parts, shared, shared);
    }
    return shared;
}

static void share_info(struct survey *survey, struct arena *scratch, const struct value *object,
                       struct survey_pod *pod)
{
    const char *key =
        text_format(scratch, "%d%p%p%p%p%s", pod->is_selected,
                    (const void *)pod->parts[PART_LABELS], (const void *)pod->parts[PART_OWNERS],
                    (const void *)pod->parts[PART_SPEC], (const void *)pod->parts[PART_STATUS],
                    text_or(value_text(object, "metadata.namespace"), ""));
    const struct pod_info *sibling = map_get(&survey->infos, key);
    if (!sibling) {
        pod->info = pod_info_from(survey->arena, object);
        map_set(survey->arena, &survey->infos, text_copy(survey->arena, key), &pod->info);
        return;
    }
    pod->info = *sibling;
    pod->info.name = value_text_copy(survey->arena, object, "metadata.name");
    pod->info.terminating = object_is_terminating(object);
    struct owner_refs owners = owner_refs_from(scratch, object);
    pod->is_repeat =
        !sibling->terminating && owner_is(owner_refs_controller(&owners), "ReplicaSet", "apps");
}

static struct survey_pod *pack_pod(struct survey *survey, struct value *object, bool is_selected)
{
    struct arena *scratch = arena_new();
    struct survey_pod *pod = NEW(survey->arena, struct survey_pod);
    pod->is_selected = is_selected;
    pod->start_time = value_text_copy(survey->arena, object, "status.startTime");
    value_remove(value_get(object, "status"), "startTime");
    value_remove(value_get(object, "spec"), "nodeName");
    drop_peculiarities(object);
    for (enum part part = 0; part < PART_COUNT; part++)
        pod->parts[part] =
            share_part(survey, scratch, value_get(parent_of(object, part), part_paths[part].key));
    share_info(survey, scratch, object, pod);
    for (enum part part = 0; part < PART_COUNT; part++)
        value_remove(parent_of(object, part), part_paths[part].key);
    pod->rest = pack(survey->arena, object);
    arena_free(scratch);
    return pod;
}

static struct value *unpack_pod(struct arena *arena, const struct survey_pod *pod)
{
    struct value *object = json_or_null(arena, pod->rest);
    for (enum part part = 0; part < PART_COUNT; part++) {
        if (!pod->parts[part])
            continue;
        struct value *member = json_or_null(arena, pod->parts[part]);
        member->key = part_paths[part].key;
        value_attach(parent_of(object, part), member);
    }
    value_put_text(arena, value_ensure(arena, object, "spec"), "nodeName", pod->info.node->name);
    value_put_text(arena, value_ensure(arena, object, "status"), "startTime", pod->start_time);
    return object;
}

void survey_add_pod(struct survey *survey, const struct value *pod)
{
    struct survey_node *node = map_get(&survey->by_name, value_text(pod, "spec.nodeName"));
    if (!node || pod_is_finished(pod)) {
        cluster_state_add_pod(survey->state, pod);
        return;
    }
    cluster_state_note_pod(survey->state, pod);
    struct survey_pod *packed = pack_pod(survey, (struct value *)pod, node->is_selected);
    cluster_nodes_put_pod(&survey->state->cluster, node->name, &packed->info);
    VEC_ADD(survey->arena, &node->pods, packed);
}

void survey_unpack(struct survey *survey, const struct survey_node *node, enum unpacking unpacking)
{
    struct cluster_state *state = survey->state;
    if (!survey->unpacked) {
        survey->at_rest = *state;
        survey->unpacked = state->arena = arena_new();
    }
    VEC_ADD(state->arena, &state->nodes, survey_node_object(state->arena, node));
    FOR_EACH (pod, &node->pods)
        if (unpacking == EVERY_POD || !(*pod)->is_repeat)
            cluster_state_take_node_pod(state, unpack_pod(state->arena, *pod));
    cluster_state_forget_drain_of(state, node->name);
}

static void unmark(struct node_info *node)
{
    node->drained = false;
    FOR_EACH (pod, &node->pods)
        (*pod)->leaves_with = NULL;
}

void survey_put_away(struct survey *survey)
{
    struct cluster_state *state = survey->state;
    if (!survey->unpacked)
        return;
    FOR_EACH (node, &state->nodes)
        unmark(map_get(&state->cluster.by_name, value_text(*node, "metadata.name")));
    arena_free(survey->unpacked);
    survey->unpacked = NULL;
    state->arena = survey->arena;
    state->nodes = survey->at_rest.nodes;
    state->node_pods = survey->at_rest.node_pods;
    state->other_drains = survey->at_rest.other_drains;
    state->owed_pods = survey->at_rest.owed_pods;
}

void survey_settle_debts(struct survey *survey)
{
    struct cluster_state *at_rest = &survey->at_rest;
    FOR_EACH (node, &survey->state->nodes)
        cluster_state_forget_drain_of(at_rest, value_text(*node, "metadata.name"));
}

static struct survey_pod *take_off(struct survey_node *node, const struct pod_info *info)
{
    FOR_EACH (each, &node->pods) {
        struct survey_pod *pod = *each;
        if (&pod->info == info) {
            *each = node->pods.items[--node->pods.count];
            return pod;
        }
    }
    return NULL;
}

void survey_move_pod(struct survey *survey, const struct pod *pod, const char *destination)
{
    struct cluster_nodes *cluster = &survey->state->cluster;
    struct survey_pod *moved =
        take_off(map_get(&survey->by_name, pod->node), cluster_nodes_find_pod(cluster, pod));
    if (!moved)
        return;
    moved->info.leaves_with = NULL;
    cluster_nodes_move_pod(cluster, &moved->info, map_get(&cluster->by_name, destination));
    struct survey_node *node = map_get(&survey->by_name, destination);
    if (node)
        VEC_ADD(survey->arena, &node->pods, moved);
}

void survey_read_node(struct survey *survey, const char *name)
{
    const struct survey_node *node = map_get(&survey->by_name, name);
    survey_put_away(survey);
    if (!node->is_selected && survey->read_node)
        survey->read_node(survey->reader, node);
}

void survey_play_room(struct survey *survey, const struct room *room)
{
    FOR_EACH (move, &room->moves) {
        struct pod pod = room_moved_pod(move, move->from);
        survey_move_pod(survey, &pod, move->to);
    }
}

void survey_take_back_room(struct survey *survey, const struct room *room)
{
    FOR_EACH (move, &room->moves) {
        struct pod pod = room_moved_pod(move, move->to);
        survey_move_pod(survey, &pod, move->from);
    }
}
