#include "cmd/crdwait/model/verdict.h"
#include "common/base/allowance.h"
#include "common/model/shared_codes.h"

/* Of a built-in kind with one guarded object, that object says more than the kind. */
static struct object_ref subject_of(struct arena *arena, const struct verdict *verdict)
{
    const struct target *target = &verdict->target;
    size_t guarded = target->wanted->user_objects.count - verdict->plan.unguarded_objects;
    if (target->kind != TARGET_BUILT_IN || guarded != 1 || !verdict->plan.count)
        return target_ref(arena, target);
    return object_ref_of(arena, NULL, verdict->plan.items[0].user_object->object);
}

struct finding *verdict_add(struct arena *arena, struct verdict *verdict,
                            const struct finding_type *type, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct finding *finding = finding_vadd(arena, &verdict->findings, type,
                                           subject_of(arena, verdict), format, arguments);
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

bool verdict_allows(struct arena *arena, const struct wait_spec *spec,
                    const struct verdict *verdict, const struct finding_type *type)
{
    return is_allowed(&spec->allowed, type, subject_of(arena, verdict));
}

const char *verdict_allow_flag(struct arena *arena, const struct verdict *verdict,
                               const struct finding_type *type)
{
    bool is_type = verdict->target.kind == TARGET_TYPE;
    return allow_flag(arena, type, is_type ? subject_of(arena, verdict) : (struct object_ref){0});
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

bool verdict_is_idle(const struct verdict *verdict)
{
    if (verdict->target.kind != TARGET_BUILT_IN || verdict->plan.count)
        return false;
    return !verdict->findings.count && !verdict->controller.workloads.count;
}

bool target_is_incidental(const struct wait_spec *spec, const struct target *target)
{
    if (target->kind == TARGET_API_SERVICE)
        return target->api_service->document != NULL;
    return target->kind != TARGET_TYPE && !spec->awaits_objects_only;
}

const struct finding_type *code_of_failed_read(const struct read_result *read)
{
    return read->status == 403 ? &FORBIDDEN : &REQUEST_FAILED;
}

void finding_soften(struct finding *finding)
{
    finding->severity = SEVERITY_WARNING;
    finding->stays_warning = true;
}

void quote_server(struct arena *arena, struct finding *finding, const char *message)
{
    VEC_ADD(arena, &finding->details, text_format(arena, QUOTED "%s", message));
}

const char *in_namespace(struct arena *arena, const char *namespace)
{
    return namespace ? text_format(arena, " in namespace %s", namespace) : "";
}
