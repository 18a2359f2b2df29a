/* Finds the names that are given a string, and which of them a word means. */
#include "cmd/nsaudit/model/code.h"
#include "cmd/nsaudit/model/well_known.h"
#include "common/base/file.h"

#include <string.h>

enum {
    LONGEST_BLOCK = 5000, /* tokens */
    MOST_OF_ONE_NAME = 200
};

struct constants {
    VEC(struct constant *);
};

const char *token_literal(const struct token *token)
{
    if (token->kind == TOKEN_STRING)
        return token->text;
    if (token->kind != TOKEN_WORD || !TOKEN_IS(token - 1, "."))
        return NULL;
    if (TOKEN_IS(token, "NamespaceSystem"))
        return KUBE_SYSTEM;
    return TOKEN_IS(token, "NamespaceDefault") ? "default" : NULL;
}

static bool is_in_capitals(const char *name)
{
    return !strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
}

/* Steps over the type in "NAME string =" and "NAME: &'static str =". */
static const struct token *name_before(const struct token *sign)
{
    for (const struct token *token = sign - 1; token->kind && token > sign - 6; token--) {
        if (TOKEN_IS(token, ":"))
            return token - 1;
        if (token->starts_line)
            break;
    }
    return TOKEN_IS(sign - 1, "string") ? sign - 2 : sign - 1;
}

/* Go declares names in "const (...)". In other parentheses, "name=value" is an argument. */
static bool is_argument(const struct token *name)
{
    const struct token *bracket = name->bracket;
    return bracket && TOKEN_IS(bracket, "(") && !TOKEN_IS(bracket - 1, "const", "var");
}

/* The name that is given the value which ends with `token`, or NULL. */
static const struct token *defined_name(const struct token *token)
{
    if (token->kind == TOKEN_SIGN || !token_ends_value(token))
        return NULL;
    const struct token *sign = token_name_start(token) - 1;
    if (!TOKEN_IS(sign, "=", ":="))
        return NULL;
    const struct token *name = name_before(sign);
    if (name->kind != TOKEN_WORD || is_argument(name))
        return NULL;
    return !TOKEN_IS(name - 1, ".") || token_is_own_member(name) ? name : NULL;
}

static bool is_local(const struct token *name)
{
    const struct token *bracket = name->bracket;
    if (is_in_capitals(name->text) || (bracket && !bracket->bracket && TOKEN_IS(bracket, "(")))
        return false;
    return token_line_start(name)->column > 1;
}

/* In every language, a block ends where the indentation does. */
static unsigned last_line_of_block(const struct token *token, unsigned indent)
{
    for (int i = 0; i < LONGEST_BLOCK && token[1].kind; i++, token++)
        if (token[1].starts_line && token[1].column < indent)
            break;
    return token->line;
}

/* The start of the line that opens the token's block, or NULL. A brace may stand below that line.
 */
static const struct token *opening_line(const struct token *token)
{
    unsigned indent = token_line_start(token)->column;
    for (int i = 0; i < LONGEST_BLOCK && indent > 1 && token->kind; i++, token--)
        if (token->starts_line && token->column < indent && !TOKEN_IS(token, "{", ")"))
            return token;
    return NULL;
}

static bool opens_class(const struct token *line)
{
    for (const struct token *token = line; token->line == line->line && token < line + TOKEN_REACH;
         token++)
        if (TOKEN_IS(token, "class") && !TOKEN_IS(token - 1, "."))
            return true;
    return false;
}

/* The line that opens the class of which the name is a member, or NULL. */
static const struct token *class_of(const struct token *name)
{
    const struct token *line = opening_line(name);
    if (token_is_own_member(name)) {
        while (line && !opens_class(line))
            line = opening_line(line);
        return line;
    }
    /* In a dataclass, "name: str = ..." gives only a default. */
    bool is_default = !name->bracket && TOKEN_IS(name + 1, ":");
    return line && opens_class(line) && is_local(name) && !is_default ? line : NULL;
}

static void set_block(struct constant *constant, const struct token *name)
{
    const struct token *class = class_of(name);
    constant->is_member = class != NULL;
    if (class)
        constant->block = (struct lines){class->line, last_line_of_block(name, class->column + 1)};
    else if (is_local(name))
        constant->block =
            (struct lines){name->line, last_line_of_block(name, token_line_start(name)->column)};
}

void constants_collect(struct arena *arena, const struct code_file *file, const struct token *first,
                       struct map *constants)
{
    /* One constant may be given another that stands above it in the file. */
    struct code_scope above = {.arena = arena, .file = file, .constants = constants};
    for (const struct token *token = first; token->kind; token++) {
        const struct token *name = defined_name(token);
        if (!name)
            continue;
        bool is_variable = is_local(name) && !token_is_own_member(name);
        const struct constant *other = is_variable ? NULL : constant_named(&above, token);
        const char *value = other && other->file == file ? other->value : token_literal(token);
        if (!value || (token_is_own_member(name) && !class_of(name)))
            continue;
        struct constant *constant = NEW(arena, struct constant);
        *constant = (struct constant){
            .name = text_copy(arena, name->text),
            .value = text_copy(arena, value),
            .file = file,
            .line = token->line,
            .column = token_name_start(token)->column,
        };
        set_block(constant, name);
        struct constants *same_name = MAP_ENSURE(arena, constants, name->text, struct constants);
        if (same_name->count < MOST_OF_ONE_NAME)
            VEC_ADD(arena, same_name, constant);
    }
}

