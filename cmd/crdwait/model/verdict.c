#include "cmd/crdwait/model/verdict.h"

struct finding *verdict_add(struct arena *arena, struct verdict *verdict,
                            const struct finding_type *type, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct finding *finding = finding_vadd(arena, &verdict->findings, type,
                                           target_ref(arena, &verdict->target), format, arguments);
    va_end(arguments);
    finding->group_key = finding->message;
    return finding;
}

bool verdict_has(const struct verdict *verdict, const struct finding_type *type,
                 const char *group_key)
{
    FOR_EACH (finding, &verdict->findings)
        if (finding->type == type && text_equal(finding->group_key, group_key))
            return true;
    return false;
}

bool finding_blocks(const struct wait_spec *spec, const struct finding *finding)
{
    return finding_is_blocking(&spec->allowed, finding);
}

size_t verdict_blockers(const struct wait_spec *spec, const struct verdict *verdict)
{
    size_t count = 0;
    FOR_EACH (finding, &verdict->findings)
        if (finding_blocks(spec, finding))
            count++;
    return count;
}

void quote_server(struct arena *arena, struct finding *finding, const char *message)
{
    VEC_ADD(arena, &finding->details, text_format(arena, QUOTED "%s", message));
}

const char *in_namespace(struct arena *arena, const char *namespace)
{
    return namespace ? text_format(arena, " in namespace %s", namespace) : "";
}
