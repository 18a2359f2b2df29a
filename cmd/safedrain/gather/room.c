#include "cmd/safedrain/gather/room.h"

#include "common/base/signals.h"
#include "common/kube/loader.h"

#define TAINT_OUTLASTS_CORDON_BY (30 * SECOND)

static bool is_host_for(const struct drain *drain, const struct value *node)
{
    struct cordon_mark mark = cordon_mark_from(drain->arena, node);
    FOR_EACH (name, &mark.room_for)
        if (drain_find_node(drain->result, *name))
            return cordon_state_of(node) == CORDON_OURS;
    return false;
}

bool gather_room_hosts(const struct drain *drain, struct strings *hosts)
{
    struct query query = {
        .resource = &NODES,
        .fields = "spec.unschedulable=true",
        .skip = CHOICES("status"),
        .page_size = drain->config->page_size,
    };
    struct read_result cordoned;
    read_list(drain->arena, drain->client, query, NULL, NULL, &cordoned);
    kube_wait(drain->client);
    /* Making room takes that permission, and a drain does not. */
    if (cordoned.failure && !read_is_forbidden(&cordoned))
        return run_fail_request(drain->run, cordoned.status, cordoned.failure, "list nodes");
    FOR_EACH (node, &cordoned.items)
        if (is_host_for(drain, *node))
            VEC_ADD(drain->arena, hosts, value_text(*node, "metadata.name"));
    return true;
}

static bool is_still_tainted(const struct drain *drain, const char *name)
{
    struct arena *scratch = arena_new();
    struct read_result node;
    read_object(scratch, drain->client, (struct query){.resource = &NODES, .name = name}, &node);
    kube_wait(drain->client);
    bool is_tainted = value_find(value_at(node.object, "spec.taints"), "key", CORDON_TAINT) &&
                      !value_is_true(node.object, "spec.unschedulable");
    arena_free(scratch);
    return is_tainted;
}

void gather_await_open(const struct drain *drain)
{
    millis deadline = clock_now() + TAINT_OUTLASTS_CORDON_BY;
    FOR_EACH (node, &drain->result->nodes)
        while (!signal_received() && clock_now() < deadline && is_still_tainted(drain, node->name))
            loop_sleep(clock_now() + SECOND / 5);
}
