/*
 * Makes a string that a schema's `pattern` accepts. It takes the first alternative that gives any
 * text, the most ordinary member of each class, and the fewest repeats. The server has compiled the
 * pattern already, so a malformed pattern need not give a match; it only must not crash.
 */
#include "cmd/crdwait/model/regex_example.h"

#include "common/base/buf.h"
#include "common/base/text.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_EXAMPLE = 4096,
    DEEPEST_GROUP = 100,
    ASCII = 128
};

struct walk {
    struct arena *arena;
    const char *at;
    size_t spare; /* characters still to be gained from optional repeats */
    unsigned depth;
};

struct set {
    bool has[ASCII];
};

struct repeat {
    size_t fewest, most;
};

static int is_word_character(int c)
{
    return isalnum(c) || c == '_';
}

static void add_class(struct set *set, int (*test)(int), bool negated)
{
    for (int c = 1; c < ASCII; c++) {
        bool is_member = test(c) != 0;
        if (is_member != negated)
            set->has[c] = true;
    }
}

static void add_named_class(struct set *set, const char *name)
{
    static const struct {
        const char *name;
        int (*test)(int);
    } classes[] = {
        {"alnum", isalnum}, {"alpha", isalpha},   {"digit", isdigit},
        {"lower", islower}, {"upper", isupper},   {"space", isspace},
        {"punct", ispunct}, {"xdigit", isxdigit}, {"word", is_word_character},
        {"Lu", isupper},    {"Ll", islower},      {"L", isalpha},
        {"N", isdigit},     {"P", ispunct},       {"Z", isspace},
        {"", isprint},
    };
    FOR_EACH_IN (row, classes) {
        if (text_starts_with(name, row->name)) {
            add_class(set, row->test, false);
            return;
        }
    }
}

/* Moves on by one character, but never past the end. */
static void advance(struct walk *walk)
{
    if (*walk->at)
        walk->at++;
}

/* Moves past `c` if it comes next, and returns whether it did. */
static bool take(struct walk *walk, char c)
{
    if (*walk->at != c)
        return false;
    walk->at++;
    return true;
}

static void skip_past(struct walk *walk, const char *end)
{
    walk->at += strcspn(walk->at, end);
    advance(walk);
}

/* Reads the name after \p or \P. Any printable character stands in for a negated class. */
static void read_unicode_class(struct walk *walk, struct set *set, bool negated)
{
    bool has_braces = take(walk, '{');
    add_named_class(set, negated ? "" : walk->at);
    if (has_braces)
        skip_past(walk, "}");
    else
        advance(walk);
}

/* Reads the two digits after \x. Without them, the x stands for itself. */
static int read_hex_escape(struct walk *walk)
{
    if (!isxdigit((unsigned char)walk->at[0]) || !walk->at[1])
        return 'x';
    const char digits[] = {walk->at[0], walk->at[1], '\0'};
    walk->at += 2;
    return (int)strtol(digits, NULL, 16);
}

/* Reads what follows a backslash. Returns its character, or 0 for a class or an anchor. */
static int read_escape(struct walk *walk, struct set *set)
{
    int letter = (unsigned char)*walk->at;
    advance(walk);
    switch (letter) {
    case 'd':
    case 'D':
        add_class(set, isdigit, isupper(letter));
        return 0;
    case 'w':
    case 'W':
        add_class(set, is_word_character, isupper(letter));
        return 0;
    case 's':
    case 'S':
        add_class(set, isspace, isupper(letter));
        return 0;
    case 'p':
    case 'P':
        read_unicode_class(walk, set, isupper(letter));
        return 0;
    case 'b':
    case 'B':
    case 'A':
    case 'z':
        return 0;
    case 'x':
        return read_hex_escape(walk);
    case 'n':
        return '\n';
    case 't':
        return '\t';
    case 'r':
        return '\r';
    default:
        return letter;
    }
}

static int read_member(struct walk *walk, struct set *set)
{
    if (text_starts_with(walk->at, "[:") && text_contains(walk->at, ":]")) {
        add_named_class(set, walk->at + 2);
        skip_past(walk, "]");
        return 0;
    }
    int c = (unsigned char)*walk->at++;
    return c == '\\' ? read_escape(walk, set) : c;
}

/* A dash that ends the class is a member of it. */
static bool is_range_dash(const char *at)
{
    return at[0] == '-' && at[1] && at[1] != ']';
}

static void read_range(struct walk *walk, struct set *set)
{
    int low = read_member(walk, set);
    if (!low)
        return;
    int high = low;
    if (is_range_dash(walk->at)) {
        walk->at++;
        high = read_member(walk, set);
    }
    for (int c = low; c <= high && c < ASCII; c++)
        set->has[c] = true;
}

static void read_class(struct walk *walk, struct set *set)
{
    bool negated = take(walk, '^');
    /* A bracket that comes first is a member, and does not end the class. */
    if (*walk->at == ']')
        read_range(walk, set);
    while (*walk->at && *walk->at != ']')
        read_range(walk, set);
    take(walk, ']');
    if (negated)
        for (int c = 1; c < ASCII; c++)
            set->has[c] = !set->has[c];
}

