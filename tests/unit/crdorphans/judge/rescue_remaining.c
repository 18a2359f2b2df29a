#include "tests/unit/crdorphans/rescue_fixture.h"

Test(rescue_remaining, the_old_reclaim_policy_is_offered_only_for_a_volume_that_stays_bound)
{
    static const struct {
        const char *later, *phase;
        bool is_gone;
        const char *findings, *words;
        enum severity severity;
    } cases[] = {
        {"PersistentVolumeClaim/data: {}", "Bound", false, "volume-retained:pv",
         "$ kubectl patch pv pv", SEVERITY_NOTE},
        {"PersistentVolumeClaim/data: {deleted: true}", "Bound", false, "volume-retained:pv",
         "$ none", SEVERITY_WARNING},
        {"PersistentVolumeClaim/data: {}", NULL, false, "volume-retained:pv", "$ none",
         SEVERITY_WARNING},
        {"", "Released", false, "volume-retained:pv", "would destroy the data", SEVERITY_WARNING},
        {"", NULL, true, "not-rescued:pv", "of the claim ns/data", SEVERITY_ERROR},
    };
    FOR_EACH_IN (row, cases) {
        const struct rescue_state *state = resume_of(DELETED_W DATABASE("Delete"), row->later);
        struct findings findings = {0};
        check_retained_volume(state, map_get(&state->backup->volumes, "pv"), row->is_gone,
                              row->phase, &findings);
        expect_text(row->words, codes_of(&findings), row->findings);
        expect_part(row->later, words_of(&findings), row->words);
        expect_number(row->words, findings.items[0].severity, row->severity);
    }
}

Test(rescue_remaining, what_is_still_terminating_or_missing_is_named)
{
    static const struct {
        const char *cluster, *findings, *words;
    } cases[] = {
        {DELETED_W "CRD/ts.x.io: {}, T/t: {}", "", ""},
        {DELETED_W "CRD/vs.y.io: {}, V/v: {deleted: true}", "", ""},
        {DELETED_W "CRD/ts.x.io: {}, T/t: {deleted: true}", "resource-terminating:t",
         "$ kubectl crdorphans scan ts.x.io"},
        {"CRD/ws.x.io: null, Pod/p: {owners: [W/w]}", "not-rescued:ws.x.io",
         "$ kubectl crdorphans rescue --resume 'a b.json'"},
    };
    FOR_EACH_IN (row, cases) {
        const struct rescue_state *state = rescue_of(row->cluster);
        struct findings findings = {0};
        check_others_terminating(state, &findings);
        check_missing_crds(state, "a b.json", &findings);
        expect_text(row->cluster, codes_of(&findings), row->findings);
        expect_part(row->cluster, words_of(&findings), row->words);
    }
}
