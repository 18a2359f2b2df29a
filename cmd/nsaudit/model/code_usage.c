/* Tells from the words around a value whether it is used as a namespace. */
#include "cmd/nsaudit/model/code.h"

#include <fnmatch.h>

/* The functions of Kubernetes' clients that take a namespace, and at which argument. The first row
 * that matches a name decides. */
static const struct {
    const char *glob;
    int position;
} CLIENT_CALLS[] = {
    /* client-go and controller-runtime */
    {"ConfigMaps"},
    {"Secrets"},
    {"Services"},
    {"ServiceAccounts"},
    {"Endpoints"},
    {"EndpointSlices"},
    {"Pods"},
    {"Events"},
    {"Leases"},
    {"Deployments"},
    {"DaemonSets"},
    {"StatefulSets"},
    {"Jobs"},
    {"CronJobs"},
    {"Roles"},
    {"RoleBindings"},
    {"Ingresses"},
    {"PersistentVolumeClaims"},
    {"[Ii]nNamespace"},
    /* fabric8 */
    {"withNamespace"},
    /* The clients for Python, Java and JavaScript */
    {"*[Nn]amespaced*[Cc]ustom*[Oo]bject*", 2},
    {"create*[Nn]amespaced*[Pp]od*[Ee]viction*", 1},
    {"create*[Nn]amespaced*[Pp]od*[Bb]inding*", 1},
    {"create*[Nn]amespaced*[Aa]ccount*[Tt]oken*", 1},
    {"connect*[Nn]amespaced*", 1},
    {"list*[Nn]amespaced*"},
    {"create*[Nn]amespaced*"},
    {"read*[Nn]amespaced*", 1},
    {"patch*[Nn]amespaced*", 1},
    {"replace*[Nn]amespaced*", 1},
    {"delete*[Nn]amespaced*", 1},
    /* kube-rs */
    {"namespaced", 1},
    {"namespaced_with", 1},
    {"within"},
};

/* In these, `namespace` is Kubernetes' and not, say, that of a metric. In lower case. */
static const char *const ADDRESS_TYPES[] = {
    "*objectmeta", "namespacedname", "objectkey",   "*reference", "subject",
    "metadata",    "*namespaced*",   "listoptions", NULL,
};

/* A call with one of these in its name only reports or tests its arguments. */
static const char *const PASSIVE_CALLS[] = {
    "*log*",   "info*",    "warn*",       "*error*",     "debug*",   "fatal*",
    "*print*", "*format*", "wrap*",       "*contains*",  "has*",     "*equal*",
    "is*",     "append",   "add",         "insert",      "new",      "newstring",
    "of",      "aslist",   "set",         "frozenset",   "includes", "withvalues",
    "if",      "in",       "*namespaces", "*_namespace", "*fqname",  NULL,
};

/* Words that show a setting, of which the value is only the default. */
static const char *const SETTING_WORDS[] = {
    "*flag*", "*getenv*",       "env",          "environ",    "lookupenv",
    "envor*", "*stringvar*",    "*ordefault",   "orelse",     "or",
    "||",     "[?][?]",         "add_argument", "unwrap_or*", "getproperty",
    "option", "default_value*", "setdefault",   NULL,
};

static bool matches(struct arena *arena, const struct token *token, const char *const *globs)
{
    const char *text = text_lower(arena, token->text);
    for (; *globs; globs++)
        if (fnmatch(*globs, text, 0) == 0)
            return true;
    return false;
}

/* The start of the value, with Rust's `&x`, `String::from(x)` and `Some(x)`. */
static const struct token *value_start(const struct token *token)
{
    const struct token *start = token_name_start(token);
    if (TOKEN_IS(start - 1, "&"))
        start--;
    if (TOKEN_IS(start - 1, "(") && TOKEN_IS(start - 2, "from"))
        start = token_name_start(start - 2);
    if (TOKEN_IS(start - 1, "(") && TOKEN_IS(start - 2, "Some"))
        start -= 2;
    return start;
}

const char *key_of_value(struct arena *arena, const struct token *token)
{
    const struct token *start = value_start(token);
    if (!TOKEN_IS(start - 1, ":", "=") || !token_ends_value(token))
        return NULL;
    return text_lower(arena, start[-2].text);
}

