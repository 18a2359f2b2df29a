#include "cmd/nsaudit/judge/ignore.h"

#include "cmd/nsaudit/model/codes.h"

#include <criterion/criterion.h>
#include <string.h>

#define ENTRY(fields) "version: 1\nignore:\n- {" fields "}\n"
#define ACCEPTS(fields) ENTRY("code: wrong-namespace, reason: why, " fields)

static bool parse(struct arena *arena, const char *text, struct ignore_list *list,
                  struct error *err)
{
    return ignore_parse(arena, source_decode(arena, "ignore", text, strlen(text), err), list, err);
}

Test(ignore, entries_match_by_code_and_object)
{
    static const struct {
        const char *text;
        bool matches;
    } cases[] = {
        {ACCEPTS("kind: RoleBinding, name: web-reader"), true},
        {ACCEPTS("kind: rolebinding, name: '*-re*r', namespace: shop"), true},
        {ACCEPTS("kind: '*', name: '*', field: 'subjects[0].namespace'"), true},
        {ACCEPTS("kind: RoleBinding, name: web"), false},
        {ACCEPTS("kind: Role, name: '*'"), false},
        {ACCEPTS("kind: '*', name: '*', namespace: blog"), false},
        {ACCEPTS("kind: '*', name: '*', field: 'subjects[1]*'"), false},
        {ENTRY("code: empty-namespace, reason: why, kind: '*', name: '*'"), false},
        {"version: 1\n", false},
    };
    struct finding finding = {
        .type = &WRONG_NAMESPACE,
        .object = {.kind = "RoleBinding", .namespace = "shop", .name = "web-reader"},
        .field = "subjects[0].namespace",
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct ignore_list list = {0};
        struct error err;
        cr_assert(parse(arena, row->text, &list, &err), "%s", err.message);
        cr_expect_eq(ignore_match(&list, &finding) != NULL, row->matches, "%s", row->text);
    }
    arena_free(arena);
}

Test(ignore, a_bad_file_is_refused_with_its_line)
{
    static const struct {
        const char *text, *message;
    } cases[] = {
        {"", "starts with 'version: 1'"},
        {"version: 2\nrules: []\n", "ignore:1:10: this nsaudit reads only version 1"},
        {"version: 1\nignore: {}\n", "ignore:2:9: 'ignore' must be a list"},
        {"version: 1\n---\nversion: 1\n", "one YAML document"},
        {ENTRY("code: wrong-namespace, kind: A, name: a"),
         "ignore:3:3: this entry has no 'reason'"},
        {ACCEPTS("kind: A, name: a, namspace: b"), "did you mean 'namespace'"},
        {ACCEPTS("kind: A, name: a, namespace: [b]"), "'namespace' must be text"},
        {ENTRY("code: wrong-namspace, reason: why, kind: A, name: a"),
         "did you mean 'wrong-namespace'"},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct error err;
        cr_assert_not(parse(arena, row->text, &(struct ignore_list){0}, &err), "%s", row->text);
        cr_expect(text_contains(err.message, row->message), "%s", err.message);
    }
    arena_free(arena);
}
