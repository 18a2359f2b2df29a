#include "cmd/safedrain/model/owed.h"
#include "tests/unit/safedrain/fixtures.h"

#define RECORD(version, cordon, workload)                                                          \
    "annotations: {" OWED_RECORD ": '{\"version\": " version ", \"cordon\": {" cordon              \
    "}, \"workloads\": [{\"kind\": \"Deployment\", \"namespace\": \"ns\", \"family\": "            \
    "\"ns/web\", " workload "}]}'"
#define WEB "\"name\": \"web\", \"available\": 1"
#define BY_US "\"manager\": \"" FIELD_MANAGER "\""
#define BY_THEM(time) "\"manager\": \"kubectl\", \"managedAt\": \"" time "\""
#define OUR_CORDON(record)                                                                         \
    "{metadata: {" record ", " CORDON_MARK ": '{\"version\": 1}'}}, spec: {unschedulable: true}}"
#define THEIR_CORDON(record, time, spec)                                                           \
    "{metadata: {" record "}, managedFields: [{manager: kubectl, time: " time ", fieldsV1: "       \
    "{'f:spec': {'f:unschedulable': {}}}}]}, spec: {unschedulable: true, " spec "}}"
#define TAINTED(time) "taints: [{key: " CORDON_TAINT ", timeAdded: " time "}]"
#define UNREADABLE (-1)

Test(owed, a_record_holds_only_under_the_cordon_that_it_was_written_for)
{
    /* clang-format off */
    static const struct {
        const char *name, *node;
        int64_t count;
    } cases[] = {
        {"our cordon", OUR_CORDON(RECORD("1", BY_US, WEB)), 1},
        {"uncordoned", "metadata: {" RECORD("1", BY_US, WEB) "}}", 0},
        {"someone else has cordoned since", THEIR_CORDON(RECORD("1", BY_US, WEB), "one", ""), 0},
        {"their cordon", THEIR_CORDON(RECORD("1", BY_THEM("one"), WEB), "one", ""), 1},
        {"they have set it anew", THEIR_CORDON(RECORD("1", BY_THEM("one"), WEB), "two", ""), 0},
        {"but the taint says otherwise",
         THEIR_CORDON(RECORD("1", BY_THEM("one") ", \"taintedAt\": \"one\"", WEB), "two", TAINTED("one")), 1},
        {"a newer version", OUR_CORDON(RECORD("2", BY_US, WEB)), UNREADABLE},
        {"no count", OUR_CORDON(RECORD("1", BY_US, "\"name\": \"web\"")), UNREADABLE},
        {"not a name", OUR_CORDON(RECORD("1", BY_US, "\"name\": \"..\", \"available\": 1")), UNREADABLE},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        struct owed_list list = {0};
        bool is_readable = owed_parse(scratch(), parse(row->node), &list);
        expect_number(row->name, is_readable ? (int64_t)list.count : UNREADABLE, row->count);
    }
}