/* The word that names what a bracket opens: a function, a type, or the key that it stands under. */
static const struct token *opener_of(const struct token *bracket)
{
    if (TOKEN_IS(bracket - 1, ":", "=", "!"))
        return bracket - 2;
    /* JavaScript passes a function's arguments as one object. */
    return TOKEN_IS(bracket - 1, "(") ? bracket - 2 : bracket - 1;
}

static enum usage usage_under_key(struct arena *arena, const struct token *start, const char *key)
{
    if (text_equal(key, "leaderelectionnamespace"))
        return USAGE_CERTAIN;
    if (!text_equal(key, "namespace"))
        return USAGE_NONE;
    const struct token *bracket = start->bracket;
    if (bracket && matches(arena, opener_of(bracket), ADDRESS_TYPES))
        return USAGE_CERTAIN;
    bool is_part = TOKEN_IS(start - 3, ".", "(", ",") && !token_is_own_member(start - 2);
    bool is_variable = TOKEN_IS(start - 1, "=") && !is_part;
    bool is_metric = bracket && text_ends_with(opener_of(bracket)->text, "Opts");
    return is_variable || is_metric ? USAGE_NONE : USAGE_LIKELY;
}

static int position_in_call(const struct token *start)
{
    int position = 0;
    const struct token *token = start - 1;
    for (int i = 0; i < TOKEN_REACH && token > start->bracket; i++, token--)
        if (token->bracket == start->bracket && TOKEN_IS(token, ","))
            position++;
    return position;
}

/* -1 if the function is no client's. */
static int namespace_position(const char *function)
{
    FOR_EACH_IN (call, CLIENT_CALLS)
        if (fnmatch(call->glob, function, 0) == 0)
            return call->position;
    return -1;
}

static enum usage usage_in_call(struct arena *arena, const struct token *start)
{
    const struct token *function = opener_of(start->bracket);
    if (namespace_position(function->text) == position_in_call(start))
        return USAGE_CERTAIN;
    if (function->kind != TOKEN_WORD)
        return USAGE_NONE;
    /* "resourcelock.New" takes a namespace, and "sets.New" only lists some. */
    if (TOKEN_IS(function, "New") && !TOKEN_IS(function - 2, "sets", "errors"))
        return USAGE_LIKELY;
    return matches(arena, function, PASSIVE_CALLS) ? USAGE_NONE : USAGE_LIKELY;
}

enum usage usage_of(struct arena *arena, const struct token *token)
{
    const struct token *start = value_start(token);
    if (TOKEN_IS(start - 1, "==", "!=", "===", "!==") ||
        TOKEN_IS(token + 1, "==", "!=", "===", "!=="))
        return USAGE_COMPARED;
    const char *key = key_of_value(arena, token);
    if (key)
        return usage_under_key(arena, start, key);
    bool is_in_call = start->bracket && TOKEN_IS(start->bracket, "(");
    if (is_in_call && TOKEN_IS(start - 1, "(", ",") && token_ends_value(token))
        return usage_in_call(arena, start);
    return USAGE_NONE;
}

static bool has_setting_word(struct arena *arena, const struct token *from, const struct token *to)
{
    for (; from < to; from++)
        if (from->kind != TOKEN_STRING && matches(arena, from, SETTING_WORDS))
            return true;
    return false;
}

/* As in `if x.Namespace == "" {`, on the line before an assignment. */
static bool follows_test_for_empty(const struct token *start)
{
    const struct token *line = token_line_start(start);
    if (!TOKEN_IS(start - 1, "=") || !line[-1].kind)
        return false;
    const struct token *token = token_line_start(line - 1);
    if (!TOKEN_IS(token, "if"))
        return false;
    for (; token < line; token++)
        if (!*token->text || TOKEN_IS(token, "len", "not", "None", "null", "!", "isEmpty"))
            return true;
    return false;
}

bool is_fallback(struct arena *arena, const struct token *token)
{
    const struct token *start = value_start(token);
    const struct token *bracket = start->bracket;
    if (follows_test_for_empty(start) || has_setting_word(arena, token_line_start(start), start))
        return true;
    if (!bracket || !TOKEN_IS(bracket, "("))
        return false;
    bool is_parameter_default = TOKEN_IS(bracket - 2, "def", "function");
    return is_parameter_default || has_setting_word(arena, token_line_start(bracket), bracket);
}
