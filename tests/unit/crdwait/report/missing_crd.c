#include "cmd/crdwait/report/report.h"
#include "tests/unit/crdwait/fixture.h"

Test(missing_crd, is_looked_for_by_name_or_group_in_the_other_contexts)
{
    static const struct {
        struct world world;
        const char *parts;
    } cases[] = {
        {{.name = "Widget"},
         "It is not in 'own'; it is in 'user'.|context 'gone' could not be searched: refused|"
         "fix: kubectl crdwait Widget --context user"},
        {{.groups = "example.com"}, "fix: kubectl crdwait --group example.com --context user"},
        {{.name = "Gadget"}, "nor is it in the 1 other context that answered"},
        {{.selector = "a=b", .groups = "example.com"}, "only for a name or a --group"},
    };
    struct searched_context contexts[] = {
        {.name = "own", .discovery = discovery_of("")},
        {.name = "user", .discovery = discovery_of(WIDGET_CRD)},
        {.name = "gone", .failure = "refused"},
    };
    struct search search = {.items = contexts, .count = COUNT_OF(contexts), .started = true};
    FOR_EACH_IN (row, cases) {
        struct verdict verdict = judge_world(STAGE_ESTABLISHED, &row->world);
        struct sought sought =
            target_sought(scratch(), &verdict.target, cache_of(&row->world)->spec);
        explain_missing_crd(scratch(), &search, sought, "own", &verdict.findings.items[0]);
        expect_findings(row->parts, &verdict.findings, "crd-missing", row->parts);
    }
}
