#include "common/cli/run.h"
#include "tests/unit/common/check.h"

static const struct finding_type DOUBT = {.code = "doubt", .severity = SEVERITY_WARNING};

static int exit_code_under_strict(bool stays_warning)
{
    struct run *run = run_new(scratch(), "test");
    run->flags.strict = true;
    struct findings findings = {0};
    struct finding *finding =
        finding_add(scratch(), &findings, &DOUBT, (struct object_ref){0}, "It may be down.");
    finding->stays_warning = stays_warning;
    report_add(&run->report, &findings);
    return report_exit_code(&run->report);
}

Test(report, strict_fails_a_warning_unless_the_set_up_may_be_healthy)
{
    expect_number("ordinary", exit_code_under_strict(false), EXIT_FAILS);
    expect_number("may be healthy", exit_code_under_strict(true), EXIT_HOLDS);
}

Test(report, a_command_that_accepts_damage_is_not_called_a_fix_and_the_verdict_comes_last)
{
    char text[512] = "";
    struct run *run = run_new(scratch(), "test");
    run->flags.output = "text";
    run->report.stream = fmemopen(text, sizeof text, "w");
    struct findings findings = {0};
    struct finding *finding =
        finding_add(scratch(), &findings, &DOUBT, (struct object_ref){0}, "It may be down.");
    finding->command = "kubectl repair";
    finding->accept = (struct acceptance){"db-2 stays down", "kubectl go-on"};
    finding->context = "prod";
    report_add(&run->report, &findings);
    report_conclude(&run->report, PLAIN, "Refused.");
    report_suggest(&run->report, "Run", "kubectl repair");
    fclose(run->report.stream);
    expect_part("text", text,
                "  fix: kubectl repair --context prod\n"
                "  to accept that db-2 stays down: kubectl go-on --context prod\n"
                "Refused.\nRun: kubectl repair\n");
}

Test(report, a_note_that_something_was_not_checked_makes_the_result_incomplete)
{
    static const struct finding_type GAP = {
        .code = "gap", .severity = SEVERITY_NOTE, .unchecked = true};
    struct run *run = run_new(scratch(), "test");
    struct findings findings = {0};
    finding_add(scratch(), &findings, &GAP, (struct object_ref){0}, "It was not read.");
    report_add(&run->report, &findings);
    expect_text("result", report_result(&run->report), "incomplete");
    expect_number("exit code", report_exit_code(&run->report), EXIT_HOLDS);
}
