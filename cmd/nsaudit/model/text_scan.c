#include "cmd/nsaudit/model/text_scan.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define LABEL_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

struct scan {
    struct arena *arena;
    const char *text;
    bool expects_host; /* of the next word */
    struct range key;  /* the last word, which the next may be the value of */
    struct mentions found;
};

static bool is_word_character(char c)
{
    if (isalnum((unsigned char)c))
        return true;
    return c == '-' || c == '_' || c == '.';
}

static bool is_among(char c, const char *characters)
{
    return c && strchr(characters, c);
}

static bool is_label(const struct scan *scan, struct range part)
{
    const char *start = scan->text + part.start;
    if (!part.length || strspn(start, LABEL_CHARACTERS) < part.length)
        return false;
    return start[0] != '-' && start[part.length - 1] != '-';
}

/* The character before `at`; NUL at the start of the text. */
static char character_before(const struct scan *scan, size_t at)
{
    if (at == 0)
        return '\0';
    return scan->text[at - 1];
}

static size_t end_of(struct range part)
{
    return part.start + part.length;
}

/* As in "$name", "${PREFIX}name", "$(PREFIX)name" and "%sname". */
static bool follows_variable(const struct scan *scan, size_t at)
{
    return is_among(character_before(scan, at), "$})%*");
}

static bool precedes_variable(const struct scan *scan, size_t at)
{
    char c = scan->text[at];
    return is_among(c, "${%*_") || isupper((unsigned char)c);
}

static struct range part_at(const struct scan *scan, size_t at, size_t end)
{
    const char *dot = memchr(scan->text + at, '.', end - at);
    return (struct range){at, dot ? (size_t)(dot - scan->text) - at : end - at};
}

static void add_host(struct scan *scan, enum mention_type type, struct range word,
                     struct range name, struct range namespace)
{
    struct mention mention = {.type = type, .phrase = word, .namespace = namespace, .name = name};
    VEC_ADD(scan->arena, &scan->found, mention);
}

/* Returns whether the word has ".svc" in it, even if a variable hides which Service it names. */
static bool find_host(struct scan *scan, struct range word)
{
    struct range name = {0};
    struct range namespace = {0};
    size_t at = word.start;
    for (size_t parts = 0; at < end_of(word); parts++) {
        struct range part = part_at(scan, at, end_of(word));
        bool is_svc = part.length == strlen("svc") && text_starts_with(scan->text + at, "svc");
        if (parts >= 2 && is_svc) {
            bool has_name = is_label(scan, name) && !follows_variable(scan, name.start);
            /* An unset chart value leaves an empty namespace, which is worth reporting. */
            bool has_namespace = !namespace.length || is_label(scan, namespace);
            if (has_name && has_namespace)
                add_host(scan, MENTION_HOST, word, name, namespace);
            return true;
        }
        name = namespace;
        namespace = part;
        at = end_of(part) + 1;
    }
    return false;
}

/* As the name of a StatefulSet's pod does: "db-0". */
static bool ends_in_ordinal(const struct scan *scan, struct range part)
{
    const char *end = scan->text + end_of(part);
    return part.length > 2 && end[-2] == '-' && isdigit((unsigned char)end[-1]);
}

/* After "://", or between "user@" and "/". */
static bool is_in_url(const struct scan *scan, struct range word)
{
    if (word.start < strlen("://"))
        return false;
    const char *start = scan->text + word.start;
    if (text_starts_with(start - strlen("://"), "://"))
        return true;
    return start[-1] == '@' && start[word.length] == '/';
}

static bool stands_where_host_does(const struct scan *scan, struct range word)
{
    const char *after = scan->text + end_of(word);
    if (*after == '@')
        return false;
    if (is_in_url(scan, word))
        return true;
    if (character_before(scan, word.start) == '/')
        return false;
    bool has_port = *after == ':' && isdigit((unsigned char)after[1]);
    if (has_port)
        return true;
    bool ends_value = !*after || is_among(*after, ",; \r\n\"']");
    return scan->expects_host && ends_value;
}

static void find_short_host(struct scan *scan, struct range word)
{
    struct range name = part_at(scan, word.start, end_of(word));
    if (name.length == word.length)
        return;
    /* In "db-0.db.shop", the Service is the second part. */
    struct range second = part_at(scan, end_of(name) + 1, end_of(word));
    if (end_of(second) < end_of(word) && ends_in_ordinal(scan, name))
        name = second;
    struct range namespace = {end_of(name) + 1, end_of(word) - end_of(name) - 1};

    if (!stands_where_host_does(scan, word))
        return;
    if (follows_variable(scan, word.start) || precedes_variable(scan, end_of(word)))
        return;
    if (is_label(scan, name) && is_label(scan, namespace))
        add_host(scan, MENTION_SHORT_HOST, word, name, namespace);
}

