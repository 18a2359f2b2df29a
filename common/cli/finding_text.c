#include "common/cli/finding_text.h"

#include "common/base/map.h"
#include "common/cli/terminal.h"

#include <string.h>

enum {
    EXAMPLES_SHOWN = 4
};

struct fold {
    const struct finding *first, *last;
    struct strings others;
};

static void print_paragraph(FILE *stream, enum colour colour, const char *lead, const char *text)
{
    print_part(stream, PLAIN, "%s", lead);
    print_wrapped(stream, colour, strlen(lead), terminal_columns(stream), text);
}

static void print_details(FILE *stream, const struct finding *finding)
{
    FOR_EACH (detail, &finding->details) {
        /* An indented line is a part of a file, and must stay whole. */
        if (text_starts_with(*detail, " "))
            print_line(stream, PLAIN, "    %s", *detail);
        else
            print_paragraph(stream, PLAIN, "    ", *detail);
    }
}

/* A command is never wrapped, so that it can be pasted. */
static void print_fix(FILE *stream, const struct finding *finding)
{
    if (finding->advice)
        print_paragraph(stream, PLAIN, finding->command ? "  " : "  fix: ", finding->advice);
    if (finding->command) {
        print_part(stream, PLAIN, "  fix: ");
        print_line(stream, CYAN, "%s", finding->command);
    }
    if (finding->accept.command) {
        print_part(stream, PLAIN, "  to accept that %s: ", finding->accept.damage);
        print_line(stream, CYAN, "%s", finding->accept.command);
    }
}

static const char *subject(struct arena *arena, const struct finding *finding)
{
    const char *object = object_ref_format(arena, finding->object);
    if (finding->context)
        return text_format(arena, "%s%s--context %s", object, *object ? " " : "", finding->context);
    return object;
}

static void print_fold(struct arena *arena, FILE *stream, const struct fold *fold)
{
    static const enum colour colours[] = {RED, YELLOW, DIM};
    const struct finding *finding = fold->first;
    print_part(stream, colours[finding->severity], "%s[%s]", severity_name(finding->severity),
               finding->type->code);
    if (*subject(arena, finding))
        print_part(stream, BOLD, " %s", subject(arena, finding));
    if (fold->others.count)
        print_part(stream, PLAIN, " and %zu more", fold->others.count);
    print_end(stream);

    const char *place = location_format(arena, finding->location);
    if (*place && finding->field)
        print_line(stream, DIM, "  at %s, %s", place, finding->field);
    else if (*place || finding->field)
        print_line(stream, DIM, "  at %s", text_or(place, finding->field));
    print_paragraph(stream, PLAIN, "  ", finding->message);
    print_details(stream, finding);
    if (fold->others.count)
        print_paragraph(stream, PLAIN,
                        "  also: ", strings_summary(arena, &fold->others, EXAMPLES_SHOWN));
    print_fix(stream, finding);
}

/* Another field of the object that was just named needs only its path. */
static void fold_add(struct arena *arena, struct fold *fold, const struct finding *finding)
{
    const char *object = object_ref_format(arena, finding->object);
    if (finding->field && text_equal(object, object_ref_format(arena, fold->last->object)))
        VEC_ADD(arena, &fold->others, text_format(arena, "its %s", finding->field));
    else
        VEC_ADD(arena, &fold->others, object);
    fold->last = finding;
}

/* A finding with no group_key gets a key that no other has. */
static const char *fold_key(struct arena *arena, const struct finding *finding, size_t fold_count)
{
    if (!finding->group_key)
        return text_format(arena, "%zu", fold_count);
    return text_format(arena, "%s %s %s", finding->type->code, text_or(finding->context, ""),
                       finding->group_key);
}

static void print_severity(struct arena *arena, FILE *stream, const struct findings *findings,
                           enum severity severity)
{
    struct map folds = {0};
    FOR_EACH (finding, findings) {
        if (finding->severity != severity)
            continue;
        const char *key = fold_key(arena, finding, folds.count);
        struct fold *fold = map_get(&folds, key);
        if (fold) {
            fold_add(arena, fold, finding);
            continue;
        }
        fold = NEW(arena, struct fold);
        fold->first = fold->last = finding;
        map_set(arena, &folds, key, fold);
    }
    FOR_EACH (entry, &folds)
        print_fold(arena, stream, entry->value);
}

void findings_print(FILE *stream, const struct findings *findings)
{
    struct arena *scratch = arena_new();
    for (enum severity severity = SEVERITY_ERROR; severity <= SEVERITY_NOTE; severity++)
        print_severity(scratch, stream, findings, severity);
    arena_free(scratch);
}

void finding_print_fatal(FILE *stream, const struct finding *finding)
{
    print_part(stream, RED, "error: ");
    print_wrapped(stream, PLAIN, strlen("error: "), terminal_columns(stream), finding->message);
    print_details(stream, finding);
    print_fix(stream, finding);
}