static void note_import(struct code_scope *scope, const struct token *path)
{
    const struct token *before = path - 1;
    bool has_alias =
        !path->starts_line && before->kind == TOKEN_WORD && !TOKEN_IS(before, "import");
    const struct token *start = has_alias ? before : path;
    if (TOKEN_IS(start - 1, "import") || (path->bracket && TOKEN_IS(path->bracket - 1, "import")))
        map_set(scope->arena, &scope->imports, has_alias ? before->text : path_name(path->text),
                text_copy(scope->arena, path->text));
}

static bool is_parameter(const struct token *word)
{
    const struct token *bracket = word->bracket;
    if (!bracket || !TOKEN_IS(bracket, "(") || !TOKEN_IS(word - 1, "(", ",", "String"))
        return false;
    return TOKEN_IS(word - 1, "String") ||
           TOKEN_IS(token_line_start(bracket), "func", "def", "fn", "pub", "async", "function");
}

struct code_scope code_scope_of(struct arena *arena, const struct code_file *file,
                                const struct token *first, const struct map *constants)
{
    struct code_scope scope = {.arena = arena, .file = file, .constants = constants};
    for (const struct token *token = first; token->kind; token++) {
        if (token->kind == TOKEN_STRING)
            note_import(&scope, token);
        if (token->kind != TOKEN_WORD || !map_has(constants, token->text))
            continue;
        if (is_parameter(token) || TOKEN_IS(token + 1, ":="))
            map_add_key(arena, &scope.parameters, token->text);
    }
    return scope;
}

/* How surely a word means a constant. */
enum nearness {
    UNRELATED,
    ELSEWHERE,
    SAME_PACKAGE,
    SAME_FILE,
    SAME_CLASS,
    SAME_BLOCK
};

static enum nearness nearness_through(const struct code_scope *scope, const char *qualifier,
                                      const struct constant *constant)
{
    const struct code_file *file = constant->file;
    if (file->language->shares_directory) {
        const char *path = map_get(&scope->imports, qualifier);
        return text_ends_with(path, file->directory) ? SAME_PACKAGE : UNRELATED;
    }
    if (text_equal(qualifier, text_before(scope->arena, path_name(file->path), ".")))
        return SAME_PACKAGE;
    if (!is_in_capitals(constant->name))
        return UNRELATED;
    return file == scope->file ? SAME_FILE : ELSEWHERE;
}

static bool is_in_block(const struct code_scope *scope, const struct token *word,
                        const struct constant *constant)
{
    return constant->file == scope->file && word->line >= constant->block.first &&
           word->line <= constant->block.last;
}

/* Outside its class, only an assignment counts: `controller.name = ...` may replace it. */
static enum nearness nearness_of_member(const struct code_scope *scope, const struct token *word,
                                        const struct constant *constant)
{
    bool is_qualified = TOKEN_IS(word - 1, ".");
    if (!is_in_block(scope, word, constant)) {
        bool is_of_other = is_qualified && !token_is_own_member(word) && !TOKEN_IS(word - 3, ".");
        return is_of_other && TOKEN_IS(word + 1, "=") ? ELSEWHERE : UNRELATED;
    }
    if (is_qualified)
        return token_is_own_member(word) ? SAME_CLASS : UNRELATED;
    bool is_implied =
        constant->file->language->implies_this && !map_has(&scope->parameters, word->text);
    return is_implied ? SAME_CLASS : UNRELATED;
}

static enum nearness nearness_of(const struct code_scope *scope, const struct token *word,
                                 const struct constant *constant)
{
    const struct code_file *file = constant->file;
    bool is_qualified = TOKEN_IS(word - 1, ".", "::");
    if (file->language != scope->file->language)
        return UNRELATED;
    if (constant->is_member)
        return nearness_of_member(scope, word, constant);
    if (constant->block.last)
        return is_in_block(scope, word, constant) && !is_qualified ? SAME_BLOCK : UNRELATED;
    if (is_qualified)
        return nearness_through(scope, word[-2].text, constant);
    if (map_has(&scope->parameters, word->text))
        return UNRELATED;
    if (file == scope->file)
        return SAME_FILE;
    if (file->language->shares_directory)
        return text_equal(file->directory, scope->file->directory) ? SAME_PACKAGE : UNRELATED;
    return text_equal(word->text, "namespace") ? UNRELATED : ELSEWHERE;
}

struct constant *constant_named(const struct code_scope *scope, const struct token *word)
{
    const struct constants *same_name =
        word->kind == TOKEN_WORD ? map_get(scope->constants, word->text) : NULL;
    if (!same_name)
        return NULL;
    struct constant *found = NULL;
    enum nearness nearest = UNRELATED;
    FOR_EACH (constant, same_name) {
        enum nearness nearness = nearness_of(scope, word, *constant);
        if (nearness == nearest)
            found = NULL;
        if (nearness <= nearest)
            continue;
        found = *constant;
        nearest = nearness;
    }
    return found;
}
