#include "cmd/crdwait/model/regex_example.h"
#include "tests/unit/common/check.h"

#include <regex.h>

Test(regex_example, gives_a_string_that_matches)
{
    static const struct {
        const char *pattern;
        size_t min_length;
        const char *example;
    } cases[] = {
        {"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", 1, "a"},
        {"^(http|https)://.*$", 1, "http://"},
        {"^$|^oci://.+", 1, "oci://a"},
        {"^([0-9]+(\\.[0-9]+)?(ms|s|m|h))+$", 1, "1ms"},
        {"^\\d{4}-\\d{2}$", 1, "1111-11"},
        {"(?i)^(?:sha256):[[:xdigit:]]{3,}$", 1, "sha256:aaa"},
        {"^(?P<name>[^a-z1])\\/\\p{Lu}$", 1, "A/A"},
        {"^[]x]é+?$", 1, "xé"},
        {"^v[0-9]*$", 4, "v111"},
    };
    FOR_EACH_IN (row, cases)
        expect_text(row->pattern, regex_example(scratch(), row->pattern, row->min_length),
                    row->example);
}

static unsigned next_random(unsigned *state, size_t bound)
{
    *state = *state * 1103515245U + 12345U;
    return (*state >> 16) % bound;
}

static void add_random_pattern(struct buf *pattern, unsigned *seed, int depth)
{
    static const char *const atoms[] = {"a",      "Z",     ".",   "[0-9]",
                                        "[^a-m]", "[-_.]", "\\.", "[[:upper:]]"};
    static const char *const repeats[] = {"", "", "*", "+", "?", "{2}", "{1,3}", "{2,}"};
    for (unsigned parts = 1 + next_random(seed, 3); parts; parts--) {
        if (depth < 2 && next_random(seed, 3) == 0) {
            buf_add(pattern, "(");
            add_random_pattern(pattern, seed, depth + 1);
            buf_add(pattern, "|");
            add_random_pattern(pattern, seed, depth + 1);
            buf_add(pattern, ")");
        } else {
            buf_add(pattern, atoms[next_random(seed, COUNT_OF(atoms))]);
        }
        buf_add(pattern, repeats[next_random(seed, COUNT_OF(repeats))]);
    }
}

Test(regex_example, agrees_with_the_c_library_on_seeded_patterns)
{
    unsigned seed = 1;
    for (unsigned round = 0; round < 300; round++) {
        struct buf pattern = buf_new(scratch());
        buf_add(&pattern, "^");
        add_random_pattern(&pattern, &seed, 0);
        buf_add(&pattern, "$");
        const char *example = regex_example(scratch(), buf_text(&pattern), round % 6);
        regex_t compiled;
        cr_assert_eq(regcomp(&compiled, buf_text(&pattern), REG_EXTENDED | REG_NOSUB), 0);
        cr_expect_eq(regexec(&compiled, example, 0, NULL, 0), 0, "%s: <%s>", buf_text(&pattern),
                     example);
        regfree(&compiled);
    }
}

Test(regex_example, survives_malformed_and_huge_ones)
{
    const char *patterns[] = {"[",
                              "[a-",
                              "(",
                              "(?",
                              "\\",
                              "\\p",
                              "\\p{",
                              "\\x4",
                              "a{9",
                              "((a{999}){999}){999}",
                              repeated("(", 5000)};
    FOR_EACH_IN (pattern, patterns)
        cr_expect_leq(strlen(regex_example(scratch(), *pattern, 1000000)), 4096);
}
