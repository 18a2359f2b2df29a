/* A terminal shows the end of the output, so the worst news is said again there. */
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/report/report.h"

const struct finding *worst_error(const struct report *report)
{
    const struct finding *unchecked = NULL;
    FOR_EACH (finding, &report->findings) {
        if (finding->severity != SEVERITY_ERROR)
            continue;
        if (!finding->type->unchecked)
            return finding;
        if (!unchecked)
            unchecked = finding;
    }
    return unchecked;
}

const char *first_sentence(struct arena *arena, const char *text)
{
    if (!text_contains(text, ". "))
        return text_or(text, "");
    return text_format(arena, "%s.", text_before(arena, text, ". "));
}

const char *finding_headline(struct arena *arena, const struct finding *finding)
{
    const char *object = object_ref_format(arena, finding->object);
    const char *sentence = first_sentence(arena, finding->message);
    return text_is_empty(object) ? sentence : text_format(arena, "%s: %s", object, sentence);
}

void print_last_line(struct report *report, const char *verdict, const struct finding *finding)
{
    const char *command = finding ? text_or(finding->command, finding->accept.command) : NULL;
    if (!command) {
        report_conclude(report, RED, verdict);
        return;
    }
    if (!report_is_text(report) || report->flags->quiet)
        return;
    const char *label = "Run";
    if (!finding->command)
        label = text_format(report->arena, "To accept that %s", finding->accept.damage);
    /* A log gets one line, for tail. A terminal would break that inside a word. */
    if (terminal_columns(report->stream))
        report_conclude(report, RED, verdict);
    else
        print_part(report->stream, RED, "%s ", verdict);
    print_part(report->stream, PLAIN, "%s: ", label);
    print_line(report->stream, CYAN, "%s", command);
}

/* Without a command, the advice must say what comes next. */
static void print_with_headline(struct report *report, const char *verdict,
                                const struct finding *finding)
{
    struct arena *arena = report->arena;
    const char *line = text_format(arena, "%s %s", verdict, finding_headline(arena, finding));
    if (!finding->command && finding->advice)
        line = text_format(arena, "%s %s", line, first_sentence(arena, finding->advice));
    print_last_line(report, line, finding);
}

void print_refusal(struct report *report, const char *verdict)
{
    const struct finding *worst = worst_error(report);
    if (worst)
        print_with_headline(report, verdict, worst);
}

void print_impact_refusal(struct report *report, const struct cascade *cascade)
{
    struct arena *arena = report->arena;
    const struct finding *worst = worst_error(report);
    if (!worst)
        return;
    if (worst->type != &RESOURCE_LOST && worst->type != &VOLUME_LOST) {
        print_refusal(report, worst->type->unchecked ? "Do not go ahead yet." : "Do not go ahead.");
        return;
    }
    struct finding next = *worst;
    if (worst->type == &VOLUME_LOST && worst->command)
        next.command = report_command(report, retain_command(arena, cascade));
    const char *stake = stake_format(arena, cascade_stake(cascade));
    print_with_headline(report, text_format(arena, "Do not go ahead (%s at risk).", stake), &next);
}
