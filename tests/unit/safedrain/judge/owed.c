#include "cmd/safedrain/judge/owed.h"
#include "tests/unit/safedrain/fixtures.h"

#define WEB NODES_AB SET("web", "")
#define DB NODES_AB OBJECT("apps/v1", "StatefulSet", "db", "spec: {replicas: 2}")
#define OF_WEB OWNER("apps/v1", "ReplicaSet", "web", "true")
#define OF_DB OWNER("apps/v1", "StatefulSet", "db", "true")
#define OVERDUE "deletionTimestamp: '1970-01-02T00:00:00Z', "

Test(owed, only_pods_that_an_earlier_run_took_down_are_inherited)
{
    /* That run was to replace "gone" and "p", and to leave 2 available. */
    static const struct {
        const char *name, *cluster, *pods;
        int64_t available;
    } cases[] = {
        {"both have left", WEB, "gone|p", 2},
        {"this plan moves one", WEB POD("p", "a", OF_WEB, ""), "gone", 2},
        {"or awaits no replacement", WEB POD_WITH("p", "a", OF_WEB, "", ""), "gone", 1},
        {"one lingers", WEB POD("p", "a", OVERDUE OF_WEB, ""), "gone|p", 2},
        {"and holds its name", DB POD("p", "a", OVERDUE OF_DB, ""), "gone", 1},
    };
    FOR_EACH_IN (row, cases) {
        struct owed owed = {.available = 2, .pods = strings_split(scratch(), "gone,p", ',')};
        struct owed_list list = {.items = &owed, .count = 1};
        owed_inherit(&list, plan_of(row->cluster, &(struct drain_config){.skip_wait_seconds = 1}));
        cr_assert_eq(list.count, 1, "%s", row->name);
        expect_text(row->name, joined(list.items->pods), row->pods);
        expect_number(row->name, list.items->available, row->available);
    }
}
