#include "cmd/nsaudit/model/text_scan.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define LABEL_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

struct scan {
    struct arena *arena;
    const char *text;
    bool expects_host;  /* of the next word */
    struct stretch key; /* the last word, which the next may be the value of */
    struct mentions found;
};

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '-' || c == '_' || c == '.';
}

static bool is_among(char c, const char *characters)
{
    return c && strchr(characters, c);
}

static bool is_label(const struct scan *scan, struct stretch part)
{
    const char *start = scan->text + part.start;
    return part.length && strspn(start, LABEL_CHARACTERS) >= part.length && *start != '-' &&
           start[part.length - 1] != '-';
}

static size_t end_of(struct stretch part)
{
    return part.start + part.length;
}

/* As in "$name", "${PREFIX}name", "$(PREFIX)name" and "%sname". */
static bool follows_variable(const struct scan *scan, size_t at)
{
    return at && is_among(scan->text[at - 1], "$})%*");
}

static bool precedes_variable(const struct scan *scan, size_t at)
{
    char c = scan->text[at];
    return is_among(c, "${%*_") || isupper((unsigned char)c);
}

static struct stretch part_at(const struct scan *scan, size_t at, size_t end)
{
    const char *dot = memchr(scan->text + at, '.', end - at);
    return (struct stretch){at, dot ? (size_t)(dot - scan->text) - at : end - at};
}

static bool find_host(struct scan *scan, struct stretch word)
{
    struct stretch name = {0}, namespace = {0};
    for (size_t at = word.start, parts = 0; at < end_of(word); parts++) {
        struct stretch part = part_at(scan, at, end_of(word));
        if (parts >= 2 && part.length == 3 && text_starts_with(scan->text + at, "svc")) {
            if (is_label(scan, name) && !follows_variable(scan, name.start) &&
                (!namespace.length || is_label(scan, namespace)))
                VEC_ADD(scan->arena, &scan->found,
                        (struct mention){MENTION_HOST, word, namespace, name});
            return true;
        }
        name = namespace;
        namespace = part;
        at = end_of(part) + 1;
    }
    return false;
}

static void find_short_host(struct scan *scan, struct stretch word)
{
    const char *start = scan->text + word.start, *after = start + word.length;
    struct stretch name = part_at(scan, word.start, end_of(word));
    if (name.length == word.length)
        return;
    /* A pod of a StatefulSet, as in "db-0.db.shop". */
    struct stretch second = part_at(scan, end_of(name) + 1, end_of(word));
    if (end_of(second) < end_of(word) && name.length > 2 && start[name.length - 2] == '-' &&
        isdigit((unsigned char)start[name.length - 1]))
        name = second;
    struct stretch namespace = {end_of(name) + 1, end_of(word) - end_of(name) - 1};
    bool in_url = word.start >= 3 &&
                  (text_starts_with(start - 3, "://") || (start[-1] == '@' && *after == '/'));
    bool has_port =
        *after == ':' && isdigit((unsigned char)after[1]) && !(word.start && start[-1] == '/');
    bool is_setting = scan->expects_host && !(word.start && start[-1] == '/') &&
                      (!*after || is_among(*after, ",; \r\n\"']"));
    if ((in_url || has_port || is_setting) && is_label(scan, name) && is_label(scan, namespace) &&
        !follows_variable(scan, word.start) && !precedes_variable(scan, end_of(word)) &&
        *after != '@')
        VEC_ADD(scan->arena, &scan->found,
                (struct mention){MENTION_SHORT_HOST, word, namespace, name});
}

/* `middle` stands between the namespace and the name, and is NULL if no name follows. */
static void find_account(struct scan *scan, size_t at, const char *prefix, const char *middle)
{
    if (!text_starts_with(scan->text + at, prefix))
        return;
    size_t start = at + strlen(prefix);
    struct mention mention = {MENTION_ACCOUNTS,
                              .namespace = {start, strspn(scan->text + start, LABEL_CHARACTERS)}};
    size_t end = end_of(mention.namespace);
    if (middle) {
        if (!text_starts_with(scan->text + end, middle))
            return;
        end += strlen(middle);
        mention.type = MENTION_ACCOUNT;
        mention.name = (struct stretch){end, strspn(scan->text + end, LABEL_CHARACTERS ".")};
        end = end_of(mention.name);
    }
    mention.phrase = (struct stretch){at, end - at};
    if (isalnum((unsigned char)scan->text[end - 1]) && !precedes_variable(scan, end))
        VEC_ADD(scan->arena, &scan->found, mention);
}

/* After "key=", "key: " and "--key ", or first in the text; not after a word of prose or a host. */
static bool is_value_of_key(const struct scan *scan, struct stretch word)
{
    const char *gap = scan->text + end_of(scan->key);
    size_t length = word.start - end_of(scan->key);
    if (strspn(gap, "=:[ \"'") != length)
        return false;
    return !scan->key.length || scan->text[scan->key.start] == '-' || memchr(gap, '=', length) ||
           (length > 1 && memchr(gap, ':', length));
}

static void find_path(struct scan *scan, struct stretch word)
{
    const char *text = scan->text;
    size_t slash = end_of(word);
    if (text[slash] != '/' || !is_label(scan, word) || !is_value_of_key(scan, word))
        return;
    struct stretch name = {slash + 1, strspn(text + slash + 1, LABEL_CHARACTERS ".")};
    char after = text[end_of(name)];
    if (!name.length || (after && !is_among(after, ":,;] \r\n\"'")))
        return;
    struct stretch phrase = {word.start, end_of(name) - word.start};
    VEC_ADD(scan->arena, &scan->found,
            (struct mention){MENTION_PATH, phrase, word, name, scan->key});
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
static bool precedes_host(const struct scan *scan, struct stretch word)
{
    const char *start = scan->text + word.start, *after = start + word.length;
    after += is_among(*after, "\"'");
    if (*after == ',')
        return scan->expects_host;
    if (is_network_tool(start) ||
        (*start == '-' && *after == ' ' && is_network_tool(scan->text + scan->key.start)))
        return true;
    return (is_among(after[*after == ' '], ":=") || (*start == '-' && *after == ' ')) &&
           key_takes_host(start, word.length);
}

static bool starts_comment(const struct scan *scan, size_t at, bool starts_line)
{
    const char *here = scan->text + at;
    if (starts_line)
        return *here == '#' || *here == ';' || text_starts_with(here, "//");
    return *here == '#' && here[-1] == ' ' && here[1] == ' ';
}

struct mentions mentions_find(struct arena *arena, const char *text, bool is_host)
{
    struct scan scan = {arena, text, is_host};
    bool starts_line = true;
    for (size_t at = 0; text[at];) {
        struct stretch word = {at, 0};
        while (is_word_character(text[end_of(word)]))
            word.length++;
        if (word.length) {
            if (!find_host(&scan, word))
                find_short_host(&scan, word);
            find_account(&scan, at, "system:serviceaccount:", ":");
            find_account(&scan, at, "system:serviceaccounts:", NULL);
            find_account(&scan, at, "ns/", "/sa/");
            find_path(&scan, word);
            scan.expects_host = precedes_host(&scan, word);
            scan.key = word;
            starts_line = false;
            at += word.length;
        } else if (starts_comment(&scan, at, starts_line)) {
            at += strcspn(text + at, "\n");
        } else {
            starts_line = text[at] == '\n' || (starts_line && is_among(text[at], " \t"));
            /* The letter of an escape such as \n is no part of the next word. */
            at += text[at] == '\\' && is_among(text[at + 1], "nrt") ? 2 : 1;
        }
    }
    return scan.found;
}
