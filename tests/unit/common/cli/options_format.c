#include "common/cli/options.h"
#include "tests/unit/common/check.h"

struct flags {
    bool force, wait;
    const char *selector;
    struct strings files, owners;
    int64_t grace;
    millis timeout;
};

static const struct option table[] = {
    {"force", 0, OPTION_BOOL, offsetof(struct flags, force)},
    {"wait", 0, OPTION_BOOL, offsetof(struct flags, wait), .initial = "true"},
    {"selector", 'l', OPTION_TEXT, offsetof(struct flags, selector)},
    {"filename", 'f', OPTION_LIST, offsetof(struct flags, files)},
    {"owner", 0, OPTION_CSV, offsetof(struct flags, owners)},
    {"grace", 0, OPTION_INT, offsetof(struct flags, grace), .initial = "-1"},
    {"timeout", 0, OPTION_DURATION, offsetof(struct flags, timeout), .initial = "10m"},
    {0},
};

Test(command_line_format, spells_out_what_differs_from_the_defaults)
{
    static const char *const cases[][2] = {
        {"--timeout=600s --grace=-1 --wait", ""},
        {"--force --wait=false", " --force --wait=false"},
        {"-f a -f b;c", " --filename=a --filename='b;c'"},
        {"--owner=A --owner=B --grace=0", " --owner=A,B --grace=0"},
        {"--timeout=1h30.5s", " --timeout=3630500ms"},
        {"--timeout=2h -l left-out", " --timeout=120m"},
    };
    FOR_EACH_IN (row, cases) {
        struct flags flags = {0};
        struct option_group group = {table, &flags};
        struct strings words = strings_split(scratch(), (*row)[0], ' ');
        struct error err;
        cr_assert(options_parse(scratch(), &group, 1, &words, &(struct command_line){0}, &err));
        expect_text((*row)[0], command_line_format(scratch(), group, CHOICES("selector")),
                    (*row)[1]);
    }
}
