/* Amounts of cpu, memory and other resources, and what a pod asks for in all. */
#pragma once

#include "common/data/value.h"

struct amount {
    const char *resource;
    int64_t thousandths;
};

struct resource_list {
    VEC(struct amount);
};

enum usual_resource {
    USUAL_CPU,
    USUAL_MEMORY,
    USUAL_PODS,
};

/* Their names. Lists use these very pointers, which makes a look-up by them quick. */
extern const char *const usual_resources[USUAL_PODS + 1];

/* From a mapping such as status.allocatable. */
struct resource_list resource_list_from(struct arena *arena, const struct value *mapping);
/* 0 for a resource that is not named. */
int64_t resource_list_get(const struct resource_list *list, const char *resource);
void resource_list_add(struct arena *arena, struct resource_list *sum,
                       const struct resource_list *more);
void resource_list_count(struct arena *arena, struct resource_list *sum, const char *resource,
                         int64_t units);
/* "1500m", "2Gi": without the resource's name. */
const char *amount_format(struct arena *arena, const char *resource, int64_t thousandths);

/* As the scheduler counts them, with 1 of "pods". Both take a pod or a template. */
struct resource_list pod_requests(struct arena *arena, const struct value *pod);
struct resource_list pod_limits(struct arena *arena, const struct value *pod);
