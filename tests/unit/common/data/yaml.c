#include "tests/unit/common/check.h"

static const char *as_json(const char *text, const char *const *skip)
{
    struct error err;
    const struct value *value = read_yaml(text, skip, &err);
    return value ? json_format(scratch(), value) : text_copy(scratch(), err.message);
}

Test(yaml, reads_as_kubectl_does)
{
    static const char *const cases[][2] = {
        {"[y, Yes, ON, true, n, No, OFF, False]", "[true,true,true,true,false,false,false,false]"},
        {"[oN, tRue, 'yes', !!str no]", "[\"oN\",\"tRue\",\"yes\",\"no\"]"},
        {"[~, null, Null, NULL, nULL, '']", "[null,null,null,null,\"nULL\",\"\"]"},
        {"[010, 0o10, 08, 0x1f, 0b11, -0x1F]", "[8,8,8,31,3,-31]"},
        {"[1_000, 1e3, 1.0, +1, .5, 0.1, -0]", "[1000,1000,1,1,0.5,0.1,0]"},
        {"[9223372036854775807, 18446744073709551615]",
         "[9223372036854775807,18446744073709551615]"},
        {"- 1:30\n- 2001-01-01\n- =\n- 1.2.3\n- 12e3456",
         "[\"1:30\",\"2001-01-01\",\"=\",\"1.2.3\",\"12e3456\"]"},
        {"[!!binary aGk=, !!int '1', \"a\\0b\"]", "[\"hi\",1,\"a\\u0000b\"]"},
        {"{on: a, 1: b}", "{\"true\":\"a\",\"1\":\"b\"}"},
        {"{a: {b: 1}, a: {c: 2}}", "{\"a\":{\"c\":2}}"},
        {"[&p {a: 1}, &q {a: 2, b: 2}, {<<: [*p, *q]}]",
         "[{\"a\":1},{\"a\":2,\"b\":2},{\"a\":1,\"b\":2}]"},
        {"{a: 0, <<: {a: 1, b: 1}, b: 2}", "{\"a\":1,\"b\":2}"},
        {"{'<<': {a: 1}}", "{\"<<\":{\"a\":1}}"},
        {"a: |\r\n  x\r\n  y\r\nb:\r\n", "{\"a\":\"x\\ny\\n\",\"b\":null}"},
        {"# nothing", "null"},
    };
    FOR_EACH_IN (row, cases)
        expect_text((*row)[0], as_json((*row)[0], NULL), (*row)[1]);
}

Test(yaml, says_where_and_why_it_refuses)
{
    static const char *const cases[][2] = {
        {"a: .inf", "f:1:4: infinity"},
        {"a: *x", "f:1:4: an alias has no anchor"},
        {"&x [*x]", "f:1:5: an alias refers to the node that holds it"},
        {"```yaml\na: 1", "remove the Markdown fence"},
        {"// note\n{\n\"a\": 1}", "only '#' starts a comment"},
        {"a:\n\tb: 1", "indent with spaces"},
        {"k: 1\nl:\xC2\xA0m\nn: 1", "no-break space"},
        {"<<: 1", "'<<' takes a mapping"},
        {"a: 1\n\tb: 2", "f:2:1: invalid YAML"},
        {"a: 1\nb: \001", "f:2:4: invalid YAML: control characters"},
        {"a: 1\nb: {{ .Values.b }}",
         "f:2:5: a key must be a string; this looks like an unrendered Helm"},
        {"{{- if .Values.a }}\na: 1", "unrendered Helm template"},
    };
    FOR_EACH_IN (row, cases)
        expect_part((*row)[0], as_json((*row)[0], NULL), (*row)[1]);
}

Test(yaml, limits_nesting_and_aliases)
{
    expect_part("deep", as_json(repeated("[", 40000), NULL), "f:1:201: nested deeper");
    struct buf bomb = buf_new(scratch());
    buf_format(&bomb, "- &a0 %s\n", repeated("x", 1000));
    for (int level = 1; level < 40; level++)
        buf_format(&bomb, "- &a%d [*a%d, *a%d]\n", level, level - 1, level - 1);
    expect_part("bomb", as_json(buf_text(&bomb), NULL), "aliases expand past the limit");
}

Test(yaml, an_anchor_in_a_skipped_subtree_still_serves)
{
    static const char *const skip[] = {"m.x", NULL};
    expect_text("skip", as_json("{m: {x: [&a [1], 2], z: *a}}", skip), "{\"m\":{\"z\":[1]}}");
}

Test(yaml, a_span_counts_bytes_and_a_column_characters)
{
    static const char text[] = "# 😀\r\né: 'x'\r\n";
    const struct span *span = value_get(from_yaml(text), "é")->span;
    cr_expect(span->line == 2 && span->column == 4 && span->style == STYLE_SINGLE_QUOTED);
    expect_text("span", text_copy_bytes(scratch(), text + span->start, span->end - span->start),
                "'x'");
}

Test(yaml, a_span_is_exact_wherever_a_wide_character_stands_in_a_long_run)
{
    for (size_t before = 0; before < 40; before++) {
        const char *text = text_format(scratch(), "a: b%sé%s\nc: 'x'\n", repeated("b", before),
                                       repeated("b", 40 - before));
        const struct span *span = value_get(from_yaml(text), "c")->span;
        expect_text(text, text_copy_bytes(scratch(), text + span->start, span->end - span->start),
                    "'x'");
    }
}
