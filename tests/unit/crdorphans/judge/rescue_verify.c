#include "tests/unit/crdorphans/rescue_fixture.h"

#define SAVED_W                                                                                    \
    "ConfigMap/a: {}, "                                                                            \
    "W/w: {deleted: true, owners: [ConfigMap/a], spec: {size: 1}, status: {observedGeneration: "   \
    "2}}, "
#define AS_SAVED "owners: [ConfigMap/a], spec: {size: 1}, status: {observedGeneration: 2}"
#define GENERATION_2 "metadata: {generation: 2}"

Test(rescue_verify, an_object_must_be_alive_and_as_it_was)
{
    static const struct {
        const char *live;
        bool is_finished;
        const char *findings, *words;
    } cases[] = {
        {"{uid: new, " AS_SAVED ", " GENERATION_2 "}", true, "", ""},
        {"{spec: {size: 5}}", true, "", ""}, /* it was never replaced, so the change is not ours */
        {"{uid: new, " AS_SAVED ", " GENERATION_2 ", spec: {size: 5}}", true, "not-restored:w",
         "differs from the backup at spec.size"},
        {"{uid: new, " AS_SAVED ", metadata: {generation: 1}}", true, "not-restored:w",
         "behind the observed 2"},
        {"{uid: new, " AS_SAVED ", " GENERATION_2 ", owners: []}", true, "not-restored:w",
         "no longer has the ConfigMap a"},
        {"{uid: new, deleted: true}", false, "not-rescued:w", "deleted again. [] b.json holds it"},
        {NULL, false, "not-rescued:w", "It is gone"},
    };
    const struct rescue_state *state = rescue_of(SAVED_W);
    FOR_EACH_IN (row, cases) {
        const char *name = text_or(row->live, "absent");
        const struct value *live = row->live ? live_object("W/w", row->live) : NULL;
        struct findings findings = {0};
        bool is_finished =
            check_object_restored(state, rescued_named(state, "w"), live, "b.json", &findings);
        expect_number(name, is_finished, row->is_finished);
        expect_text(name, codes_of(&findings), row->findings);
        expect_part(name, words_of(&findings), row->words);
    }
}

Test(rescue_verify, a_resume_is_asked_for_only_where_it_can_help)
{
    struct rescue_state *state = rescue_of(DELETED_W);
    struct rescued_object *w = rescued_named(state, "w");
    const struct value *alive = live_object("W/w", "{uid: new}");
    const struct value *deleted = live_object("W/w", "{uid: new, deleted: true}");
    struct findings findings = {0};

    w->live.awaits_status = true;
    cr_expect_not(check_object_restored(state, w, alive, "b.json", &findings));
    w->live.awaits_status = false;

    state->has_work = false;
    cr_expect_not(check_object_restored(state, w, deleted, "b.json", &findings));
    expect_part("deleted later", words_of(&findings), "$ kubectl crdorphans rescue ws.x.io");

    w->live.is_left_out = true;
    cr_expect(check_object_restored(state, w, deleted, "b.json", &findings));
    expect_part("left out", words_of(&findings), "goes with its namespace");
}

#define READOPTED "metadata: {ownerReferences: [{kind: W, name: owner, uid: new}]"

Test(rescue_verify, a_dependent_must_survive_with_its_owner_and_without_the_old_uid)
{
    static const struct {
        const char *name, *live, *findings, *words;
    } cases[] = {
        {"set", "{" READOPTED ", uid: set, managedFields: [{k: old-uid}]}}", "", ""},
        {"set", "{metadata: {uid: set}}", "not-restored:set", "no longer has the W owner"},
        {"set", "{" READOPTED ", uid: set, labels: {a: old-uid}}}", "old-uid-in-use:set",
         "field metadata.labels.a still"},
        {"set",
         "{" READOPTED
         ", uid: set, annotations: {kubectl.kubernetes.io/last-applied-configuration: old-uid}}}",
         "", ""},
        {"set", "{" READOPTED ", uid: set}, spec: {volumeClaimTemplates: [{uid: old-uid}]}}",
         "old-uid-in-use:set", "--cascade=orphan"},
        {"set", "{" READOPTED ", uid: other}}", "not-restored:set", "was deleted"},
        {"set", "{" READOPTED ", uid: set, deletionTimestamp: '2020-01-01T00:00:00Z'}}",
         "not-restored:set", "was deleted"},
        {"set", NULL, "not-restored:set", "was deleted"},
        /* This dependent is rescued too. */
        {"child", "{" READOPTED ", uid: other}}", "not-restored:child", "no longer has the Pod p"},
        {"child", NULL, "", ""},
    };
    struct rescue_state *state = rescue_of("W/owner: {deleted: true}, "
                                           "W/child: {deleted: true, owners: [W/owner, Pod/p]}, "
                                           "StatefulSet/set: {owners: [W/owner, Pod/p]}");
    FOR_EACH (entry, &state->backup->dependents) {
        struct dependent *dependent = entry->value;
        /* An owner's UID is its name in these clusters, and this test searches for the UID. */
        value_put_text(scratch(), dependent->owners->first, "uid", "old-uid");
        dependent->detached.items[0] = "old-uid";
        FOR_EACH_IN (row, cases) {
            if (!text_equal(row->name, dependent->id.name))
                continue;
            struct findings findings = {0};
            check_dependent_restored(state, dependent, row->live ? from_yaml(row->live) : NULL,
                                     &findings);
            expect_text(text_or(row->live, row->name), codes_of(&findings), row->findings);
            expect_part(text_or(row->live, row->name), words_of(&findings), row->words);
        }
    }
    expect_number("dependents", (int64_t)state->backup->dependents.count, 2);
}
