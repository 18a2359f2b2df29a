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
        run->flags.output = "text";
        char *text = NULL;
        size_t length = 0;
        run->report.stream = open_memstream(&text, &length);
        print_rescued(run, rescue_of(row->cluster));
        fclose(run->report.stream);
        expect_part("summary", text, row->summary);
        expect_part("protect", text, "kubectl crdorphans protect ws.x.io");
        size_t next_steps = value_count(value_get(run->report.fields, "next"));
        expect_number(row->summary, (int64_t)next_steps, (int64_t)row->next_steps);
        free(text);
    }
}
