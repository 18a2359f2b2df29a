/* Follows each string that could be a namespace to the places where it is used as one. */
#include "cmd/nsaudit/model/code.h"
#include "cmd/nsaudit/model/field_location.h"
#include "cmd/nsaudit/model/well_known.h"
#include "common/base/buf.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_NAME = 63
};

/* Parts of the names of what Kubernetes keeps in a namespace of its own, in bare letters. */
static const char *const KUBERNETES_OWN[] = {
    "extensionapiserver", "bootstraptoken", "kubeadm",
    "kubeproxy",          "kubedns",        "coredns",
    "kubeletconfig",      "clusterinfo",    "kubescheduler",
    "kubeapiserver",      "kuberootca",     "kubecontrollermanager",
};

struct finder {
    struct arena *arena;
    struct code_scope scope;  /* of the file at hand, in an arena of its own */
    struct map found;         /* to `struct fixed_namespace` */
    struct map flag_packages; /* the directories in which a flag sets a field called Namespace */
};

/* The string that a token stands for. */
struct meaning {
    const char *value;
    struct constant *constant; /* NULL if it is spelt out */
};

static struct meaning meaning_of(const struct finder *finder, const struct token *token)
{
    if (token_literal(token))
        return (struct meaning){.value = token_literal(token)};
    struct constant *constant = constant_named(&finder->scope, token);
    return (struct meaning){constant ? constant->value : NULL, constant};
}

static bool names_kubernetes_own(struct arena *arena, const char *text)
{
    struct buf letters = buf_new(arena);
    for (; text && *text; text++)
        if (isalpha((unsigned char)*text))
            buf_add_char(&letters, (char)tolower((unsigned char)*text));
    FOR_EACH_IN (name, KUBERNETES_OWN)
        if (text_contains(buf_text(&letters), *name))
            return true;
    return false;
}

/* Whether the string is a namespace, wherever it stands. */
static bool is_plainly_namespace(struct arena *arena, struct meaning meaning)
{
    if (is_system_namespace(meaning.value) || text_ends_with(meaning.value, "-system"))
        return true;
    const char *name = meaning.constant ? text_lower(arena, meaning.constant->name) : NULL;
    if (text_contains(name, "metric") || text_contains(name, "prom"))
        return false;
    return text_ends_with(name, "namespace") && text_contains(meaning.value, "-") &&
           !text_contains(meaning.value, "namespace");
}

/* The tokens of a value's statement, or of the braces that it is a member of. */
struct neighbourhood {
    const struct token *first, *end;
    bool is_group;
};

static bool is_within(const struct token *token, const struct token *bracket)
{
    const struct token *open = token->bracket;
    for (int i = 0; i < TOKEN_REACH && open && open > bracket; i++)
        open = open->bracket;
    return open == bracket;
}

static struct neighbourhood neighbourhood_of(struct arena *arena, const struct token *token)
{
    const struct token *bracket = token->bracket;
    if (bracket && TOKEN_IS(bracket - 1, "Some"))
        bracket = bracket->bracket;
    bool has_key = key_of_value(arena, token) != NULL;
    bool is_enclosed = bracket && token - bracket < TOKEN_REACH &&
                       (TOKEN_IS(bracket, "(") || (has_key && !TOKEN_IS(bracket - 1, ")")));
    struct neighbourhood around = {
        .first = is_enclosed ? bracket : token_line_start(token),
        .end = token + 1,
        .is_group = is_enclosed && has_key,
    };
    for (; around.end->kind && around.end - token < TOKEN_REACH; around.end++) {
        const struct token *next = around.end;
        if (is_enclosed && is_within(next, bracket))
            continue;
        bool continues_chain = TOKEN_IS(next, ".") || TOKEN_IS(next - 1, ".");
        if (around.is_group || (next->starts_line && !continues_chain))
            break;
    }
    return around;
}

static bool is_object_name(const char *text)
{
    return text && isalpha((unsigned char)*text) && strlen(text) <= LONGEST_NAME &&
           !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-.")];
}

/* In a group, only `name` is one. Other strings there could be anything, even a password. */
static struct strings names_beside(const struct finder *finder, const struct token *token,
                                   const char *namespace)
{
    struct arena *scratch = finder->scope.arena;
    struct neighbourhood around = neighbourhood_of(scratch, token);
    struct strings names = {0};
    for (const struct token *other = around.first; other < around.end; other++) {
        const char *name = meaning_of(finder, other).value;
        if (!is_object_name(name) || text_equal(name, namespace) || TOKEN_IS(other + 1, ":", "="))
            continue;
        const char *key = key_of_value(scratch, other);
        if (key ? text_equal(key, "name") : !around.is_group)
            strings_add_once(finder->arena, &names, text_copy(finder->arena, name));
    }
    return names;
}

static bool is_about_kubernetes(const struct finder *finder, const struct token *token,
                                struct meaning meaning)
{
    struct arena *scratch = finder->scope.arena;
    if (!is_in_every_cluster(meaning.value))
        return false;
    if (names_kubernetes_own(scratch, finder->scope.file->directory))
        return true;
    struct neighbourhood around = neighbourhood_of(scratch, token);
    for (const struct token *other = token_line_start(around.first); other < around.end; other++) {
        const char *value = meaning_of(finder, other).value;
        /* A program reads the namespace kube-system itself to learn its cluster's UID. */
        if (TOKEN_IS(other, "Namespaces", "namespaces") || text_equal(value, "kubernetes"))
            return true;
        if (names_kubernetes_own(scratch, other->text) || names_kubernetes_own(scratch, value))
            return true;
    }
    return false;
}

static struct location location_of(const struct finder *finder, const struct token *token)
{
    return (struct location){
        .file = finder->scope.file->path,
        .line = token->line,
        .column = token_name_start(token)->column,
    };
}

