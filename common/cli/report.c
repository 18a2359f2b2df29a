#include "common/cli/report.h"

#include "common/base/allowance.h"
#include "common/cli/finding_text.h"
#include "common/data/json.h"

enum {
    SCHEMA_VERSION = 1
};

bool report_is_text(const struct report *report)
{
    return text_equal(report->flags->output, "text");
}

static void weigh(const struct report *report, struct finding *finding)
{
    if (finding_is_allowed(&report->flags->allow, finding))
        finding->severity = SEVERITY_NOTE;
    else if (report->flags->strict && finding->severity == SEVERITY_WARNING &&
             !finding->stays_warning)
        finding->severity = SEVERITY_ERROR;
}

void report_weigh(const struct report *report, struct findings *findings)
{
    FOR_EACH (finding, findings)
        weigh(report, finding);
}

static const char *carry(const struct report *report, const char *command, const char *context)
{
    const struct strings *given = &report->connection_flags->contexts;
    if (text_is_empty(context) && given->count)
        context = *VEC_LAST(given);
    /* Helm has no --cluster, and without the server it would go to the context's own cluster. */
    struct connection_flags flags = *report->connection_flags;
    if (flags.cluster && !flags.server && text_contains(command, "helm "))
        flags.server = report->server;
    return command ? carry_flags(report->arena, command, &flags, context) : NULL;
}

const char *report_command(const struct report *report, const char *command)
{
    return carry(report, command, NULL);
}

void report_add(struct report *report, const struct findings *findings)
{
    FOR_EACH (finding, findings) {
        struct finding *copy = finding_copy(report->arena, &report->findings, finding);
        copy->command = carry(report, copy->command, copy->context);
        copy->accept.command = carry(report, copy->accept.command, copy->context);
        weigh(report, copy);
    }
}

/* An error that ends the run belongs on stderr, whatever stdout carries. */
static bool ends_the_run(const struct finding *finding)
{
    for (const struct finding_type *const *type = shared_finding_types; *type; type++)
        if (finding->type == *type)
            return !finding->object.kind && !finding->context;
    return false;
}

void report_flush(struct report *report)
{
    struct arena *scratch = arena_new();
    struct findings shown = {0};
    struct findings fatal = {0};
    bool hides_notes = report->hides_notes || report->flags->quiet;
    for (; report->printed < report->findings.count; report->printed++) {
        const struct finding *finding = &report->findings.items[report->printed];
        bool hidden = finding->severity == SEVERITY_NOTE && hides_notes;
        if (ends_the_run(finding))
            VEC_ADD(scratch, &fatal, *finding);
        else if (report_is_text(report) && !hidden)
            VEC_ADD(scratch, &shown, *finding);
    }
    findings_print(report->stream, &shown);
    FOR_EACH (finding, &fatal)
        finding_print_fatal(stderr, finding);
    arena_free(scratch);
}

void report_say(struct report *report, enum colour colour, const char *format, ...)
{
    if (!report_is_text(report) || report->flags->quiet)
        return;
    va_list arguments;
    va_start(arguments, format);
    print_vline(report->stream, colour, format, arguments);
    va_end(arguments);
}

void report_conclude(struct report *report, enum colour colour, const char *text)
{
    report_flush(report);
    if (report_is_text(report) && !report->flags->quiet)
        print_wrapped(report->stream, colour, 0, terminal_columns(report->stream), text);
}

void report_suggest(struct report *report, const char *label, const char *command)
{
    report_flush(report);
    if (!report_is_text(report) || report->flags->quiet)
        return;
    print_part(report->stream, PLAIN, "%s: ", label);
    print_line(report->stream, CYAN, "%s", report_command(report, command));
}

int report_exit_code(const struct report *report)
{
    int code = EXIT_HOLDS;
    FOR_EACH (finding, &report->findings) {
        if (finding->severity != SEVERITY_ERROR)
            continue;
        /* Under --strict the user has said that an unchecked warning is a failure. */
        if (!finding->type->unchecked || finding->type->severity != SEVERITY_ERROR)
            return EXIT_FAILS;
        code = EXIT_UNKNOWN;
    }
    return code;
}

