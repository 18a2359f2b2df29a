/*
 * Kustomize's `namespace:` moves every object, also one that must stay in kube-system, and rewrites
 * only a few kinds of reference. A fault that it causes is in no file, so the finding says so and
 * gives a patch. The patch is a transformer, since `patches:` run before `namespace:`.
 */
#include "cmd/nsaudit/judge/judge.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/well_known.h"
#include "common/base/escape.h"

#include <string.h>
#include <zlib.h>

struct advisor {
    struct arena *arena;
    const struct kustomize_sources *sources;
    struct problem *problem;
};

#define DETAIL(advisor, ...)                                                                       \
    VEC_ADD((advisor)->arena, &(advisor)->problem->finding.details,                                \
            text_format((advisor)->arena, __VA_ARGS__))

static const char *quoted(struct arena *arena, const char *text)
{
    struct buf buf = buf_new(arena);
    buf_add_json_string(&buf, text);
    return buf_text(&buf);
}

static void add_replacement(const struct advisor *advisor, const char *pointer, const char *value)
{
    DETAIL(advisor, "    - op: replace");
    DETAIL(advisor, "      path: %s", quoted(advisor->arena, pointer));
    DETAIL(advisor, "      value: %s", quoted(advisor->arena, value));
}

/* More replacements may follow it. */
static void add_patch(const struct advisor *advisor, const struct object *object,
                      const char *pointer, const char *value)
{
    struct arena *arena = advisor->arena;
    const char *name = text_format(arena, "%s %s %s", object->id.kind, object->id.name, pointer);
    /* Two transformers must not have one name. */
    unsigned long checksum = crc32_z(0, (const unsigned char *)name, strlen(name));
    DETAIL(advisor, "- |");
    DETAIL(advisor, "  apiVersion: builtin");
    DETAIL(advisor, "  kind: PatchTransformer");
    DETAIL(advisor, "  metadata: {name: namespace-%08lx}", checksum);
    DETAIL(advisor, "  target:");
    DETAIL(advisor, "    kind: %s", quoted(arena, object->id.kind));
    DETAIL(advisor, "    name: %s", quoted(arena, object->id.name));
    DETAIL(advisor, "  patch: |");
    add_replacement(advisor, pointer, value);
}

static struct location setter_of(const struct advisor *advisor, const struct object *object)
{
    return written_form_of(advisor->sources, object)->overlay.namespace_location;
}

/* Each has its own patch, so findings that look alike are not folded. */
static void start_patch(const struct advisor *advisor, const struct object *moved, const char *aim)
{
    struct finding *finding = &advisor->problem->finding;
    finding->group_key = NULL;
    finding->advice =
        text_format(advisor->arena, "To %s, add the lines above under 'transformers:' in %s.", aim,
                    setter_of(advisor, moved).file);
}

static void put_back(const struct advisor *advisor, const struct object *moved, const char *origin)
{
    advisor->problem->finding.location = setter_of(advisor, moved);
    DETAIL(advisor, "%s %s is written with %s, and Kustomize's 'namespace:' overrides that.",
           moved->id.kind, moved->id.name, origin);
    start_patch(advisor, moved, text_format(advisor->arena, "keep it in %s", origin));
    add_patch(advisor, moved, "/metadata/namespace", origin);
    /* Kustomize makes a subject follow its account only while the binding is beside that. */
    FOR_EACH (each, &moved->references) {
        const struct reference *subject = *each;
        if (has_trait(subject, GRANTS) && !subject->implicit)
            add_replacement(advisor, subject->field.pointer, subject->namespace);
    }
    FOR_EACH (reference, &moved->references) {
        if (!text_equal((*reference)->kind, "Role"))
            continue;
        FOR_EACH (role, &(*reference)->targets)
            add_patch(advisor, *role, "/metadata/namespace", origin);
    }
}

static void follow_target(const struct advisor *advisor, const struct object *target,
                          const char *origin)
{
    const struct problem *problem = advisor->problem;
    const struct field_location *field = problem->field;
    DETAIL(advisor, "Kustomize's 'namespace:' at %s moves %s %s out of %s, and leaves this field.",
           location_format(advisor->arena, setter_of(advisor, target)), target->id.kind,
           target->id.name, origin);
    /* A patch would show the whole of a longer text, which may hold a password. */
    if (field->phrase.length != strlen(field->text))
        return;
    start_patch(advisor, target, "change it without editing the base");
    add_patch(advisor, problem->object, field->pointer,
              field_phrase_with(advisor->arena, field, target->id.namespace));
}

void explain_kustomize_cause(const struct kustomize_sources *sources, struct problem *problem)
{
    const struct advisor advisor = {
        .arena = sources->arena, .sources = sources, .problem = problem};
    if (problem->finding.severity == SEVERITY_NOTE)
        return;
    if (problem_is_own_namespace(problem)) {
        const char *origin = moved_from(sources, problem->object);
        if (origin && text_equal(origin, problem->namespace))
            put_back(&advisor, problem->object, origin);
        return;
    }
    FOR_EACH (target, &problem->elsewhere) {
        const char *origin = moved_from(sources, *target);
        if (!origin || !text_equal(origin, field_namespace(advisor.arena, problem->field)))
            continue;
        if (problem->type == &PERMISSION_ELSEWHERE && is_system_namespace(origin))
            put_back(&advisor, *target, origin);
        else
            follow_target(&advisor, *target, origin);
        return;
    }
}
