#include "cmd/crdorphans/plan.h"

enum {
    LONGEST_RUN = 8
};

void plan_add(struct arena *arena, struct plan *plan, const char *action, struct object_ref object,
              const char *words)
{
    VEC_ADD(arena, plan, (struct plan_step){action, object, words});
}

static void print_plan(struct report *report, const struct plan *plan)
{
    size_t in_run = 0;
    if (plan->count)
        report_say(report, BOLD, "Plan:");
    FOR_EACH (step, plan) {
        bool ends_run = step == VEC_LAST(plan) || !text_equal(step[1].action, step->action);
        if (++in_run <= LONGEST_RUN)
            report_say(report, PLAIN, "  %s %s", step->words,
                       object_ref_format(report->arena, step->object));
        else if (ends_run)
            report_say(report, DIM, "  and %zu more like these; -o json lists all",
                       in_run - LONGEST_RUN);
        in_run = ends_run ? 0 : in_run;
    }
}

void plan_show(struct run *run, const struct plan *plan)
{
    struct report *report = &run->report;
    print_plan(report, plan);
    struct value *list = value_put(report->arena, report->fields, "plan", VALUE_ARRAY);
    FOR_EACH (step, plan) {
        struct value *item = value_put(report->arena, list, NULL, VALUE_OBJECT);
        value_put_text(report->arena, item, "action", step->action);
        object_ref_put(report->arena, item, "object", step->object);
    }
    const struct consent *consent = run->options;
    value_put_bool(report->arena, report->fields, "dryRun", consent->dry_run);
    /* Nobody should be asked about a plan that the flags have hidden. */
    if (!consent->yes && !consent->dry_run && (!report_is_text(report) || report->flags->quiet))
        print_plan(&(struct report){report->arena, .stream = stderr,
                                    .flags = &(struct general_flags){.output = "text"}},
                   plan);
}

bool plan_is_approved(struct run *run)
{
    const struct consent *consent = run->options;
    if (consent->dry_run)
        report_say(&run->report, PLAIN, "This was a dry run; nothing was changed.");
    return !consent->dry_run && run_confirm(run, consent->yes, "Go ahead?");
}

void plan_next(struct run *run, const char *advice, const char *command)
{
    struct report *report = &run->report;
    struct value *list = value_get(report->fields, "next");
    if (!list) {
        list = value_put(report->arena, report->fields, "next", VALUE_ARRAY);
        report_say(report, BOLD, "Next:");
    }
    command = command ? report_command(report, command) : NULL;
    struct value *item = value_put(report->arena, list, NULL, VALUE_OBJECT);
    value_put_text(report->arena, item, "advice", advice);
    value_put_text(report->arena, item, "command", command);
    if (report_is_text(report) && !report->flags->quiet) {
        print_part(report->stream, PLAIN, "  - ");
        print_wrapped(report->stream, PLAIN, strlen("  - "), terminal_columns(report->stream),
                      advice);
    }
    if (command)
        report_say(report, CYAN, "      %s", command);
}
