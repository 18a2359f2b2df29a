#include "tests/unit/safedrain/fixtures.h"

#define WEB NODES_AB APP("web", "")
#define CUSTOM                                                                                     \
    NODES_AB OBJECT("x/v1", "X", "o", "") POD("p", "a", OWNER("x/v1", "X", "o", "true"), "")
#define QUOTA(used)                                                                                \
    DRY_RUN("403", "pods \"x\" is forbidden: exceeded quota: tight, requested: pods=1, used: "     \
                   "pods=" used ", limited: pods=2")
#define HOOK_DOWN DRY_RUN("500", "Internal error occurred: failed calling webhook \"w\": EOF")
#define NO_PERMISSION                                                                              \
    DRY_RUN("403", "pods is forbidden: User \"u\" cannot create resource \"pods\" in API group "   \
                   "\"\" in the namespace \"ns\"")

Test(replacements, a_dry_run_tells_whether_admission_lets_them_in)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"rejected", WEB REJECTED, "error replacement-rejected web-1", "fails: violates PodSecurity"},
        {"a copy of the old pod is only a guess", CUSTOM REJECTED, ""},
        {"a webhook is down", WEB HOOK_DOWN, "error webhook-down web-1", "webhook w fails"},
        {"which stops a copy too", CUSTOM HOOK_DOWN, "error webhook-down p"},
        {"the old pod frees the quota", WEB QUOTA("2"), ""},
        {"or does not", WEB QUOTA("3"), "error quota-exceeded web-1", "quota tight|other pods use 2 of the 2"},
        {"no permission", WEB NO_PERMISSION, "warning not-checked -", "That takes create on pods."},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, NULL);
}
