/* Amounts of cpu, memory and other resources, and what a pod asks for in all. */
#pragma once

#include "common/data/value.h"

struct amount {
    const char *resource;
    int64_t thousandths;
};

struct amounts {
    VEC(struct amount);
};

/* From a mapping such as status.allocatable. */
struct amounts amounts_from(struct arena *arena, const struct value *mapping);
/* 0 for a resource that is not named. */
int64_t amounts_get(const struct amounts *amounts, const char *resource);
void amounts_add(struct arena *arena, struct amounts *sum, const struct amounts *more);
void amounts_count(struct arena *arena, struct amounts *sum, const char *resource, int64_t units);
/* "1500m", "2Gi": without the resource's name. */
const char *amount_format(struct arena *arena, const char *resource, int64_t thousandths);

/* As the scheduler counts them, with 1 of "pods". Both take a pod or a template. */
struct amounts pod_requests(struct arena *arena, const struct value *pod);
struct amounts pod_limits(struct arena *arena, const struct value *pod);
