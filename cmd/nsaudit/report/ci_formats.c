#include "cmd/nsaudit/report/ci_formats.h"

#include "common/base/escape.h"
#include "common/base/map.h"
#include "common/data/json.h"

/* Neither format has a place for the object or the fix, so the text holds them. */
static struct strings lines_of(struct arena *arena, const struct finding *finding)
{
    struct strings lines = {0};
    const char *object = object_ref_format(arena, finding->object);
    VEC_ADD(arena, &lines,
            text_format(arena, "%s%s%s%s%s", object, finding->field ? ", " : "",
                        text_or(finding->field, ""), *object ? ": " : "", finding->message));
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
    buf_add(&uri, *file == '/' ? "file://" : "");
    FOR_EACH (part, &parts) {
        buf_add(&uri, part == parts.items ? "" : "/");
        buf_add_url_part(&uri, *part);
    }
    return buf_text(&uri);
}

static void put_location(struct arena *arena, struct value *result, const struct finding *finding)
{
    if (!finding->location.file && !finding->object.kind)
        return;
    struct value *location =
        value_put(arena, value_put(arena, result, "locations", VALUE_ARRAY), NULL, VALUE_OBJECT);
    if (finding->location.file)
        value_put_text(arena, value_ensure(arena, location, "physicalLocation.artifactLocation"),
                       "uri", file_uri(arena, finding->location.file));
    if (finding->location.line) {
        struct value *region = value_ensure(arena, location, "physicalLocation.region");
        value_put_int(arena, region, "startLine", finding->location.line);
        value_put_int(arena, region, "startColumn", MAX(finding->location.column, 1));
    }
    if (finding->object.kind) {
        struct value *logical = value_put(
            arena, value_put(arena, location, "logicalLocations", VALUE_ARRAY), NULL, VALUE_OBJECT);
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

const char *sarif_format(struct arena *arena, const struct findings *findings, bool finished)
{
    struct value *log = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, log, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    value_put_text(arena, log, "version", "2.1.0");
    struct value *run =
        value_put(arena, value_put(arena, log, "runs", VALUE_ARRAY), NULL, VALUE_OBJECT);
    struct value *driver = value_ensure(arena, run, "tool.driver");
    value_put_text(arena, driver, "name", "kubectl-nsaudit");
    value_put_text(arena, driver, "version", SUITE_VERSION);
    struct value *rules = value_put(arena, driver, "rules", VALUE_ARRAY);
    value_put_bool(
        arena,
        value_put(arena, value_put(arena, run, "invocations", VALUE_ARRAY), NULL, VALUE_OBJECT),
        "executionSuccessful", finished);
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
        put_location(arena, result, finding);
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

const char *github_format(struct arena *arena, const struct finding *finding)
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
        buf_add(&command, line == lines.items ? "" : "%0A");
        add_escaped(&command, *line, "%");
    }
    return buf_text(&command);
}
