#include "tests/unit/safedrain/fixtures.h"

Test(quotas, the_old_pod_gives_its_share_back)
{
    static const struct {
        const char *figures;
        bool is_short;
    } cases[] = {
        {"requested: pods=1, used: pods=2, limited: pods=2", false},
        {"requested: pods=1, used: pods=3, limited: pods=2", true},
        {"requested: requests.cpu=1, used: requests.cpu=4, limited: requests.cpu=4", false},
        {"requested: cpu=2,pods=1, used: cpu=4,pods=2, limited: cpu=4,pods=2", true},
        {"requested: limits.cpu=1, used: limits.cpu=4, limited: limits.cpu=4", true},
    };
    const struct value *pod = parse("spec: {" CPU("1") "}");
    FOR_EACH_IN (row, cases) {
        const char *refusal = text_format(scratch(), "exceeded quota: team, %s", row->figures);
        struct quota_fit fit = check_quota_fit(scratch(), &(struct values){0}, refusal, pod, pod);
        expect_text(row->figures, fit.quota, "team");
        expect_number(row->figures, fit.shortfall != NULL, row->is_short);
    }
}
