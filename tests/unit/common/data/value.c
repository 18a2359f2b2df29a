#include "common/data/quantity.h"
#include "tests/unit/common/check.h"

Test(value, what_is_missing_or_of_another_type_is_absent)
{
    const struct value *root = from_yaml("{a: {b: 7, c: ~, d: 'true'}, list: [{k: x}, s]}");
    expect_number("int", value_int(root, "a.b", -1), 7);
    expect_number("below a scalar", value_int(root, "a.b.c", -1), -1);
    cr_expect(!value_at(root, "a.c") && !value_at(root, "list.k") && !value_at(NULL, "a"));
    cr_expect_not(value_is_true(root, "a.d"));
    cr_expect(value_find(value_get(root, "list"), "k", "x"));
    expect_text("strings", joined(value_strings(scratch(), root, "list")), "s");
}

Test(value, edits_keep_the_order_of_members)
{
    struct value *root = from_yaml("{a: 1, b: 2, c: 3}");
    value_put_text(scratch(), value_ensure(scratch(), root, "a.x"), "k", "v");
    value_remove(root, "c");
    value_put_bool(scratch(), root, "d", true);
    value_put_text(scratch(), root, "e", NULL);
    expect_text("edited", json_format(scratch(), root),
                "{\"a\":{\"x\":{\"k\":\"v\"}},\"b\":2,\"d\":true}");
    cr_expect_eq(value_count(root), 3);
}

Test(value, differences_name_their_paths)
{
    static const char *const cases[][3] = {
        {"{a: 1, b: 2}", "{b: 2.0, a: 1, c: ~}", ""},
        {"{a: 1}", "{a: '1', b: 2}", "a|b"},
        {"{a: [{b: 1}, 2]}", "{a: [{b: 2}]}", "a[0].b|a[1]"},
        {"{a: 9007199254740993}", "{a: 9007199254740992}", "a"},
    };
    FOR_EACH_IN (row, cases) {
        struct strings paths = {0};
        value_differences(scratch(), from_yaml((*row)[0]), from_yaml((*row)[1]), 9, &paths);
        expect_text((*row)[0], joined(paths), (*row)[2]);
    }
}

Test(quantity, reads_thousandths_and_rounds_up)
{
    static const struct {
        const char *text;
        int64_t thousandths;
    } cases[] = {
        {"250m", 250},
        {"1.5", 1500},
        {".5", 500},
        {"1.", 1000},
        {"+1k", 1000000},
        {"-1", -1000},
        {"1Ki", 1024000},
        {"1.5Gi", 1610612736000},
        {"1e3", 1000000},
        {"1E-2", 10},
        {"1n", 1},
        {"1001u", 2},
        {"0e999", 0},
        {"1e-99999", 1},
        {"1E", INT64_MAX},
        {"100Ei", INT64_MAX},
        {"1.0000000000000000000000001", 1001},
    };
    static const char *const invalid[] = {NULL,   "",   "1K",    "1ki", "Mi",
                                          "1 Mi", "1e", "1.2.3", "1GB"};
    int64_t got = 0;
    FOR_EACH_IN (row, cases)
        expect_number(row->text, quantity_parse(row->text, &got) ? got : -1, row->thousandths);
    FOR_EACH_IN (text, invalid)
        cr_expect_not(quantity_parse(*text, &got), "%s", *text);
}

Test(quantity, adds_without_overflow_and_writes)
{
    expect_number("sum", quantity_add(INT64_MAX, 1), INT64_MAX);
    expect_text("cpu", quantity_format(scratch(), 1500), "1500m");
    expect_text("bytes", quantity_format_bytes(scratch(), 1610612736000), "1.5Gi");
}
