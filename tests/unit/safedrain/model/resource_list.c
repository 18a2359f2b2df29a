#include "tests/unit/safedrain/fixtures.h"

#define ASKS(amount) "{name: c, resources: {requests: {cpu: " amount "}}}"
#define SIDECAR(amount) "{restartPolicy: Always, resources: {requests: {cpu: " amount "}}}"

Test(resource_list, a_pod_requests_what_the_scheduler_counts)
{
    static const struct {
        const char *pod;
        int64_t cpu;
    } cases[] = {
        {"spec: {containers: [" ASKS("1") "," ASKS("250m") "]}", 1250},
        {"spec: {containers: [{resources: {limits: {cpu: 2}}}]}", 2000},
        {"spec: {containers: [{resources: {limits: {cpu: 2}, requests: {cpu: 0}}}]}", 0},
        {"spec: {initContainers: [" ASKS("3") "], containers: [" ASKS("1") "]}", 3000},
        {"spec: {initContainers: [" SIDECAR("1") "," ASKS("3") "]}", 4000},
        {"spec: {initContainers: [" ASKS("3") "," SIDECAR("1") "]}", 3000},
        {"spec: {initContainers: [" SIDECAR("1") "], containers: [" ASKS("1") "]}", 2000},
        {"spec: {overhead: {cpu: 100m}, resources: {requests: {cpu: 4}}, " CPU("1") "}", 4100},
        {"{spec: {containers: [" ASKS("1") "]}, status: {containerStatuses: [" ASKS("2") "]}}",
         2000},
    };
    FOR_EACH_IN (row, cases) {
        struct resource_list requests = pod_requests(scratch(), parse(row->pod));
        expect_number(row->pod, resource_list_get(&requests, "cpu"), row->cpu);
    }
}
