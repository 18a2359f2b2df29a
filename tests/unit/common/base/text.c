#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/base/suggest.h"
#include "common/base/url_text.h"
#include "tests/unit/common/check.h"

static const char *escaped(void (*add)(struct buf *, const char *), const char *text)
{
    struct buf buf = buf_new(scratch());
    add(&buf, text);
    return buf_text(&buf);
}

Test(text, stays_text_wherever_it_goes)
{
    static const struct {
        const char *text, *terminal, *json, *url, *shell;
    } cases[] = {
        {"web-1", "web-1", "\"web-1\"", "web-1", "web-1"},
        {"", "", "\"\"", "", "''"},
        {"a b/é", "a b/é", "\"a b/é\"", "a%20b%2F%C3%A9", "'a b/é'"},
        {"$(x);'\"", "$(x);'\"", "\"$(x);'\\\"\"", "%24%28x%29%3B%27%22", "'$(x);'\\''\"'"},
        {"a\\';b", "a\\';b", "\"a\\\\';b\"", "a%5C%27%3Bb", "'a'\\\\''\\'';b'"},
        {"%self", "%self", "\"%self\"", "%25self", "'%self'"},
        {"\033[2J", "\\x1b[2J", "\"\\u001b[2J\"", "%1B%5B2J", "$'\\x1b[2J'"},
        {"a\r\n'\\", "a\\x0d\\n'\\", "\"a\\r\\n'\\\\\"", "a%0D%0A%27%5C", "$'a\\x0d\\n\\x27\\x5c'"},
        {"\xff", "\\xff", "\"\\ufffd\"", "%FF", "$'\\xff'"},
        {"\xc2\x9b", "\\xc2\\x9b", "\"\\u009b\"", "%C2%9B", "$'\\xc2\\x9b'"},
        {"\xe2\x80", "\\xe2\\x80", "\"\\ufffd\\ufffd\"", "%E2%80", "$'\\xe2\\x80'"},
        {"\xe2\x80\xa8", "\\xe2\\x80\\xa8", "\"\\u2028\"", "%E2%80%A8", "$'\\xe2\\x80\\xa8'"},
    };
    FOR_EACH_IN (row, cases) {
        expect_text(row->url, escaped(buf_add_printable, row->text), row->terminal);
        expect_text(row->url, escaped(buf_add_json_string, row->text), row->json);
        expect_text(row->url, escaped(buf_add_url_part, row->text), row->url);
        expect_text(row->url, escaped(buf_add_shell_word, row->text), row->shell);
    }
}

Test(text, a_command_quotes_only_its_arguments)
{
    expect_text("command", shell_command(scratch(), "x %s %d | y %zu", "a b", -1, (size_t)2),
                "x 'a b' -1 | y 2");
}

Test(text, base64_takes_both_alphabets_and_line_breaks)
{
    static const char *const cases[][2] = {
        {"aGk=", "hi"},  {"aGk", "hi"}, {"aG\r\nk=\n", "hi"}, {"", ""},       {"Pz8/", "???"},
        {"Pz8_", "???"}, {"YQ==", "a"}, {"a", NULL},          {"aG k", NULL}, {"YQ==YQ==", NULL},
    };
    FOR_EACH_IN (row, cases) {
        struct buf bytes;
        bool valid = base64_decode(scratch(), (*row)[0], &bytes);
        expect_text((*row)[0], valid ? buf_text(&bytes) : NULL, (*row)[1]);
    }
    expect_text("encode", base64_encode(scratch(), "h\0", 2), "aAA=");
}

Test(text, utf8_refuses_what_is_overlong_cut_or_out_of_range)
{
    static const struct {
        const char *bytes;
        int length;
    } cases[] = {{"a", 1},
                 {"é", 2},
                 {"€", 3},
                 {"😀", 4},
                 {"\xc0\x80", 0},
                 {"\x80", 0},
                 {"\xe2\x82", 0},
                 {"\xed\xa0\x80", 0},
                 {"\xf4\x90\x80\x80", 0}};
    uint32_t code;
    FOR_EACH_IN (row, cases)
        expect_number(row->bytes, (int)utf8_decode(row->bytes, strlen(row->bytes), &code),
                      row->length);
}

Test(text, suggests_only_a_near_name)
{
    static const char *const cases[][2] = {
        {"prdo", "prod"}, {"PROD", "prod"}, {"stag", "staging"}, {"stagign", "staging"},
        {"qa", NULL},     {"", NULL},       {"training", NULL},
    };
    struct strings names = strings_split(scratch(), "prod,staging,dev", ',');
    FOR_EACH_IN (row, cases)
        expect_text((*row)[0], nearest_name((*row)[0], &names), (*row)[1]);
    expect_text("long", nearest_name(repeated("x", 1000), &names), NULL);
}

Test(text, cuts_and_joins)
{
    struct strings parts = strings_split(scratch(), "b,,a,", ',');
    expect_text("split", joined(parts), "b||a|");
    expect_text("summary", strings_summary(scratch(), &parts, 1), "b and 3 more");
    expect_text("between", text_between(scratch(), "a[b]c]", "[", "]"), "b");
    expect_text("unclosed", text_between(scratch(), "a[b", "[", "]"), NULL);
    expect_text("trim", text_trim(scratch(), "\t a b\r\n"), "a b");
}

Test(text, a_number_is_the_whole_text_and_fits)
{
    static const char *const invalid[] = {
        NULL, "", " 1", "1 ", "1.0", "0x1", "9223372036854775808"};
    int64_t number = 0;
    FOR_EACH_IN (text, invalid)
        cr_expect_not(text_to_int(*text, &number), "%s", *text);
    cr_expect(text_to_int("-9223372036854775808", &number));
    cr_expect_eq(number, INT64_MIN);
}

Test(text, a_url_is_shown_without_any_part_of_its_password)
{
    static const char *const cases[][2] = {
        {"https://me@a.test:pass@b.test/f", "https://b.test/f"},
        {"https://me:pa@ss@b.test/f?token", "https://b.test/f"},
        {"https://me:pa/ss@b.test/f", "https://***@b.test/f"},
        {"https://me:p@a#ss@b.test/f", "https://***@b.test/f"},
        {"https://me:pa?ss@b.test/f", "https://***"},
        {"https://b.test/chart@1.0/f", "https://b.test/chart@1.0/f"},
        {"dir/a:b@c?.yaml", "dir/a:b@c?.yaml"},
    };
    FOR_EACH_IN (row, cases)
        expect_text((*row)[0], url_without_secrets(scratch(), (*row)[0]), (*row)[1]);
    expect_text("kustomization", url_without_password(scratch(), "https://token@b.test/r?ref=v1"),
                "https://b.test/r?ref=v1");
    expect_text("libcurl", url_for_libcurl(scratch(), "http://me@a:p@s@b/c@d"),
                "http://me%40a:p%40s@b/c@d");
}
