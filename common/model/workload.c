#include "common/model/workload.h"

#include "common/model/pod_template.h"

const struct resource *const workload_resources[3] = {&DEPLOYMENTS, &STATEFUL_SETS, &DAEMON_SETS};

/* Where each kind keeps the same numbers, in the order of workload_resources. */
static const struct counters {
    const char *short_name, *desired, *current, *updated, *available;
} counters[] = {
    {"deploy", "spec.replicas", "status.replicas", "status.updatedReplicas",
     "status.availableReplicas"},
    {"sts", "spec.replicas", "status.replicas", "status.updatedReplicas",
     "status.availableReplicas"},
    {"ds", "status.desiredNumberScheduled", "status.currentNumberScheduled",
     "status.updatedNumberScheduled", "status.numberAvailable"},
};

const struct resource *workload_resource(const char *name)
{
    struct arena *scratch = arena_new();
    const struct resource *found = NULL;
    if (text_ends_with(name, ".apps"))
        name = text_before(scratch, name, ".");
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        const struct resource *resource = workload_resources[i];
        if (text_equal_ignoring_case(name, resource->kind) || text_equal(name, resource->plural) ||
            text_equal(name, counters[i].short_name))
            found = resource;
    }
    arena_free(scratch);
    return found;
}

/* With these, old pods stay until a person acts, so they are no sign of a rollout. */
static bool rolls_by_itself(const struct value *object)
{
    return !text_equal(value_text(object, "spec.updateStrategy.type"), "OnDelete") &&
           !value_int(object, "spec.updateStrategy.rollingUpdate.partition", 0) &&
           !value_is_true(object, "spec.paused");
}

static const char *find_problem(struct arena *arena, const struct workload *workload,
                                const struct counters *paths, const struct value *object)
{
    int64_t old = value_int(object, paths->current, 0) - value_int(object, paths->updated, 0);
    if (object_is_terminating(object))
        return "is being deleted";
    if (!workload->desired)
        return workload->resource == &DAEMON_SETS ? "has no node to run on" : "is scaled to 0";
    if (!workload->available)
        return "has no available pod";
    if (value_int(object, "status.observedGeneration", 0) <
        value_int(object, "metadata.generation", 0))
        return "has a change that is not rolled out yet";
    if (old > 0 && rolls_by_itself(object))
        return text_format(arena, "is still rolling out, with %s of an old revision left",
                           text_count(arena, (size_t)old, "pod"));
    return NULL;
}

struct workload workload_from(struct arena *arena, const struct resource *resource,
                              const struct value *object)
{
    const struct counters *paths = counters;
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        if (text_equal(resource->kind, workload_resources[i]->kind))
            paths = &counters[i];
    const struct value *pod = value_at(object, "spec.template");
    struct workload workload = {
        .resource = workload_resources[paths - counters],
        .namespace = value_text_copy(arena, object, "metadata.namespace"),
        .name = value_text_copy(arena, object, "metadata.name"),
        .service_account = text_copy(arena, pod_service_account(pod)),
        .selector = selector_from(arena, value_at(object, "spec.selector")),
        .pod_labels = labels_from(arena, value_at(pod, "metadata.labels")),
        .desired = value_int(object, paths->desired, 1),
        .available = value_int(object, paths->available, 0),
    };
    workload.problem = find_problem(arena, &workload, paths, object);
    if (object_condition_is_true(object, "ReplicaFailure"))
        workload.creation_failure =
            value_text_copy(arena, object_condition(object, "ReplicaFailure"), "message");
    return workload;
}

struct object_ref workload_ref(struct arena *arena, const struct workload *workload)
{
    return resource_ref(arena, workload->resource, workload->namespace, workload->name);
}
