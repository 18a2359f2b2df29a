/* Telling the team of a cordon, in `kubectl describe node` and wherever Events are collected. */
#include "cmd/safedrain/act/act.h"
#include "common/base/log.h"

#include <inttypes.h>

/* Where the kubelet and the controllers put a node's Events. */
#define EVENT_NAMESPACE "default"

static struct value *cordon_event(struct arena *arena, const struct drain_node *node,
                                  const struct cordon_mark *mark)
{
    millis wall = clock_wall();
    struct value *event = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, value_ensure(arena, event, "metadata"), "name",
                   text_format(arena, "%.200s.%" PRIx64, node->name, (uint64_t)wall));
    struct value *object = value_ensure(arena, event, "involvedObject");
    value_put_text(arena, object, "apiVersion", "v1");
    value_put_text(arena, object, "kind", "Node");
    value_put_text(arena, object, "name", node->name);
    value_put_text(arena, object, "uid", value_text(node->object, "metadata.uid"));
    value_put_text(arena, value_ensure(arena, event, "source"), "component", FIELD_MANAGER);
    value_put_text(arena, event, "type", "Normal");
    value_put_text(arena, event, "reason", "Cordoned");
    value_put_text(arena, event, "message",
                   text_format(arena, "Cordoned by %s: %s", user_in_words(mark->by), mark->reason));
    value_put_text(arena, event, "firstTimestamp", timestamp_format(arena, wall));
    value_put_text(arena, event, "lastTimestamp", timestamp_format(arena, wall));
    value_put_int(arena, event, "count", 1);
    return event;
}

void cordon_event_post(struct drain *drain, const struct drain_node *node,
                       const struct cordon_mark *mark)
{
    struct kube_request request = {
        .method = "POST",
        .path = collection_path(drain->arena, &EVENTS, EVENT_NAMESPACE, NULL),
        .body = cordon_event(drain->arena, node, mark),
        .no_retry = true,
    };
    struct kube_reply reply = kube_fetch(drain->arena, drain->client, &request);
    if (!kube_ok(&reply))
        log_at(LOG_RETRIES, "no Event was posted for node %s: %s", node->name, reply.message);
}
