#include "common/base/finding.h"

#include "common/base/escape.h"

struct finding *finding_vadd(struct arena *arena, struct findings *findings,
                             const struct finding_type *type, struct object_ref object,
                             const char *format, va_list arguments)
{
    struct buf message = buf_new(arena);
    buf_vformat(&message, format, arguments);
    struct finding finding = {
        .type = type,
        .severity = type->severity,
        .object = object_ref_copy(arena, object),
        .message = buf_text(&message),
    };
    VEC_ADD(arena, findings, finding);
    return VEC_LAST(findings);
}

struct finding *finding_add(struct arena *arena, struct findings *findings,
                            const struct finding_type *type, struct object_ref object,
                            const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct finding *finding = finding_vadd(arena, findings, type, object, format, arguments);
    va_end(arguments);
    return finding;
}

struct finding *finding_copy(struct arena *arena, struct findings *findings,
                             const struct finding *finding)
{
    struct finding copy = *finding;
    const char **texts[] = {&copy.field,        &copy.location.file, &copy.context,
                            &copy.message,      &copy.advice,        &copy.command,
                            &copy.group_key,    &copy.accept.damage, &copy.accept.command,
                            &copy.accept.flags, &copy.rerun.flags,   &copy.rerun.risk,
                            &copy.node,         &copy.group};
    FOR_EACH_IN (text, texts)
        **text = text_copy(arena, **text);
    copy.object = object_ref_copy(arena, finding->object);
    copy.workload = object_ref_copy(arena, finding->workload);
    copy.details = (struct strings){0};
    FOR_EACH (detail, &finding->details)
        VEC_ADD(arena, &copy.details, text_copy(arena, *detail));
    VEC_ADD(arena, findings, copy);
    return VEC_LAST(findings);
}

void findings_copy(struct arena *arena, struct findings *findings, const struct findings *more)
{
    FOR_EACH (finding, more)
        finding_copy(arena, findings, finding);
}

const struct finding *findings_find(const struct findings *findings, const char *code)
{
    FOR_EACH (finding, findings)
        if (text_equal(finding->type->code, code))
            return finding;
    return NULL;
}

size_t findings_count(const struct findings *findings, enum severity severity)
{
    size_t count = 0;
    FOR_EACH (finding, findings)
        if (finding->severity == severity)
            count++;
    return count;
}

const char *severity_name(enum severity severity)
{
    static const char *const names[] = {"error", "warning", "note"};
    return names[severity];
}

struct object_ref object_ref_copy(struct arena *arena, struct object_ref object)
{
    return (struct object_ref){
        .api_version = text_copy(arena, object.api_version),
        .kind = text_copy(arena, object.kind),
        .namespace = text_copy(arena, object.namespace),
        .name = text_copy(arena, object.name),
    };
}

/* Kubernetes' own kinds need no group, and read better without it. */
static const char *type_and_name(struct arena *arena, struct object_ref object)
{
    static const struct {
        const char *kind, *short_name;
    } long_kinds[] = {
        {"CustomResourceDefinition", "crd"},
        {"PersistentVolume", "pv"},
        {"PersistentVolumeClaim", "pvc"},
        {"PodDisruptionBudget", "pdb"},
    };
    const char *type = text_lower(arena, object.kind);
    FOR_EACH_IN (row, long_kinds)
        if (text_equal(object.kind, row->kind))
            type = row->short_name;

    const char *group = text_before(arena, object.api_version, "/");
    if (text_contains(group, ".") && !text_ends_with(group, ".k8s.io"))
        type = text_format(arena, "%s.%s", type, group);
    if (text_is_empty(object.name) || text_is_empty(type))
        return text_or(object.name, type);
    return text_format(arena, "%s/%s", type, object.name);
}

const char *object_ref_format(struct arena *arena, struct object_ref object)
{
    const char *named = type_and_name(arena, object);
    if (text_is_empty(object.namespace))
        return named;
    return text_format(arena, "%s -n %s", named, object.namespace);
}

const char *object_ref_command(struct arena *arena, const char *verb, struct object_ref object)
{
    struct buf command = buf_new(arena);
    buf_format(&command, "kubectl %s", verb);
    shell_command_add(&command, " %s", type_and_name(arena, object));
    if (!text_is_empty(object.namespace))
        shell_command_add(&command, " -n %s", object.namespace);
    return buf_text(&command);
}

const char *location_format(struct arena *arena, struct location location)
{
    struct buf text = buf_new(arena);
    buf_add(&text, text_or(location.file, ""));
    if (location.line)
        buf_format(&text, "%s%u", text.length ? ":" : "line ", location.line);
    if (location.line && location.column)
        buf_format(&text, ":%u", location.column);
    return buf_text(&text);
}
