#include "common/cli/progress.h"
#include "common/net/timer.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <string.h>

Test(progress, a_log_gets_the_time_and_a_reminder_of_what_still_waits, .init = cr_redirect_stderr)
{
    progress_start(false);
    progress_set("web", PROGRESS_WAITING, "starting");
    progress_set("web", PROGRESS_WAITING, "starting");
    progress_set("db", PROGRESS_DONE, "moved");
    progress_set("cache", PROGRESS_WAITING, "evicting");
    progress_remove("cache");
    millis due = timers_next();
    while (clock_now() + MINUTE <= due)
        continue; /* so that the next reminder is due later than this one */
    timers_fire(due);
    progress_end();
    cr_assert_eq(fclose(stderr), 0);

    static const char *const expected[] = {"s] web: starting\n", "s] db: moved\n",
                                           "s] cache: evicting\n",
                                           "s] still waiting: web: starting\n"};
    char line[100];
    FILE *log = cr_get_redirected_stderr();
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++) {
        cr_assert(fgets(line, sizeof line, log));
        cr_expect(line[0] == '[' && strstr(line, expected[i]), "%s", line);
    }
    cr_expect_null(fgets(line, sizeof line, log));
}