/* `middle` stands between the namespace and the name, and is NULL if no name follows. */
static void find_account(struct scan *scan, size_t at, const char *prefix, const char *middle)
{
    if (!text_starts_with(scan->text + at, prefix))
        return;
    size_t start = at + strlen(prefix);
    struct mention mention = {.type = MENTION_ACCOUNTS,
                              .namespace = {start, strspn(scan->text + start, LABEL_CHARACTERS)}};
    size_t end = end_of(mention.namespace);
    if (middle) {
        if (!text_starts_with(scan->text + end, middle))
            return;
        end += strlen(middle);
        mention.type = MENTION_ACCOUNT;
        mention.name = (struct range){end, strspn(scan->text + end, LABEL_CHARACTERS ".")};
        end = end_of(mention.name);
    }
    mention.phrase = (struct range){at, end - at};
    if (isalnum((unsigned char)scan->text[end - 1]) && !precedes_variable(scan, end))
        VEC_ADD(scan->arena, &scan->found, mention);
}

/* After "key=", "key: " and "--key ", or first in the text; not after a word of prose or a host. */
static bool is_value_of_key(const struct scan *scan, struct range word)
{
    const char *gap = scan->text + end_of(scan->key);
    size_t length = word.start - end_of(scan->key);
    if (strspn(gap, "=:[ \"'") != length)
        return false;
    if (!scan->key.length || scan->text[scan->key.start] == '-')
        return true;
    if (memchr(gap, '=', length))
        return true;
    /* A colon with no space, as in "host:80/path", follows no key. */
    return length > 1 && memchr(gap, ':', length);
}

static void find_path(struct scan *scan, struct range word)
{
    const char *text = scan->text;
    size_t slash = end_of(word);
    if (text[slash] != '/' || !is_label(scan, word) || !is_value_of_key(scan, word))
        return;
    struct range name = {slash + 1, strspn(text + slash + 1, LABEL_CHARACTERS ".")};
    char after = text[end_of(name)];
    bool ends_value = !after || is_among(after, ":,;] \r\n\"'");
    if (!name.length || !ends_value)
        return;
    struct mention mention = {
        .type = MENTION_PATH,
        .phrase = {word.start, end_of(name) - word.start},
        .namespace = word,
        .name = name,
        .key = scan->key,
    };
    VEC_ADD(scan->arena, &scan->found, mention);
}

bool key_takes_host(const char *key, size_t length)
{
    static const char *const endings[] = {"host",      "hosts",     "hostname", "address",
                                          "addresses", "addr",      "server",   "servers",
                                          "endpoint",  "endpoints", "svc",      "dns-names"};
    FOR_EACH_IN (ending, endings) {
        size_t wanted = strlen(*ending);
        if (length >= wanted && strncasecmp(key + length - wanted, *ending, wanted) == 0)
            return true;
    }
    return false;
}

static bool is_network_tool(const char *word)
{
    static const char *const tools[] = {"curl ", "dig ", "nc ", "nslookup ", "ping ", "wget "};
    FOR_EACH_IN (tool, tools)
        if (text_starts_with(word, *tool))
            return true;
    return false;
}

/* After "host: ", "DB_HOST=", "--host " and "nc -z ", and along a list that follows one of them. */
static bool precedes_host(const struct scan *scan, struct range word)
{
    const char *start = scan->text + word.start;
    const char *after = start + word.length;
    if (is_among(*after, "\"'"))
        after++;
    if (*after == ',')
        return scan->expects_host;
    if (is_network_tool(start))
        return true;
    bool is_flag = *start == '-' && *after == ' ';
    if (is_flag && is_network_tool(scan->text + scan->key.start))
        return true;
    if (*after == ' ')
        after++;
    bool is_key = is_flag || is_among(*after, ":=");
    return is_key && key_takes_host(start, word.length);
}

static bool starts_comment(const struct scan *scan, size_t at, bool starts_line)
{
    const char *here = scan->text + at;
    if (starts_line)
        return *here == '#' || *here == ';' || text_starts_with(here, "//");
    return *here == '#' && here[-1] == ' ' && here[1] == ' ';
}

static void scan_word(struct scan *scan, struct range word)
{
    if (!find_host(scan, word))
        find_short_host(scan, word);
    find_account(scan, word.start, "system:serviceaccount:", ":");
    find_account(scan, word.start, "system:serviceaccounts:", NULL);
    find_account(scan, word.start, "ns/", "/sa/");
    find_path(scan, word);
    scan->expects_host = precedes_host(scan, word);
    scan->key = word;
}

struct mentions mentions_find(struct arena *arena, const char *text, bool is_host)
{
    struct scan scan = {.arena = arena, .text = text, .expects_host = is_host};
    bool starts_line = true;
    for (size_t at = 0; text[at];) {
        struct range word = {at, 0};
        while (is_word_character(text[end_of(word)]))
            word.length++;
        if (word.length) {
            scan_word(&scan, word);
            starts_line = false;
            at += word.length;
        } else if (starts_comment(&scan, at, starts_line)) {
            at += strcspn(text + at, "\n");
        } else {
            if (text[at] == '\n')
                starts_line = true;
            else if (!is_among(text[at], " \t"))
                starts_line = false;
            /* The letter of an escape such as \n is no part of the next word. */
            if (text[at] == '\\' && is_among(text[at + 1], "nrt"))
                at++;
            at++;
        }
    }
    return scan.found;
}
