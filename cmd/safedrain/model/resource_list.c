#include "cmd/safedrain/model/resource_list.h"

#include "common/data/quantity.h"

typedef struct amounts container_reader(struct arena *arena, const struct value *container,
                                        const struct value *statuses);

static struct amount *find(const struct amounts *amounts, const char *resource)
{
    FOR_EACH (amount, amounts)
        if (text_equal(amount->resource, resource))
            return amount;
    return NULL;
}

static int64_t *slot(struct arena *arena, struct amounts *amounts, const char *resource)
{
    struct amount *amount = find(amounts, resource);
    if (amount)
        return &amount->thousandths;
    VEC_ADD(arena, amounts, (struct amount){text_copy(arena, resource)});
    return &VEC_LAST(amounts)->thousandths;
}

static void overwrite(struct arena *arena, struct amounts *amounts, const struct value *mapping)
{
    int64_t thousandths;
    FOR_EACH_MEMBER (member, mapping)
        if (quantity_parse(value_scalar(member), &thousandths))
            *slot(arena, amounts, member->key) = thousandths;
}

struct amounts amounts_from(struct arena *arena, const struct value *mapping)
{
    struct amounts amounts = {0};
    overwrite(arena, &amounts, mapping);
    return amounts;
}

int64_t amounts_get(const struct amounts *amounts, const char *resource)
{
    const struct amount *amount = find(amounts, resource);
    return amount ? amount->thousandths : 0;
}

void amounts_add(struct arena *arena, struct amounts *sum, const struct amounts *more)
{
    FOR_EACH (amount, more) {
        int64_t *total = slot(arena, sum, amount->resource);
        *total = quantity_add(*total, amount->thousandths);
    }
}

void amounts_count(struct arena *arena, struct amounts *sum, const char *resource, int64_t units)
{
    *slot(arena, sum, resource) += MIN(MAX(units, 0), INT32_MAX) * 1000;
}

static void raise_to(struct arena *arena, struct amounts *amounts, struct amounts floor)
{
    FOR_EACH (amount, &floor) {
        int64_t *own = slot(arena, amounts, amount->resource);
        *own = MAX(*own, amount->thousandths);
    }
}

const char *amount_format(struct arena *arena, const char *resource, int64_t thousandths)
{
    bool is_bytes = text_ends_with(resource, "memory") || text_ends_with(resource, "storage") ||
                    text_contains(resource, "hugepages-");
    return (is_bytes ? quantity_format_bytes : quantity_format)(arena, thousandths);
}

static struct amounts container_limits(struct arena *arena, const struct value *container,
                                       const struct value *statuses)
{
    (void)statuses;
    return amounts_from(arena, value_at(container, "resources.limits"));
}

/* A limit stands in for a missing request, and during a resize the largest figure counts. */
static struct amounts container_requests(struct arena *arena, const struct value *container,
                                         const struct value *statuses)
{
    struct amounts requests = container_limits(arena, container, statuses);
    overwrite(arena, &requests, value_at(container, "resources.requests"));
    const struct value *status = value_find(statuses, "name", value_text(container, "name"));
    raise_to(arena, &requests, amounts_from(arena, value_at(status, "resources.requests")));
    raise_to(arena, &requests, amounts_from(arena, value_get(status, "allocatedResources")));
    return requests;
}

/* The larger of what runs in the end, and of each init container with the sidecars before it. */
static struct amounts peak(struct arena *arena, const struct value *pod, container_reader *read)
{
    struct amounts running = {0}, starting = {0};
    FOR_EACH_ITEM (container, value_at(pod, "spec.initContainers")) {
        struct amounts own = read(arena, container, value_at(pod, "status.initContainerStatuses"));
        if (text_equal(value_text(container, "restartPolicy"), "Always")) {
            amounts_add(arena, &running, &own);
        } else {
            amounts_add(arena, &own, &running);
            raise_to(arena, &starting, own);
        }
    }
    FOR_EACH_ITEM (container, value_at(pod, "spec.containers")) {
        struct amounts own = read(arena, container, value_at(pod, "status.containerStatuses"));
        amounts_add(arena, &running, &own);
    }
    raise_to(arena, &running, starting);
    return running;
}

static struct amounts with_overhead(struct arena *arena, struct arena *scratch,
                                    const struct value *pod, const struct amounts *own)
{
    struct amounts total = {0}, overhead = amounts_from(scratch, value_at(pod, "spec.overhead"));
    amounts_add(arena, &total, own);
    amounts_add(arena, &total, &overhead);
    return total;
}

struct amounts pod_requests(struct arena *arena, const struct value *pod)
{
    struct arena *scratch = arena_new();
    struct amounts own = peak(scratch, pod, container_requests);
    struct amounts limits = amounts_from(scratch, value_at(pod, "spec.resources.limits"));
    FOR_EACH (limit, &limits)
        if (!find(&own, limit->resource))
            VEC_ADD(scratch, &own, *limit);
    overwrite(scratch, &own, value_at(pod, "spec.resources.requests"));
    amounts_count(scratch, &own, "pods", 1);
    struct amounts total = with_overhead(arena, scratch, pod, &own);
    arena_free(scratch);
    return total;
}

struct amounts pod_limits(struct arena *arena, const struct value *pod)
{
    struct amounts own = peak(arena, pod, container_limits);
    overwrite(arena, &own, value_at(pod, "spec.resources.limits"));
    return with_overhead(arena, arena, pod, &own);
}
