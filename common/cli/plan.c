#include "common/cli/plan.h"

enum {
    LONGEST_RUN = 8
};

/* How many steps from `first` on have its action and no details, so that they can be folded. */
static size_t run_length(const struct plan *plan, size_t first)
{
    size_t end = first + 1;
    while (end < plan->count && !plan->items[end].details.count &&
           text_equal(plan->items[end].action, plan->items[first].action))
        end++;
    return end - first;
}

static void print_step(struct arena *arena, FILE *stream, const struct plan_step *step)
{
    print_line(stream, PLAIN, "  %s %s", step->words, object_ref_format(arena, step->object));
    FOR_EACH (detail, &step->details)
        print_line(stream, PLAIN, "    %s", *detail);
}

static void print_steps(struct arena *arena, FILE *stream, const struct plan *plan)
{
    if (plan->count)
        print_line(stream, BOLD, "Plan:");
    size_t first = 0;
    while (first < plan->count) {
        size_t length = run_length(plan, first);
        for (size_t i = 0; i < length && i < LONGEST_RUN; i++)
            print_step(arena, stream, &plan->items[first + i]);
        if (length > LONGEST_RUN)
            print_line(stream, DIM, "  and %zu more like these; -o json lists all",
                       length - LONGEST_RUN);
        first += length;
    }
}

static bool prints_results(const struct run *run)
{
    return report_is_text(&run->report) && !run->flags.quiet;
}

void plan_print(struct run *run, const struct plan *plan, struct consent consent)
{
    bool will_ask = !consent.yes && !consent.dry_run;
    if (prints_results(run))
        print_steps(run->arena, run->report.stream, plan);
    else if (will_ask) /* nobody should be asked about a plan that -o or -q has hidden */
        print_steps(run->arena, stderr, plan);
}

void plan_show(struct run *run, const struct plan *plan, struct consent consent)
{
    struct report *report = &run->report;
    plan_print(run, plan, consent);
    struct value *list = value_put(report->arena, report->fields, "plan", VALUE_ARRAY);
    FOR_EACH (step, plan) {
        struct value *item = value_put(report->arena, list, NULL, VALUE_OBJECT);
        value_put_text(report->arena, item, "action", step->action);
        object_ref_put(report->arena, item, "object", step->object);
    }
    value_put_bool(report->arena, report->fields, "dryRun", consent.dry_run);
}

bool plan_is_approved(struct run *run, struct consent consent, const char *question)
{
    if (!consent.dry_run)
        return run_confirm(run, consent.yes, question);
    report_say(&run->report, PLAIN, "This was a dry run; nothing was changed.");
    return false;
}

void plan_next(struct run *run, const char *advice, const char *command)
{
    struct report *report = &run->report;
    struct value *list = value_get(report->fields, "next");
    if (!list) {
        list = value_put(report->arena, report->fields, "next", VALUE_ARRAY);
        report_say(report, BOLD, "Next:");
    }
    if (command)
        command = report_command(report, command);
    struct value *item = value_put(report->arena, list, NULL, VALUE_OBJECT);
    value_put_text(report->arena, item, "advice", advice);
    value_put_text(report->arena, item, "command", command);
    if (prints_results(run)) {
        print_part(report->stream, PLAIN, "  - ");
        print_wrapped(report->stream, PLAIN, strlen("  - "), terminal_columns(report->stream),
                      advice);
    }
    if (command)
        report_say(report, CYAN, "      %s", command);
}
