/* Finds the line of a chart that a rendered namespace comes from. model/marks.h has the method. */
#include "cmd/nsaudit/gather/chart_files.h"
#include "cmd/nsaudit/gather/locate.h"
#include "cmd/nsaudit/gather/render.h"
#include "common/base/signals.h"

/* One is the rule. More are needed only where a mark upsets the chart's logic. */
enum {
    MOST_RENDERS = 12
};

struct tracer {
    struct arena *arena;
    const struct root_problems *problems;
    struct chart_copy copy;
    size_t renders;
};

static bool wants_line(const struct problem *problem)
{
    return !problem->finding.location.line && problem->field->namespace.length;
}

/* A note gets its line only along the way: it is not worth a render. */
static bool is_worth_tracing(const struct problem *problem)
{
    return wants_line(problem) && problem->finding.severity != SEVERITY_NOTE;
}

static const char *identity_of(struct arena *arena, const struct value *object)
{
    return marks_remove(arena, text_format(arena, "%s %s %s", value_text(object, "kind"),
                                           text_or(value_text(object, "metadata.namespace"), ""),
                                           text_or(value_text(object, "metadata.name"), "")));
}

/* Two objects with one identity cannot be told apart, and map to NULL. */
static struct map objects_by_identity(struct arena *arena, const struct documents *documents)
{
    struct map objects = {0};
    FOR_EACH (document, documents) {
        const char *key = identity_of(arena, document->object);
        map_set(arena, &objects, key, map_has(&objects, key) ? NULL : document->object);
    }
    return objects;
}

static bool is_template(const char *path)
{
    return text_contains(path, "templates/");
}

static void point_to(struct arena *arena, struct problem *problem, const struct mark *mark)
{
    struct finding *finding = &problem->finding;
    const char *template = finding->location.file;
    struct location start = {.file = mark->source->name, .line = 1, .column = 1};
    const char *text = mark->source->text;
    finding->location = location_after(start, text, text + mark->name.start);
    if (text_equal(template, start.file))
        return;
    /* Many templates can share this line, and it is one fault. */
    finding->group_key = location_format(arena, finding->location);
    VEC_ADD(arena, &finding->details, text_format(arena, "It is rendered through %s.", template));
    if (!is_template(start.file) && text_contains(finding->advice, "{{"))
        finding->advice = "Change this value when you install, or leave it empty and let the "
                          "template fall back on .Release.Namespace.";
}

/* Returns false if the marks have changed the render so much that the field is gone. */
static bool trace_problem(struct tracer *tracer, struct arena *scratch, const struct map *objects,
                          struct problem *problem)
{
    const struct value *original = problem->object->file.document->object;
    const struct value *object = map_get(objects, identity_of(scratch, original));
    const char *marked = value_scalar(pointer_follow(scratch, object, problem->field->pointer));
    size_t number;
    if (!mark_in_field(scratch, marked, problem->field, &number))
        return text_equal(marks_remove(scratch, marked), problem->field->text);
    if (number < tracer->copy.marks.count)
        point_to(tracer->arena, problem, &tracer->copy.marks.items[number]);
    return true;
}

/* Returns whether the render said all that it can about these marks. */
static bool try_marks(struct tracer *tracer, struct range numbers)
{
    struct arena *scratch = arena_new();
    struct documents documents = {0};
    bool is_settled = chart_copy_render(scratch, &tracer->copy, numbers, &documents);
    struct map objects = objects_by_identity(scratch, &documents);
    FOR_EACH (problem, tracer->problems) {
        if (!wants_line(*problem))
            continue;
        bool is_traced = trace_problem(tracer, scratch, &objects, *problem);
        if (!is_traced && is_worth_tracing(*problem))
            is_settled = false;
    }
    arena_free(scratch);
    return is_settled;
}

static bool has_work_left(const struct tracer *tracer)
{
    if (tracer->renders >= MOST_RENDERS || signal_received())
        return false;
    FOR_EACH (problem, tracer->problems)
        if (is_worth_tracing(*problem))
            return true;
    return false;
}

static void trace(struct tracer *tracer, struct range numbers)
{
    if (!numbers.length || !has_work_left(tracer))
        return;
    tracer->renders++;
    bool is_settled = try_marks(tracer, numbers);
    if (is_settled || numbers.length == 1)
        return;
    size_t half = numbers.length / 2;
    trace(tracer, (struct range){numbers.start, half});
    trace(tracer, (struct range){numbers.start + half, numbers.length - half});
}

static const char *file_of(struct arena *arena, const struct object *object)
{
    const struct root *root = object->file.root;
    const char *file = chart_file_of(arena, object);
    /* The template of a packaged subchart is no file that anyone can open. */
    if (!file && root->boundary)
        file = root_file(arena, root);
    return text_or(file, text_or(object->file.template, root->chart));
}

void locate_in_chart(struct arena *arena, const struct root_problems *problems)
{
    struct strings namespaces = {0};
    FOR_EACH (each, problems) {
        struct problem *problem = *each;
        problem->finding.location = (struct location){.file = file_of(arena, problem->object)};
        if (is_worth_tracing(problem))
            strings_add_once(arena, &namespaces, field_namespace(arena, problem->field));
    }
    struct tracer tracer = {.arena = arena, .problems = problems};
    if (!namespaces.count)
        return;
    if (chart_copy_read(arena, problems->root, &namespaces, &tracer.copy))
        trace(&tracer, (struct range){0, tracer.copy.marks.count});
}
