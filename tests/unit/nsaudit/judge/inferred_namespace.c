#include "cmd/nsaudit/judge/judge.h"
#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

#define BOUND_IN(ns) ACCOUNT("app", UNSET) BINDING(SUBJECT("app", ns))

Test(inferred_namespace, a_guess_is_never_a_quiet_pass)
{
    static const struct {
        const char *yaml, *findings;
        const char *given; /* with -n */
        bool is_plain, has_errors;
    } cases[] = {
        {BOUND_IN("default"), "error namespace-guessed"},
        {BOUND_IN("kube-system"), "error namespace-guessed"},
        {BOUND_IN("shop"), "warning namespace-guessed"},
        {BOUND_IN("default"), "warning namespace-guessed", .is_plain = true},
        {BOUND_IN("default"), "warning namespace-guessed", .has_errors = true},
        {BOUND_IN("default"), "", .given = "default"},
        {ACCOUNT("app", "shop") BINDING(SUBJECT("app", "shop")), ""},
        {ACCOUNT("app", UNSET), ""},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        const char *yaml = row->is_plain ? row->yaml : from_chart(arena, row->yaml);
        struct findings findings = {0};
        check_inferred_namespace(index_from(arena, yaml, row->given), row->has_errors, &findings);
        const char *summary = findings_summary(arena, &findings);
        cr_expect(text_equal(summary, row->findings), "'%s' in\n%s", summary, yaml);
    }
    arena_free(arena);
}
