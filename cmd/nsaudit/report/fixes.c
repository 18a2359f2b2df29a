/* Shows what --fix changes. */
#include "cmd/nsaudit/report/report.h"
#include "common/cli/plan.h"

/* "subjects[0].namespace: kube-system -> edge". Of a longer text it shows only the name. */
static const char *change_describe(struct arena *arena, const struct change *change)
{
    const struct field_location *field = change->field;
    return text_format(arena, "%s: %s -> %s", field->path,
                       text_or(field_phrase(arena, field), "(empty)"),
                       field_phrase_with(arena, field, change->namespace));
}

static void change_put(struct arena *arena, struct value *fixes, const struct change *change,
                       bool applied)
{
    const struct document *document = change->object->file.document;
    struct value *fix = value_put(arena, fixes, NULL, VALUE_OBJECT);
    object_ref_put(arena, fix, "object", change->object->id);
    value_put_text(arena, fix, "field", change->field->path);
    if (document)
        value_put_text(arena, fix, "file", document->source->name);
    value_put_text(arena, fix, "from", field_phrase(arena, change->field));
    value_put_text(arena, fix, "to", field_phrase_with(arena, change->field, change->namespace));
    value_put_bool(arena, fix, "applied", applied);
}

void show_patches(struct run *run, const struct patches *patches)
{
    struct arena *arena = run->arena;
    struct plan plan = {0};
    FOR_EACH (patch, patches) {
        struct plan_step *step = plan_add(arena, &plan, "patch", patch->object->id, "patch");
        FOR_EACH (change, &patch->changes)
            VEC_ADD(arena, &step->details, change_describe(arena, change));
        struct strings effects = patch_side_effects(arena, patch);
        FOR_EACH (effect, &effects)
            VEC_ADD(arena, &step->details, text_format(arena, "  %s", *effect));
    }
    /* Only the plan tells the side effects, so it is shown under -o and -q even with --yes. */
    plan_print(run, &plan, (struct consent){0});
}

void report_patches(struct report *report, const struct patches *patches)
{
    struct value *fixes = value_put(report->arena, report->fields, "fixes", VALUE_ARRAY);
    FOR_EACH (patch, patches)
        FOR_EACH (change, &patch->changes)
            change_put(report->arena, fixes, change, patch->applied);
}

void report_text_changes(struct report *report, const struct changes *changes, bool is_dry_run)
{
    struct arena *arena = report->arena;
    struct value *fixes = value_get(report->fields, "fixes");
    if (!fixes)
        fixes = value_put(arena, report->fields, "fixes", VALUE_ARRAY);
    FOR_EACH (change, changes) {
        const struct object *object = change->object;
        struct location at = field_position(change->field, object->file.document->source);
        change_put(arena, fixes, change, !is_dry_run);
        report_say(report, GREEN, "%s %s:%u, %s", is_dry_run ? "would fix" : "fixed", at.file,
                   at.line, object_ref_format(arena, object->id));
        report_say(report, PLAIN, "  %s", change_describe(arena, change));
    }
}

/* kubectl, too, reads a last line as if it had its newline. */
static void print_piece(const struct source *source, size_t start, size_t end)
{
    if (!text_starts_with(source->text + start, "---"))
        fputs("---\n", stdout);
    fwrite(source->text + start, 1, end - start, stdout);
    if (source->text[end - 1] != '\n')
        putchar('\n');
}

/* One stream can have only one encoding, so each file is printed as UTF-8. */
static void print_joined(const struct objects *objects)
{
    const struct document *last = NULL;
    size_t printed = 0;
    FOR_EACH (object, objects) {
        const struct document *document = (*object)->file.document;
        if (last && last->source != document->source) {
            print_piece(last->source, printed, last->source->length);
            printed = 0;
        } else if (last && last->end == document->start) {
            /* JSON values follow each other without a separator. */
            print_piece(last->source, printed, last->end);
            printed = last->end;
        }
        last = document;
    }
    if (last)
        print_piece(last->source, printed, last->source->length);
}

void print_fixed_text(const struct text_fix *fix)
{
    if (fix->sources.count == 1)
        fwrite(fix->sources.items[0]->raw, 1, fix->sources.items[0]->raw_length, stdout);
    else
        print_joined(&fix->index->objects);
    fflush(stdout);
}
