#include "common/base/allowance.h"

#include "common/base/escape.h"

#include <fnmatch.h>
#include <string.h>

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

const char *allow_flag(struct arena *arena, const struct finding_type *type,
                       struct object_ref object)
{
    const char *value = type->code;
    if (!text_is_empty(object.namespace) && !text_is_empty(object.name))
        value = text_format(arena, "%s:%s/%s", type->code, object.namespace, object.name);
    else if (!text_is_empty(object.name))
        value = text_format(arena, "%s:%s", type->code, object.name);
    return shell_command(arena, "--allow %s", value);
}
