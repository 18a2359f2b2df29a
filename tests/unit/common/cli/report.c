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
