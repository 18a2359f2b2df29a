/* A scan of a cluster that is written as in fixture.h. */
#pragma once

#include "cmd/crdorphans/judge/scan.h"
#include "tests/unit/crdorphans/fixture.h"

/* The claim c with these members, and its volume v of 1Gi. */
#define CLAIM_WITH(policy, members)                                                                \
    "PersistentVolumeClaim/c: {spec: {volumeName: v}, " members "}, "                              \
    "PersistentVolume/v: {spec: {persistentVolumeReclaimPolicy: " policy ", "                      \
    "capacity: {storage: 1Gi}, claimRef: {namespace: ns, name: c}}}, "
/* Its Service does not exist. */
#define DEAD_HOOK(resource, operations, more)                                                      \
    "ValidatingWebhookConfiguration/h: {webhooks: [{name: dead.io, " more                          \
    "rules: [{apiGroups: ['*'], "                                                                  \
    "apiVersions: ['*'], resources: [" resource "], operations: [" operations "]}], "              \
    "clientConfig: {service: {namespace: ns, name: hook}}}]}, "

struct scan_case {
    const char *cluster;
    const char *codes, *words; /* as expect_findings_are takes them */
};

/* Of all CRDs in all namespaces, a minute after DELETED_AT_NOON. Every read has worked. */
struct scan *scan_of(const char *yaml);
/* For a test that changes how a read has ended. */
struct read_result *scan_read(struct scan *scan, struct query query);

typedef void scan_check(const struct scan *scan, struct findings *findings);

void expect_scan(const char *row, const struct scan *scan, scan_check *check, const char *codes,
                 const char *words);
#define EXPECT_SCANS(check, cases)                                                                 \
    FOR_EACH_IN (row, cases)                                                                       \
    expect_scan(row->cluster, scan_of(row->cluster), check, row->codes, row->words)
