#include "cmd/crdorphans/report/rescue.h"
#include "tests/unit/crdorphans/rescue_fixture.h"

Test(rescue_report, the_plan_has_the_order_of_the_writes)
{
    const struct {
        const struct rescue_state *state;
        const char *plan;
    } cases[] = {
        {rescue_of(DELETED_CRD DELETED_W DATABASE("Delete")),
         "back-up b|retain pv|relink db|relink data|recreate ws.x.io|recreate w"},
        {rescue_of(DELETED_CRD "W/w: {}"), "back-up b|recreate ws.x.io|recreate w"},
        {rescue_of(DELETED_W "Namespace/ns: {deleted: true}"), "back-up b"},
        {resume_of(DELETED_CRD DELETED_W "W/x: {deleted: true}", "W/w: {uid: new}"), "recreate x"},
    };
    FOR_EACH_IN (row, cases) {
        struct plan plan = rescue_plan(row->state, "b");
        struct strings steps = {0};
        FOR_EACH (step, &plan)
            VEC_ADD(scratch(), &steps,
                    text_format(scratch(), "%s %s", step->action, step->object.name));
        expect_text("plan", joined(steps), row->plan);
    }
}

#define RELEASE                                                                                    \
    "metadata: {annotations: {meta.helm.sh/release-name: op, meta.helm.sh/release-namespace: n}}"

static const char *summary_of(const char *cluster, struct run *run)
{
    run->flags.output = "text";
    char *text = NULL;
    size_t length = 0;
    run->report.stream = open_memstream(&text, &length);
    const struct rescue_state *state = rescue_of(cluster);
    struct findings remaining = {0};
    FOR_EACH (entry, &state->backup->volumes)
        check_retained_volume(state, entry->value, false, "Bound", &remaining);
    check_others_terminating(state, &remaining);
    print_rescued(run, state, &remaining);
    fclose(run->report.stream);
    const char *summary = text_copy(scratch(), text);
    free(text);
    return summary;
}

Test(rescue_report, the_operator_is_started_only_when_nothing_speaks_against_it)
{
    static const char *const cases[][2] = {
        {DELETED_W DATABASE("Delete"), "Start the operator.\n"},
        {DELETED_W "CRD/ts.x.io: {deleted: true}",
         "scan ts.x.io\n  - Keep the operator stopped until that is done.\n"},
        {DELETED_W "CRD/vs.y.io: {deleted: true}",
         "unless it also runs a CRD that is still terminating: vs.y.io.\n"},
        {DELETED_W DATABASE("Delete") "PersistentVolumeClaim/data: {owners: [W/w], deleted: true, "
                                      "spec: {volumeName: pv}}",
         "Keep the operator stopped until that is done.\n"},
    };
    FOR_EACH_IN (row, cases) {
        const char *text = summary_of((*row)[0], run_new(scratch(), "crdorphans"));
        cr_expect(text_ends_with(text, (*row)[1]), "%s", text);
    }
}

Test(rescue_report, the_summary_counts_what_was_rescued_and_says_what_to_do_next)
{
    static const struct {
        const char *cluster, *summary;
        size_t next_steps; /* a handover is advised only for a CRD that Helm has deleted */
    } cases[] = {
        {DELETED_W DATABASE("Delete"), "Rescued 1 resource, with 2 dependents.", 2},
        {DELETED_W "CRD/ws.x.io: {" RELEASE "}", "Rescued 1 resource, with 0 dependents.", 2},
        {DELETED_W "CRD/ws.x.io: {deleted: true, " RELEASE "}", "Rescued 1 CRD and 1 resource", 3},
    };
    FOR_EACH_IN (row, cases) {
        struct run *run = run_new(scratch(), "crdorphans");
        const char *text = summary_of(row->cluster, run);
        expect_part("summary", text, row->summary);
        expect_part("protect", text, "kubectl crdorphans protect ws.x.io");
        size_t next_steps = value_count(value_get(run->report.fields, "next"));
        expect_number(row->summary, (int64_t)next_steps, (int64_t)row->next_steps);
    }
}