static void add_use(struct finder *finder, struct meaning meaning, struct use use)
{
    struct arena *arena = finder->arena;
    const struct constant *constant = meaning.constant;
    const char *key = constant ? address_key(arena, constant)
                               : text_format(arena, "%s %s", meaning.value, use.location.file);
    struct fixed_namespace *fixed = map_get(&finder->found, key);
    if (!fixed) {
        fixed = NEW(arena, struct fixed_namespace);
        fixed->namespace = text_copy(arena, meaning.value);
        fixed->constant = constant;
        map_set(arena, &finder->found, key, fixed);
    }
    VEC_ADD(arena, &fixed->uses, use);
}

/* "https://webhook.kube-system.svc:443" holds the namespace, and the name of a Service. */
static void check_host(struct finder *finder, const struct token *token)
{
    struct arena *scratch = finder->scope.arena;
    const char *host = text_or(text_after(token->text, "://"), token->text);
    struct strings labels = strings_split(scratch, text_before(scratch, host, ".svc"), '.');
    if (labels.count != 2 || !is_dns_label(labels.items[0]) || !is_dns_label(labels.items[1]))
        return;
    if (well_known_find("Service", labels.items[0]) || strchr(token->text, ' '))
        return;
    struct use use = {.location = location_of(finder, token)};
    VEC_ADD(finder->arena, &use.names, text_copy(finder->arena, labels.items[0]));
    if (!is_fallback(scratch, token) && !text_contains(key_of_value(scratch, token), "default"))
        add_use(finder, (struct meaning){.value = labels.items[1]}, use);
}

static bool is_set_by_flag(const struct finder *finder, const struct token *token)
{
    return key_of_value(finder->scope.arena, token) &&
           map_has(&finder->flag_packages, finder->scope.file->directory);
}

static void check_value(struct finder *finder, const struct token *token, struct meaning meaning)
{
    struct arena *scratch = finder->scope.arena;
    enum usage usage = usage_of(scratch, token);
    if (usage == USAGE_NONE)
        return;
    if (usage == USAGE_LIKELY) {
        if (!is_plainly_namespace(scratch, meaning) || is_set_by_flag(finder, token))
            return;
    }
    if (usage == USAGE_COMPARED && !meaning.constant)
        return;
    if (is_fallback(scratch, token) || is_about_kubernetes(finder, token, meaning))
        return;
    struct use use = {
        .location = location_of(finder, token),
        .names = names_beside(finder, token, meaning.value),
        .only_compares = usage == USAGE_COMPARED,
    };
    add_use(finder, meaning, use);
}

/* An assignment, or Go's `&name`, through which a flag sets it. */
static bool replaces(const struct finder *finder, const struct token *word,
                     const struct constant *constant)
{
    const struct code_file *file = finder->scope.file;
    if (file == constant->file && word->line == constant->line)
        return false;
    const struct token *before = token_name_start(word) - 1;
    if (file->language->shares_directory && TOKEN_IS(before, "&"))
        return before[-1].kind == TOKEN_SIGN && TOKEN_IS(before - 1, "(", ",");
    bool is_argument = word->bracket && TOKEN_IS(word->bracket, "(");
    bool is_assigned =
        TOKEN_IS(word + 1, "=") || (TOKEN_IS(word + 1, ",") && TOKEN_IS(word + 3, "="));
    return is_assigned && !is_argument;
}

static void check_token(struct finder *finder, const struct token *token)
{
    if (token->kind == TOKEN_STRING && text_contains(token->text, ".svc"))
        check_host(finder, token);
    struct meaning meaning = meaning_of(finder, token);
    if (!is_dns_label(meaning.value))
        return;
    if (meaning.constant && replaces(finder, token, meaning.constant))
        meaning.constant->is_replaced = true;
    else
        check_value(finder, token, meaning);
}

/* As `flags.StringVar(&options.Namespace, ...)` does. */
static bool binds_namespace_to_flag(struct arena *arena, const struct token *first)
{
    for (const struct token *token = first; token->kind; token++) {
        if (token->kind != TOKEN_WORD || !text_equal_ignoring_case(token->text, "namespace"))
            continue;
        if (TOKEN_IS(token_name_start(token) - 1, "&") && is_fallback(arena, token))
            return true;
    }
    return false;
}

static bool is_worth_reporting(const struct fixed_namespace *fixed)
{
    if (fixed->constant && fixed->constant->is_replaced)
        return false;
    FOR_EACH (use, &fixed->uses)
        if (!use->only_compares)
            return true;
    return false;
}

/* Each file is cut into tokens twice, so that memory holds the tokens of only one. */
struct fixed_namespaces fixed_namespaces_in(struct arena *arena, const struct code_files *files)
{
    struct arena *scratch = arena_new();
    struct map constants = {0};
    struct finder finder = {.arena = arena};
    FOR_EACH (file, files) {
        const struct token *first = tokens_of(scratch, file->language, file->text);
        constants_collect(arena, file, first, &constants);
        if (binds_namespace_to_flag(scratch, first))
            map_add_key(arena, &finder.flag_packages, file->directory);
        arena_reset(scratch);
    }
    FOR_EACH (file, files) {
        const struct token *first = tokens_of(scratch, file->language, file->text);
        finder.scope = code_scope_of(scratch, file, first, &constants);
        for (const struct token *token = first; token->kind; token++)
            check_token(&finder, token);
        arena_reset(scratch);
    }
    arena_free(scratch);

    struct fixed_namespaces found = {0};
    FOR_EACH (entry, &finder.found)
        if (is_worth_reporting(entry->value))
            VEC_ADD(arena, &found, entry->value);
    return found;
}
