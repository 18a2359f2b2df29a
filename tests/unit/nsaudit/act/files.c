#include "cmd/nsaudit/act/act.h"
#include "common/base/file.h"

#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

Test(files, a_file_that_has_grown_meanwhile_is_left_alone)
{
    struct arena *arena = arena_new();
    struct run *run = run_new(arena, "nsaudit");
    char path[] = "/tmp/nsaudit-test-XXXXXX";
    const char *grown = "a: 1\n# a comment\n";
    struct error err;
    cr_assert_eq(close(mkstemp(path)), 0);
    cr_assert(file_replace(path, grown, strlen(grown), &err));

    const struct source *audited = source_decode(arena, path, "a: 1\n", strlen("a: 1\n"), &err);
    const struct source *fixed = source_decode(arena, path, "a: 2\n", strlen("a: 2\n"), &err);
    cr_expect_not(replace_files(run, &(struct sources){.items = &audited, .count = 1},
                                &(struct sources){.items = &fixed, .count = 1}));
    cr_expect(text_contains(run->report.findings.items[0].message, "changed while"));
    cr_expect_str_eq(source_read(arena, path, strlen(grown), &err)->text, grown);
    unlink(path);
    arena_free(arena);
}
