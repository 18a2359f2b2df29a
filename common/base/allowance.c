#include "common/base/allowance.h"

#include "common/base/escape.h"
#include "common/base/map.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MOST_OBJECTS_NAMED = 3
};

bool allowance_parse(struct arena *arena, const char *text, const char **code, struct error *err)
{
    *code = text_before(arena, text, ":");
    const char *pattern = text_after(text, ":");
    if (!pattern)
        return true;
    const char *name = strchr(pattern, '/') ? text_after(pattern, "/") : pattern;
    if (text_is_empty(name) || strchr(name, '/'))
        return error_set(err, "--allow takes CODE or CODE:NAMESPACE/NAME, not '%s'", text);
    return true;
}

static bool matches(const char *pattern, struct object_ref object)
{
    if (text_is_empty(object.name))
        return false;
    struct arena *scratch = arena_new();
    const char *name = text_after(pattern, "/");
    const char *namespace = name ? text_before(scratch, pattern, "/") : "";
    bool is_match = fnmatch(namespace, text_or(object.namespace, ""), FNM_NOESCAPE) == 0 &&
                    fnmatch(text_or(name, pattern), object.name, FNM_NOESCAPE) == 0;
    arena_free(scratch);
    return is_match;
}

bool is_allowed(const struct strings *allowed, const struct finding_type *type,
                struct object_ref object)
{
    if (type->cannot_allow)
        return false;
    FOR_EACH (text, allowed) {
        if (!text_starts_with(*text, type->code))
            continue;
        const char *rest = *text + strlen(type->code);
        if (!*rest || (*rest == ':' && matches(rest + 1, object)))
            return true;
    }
    return false;
}

bool finding_is_allowed(const struct strings *allowed, const struct finding *finding)
{
    return is_allowed(allowed, finding->type, finding->object) ||
           is_allowed(allowed, finding->type, finding->workload);
}

bool finding_is_blocking(const struct strings *allowed, const struct finding *finding)
{
    return finding->severity == SEVERITY_ERROR && !finding_is_allowed(allowed, finding);
}

static const char *allowance_of(struct arena *arena, const char *code, struct object_ref object)
{
    if (text_is_empty(object.name))
        return code;
    if (text_is_empty(object.namespace))
        return text_format(arena, "%s:%s", code, object.name);
    return text_format(arena, "%s:%s/%s", code, object.namespace, object.name);
}

const char *allow_flag(struct arena *arena, const struct finding_type *type,
                       struct object_ref object)
{
    return shell_command(arena, "--allow %s", allowance_of(arena, type->code, object));
}

struct fold {
    VEC(struct finding *);
};

static const char *flag_for_fold(struct arena *arena, const char *code, const struct fold *fold)
{
    struct strings allowances = {0};
    FOR_EACH (finding, fold) {
        strings_add_once(arena, &allowances, allowance_of(arena, code, (*finding)->object));
        if (allowances.count > MOST_OBJECTS_NAMED)
            return shell_command(arena, "--allow %s", code);
    }
    return shell_command(arena, "--allow %s", strings_join(arena, &allowances, ","));
}

/* The code is read from the advice, since one code's advice may be to allow another. */
static void widen(struct arena *arena, const struct fold *fold, struct finding *finding)
{
    const char *code = text_between(arena, finding->advice, "--allow ", ":");
    if (!code)
        return;
    const char *own =
        shell_command(arena, "--allow %s", allowance_of(arena, code, finding->object));
    const char *rest = text_after(finding->advice, own);
    if (rest)
        finding->advice = text_format(arena, "%s%s%s", text_before(arena, finding->advice, own),
                                      flag_for_fold(arena, code, fold), rest);
}

void allow_flags_widen(struct arena *arena, struct findings *findings)
{
    struct map folds = {0};
    FOR_EACH (finding, findings) {
        if (!finding->group_key)
            continue;
        const char *key = text_format(arena, "%s %d %s", finding->type->code,
                                      finding->severity == SEVERITY_NOTE, finding->group_key);
        struct fold *fold = MAP_ENSURE(arena, &folds, key, struct fold);
        VEC_ADD(arena, fold, finding);
    }
    FOR_EACH (entry, &folds) {
        const struct fold *fold = entry->value;
        FOR_EACH (finding, fold)
            widen(arena, fold, *finding);
    }
}
