#include "tests/unit/nsaudit/fixtures.h"

#include "cmd/nsaudit/model/model.h"

#include <criterion/criterion.h>

static const struct source *source_from(struct arena *arena, const char *path, const char *yaml)
{
    struct error err;
    const struct source *source = source_decode(arena, path, yaml, strlen(yaml), &err);
    cr_assert(source, "%s", err.message);
    return source;
}

struct documents documents_from(struct arena *arena, const char *path, const char *yaml)
{
    struct error err;
    struct documents documents = {0};
    cr_assert(manifests_parse(arena, source_from(arena, path, yaml), NULL, &documents, &err),
              "%s in\n%s", err.message, yaml);
    return documents;
}

struct object_index *index_from(struct arena *arena, const char *yaml,
                                const char *install_namespace)
{
    struct documents documents = documents_from(arena, TEST_FILE, yaml);
    return index_of_documents(arena, &documents, install_namespace);
}

struct object_index *live_index_from(struct arena *arena, const char *yaml)
{
    struct object_index *index = index_from(arena, yaml, OURS);
    index->is_live = true;
    FOR_EACH (each, &index->objects) {
        struct object *object = *each;
        const struct value *body = object->file.document->object;
        object->file = (struct file_origin){0};
        object->in_scope = text_equal(object->id.namespace, OURS);
        object->live.has_owner = value_at(body, "metadata.ownerReferences") != NULL;
        object_read_managers(arena, object, body);
        index_set_listed(index, object->id.kind, NULL);
        FOR_EACH (reference, &object->references)
            index_set_listed(index, (*reference)->kind, NULL);
    }
    index_link(index);
    return index;
}

const char *findings_summary(struct arena *arena, const struct findings *findings)
{
    struct buf summary = buf_new(arena);
    FOR_EACH (finding, findings) {
        buf_separate(&summary, "; ");
        buf_format(&summary, "%s %s", severity_name(finding->severity), finding->type->code);
        if (finding->object.name)
            buf_format(&summary, " %s", finding->object.name);
    }
    return buf_text(&summary);
}

const char *findings_on(struct arena *arena, const char *yaml)
{
    return findings_in(index_from(arena, yaml, OURS));
}

const char *findings_in(const struct object_index *index)
{
    struct arena *arena = index->arena;
    struct problems problems = problems_find(index);
    struct buf findings = buf_new(arena);
    FOR_EACH (problem, &problems) {
        const struct finding *finding = &problem->finding;
        cr_assert_not(text_contains(finding->message, "(null)"), "%s", finding->message);
        if (finding->severity == SEVERITY_NOTE)
            continue;
        buf_separate(&findings, "; ");
        buf_format(&findings, "%s %s %s %s", severity_name(finding->severity), finding->type->code,
                   finding->object.kind, finding->field);
    }
    return buf_text(&findings);
}

bool fails_strict(const struct object_index *index)
{
    struct problems problems = problems_find(index);
    FOR_EACH (problem, &problems) {
        const struct finding *finding = &problem->finding;
        if (finding->severity == SEVERITY_ERROR)
            return true;
        if (finding->severity == SEVERITY_WARNING && !finding->stays_warning)
            return true;
    }
    return false;
}

struct text_fix fix_yaml(struct arena *arena, const char *yaml)
{
    struct error err;
    struct text_fix fix = {.install_namespace = OURS, .accepted = NEW(arena, struct accepted)};
    VEC_ADD(arena, &fix.sources, source_from(arena, TEST_FILE, yaml));
    cr_assert(text_fix_run(arena, &fix, &err), "%s in\n%s", err.message, yaml);
    return fix;
}

const char *replace_all(struct arena *arena, const char *text, const char *old, const char *new)
{
    struct buf replaced = buf_new(arena);
    for (; text_contains(text, old); text = text_after(text, old))
        buf_format(&replaced, "%s%s", text_before(arena, text, old), new);
    buf_add(&replaced, text);
    return buf_text(&replaced);
}

const char *from_chart(struct arena *arena, const char *yaml)
{
    return replace_all(arena, yaml, "---\n", "---\n# Source: chart/templates/all.yaml\n");
}
