/* A scan of a cluster that is written as in fixture.h. */
#pragma once

#include "cmd/crdorphans/judge/scan.h"
#include "tests/unit/crdorphans/fixture.h"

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
