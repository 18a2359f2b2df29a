/* Files, child processes and random IDs. */
#include "common/base/limits.h"
#include "common/base/process.h"
#include "common/base/random.h"
#include "common/base/signals.h"
#include "tests/unit/common/sandbox.h"

#include <signal.h>
#include <time.h>

TestSuite(system, .init = sandbox_enter, .fini = sandbox_leave);

static unsigned mode_of(const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    return status.st_mode & 0777;
}

Test(system, a_new_file_is_private_and_overwrites_nothing)
{
    struct error err;
    cr_assert(file_create("f", "old", 3, &err));
    cr_expect_eq(mode_of("f"), 0600);
    cr_assert_not(file_create("f", "new", 3, &err));
    expect_text("error", err.message, "cannot write f: File exists");
    expect_text("content", content_of("f"), "old");
}

Test(system, replacing_keeps_the_mode_and_the_symlink)
{
    struct error err;
    save("d/f", "old");
    cr_assert(chmod("d/f", 0640) == 0);
    cr_assert(symlink("d/f", "link") == 0);
    cr_assert(file_replace("link", "new", 3, &err));
    expect_text("content", content_of("d/f"), "new");
    cr_expect_eq(mode_of("d/f"), 0640);
}

Test(system, reading_names_the_path_and_the_cause)
{
    static const char *const cases[][2] = {
        {"absent", "cannot read absent: No such file or directory"},
        {".", "cannot read .: Is a directory"},
        {"/dev/zero", "cannot read /dev/zero: it is larger than the limit of 1 MiB"},
    };
    struct buf content;
    struct error err;
    FOR_EACH_IN (row, cases) {
        cr_assert_not(file_read(scratch(), (*row)[0], MIB, &content, &err));
        expect_text((*row)[0], err.message, (*row)[1]);
    }
}

Test(system, a_process_gives_its_output_or_says_how_it_ended)
{
    static const struct {
        const char *script, *outcome;
        millis limit;
    } cases[] = {
        {"printf $A$B; cat", "13"},
        {"exit 3", "'sh' failed with exit code 3"},
        {"kill -9 $$", "'sh' was ended by signal 9"},
        {"exec cat /dev/zero", "'sh' printed more than the limit of 1 MiB"},
        {"exec sleep 600", "'sh' did not finish before the timeout", 20},
    };
    FOR_EACH_IN (row, cases) {
        struct process process = {
            .arguments =
                strings_split(scratch(), text_format(scratch(), "sh,-c,%s", row->script), ','),
            .environment = strings_split(scratch(), "A=1,B=2,B=3", ','),
            .discard_stderr = true,
            .output_limit = MIB,
            .deadline = row->limit ? clock_now() + row->limit : 0,
        };
        struct error err;
        bool ran = process_run(scratch(), &process, &err);
        expect_text(row->script, ran ? buf_text(&process.output) : err.message, row->outcome);
    }
}

Test(system, a_second_sigterm_or_sighup_still_ends_the_run_cleanly)
{
    static const int signals[] = {SIGHUP, SIGHUP, SIGTERM, SIGTERM};
    signals_catch();
    FOR_EACH_IN (number, signals)
        raise(*number);
    expect_number("signal", signal_received(), SIGTERM);
}

Test(system, a_second_ctrl_c_ends_it_at_once, .signal = SIGINT)
{
    signals_catch();
    raise(SIGINT);
    nanosleep(&(struct timespec){.tv_nsec = 200L * 1000 * 1000}, NULL);
    raise(SIGINT);
}

Test(system, random_ids_are_hex_digits_that_differ)
{
    const char *id = random_id(scratch(), 16);
    cr_expect_eq(strspn(id, "0123456789abcdef"), 16);
    cr_expect_str_neq(id, random_id(scratch(), 16));
    cr_expect_eq(strlen(random_id(scratch(), 8)), 8);
}
