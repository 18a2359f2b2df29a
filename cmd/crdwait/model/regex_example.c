/*
 * Takes the first alternative that gives any text, the most ordinary member of each class, and the
 * fewest repeats. The server has compiled the pattern, so one that is malformed only has to be
 * survived.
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

static int is_word_character(int c)
{
    return isalnum(c) || c == '_';
}

static void add_class(struct set *set, int (*test)(int), bool negated)
{
    for (int c = 1; c < ASCII; c++)
        set->has[c] |= (test(c) != 0) != negated;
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

static void skip_past(struct walk *walk, const char *end)
{
    walk->at += strcspn(walk->at, end);
    walk->at += *walk->at != '\0';
}

/* After a backslash. Returns the character that it stands for, or 0 after adding a class. */
static int read_escape(struct walk *walk, struct set *set)
{
    int letter = (unsigned char)*walk->at;
    walk->at += letter != 0;
    if (letter && strchr("dDwWsS", letter)) {
        add_class(set,
                  tolower(letter) == 'd'   ? isdigit
                  : tolower(letter) == 'w' ? is_word_character
                                           : isspace,
                  isupper(letter));
    } else if (letter == 'p' || letter == 'P') {
        bool braces = *walk->at == '{';
        add_named_class(set, letter == 'p' ? walk->at + braces : "");
        if (braces)
            skip_past(walk, "}");
        else
            walk->at += *walk->at != '\0';
    } else if (letter == 'x' && isxdigit((unsigned char)walk->at[0]) && walk->at[1]) {
        walk->at += 2;
        return (int)strtol((const char[]){walk->at[-2], walk->at[-1], '\0'}, NULL, 16);
    } else if (letter && !strchr("bBAz", letter)) {
        return letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'r' ? '\r' : letter;
    }
    return 0;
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

static void read_class(struct walk *walk, struct set *set)
{
    bool negated = *walk->at == '^';
    walk->at += negated;
    for (bool first = true; *walk->at && (first || *walk->at != ']'); first = false) {
        int low = read_member(walk, set), high = low;
        if (low && walk->at[0] == '-' && walk->at[1] && walk->at[1] != ']') {
            walk->at++;
            high = read_member(walk, set);
        }
        for (int c = low; c && c <= high && c < ASCII; c++)
            set->has[c] = true;
    }
    walk->at += *walk->at == ']';
    for (int c = 1; negated && c < ASCII; c++)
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
        walk->at += *walk->at && *walk->at != ')';
    }
    if (++walk->depth > DEEPEST_GROUP)
        walk->at += strlen(walk->at);
    const char *text = read_alternatives(walk);
    walk->depth--;
    walk->at += *walk->at == ')';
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

static void read_repeat(struct walk *walk, size_t *fewest, size_t *most)
{
    *fewest = *most = 1;
    if (*walk->at && strchr("*+?", *walk->at)) {
        *fewest = *walk->at == '+';
        *most = *walk->at++ == '?' ? 1 : LONGEST_EXAMPLE;
    } else if (*walk->at == '{' && isdigit((unsigned char)walk->at[1])) {
        char *end;
        *fewest = *most = strtoul(walk->at + 1, &end, 10);
        if (*end == ',')
            *most = end[1] == '}' ? LONGEST_EXAMPLE : strtoul(end + 1, NULL, 10);
        skip_past(walk, "}");
    } else {
        return;
    }
    walk->at += *walk->at == '?';
}

static const char *read_sequence(struct walk *walk)
{
    struct buf text = buf_with_limit(walk->arena, LONGEST_EXAMPLE);
    while (*walk->at && *walk->at != '|' && *walk->at != ')') {
        size_t spare = walk->spare, fewest, most;
        const char *atom = read_atom(walk);
        size_t length = strlen(atom);
        read_repeat(walk, &fewest, &most);
        if (!fewest) /* what the atom gained inside counts only if it is used */
            walk->spare = spare;
        for (size_t i = 0; length && i < most && !text.overflowed && (i < fewest || walk->spare);
             i++) {
            buf_add(&text, atom);
            if (i >= fewest)
                walk->spare -= MIN(walk->spare, length);
        }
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
    const char *shortest = read_alternatives(&(struct walk){arena, pattern});
    if (strlen(shortest) >= min_length)
        return shortest;
    return read_alternatives(
        &(struct walk){arena, pattern, MIN(min_length - strlen(shortest), LONGEST_EXAMPLE)});
}
