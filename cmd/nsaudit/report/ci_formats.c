/* Findings in the formats that put them on a pull request: SARIF and GitHub's annotations. */
#include "cmd/nsaudit/report/report.h"
#include "common/base/escape.h"
#include "common/base/signals.h"
#include "common/data/json.h"

/* Neither format has a place for the object or the fix, so the text holds them. */
static struct strings lines_of(struct arena *arena, const struct finding *finding)
{
    struct strings lines = {0};
    struct buf first = buf_new(arena);
    buf_add(&first, object_ref_format(arena, finding->object));
    if (finding->field)
        buf_format(&first, ", %s", finding->field);
    buf_separate(&first, ": ");
    buf_add(&first, finding->message);
    VEC_ADD(arena, &lines, buf_text(&first));
    FOR_EACH (detail, &finding->details)
        VEC_ADD(arena, &lines, *detail);
    if (finding->advice || finding->command)
        VEC_ADD(arena, &lines,
                text_format(arena, "Fix: %s", text_or(finding->command, finding->advice)));
    return lines;
}

static const char *repository_path(const char *file)
{
    while (text_starts_with(file, "./"))
        file += strlen("./");
    return file;
}

static const char *file_uri(struct arena *arena, const char *file)
{
    if (text_contains(file, "://"))
        return file;
    struct buf uri = buf_new(arena);
    struct strings parts = strings_split(arena, repository_path(file), '/');
    if (*file == '/')
        buf_add(&uri, "file://");
    FOR_EACH (part, &parts) {
        if (part != parts.items)
            buf_add_char(&uri, '/');
        buf_add_url_part(&uri, *part);
    }
    return buf_text(&uri);
}

/* Puts an array that holds one object, and returns that object. */
static struct value *put_only_item(struct arena *arena, struct value *parent, const char *key)
{
    return value_put(arena, value_put(arena, parent, key, VALUE_ARRAY), NULL, VALUE_OBJECT);
}

/* GitHub refuses a whole log if one result names no file, so a live object gets a path too. */
static const char *file_of(struct arena *arena, const struct finding *finding, const char *input)
{
    const struct object_ref *object = &finding->object;
    if (finding->location.file || input)
        return text_or(finding->location.file, input);
    struct buf path = buf_new(arena);
    const char *const parts[] = {"cluster", object->namespace, object->kind, object->name};
    FOR_EACH_IN (part, parts) {
        if (text_is_empty(*part))
            continue;
        buf_separate(&path, "/");
        buf_add(&path, *part);
    }
    return buf_text(&path);
}

static void put_location(struct arena *arena, struct value *result, const struct finding *finding,
                         const char *input)
{
    struct value *location = put_only_item(arena, result, "locations");
    value_put_text(arena, value_ensure(arena, location, "physicalLocation.artifactLocation"), "uri",
                   file_uri(arena, file_of(arena, finding, input)));
    if (finding->location.line) {
        struct value *region = value_ensure(arena, location, "physicalLocation.region");
        value_put_int(arena, region, "startLine", finding->location.line);
        value_put_int(arena, region, "startColumn", MAX(finding->location.column, 1));
    }
    if (finding->object.kind) {
        struct value *logical = put_only_item(arena, location, "logicalLocations");
        value_put_text(arena, logical, "fullyQualifiedName",
                       object_ref_format(arena, finding->object));
        value_put_text(arena, logical, "kind", "resource");
    }
}

static void put_rule(struct arena *arena, struct value *rules, const struct finding_type *type)
{
    struct value *rule = value_put(arena, rules, NULL, VALUE_OBJECT);
    value_put_text(arena, rule, "id", type->code);
    value_put_text(arena, value_ensure(arena, rule, "shortDescription"), "text", type->meaning);
    value_put_text(arena, value_ensure(arena, rule, "help"), "text", type->remedy);
    value_put_text(arena, value_ensure(arena, rule, "defaultConfiguration"), "level",
                   severity_name(type->severity));
}

/* SARIF reads "{0}" in a message as a placeholder, and "{{" as one brace. */
static const char *with_braces_doubled(struct arena *arena, const char *text)
{
    struct buf doubled = buf_new(arena);
    for (; *text; text++) {
        buf_add_char(&doubled, *text);
        if (*text == '{' || *text == '}')
            buf_add_char(&doubled, *text);
    }
    return buf_text(&doubled);
}

