#include "cmd/safedrain/model/resource_list.h"

#include "common/data/quantity.h"
#include "common/model/resource.h"

typedef struct resource_list container_reader(struct arena *arena, const struct value *container,
                                              const struct value *statuses);

const char *const usual_resources[] = {"cpu", "memory", "pods"};

static const char *keep_name(struct arena *arena, const char *resource)
{
    FOR_EACH_IN (usual, usual_resources)
        if (text_equal(*usual, resource))
            return *usual;
    return text_copy(arena, resource);
}

static struct amount *find(const struct resource_list *list, const char *resource)
{
    FOR_EACH (amount, list)
        if (amount->resource == resource)
            return amount;
    FOR_EACH (amount, list)
        if (text_equal(amount->resource, resource))
            return amount;
    return NULL;
}

static int64_t *slot(struct arena *arena, struct resource_list *list, const char *resource)
{
    struct amount *amount = find(list, resource);
    if (amount)
        return &amount->thousandths;
    VEC_ADD(arena, list, (struct amount){.resource = keep_name(arena, resource)});
    return &VEC_LAST(list)->thousandths;
}

static void overwrite(struct arena *arena, struct resource_list *list, const struct value *mapping)
{
    int64_t thousandths;
    FOR_EACH_MEMBER (member, mapping)
        if (quantity_parse(value_scalar(member), &thousandths))
            *slot(arena, list, member->key) = thousandths;
}

struct resource_list resource_list_from(struct arena *arena, const struct value *mapping)
{
    struct resource_list list = {0};
    overwrite(arena, &list, mapping);
    return list;
}

int64_t resource_list_get(const struct resource_list *list, const char *resource)
{
    const struct amount *amount = find(list, resource);
    return amount ? amount->thousandths : 0;
}

void resource_list_add(struct arena *arena, struct resource_list *sum,
                       const struct resource_list *more)
{
    FOR_EACH (amount, more) {
        int64_t *total = slot(arena, sum, amount->resource);
        *total = quantity_add(*total, amount->thousandths);
    }
}

void resource_list_count(struct arena *arena, struct resource_list *sum, const char *resource,
                         int64_t units)
{
    *slot(arena, sum, resource) += MIN(MAX(units, 0), INT32_MAX) * 1000;
}

static void raise_to(struct arena *arena, struct resource_list *list, struct resource_list floor)
{
    FOR_EACH (amount, &floor) {
        int64_t *own = slot(arena, list, amount->resource);
        *own = MAX(*own, amount->thousandths);
    }
}

const char *amount_format(struct arena *arena, const char *resource, int64_t thousandths)
{
    bool is_bytes = text_ends_with(resource, "memory") || text_ends_with(resource, "storage") ||
                    text_contains(resource, "hugepages-");
    if (is_bytes)
        return quantity_format_bytes(arena, thousandths);
    return quantity_format(arena, thousandths);
}

static struct resource_list container_limits(struct arena *arena, const struct value *container,
                                             const struct value *statuses)
{
    (void)statuses;
    return resource_list_from(arena, value_at(container, "resources.limits"));
}

/* A limit stands in for a missing request, and during a resize the largest figure counts. */
static struct resource_list container_requests(struct arena *arena, const struct value *container,
                                               const struct value *statuses)
{
    struct resource_list requests = container_limits(arena, container, statuses);
    overwrite(arena, &requests, value_at(container, "resources.requests"));
    const struct value *status = value_find(statuses, "name", value_text(container, "name"));
    raise_to(arena, &requests, resource_list_from(arena, value_at(status, "resources.requests")));
    raise_to(arena, &requests, resource_list_from(arena, value_get(status, "allocatedResources")));
    return requests;
}

/* The kubelet has refused the resize, so what the container has is all that counts. */
static struct resource_list container_holdings(struct arena *arena, const struct value *container,
                                               const struct value *statuses)
{
    const struct value *status = value_find(statuses, "name", value_text(container, "name"));
    if (!value_get(status, "resources"))
        return container_requests(arena, container, statuses);
    return container_requests(arena, status, statuses);
}

static bool resize_is_infeasible(const struct value *pod)
{
    const struct value *pending = object_condition(pod, "PodResizePending");
    /* Before 1.33, a field said so. */
    return text_equal(value_text(pending, "reason"), "Infeasible") ||
           text_equal(value_text(pod, "status.resize"), "Infeasible");
}

/* The larger of what runs in the end, and of each init container with the sidecars before it. */
static struct resource_list peak(struct arena *arena, const struct value *pod,
                                 container_reader *read)
{
    struct resource_list running = {0};
    struct resource_list starting = {0};
    FOR_EACH_ITEM (container, value_at(pod, "spec.initContainers")) {
        struct resource_list own =
            read(arena, container, value_at(pod, "status.initContainerStatuses"));
        if (text_equal(value_text(container, "restartPolicy"), "Always")) {
            resource_list_add(arena, &running, &own);
        } else {
            resource_list_add(arena, &own, &running);
            raise_to(arena, &starting, own);
        }
    }
    FOR_EACH_ITEM (container, value_at(pod, "spec.containers")) {
        struct resource_list own =
            read(arena, container, value_at(pod, "status.containerStatuses"));
        resource_list_add(arena, &running, &own);
    }
    raise_to(arena, &running, starting);
    return running;
}

static struct resource_list with_overhead(struct arena *arena, struct arena *scratch,
                                          const struct value *pod, const struct resource_list *own)
{
    struct resource_list total = {0};
    struct resource_list overhead = resource_list_from(scratch, value_at(pod, "spec.overhead"));
    resource_list_add(arena, &total, own);
    resource_list_add(arena, &total, &overhead);
    return total;
}

struct resource_list pod_requests(struct arena *arena, const struct value *pod)
{
    struct arena *scratch = arena_new();
    bool is_infeasible = resize_is_infeasible(pod);
    struct resource_list own =
        peak(scratch, pod, is_infeasible ? container_holdings : container_requests);
    struct resource_list limits =
        resource_list_from(scratch, value_at(pod, "spec.resources.limits"));
    FOR_EACH (limit, &limits)
        if (!find(&own, limit->resource))
            VEC_ADD(scratch, &own, *limit);
    overwrite(scratch, &own, value_at(pod, "spec.resources.requests"));
    if (is_infeasible)
        overwrite(scratch, &own, value_at(pod, "status.resources.requests"));
    resource_list_count(scratch, &own, "pods", 1);
    struct resource_list total = with_overhead(arena, scratch, pod, &own);
    arena_free(scratch);
    return total;
}

struct resource_list pod_limits(struct arena *arena, const struct value *pod)
{
    struct resource_list own = peak(arena, pod, container_limits);
    overwrite(arena, &own, value_at(pod, "spec.resources.limits"));
    return with_overhead(arena, arena, pod, &own);
}