static const char *pick(struct arena *arena, const struct set *set)
{
    for (const char *c = "a1Abcdefghijklmnopqrstuvwxyz023456789"; *c; c++)
        if (set->has[(int)*c])
            return text_copy_bytes(arena, c, 1);
    for (int step = 0; step < ASCII; step++) {
        int c = ('!' + step) % ASCII;
        if (set->has[c])
            return text_format(arena, "%c", c);
    }
    return "";
}

static const char *read_alternatives(struct walk *walk);

static const char *read_group(struct walk *walk)
{
    if (*walk->at == '?') { /* flags, a name, or just "?:" */
        walk->at += strcspn(walk->at, ":>)");
        if (*walk->at != ')')
            advance(walk);
    }
    walk->depth++;
    if (walk->depth > DEEPEST_GROUP)
        walk->at += strlen(walk->at);
    const char *text = read_alternatives(walk);
    walk->depth--;
    take(walk, ')');
    return text;
}

static const char *read_atom(struct walk *walk)
{
    struct set set = {0};
    const char *start = walk->at++;
    switch (*start) {
    case '^':
    case '$':
        return "";
    case '.':
        return "a";
    case '(':
        return read_group(walk);
    case '[':
        read_class(walk, &set);
        return pick(walk->arena, &set);
    case '\\': {
        int literal = read_escape(walk, &set);
        return literal ? text_format(walk->arena, "%c", literal) : pick(walk->arena, &set);
    }
    default:
        while (((unsigned char)*walk->at & 0xC0) == 0x80)
            walk->at++;
        return text_copy_bytes(walk->arena, start, (size_t)(walk->at - start));
    }
}

/* Reads {n}, {n,} or {n,m}. */
static struct repeat read_counted_repeat(struct walk *walk)
{
    char *end;
    size_t fewest = strtoul(walk->at + 1, &end, 10);
    size_t most = fewest;
    if (text_starts_with(end, ",}"))
        most = LONGEST_EXAMPLE;
    else if (*end == ',')
        most = strtoul(end + 1, NULL, 10);
    skip_past(walk, "}");
    return (struct repeat){.fewest = fewest, .most = most};
}

static struct repeat read_repeat(struct walk *walk)
{
    struct repeat repeat;
    if (take(walk, '*'))
        repeat = (struct repeat){.fewest = 0, .most = LONGEST_EXAMPLE};
    else if (take(walk, '+'))
        repeat = (struct repeat){.fewest = 1, .most = LONGEST_EXAMPLE};
    else if (take(walk, '?'))
        repeat = (struct repeat){.fewest = 0, .most = 1};
    else if (*walk->at == '{' && isdigit((unsigned char)walk->at[1]))
        repeat = read_counted_repeat(walk);
    else
        return (struct repeat){.fewest = 1, .most = 1};
    take(walk, '?'); /* A lazy repeat matches the same strings. */
    return repeat;
}

/* Adds the copies that are required, and then optional ones while the example is too short. */
static void add_repeated(struct walk *walk, struct buf *text, const char *atom,
                         struct repeat repeat)
{
    size_t length = strlen(atom);
    if (!length)
        return;
    for (size_t i = 0; i < repeat.most && !text->overflowed; i++) {
        bool is_optional = i >= repeat.fewest;
        if (is_optional && !walk->spare)
            return;
        buf_add(text, atom);
        if (is_optional)
            walk->spare -= MIN(walk->spare, length);
    }
}

static const char *read_sequence(struct walk *walk)
{
    struct buf text = buf_with_limit(walk->arena, LONGEST_EXAMPLE);
    while (*walk->at && *walk->at != '|' && *walk->at != ')') {
        size_t spare = walk->spare;
        const char *atom = read_atom(walk);
        struct repeat repeat = read_repeat(walk);
        /* The length that an optional atom gained inside counts only once the atom is used. */
        if (!repeat.fewest)
            walk->spare = spare;
        add_repeated(walk, &text, atom, repeat);
    }
    return buf_text(&text);
}

static const char *read_alternatives(struct walk *walk)
{
    const char *text = read_sequence(walk);
    while (*walk->at == '|') {
        size_t spare = walk->spare;
        walk->at++;
        const char *other = read_sequence(walk);
        if (*text)
            walk->spare = spare;
        text = text_or(text, other);
    }
    return text;
}

const char *regex_example(struct arena *arena, const char *pattern, size_t min_length)
{
    const char *shortest = read_alternatives(&(struct walk){.arena = arena, .at = pattern});
    if (strlen(shortest) >= min_length)
        return shortest;
    size_t lacking = MIN(min_length - strlen(shortest), LONGEST_EXAMPLE);
    return read_alternatives(&(struct walk){.arena = arena, .at = pattern, .spare = lacking});
}