/* A gap that --allow has turned into a note no longer counts. One that is a note by type does. */
static bool leaves_a_gap(const struct finding *finding)
{
    bool accepted = finding->severity == SEVERITY_NOTE && finding->type->severity != SEVERITY_NOTE;
    return finding->type->unchecked && !accepted;
}

const char *report_result(const struct report *report)
{
    if (report_exit_code(report) == EXIT_FAILS)
        return "failed";
    FOR_EACH (finding, &report->findings)
        if (leaves_a_gap(finding))
            return "incomplete";
    return "ok";
}

void object_ref_put(struct arena *arena, struct value *parent, const char *key,
                    struct object_ref object)
{
    struct value *ref = value_put(arena, parent, key, VALUE_OBJECT);
    value_put_text(arena, ref, "apiVersion", text_or(object.api_version, NULL));
    value_put_text(arena, ref, "kind", text_or(object.kind, NULL));
    value_put_text(arena, ref, "namespace", text_or(object.namespace, NULL));
    value_put_text(arena, ref, "name", text_or(object.name, NULL));
}

/* Scripts take `fix` for the next command, so it falls back on the command that accepts. */
static void put_remedies(struct arena *arena, struct value *item, const struct finding *finding)
{
    const char *command = text_or(finding->command, finding->accept.command);
    value_put_text(arena, item, "fix", text_or(command, finding->advice));
    value_put_text(arena, item, "advice", command ? finding->advice : NULL);
    if (finding->accept.command) {
        struct value *accept = value_put(arena, item, "accept", VALUE_OBJECT);
        value_put_text(arena, accept, "damage", finding->accept.damage);
        value_put_text(arena, accept, "command", finding->accept.command);
    }
}

static void put_finding(struct arena *arena, struct value *list, const struct finding *finding)
{
    struct value *item = value_put(arena, list, NULL, VALUE_OBJECT);
    value_put_text(arena, item, "code", finding->type->code);
    value_put_text(arena, item, "severity", severity_name(finding->severity));
    value_put_text(arena, item, "context", finding->context);
    if (finding->object.kind || finding->object.name)
        object_ref_put(arena, item, "object", finding->object);
    value_put_text(arena, item, "field", finding->field);
    value_put_text(arena, item, "node", finding->node);
    if (finding->workload.name)
        object_ref_put(arena, item, "workload", finding->workload);
    value_put_text(arena, item, "group", finding->group);
    value_put_text(arena, item, "message", finding->message);
    if (finding->details.count)
        value_put_strings(arena, item, "details", &finding->details);
    put_remedies(arena, item, finding);
    if (finding->location.file) {
        struct value *location = value_put(arena, item, "location", VALUE_OBJECT);
        value_put_text(arena, location, "file", finding->location.file);
        if (finding->location.line)
            value_put_int(arena, location, "line", finding->location.line);
        if (finding->location.column)
            value_put_int(arena, location, "column", finding->location.column);
    }
}

static void print_json(const struct report *report)
{
    struct arena *arena = report->arena;
    struct value *document = value_new(arena, VALUE_OBJECT);
    value_put_int(arena, document, "schemaVersion", SCHEMA_VERSION);
    value_put_text(arena, document, "tool", report->tool);
    value_put_text(arena, document, "context", report->context);
    value_put_text(arena, document, "server", report->server);
    value_put_text(arena, document, "result", report_result(report));
    struct value *list = value_put(arena, document, "findings", VALUE_ARRAY);
    for (enum severity severity = SEVERITY_ERROR; severity <= SEVERITY_NOTE; severity++)
        FOR_EACH (finding, &report->findings)
            if (finding->severity == severity)
                put_finding(arena, list, finding);
    for (struct value *field = report->fields->first, *next; field; field = next) {
        next = field->next;
        value_attach(document, field);
    }
    puts(json_format_indented(arena, document));
}

void report_finish(struct report *report)
{
    report_flush(report);
    if (text_equal(report->flags->output, "json"))
        print_json(report);
}
