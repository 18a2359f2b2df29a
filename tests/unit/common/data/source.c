#include "common/data/source.h"
#include "tests/unit/common/check.h"

#define BAD "\xEF\xBF\xBD" /* U+FFFD */

static const enum source_encoding byte_orders[] = {ENCODING_UTF16_LE, ENCODING_UTF16_BE};

static void add_unit(struct buf *raw, enum source_encoding order, uint16_t unit)
{
    const char bytes[] = {(char)(unit >> 8), (char)unit};
    size_t first = order == ENCODING_UTF16_BE ? 0 : 1;
    buf_add_char(raw, bytes[first]);
    buf_add_char(raw, bytes[1 - first]);
}

/* A file of a byte order mark, `units`, and then the bytes of `tail`. */
static struct buf in_utf16(enum source_encoding order, const uint16_t *units, const char *tail)
{
    struct buf raw = buf_new(scratch());
    add_unit(&raw, order, 0xFEFF);
    for (; *units; units++)
        add_unit(&raw, order, *units);
    buf_add(&raw, tail);
    return raw;
}

/* The text, or the error. */
static const char *decoded(const char *raw, size_t length)
{
    struct error err;
    const struct source *source = source_decode(scratch(), "f", raw, length, &err);
    return source ? source->text : text_copy(scratch(), err.message);
}

/* Replaces the text's "old" with "newer". */
static const struct source *edited(const char *raw, size_t length)
{
    struct error err = {""};
    const struct source *source = source_decode(scratch(), "f", raw, length, &err);
    cr_assert(source, "%s", err.message);
    struct source_edit edit = {
        .start = (size_t)(strstr(source->text, "old") - source->text),
        .length = strlen("old"),
        .text = "newer",
    };
    source = source_edited(scratch(), source, &edit, 1, &err);
    cr_assert(source, "%s", err.message);
    return source;
}

Test(source, utf16_reads_as_in_kubectl_even_when_damaged)
{
    static const struct {
        const uint16_t *units;
        const char *tail, *text;
    } cases[] = {
        {u"", "", ""},
        {u"a: é\r\nb: 😀\r\n", "", "a: é\r\nb: 😀\r\n"},
        {u"ends in €", "", "ends in €"},
        {u"\xDBFF\xDFFF", "", "\xF4\x8F\xBF\xBF"},
        {u"Ċ \xD83D é", "", "Ċ " BAD " é"},
        {u"\xDE00 é", "", BAD " é"},
        {u"\xDE00\xD83D", "", BAD BAD},
        {u"\xD83D\xD83D\xDE00", "", BAD "😀"},
        {u"# é", "\n", "# é" BAD},
        {u"\xD83D", "\n", BAD BAD},
    };
    FOR_EACH_IN (order, byte_orders) {
        FOR_EACH_IN (row, cases) {
            struct buf raw = in_utf16(*order, row->units, row->tail);
            expect_text(row->text, decoded(raw.bytes, raw.length), row->text);
        }
    }
}

Test(source, each_bad_byte_of_utf8_is_replaced)
{
    static const char *const cases[][2] = {
        {"\xEF\xBB\xBFé😀", "é😀"},
        {"caf\xE9!", "caf" BAD "!"},
        {"\xC0\x80", BAD BAD},
        {"\xED\xA0\x80", BAD BAD BAD},
    };
    FOR_EACH_IN (row, cases)
        expect_text((*row)[1], decoded((*row)[0], strlen((*row)[0])), (*row)[1]);
}

Test(source, a_nul_is_refused_with_its_line)
{
    static const char unmarked[] = "a\0:\0";
    static const char marked[] = "\xFF\xFE\n\0\0\0";
    expect_part("unmarked", decoded(unmarked, sizeof unmarked - 1), "f:1: there is a NUL byte");
    expect_part("marked", decoded(marked, sizeof marked - 1), "f:2: there is a NUL byte");
}

Test(source, an_edit_of_utf16_keeps_every_other_byte)
{
    FOR_EACH_IN (order, byte_orders) {
        struct buf before = in_utf16(*order, u"é€😀\xD83D\r\n\xDE00 old\r\n\xD83D", "\n");
        struct buf after = in_utf16(*order, u"é€😀\xD83D\r\n\xDE00 newer\r\n\xD83D", "\n");
        const struct source *source = edited(before.bytes, before.length);
        cr_assert_eq(source->raw_length, after.length);
        cr_expect_arr_eq(source->raw, after.bytes, after.length);
    }
}

Test(source, an_edit_of_utf8_keeps_every_other_byte)
{
    static const char before[] = "\xEF\xBB\xBF\xE9é😀\r\nold\xFF";
    expect_text("raw", edited(before, strlen(before))->raw, "\xEF\xBB\xBF\xE9é😀\r\nnewer\xFF");
}