/* One SARIF 2.1.0 log. `finished` is false if the run could not give an answer. */
static const char *sarif_format(struct arena *arena, const struct findings *findings,
                                const char *input, bool finished)
{
    struct value *log = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, log, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    value_put_text(arena, log, "version", "2.1.0");
    struct value *run = put_only_item(arena, log, "runs");
    struct value *driver = value_ensure(arena, run, "tool.driver");
    value_put_text(arena, driver, "name", "kubectl-nsaudit");
    value_put_text(arena, driver, "version", SUITE_VERSION);
    struct value *rules = value_put(arena, driver, "rules", VALUE_ARRAY);
    value_put_bool(arena, put_only_item(arena, run, "invocations"), "executionSuccessful",
                   finished);
    value_put_text(arena, run, "columnKind", "unicodeCodePoints");

    struct value *results = value_put(arena, run, "results", VALUE_ARRAY);
    struct map described = {0};
    FOR_EACH (finding, findings) {
        if (map_add_key(arena, &described, finding->type->code))
            put_rule(arena, rules, finding->type);
        struct value *result = value_put(arena, results, NULL, VALUE_OBJECT);
        struct strings lines = lines_of(arena, finding);
        value_put_text(arena, result, "ruleId", finding->type->code);
        value_put_text(arena, result, "level", severity_name(finding->severity));
        value_put_text(arena, value_ensure(arena, result, "message"), "text",
                       with_braces_doubled(arena, strings_join(arena, &lines, "\n")));
        put_location(arena, result, finding, input);
    }
    return json_format_indented(arena, log);
}

/* Control characters are spelt out first, so that outside text cannot start a command. */
static void add_escaped(struct buf *command, const char *text, const char *reserved)
{
    struct buf printable = buf_new(command->arena);
    buf_add_printable(&printable, text);
    for (const char *c = buf_text(&printable); *c; c++) {
        if (strchr(reserved, *c))
            buf_format(command, "%%%02X", (unsigned)*c);
        else
            buf_add_char(command, *c);
    }
}

/* One workflow command of GitHub Actions, without a line end. */
static const char *github_format(struct arena *arena, const struct finding *finding)
{
    static const char *const levels[] = {"error", "warning", "notice"};
    struct buf command = buf_new(arena);
    buf_format(&command, "::%s ", levels[finding->severity]);
    if (finding->location.file) {
        buf_add(&command, "file=");
        add_escaped(&command, repository_path(finding->location.file), "%:,");
        buf_add(&command, ",");
    }
    if (finding->location.line)
        buf_format(&command, "line=%u,col=%u,", finding->location.line,
                   MAX(finding->location.column, 1));
    buf_format(&command, "title=nsaudit %s::", finding->type->code);
    struct strings lines = lines_of(arena, finding);
    FOR_EACH (line, &lines) {
        if (line != lines.items)
            buf_add(&command, "%0A");
        add_escaped(&command, *line, "%");
    }
    return buf_text(&command);
}

/* A named template's line can be at fault for many objects, and needs one annotation. */
static void print_annotations(struct arena *arena, const struct findings *findings)
{
    struct map annotated = {0};
    FOR_EACH (finding, findings) {
        const char *key =
            text_format(arena, "%s %d %s %s", finding->type->code, finding->severity,
                        location_format(arena, finding->location), text_or(finding->group_key, ""));
        bool is_new = map_add_key(arena, &annotated, key);
        if (is_new || !finding->location.line || !finding->group_key)
            puts(github_format(arena, finding));
    }
}

void print_for_ci(const struct report *report, const char *input)
{
    struct arena *arena = report->arena;
    struct findings shown = {0};
    FOR_EACH (finding, &report->findings)
        if (finding->severity != SEVERITY_NOTE || !report->hides_notes)
            VEC_ADD(arena, &shown, *finding);

    if (text_equal(report->flags->output, "sarif")) {
        bool finished = report_exit_code(report) != EXIT_UNKNOWN && !signal_received();
        puts(sarif_format(arena, &shown, input, finished));
    } else if (text_equal(report->flags->output, "github")) {
        print_annotations(arena, &shown);
    }
}
