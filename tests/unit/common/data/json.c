#include "common/base/limits.h"
#include "tests/unit/common/check.h"

/* The value on one line, or the error. */
static const char *read_back(const char *text, const struct read_options *options)
{
    struct error err;
    const struct value *value = json_parse(scratch(), text, strlen(text), options, &err);
    return value ? json_format(scratch(), value) : text_copy(scratch(), err.message);
}

Test(json, keeps_what_it_reads)
{
    static const char *const cases[][2] = {
        {" { \"a\" : [ 1 , true , null , { } ] }\r\n", "{\"a\":[1,true,null,{}]}"},
        {"[9223372036854775807,-0.5e+10]", "[9223372036854775807,-0.5e+10]"},
        {"[\"\\u003c\\u0026\\/\\\\\"]", "[\"<&/\\\\\"]"},
        {"[\"\\ud83d\\ude00\"]", "[\"😀\"]"},
        {"[\"\\ud83d\\u0041\\ude00\"]", "[\"\xEF\xBF\xBD\x41\xEF\xBF\xBD\"]"},
        {"[\"\\ud83d!\",\"\xff\"]", "[\"\xEF\xBF\xBD!\",\"\xEF\xBF\xBD\"]"},
        {"{\"a\\u0000b\":\"\\b\"}", "{\"a\\u0000b\":\"\\u0008\"}"},
    };
    FOR_EACH_IN (row, cases)
        expect_text((*row)[0], read_back((*row)[0], NULL), (*row)[1]);
}

Test(json, refuses_what_jsmn_lets_through)
{
    static const char *const cases[] = {
        "{\"a\":1,}", "[1 2]", "[,,1]",   "{\"a\"}",    "{\"a\":}",
        "[tru]",      "[01]",  "[1.2.3]", "[\"a\nb\"]", "",
        "12",         "[1,]",  "[-]",     "{1:2}",      "[\"\\x\"]",
        "[1}",        "[1:2]", "[\"a",    "[1e]",       "{\"a\":1 \"b\":2}",
    };
    FOR_EACH_IN (text, cases)
        expect_part(*text, read_back(*text, NULL), "JSON:1:");
    expect_part("two", read_back("{}{}", NULL), "more text follows");
    struct error err;
    cr_expect_null(json_parse(scratch(), "[1]\0", 4, NULL, &err));
    cr_expect_null(json_parse(scratch(), "[1\0]", 4, NULL, &err));
}

Test(json, limits_nesting_and_values)
{
    const char *deepest =
        text_format(scratch(), "%s%s", repeated("[", MAX_NESTING), repeated("]", MAX_NESTING));
    expect_text("at the limit", read_back(deepest, NULL), deepest);
    expect_part("deep", read_back(repeated("[", 40000), NULL), "1:201: nested deeper");
    const char *wide =
        text_format(scratch(), "[%s1]", repeated(repeated("1,", 1000), MAX_VALUES / 1000));
    expect_part("wide", read_back(wide, NULL), "more than the limit");
}

Test(json, skips_a_key_in_the_items_of_its_parent)
{
    static const char *const skip[] = {"m.x", NULL};
    const char *text = "{\"m\":[{\"x\":1,\"y\":{\"x\":2}}]}";
    struct error err;
    const struct value *read =
        json_parse(scratch(), text, strlen(text), &(struct read_options){.skip = skip}, &err);
    expect_text("skip", json_format(scratch(), read), "{\"m\":[{\"y\":{\"x\":2}}]}");
    expect_text("an item has no key", value_get(read, "m")->first->key, NULL);
}

Test(json, skips_a_key_only_under_its_parent)
{
    static const char *const skip[] = {"m.x", NULL};
    expect_text("skip",
                read_back("{\"x\":1,\"m\":{\"x\":[{\"y\":\"]\"}],\"z\":2}}",
                          &(struct read_options){.skip = skip}),
                "{\"x\":1,\"m\":{\"z\":2}}");
}

Test(json, places_values_and_errors)
{
    static const char text[] = "{\"a\": 0,\n \"é\": 1, \"a\": \"x\"}";
    struct error err;
    const struct value *root =
        json_parse(scratch(), text, strlen(text), &(struct read_options){.positions = true}, &err);
    const struct span *span = value_get(root, "a")->span;
    cr_expect(span->line == 2 && span->column == 15);
    expect_text("span", text_copy_bytes(scratch(), text + span->start, span->end - span->start),
                "\"x\"");
    expect_text("error", read_back("[\n  {}\n  {}]", NULL), "JSON:3:3: expected ',' or ']'");
}
