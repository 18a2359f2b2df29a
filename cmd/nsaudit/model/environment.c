/* Which environment a path of a repository is for, by the usual ways to lay one out. */
#include "cmd/nsaudit/model/model.h"

#include <string.h>

/* Each directory in one of these is an environment, whatever it is called. */
static const char *const PARENTS[] = {"clusters", "envs", "environments", "overlays", NULL};

static const struct {
    const char *word, *environment;
} WORDS[] = {
    {"prod", "prod"},       {"production", "prod"}, {"prd", "prod"},        {"preprod", "preprod"},
    {"staging", "staging"}, {"stage", "staging"},   {"stg", "staging"},     {"uat", "uat"},
    {"dev", "dev"},         {"development", "dev"}, {"sandbox", "sandbox"}, {"qa", "qa"},
};

static const char *environment_named(const char *word)
{
    FOR_EACH_IN (row, WORDS)
        if (text_equal(row->word, word))
            return row->environment;
    return NULL;
}

const char *environment_of(struct arena *arena, const char *path)
{
    struct strings parts = strings_split(arena, path, '/');
    for (size_t i = 1; i < parts.count; i++) {
        if (!text_is_one_of(parts.items[i - 1], PARENTS))
            continue;
        const char *name = text_before(arena, parts.items[i], ".y");
        return text_or(environment_named(name), name);
    }
    for (const char *word = path; *word; word += strspn(word, "/-_.")) {
        size_t length = strcspn(word, "/-_.");
        const char *environment = environment_named(text_copy_bytes(arena, word, length));
        if (environment)
            return environment;
        word += length;
    }
    return "";
}
