#include "tests/unit/crdorphans/scan_fixture.h"

#define GOING "metadata: {" DELETED_AT_NOON "}, "

Test(dependents, a_custom_resources_claim_is_an_error_while_retain_can_save_it)
{
    static const struct scan_case cases[] = {
        {"W/w: {}, " CLAIM_WITH("Delete", "owners: [W/w]"), ""},
        {CLAIM_WITH("Delete", GOING "owners: [W/w]"), "dependent-terminating:error",
         "kubectl patch pv v"},
        {CLAIM_WITH("Delete", GOING "owners: [Gone/g]"), "dependent-terminating:error",
         "the Gone g"},
        {CLAIM_WITH("Retain", GOING "owners: [W/w]"), "dependent-terminating:warning",
         "bound again"},
        {CLAIM_WITH("Delete", GOING), "dependent-terminating:warning", "kubectl patch pv v"},
        {CLAIM_WITH("Delete", GOING "owners: [Pod/p]"), ""},
        {"StatefulSet/s: {" GOING "owners: [W/w]}", "dependent-terminating:warning",
         "This StatefulSet"},
        {"StatefulSet/s: {" GOING
         "owners: [W/w]}, " CLAIM_WITH("Delete", "owners: [StatefulSet/s]"),
         "dependent-terminating:error", "(1Gi)"},
        {"StatefulSet/s: {" GOING "}", ""},
        {"Pod/p: {" GOING "owners: [W/w]}", ""},
    };
    EXPECT_SCANS(check_terminating_dependents, cases);
}

Test(dependents, a_claim_that_is_deleted_on_purpose_passes_strict)
{
    struct findings findings = {0};
    check_terminating_dependents(scan_of(CLAIM_WITH("Delete", GOING)), &findings);
    cr_expect(findings.items[0].stays_warning);
}
