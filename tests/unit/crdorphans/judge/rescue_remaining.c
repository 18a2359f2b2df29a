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
         "/status/phase\",\"value\":\"Bound", SEVERITY_NOTE},
        {"PersistentVolumeClaim/data: {deleted: true}", "Bound", false, "volume-retained:pv",
         "Released", SEVERITY_WARNING},
        {"PersistentVolumeClaim/data: {}", NULL, false, "volume-retained:pv", "Released",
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

#define RETAINED(uid)                                                                              \
    "PersistentVolume/pv: {spec: {persistentVolumeReclaimPolicy: Retain, claimRef: {namespace: "   \
    "ns, name: d-s-0, uid: '" uid "'}}}, "
#define SET                                                                                        \
    "StatefulSet/s: {owners: [W/w], spec: {volumeClaimTemplates: [{metadata: {name: d}}]}}, "

Test(rescue_remaining, a_volume_that_was_retained_anyway_must_be_bound_too)
{
    static const char *const cases[][2] = {
        {DELETED_W SET RETAINED("1") "PersistentVolumeClaim/d-s-0: {spec: {volumeName: pv}}", ""},
        {DELETED_W SET RETAINED("1"), "volume-retained:pv"},
        {DELETED_W SET RETAINED(""), ""},
        {DELETED_W RETAINED("1"), ""},
        {DELETED_W RETAINED("1") "PersistentVolumeClaim/d-s-0: {owners: [W/w], deleted: true, "
                                 "spec: {volumeName: pv}}",
         "volume-retained:pv"},
    };
    FOR_EACH_IN (row, cases) {
        struct findings findings = {0};
        check_other_volumes(rescue_of((*row)[0]), &findings);
        expect_text((*row)[0], codes_of(&findings), (*row)[1]);
    }
}

#define HELD(key) key ": {deleted: true, metadata: {finalizers: [f]}}, "

Test(rescue_remaining, what_is_still_terminating_or_missing_is_named)
{
    static const struct {
        const char *cluster, *findings, *words;
    } cases[] = {
        {DELETED_W "CRD/ts.x.io: {}, T/t: {}", "", ""},
        {DELETED_W "CRD/vs.y.io: {}, V/v: {deleted: true}", "", ""},
        {DELETED_W "CRD/ts.x.io: {}, T/t: {deleted: true}", "resource-terminating:t",
         "$ kubectl crdorphans scan ts.x.io"},
        {DELETED_W "CRD/ts.x.io: {deleted: true}", "crd-terminating:ts.x.io", "scan ts.x.io"},
        {HELD("W/w") HELD("V/v") "CRD/vs.y.io: {deleted: true}", "crd-terminating:vs.y.io", ""},
        {HELD("W/w") HELD("V/v") "CRD/vs.y.io: {}", "resource-terminating:v", ""},
        {DELETED_W HELD("V/v") "CRD/vs.y.io: {deleted: true}", "", ""},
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
