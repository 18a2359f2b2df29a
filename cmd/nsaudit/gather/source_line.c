/* Finds the line of a file, template or kustomize resource that a problem comes from. */
#include "cmd/nsaudit/gather/gather.h"
#include "cmd/nsaudit/gather/render.h"
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/data/yaml.h"

#include <ctype.h>
#include <sys/stat.h>

struct source_finder {
    struct arena *arena;
    const struct object_index *index;
    const char *chart;         /* as --chart gave it, or NULL */
    const char *kustomization; /* the directory of -k, or NULL */

    struct map files; /* each `struct source` that has been read, or NULL if it could not be */
    struct documents resources; /* of the kustomization */
};

static const struct source *read_once(struct source_finder *finder, const char *path)
{
    struct error ignored;
    if (!map_has(&finder->files, path))
        map_set(finder->arena, &finder->files, path,
                source_read(finder->arena, path, MAX_INPUT_BYTES, &ignored));
    return map_get(&finder->files, path);
}

/* The location of `to`, given that of `from`. */
static struct location advance(struct location location, const char *from, const char *to)
{
    for (; from < to; from++) {
        bool continues_character = (*from & 0xC0) == 0x80;
        if (*from == '\n') {
            location.line++;
            location.column = 1;
        } else if (!continues_character) {
            location.column++;
        }
    }
    return location;
}

static struct location location_in(const struct source *source, const char *at)
{
    struct location start = {.file = source->name, .line = 1, .column = 1};
    return advance(start, source->text, at);
}

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '-' || c == '_';
}

static const char *line_start(const char *text, const char *at)
{
    while (at > text && at[-1] != '\n')
        at--;
    return at;
}

/* What a template's line must hold to be a field's source: `phrase`, and `key` before that. */
struct literal {
    const char *phrase, *key;
};

static bool is_whole_name(const char *text, const char *at, size_t length)
{
    if (at > text && is_name_character(at[-1]))
        return false;
    return !is_name_character(at[length]);
}

static bool follows_key(struct arena *arena, const char *text, const char *at, const char *key)
{
    const char *line = line_start(text, at);
    const char *before = text_lower(arena, text_copy_bytes(arena, line, (size_t)(at - line)));
    bool is_comment = before[strspn(before, " \t")] == '#';
    return !is_comment && text_contains(before, key);
}

/* The first place in `text`, from `from` on, that has the literal; or NULL. */
static const char *next_literal(struct arena *arena, const char *text, const char *from,
                                struct literal literal)
{
    size_t length = strlen(literal.phrase);
    for (const char *at = strstr(from, literal.phrase); at; at = strstr(at + 1, literal.phrase))
        if (is_whole_name(text, at, length) && follows_key(arena, text, at, literal.key))
            return at;
    return NULL;
}

static size_t count_literals(struct arena *arena, const char *text, struct literal literal)
{
    size_t count = 0;
    const char *at = next_literal(arena, text, text, literal);
    for (; at; at = next_literal(arena, text, at + 1, literal))
        count++;
    return count;
}

/* Around a hard-coded namespace, the rest of a name is often templated. */
static struct literal literal_of(struct arena *arena, const struct field_location *field)
{
    const char *namespace = field->text + field->namespace.start;
    size_t length = field->namespace.length;
    if (text_starts_with(namespace + length, ".svc"))
        length += strlen(".svc");
    bool has_key = field_is_whole(field) && text_ends_with(field->path, "amespace");
    return (struct literal){text_copy_bytes(arena, namespace, length), has_key ? "namespace" : ""};
}

/* How often the literal was rendered from the same template before `offset`. */
static size_t rendered_before(const struct object_index *index, const struct object *object,
                              struct literal literal, size_t offset)
{
    struct arena *scratch = arena_new();
    const struct document *last = NULL;
    size_t count = 0;
    FOR_EACH (other, &index->objects) {
        const struct document *document = (*other)->file.document;
        if (!text_equal((*other)->file.template, object->file.template) ||
            document->start >= offset)
            continue;
        /* The items of a List share one document. */
        if (last && last->start == document->start)
            continue;
        last = document;
        const char *text = text_copy_bytes(scratch, document->source->text + document->start,
                                           MIN(document->end, offset) - document->start);
        count += count_literals(scratch, text, literal);
    }
    arena_free(scratch);
    return count;
}

/* The match after `skipped` others; or else the last, since a loop renders one line many times. */
static const char *find_literal(struct arena *arena, const struct source *source,
                                struct literal literal, size_t skipped)
{
    if (!source)
        return NULL;
    const char *found = next_literal(arena, source->text, source->text, literal);
    for (size_t i = 0; found && i < skipped; i++) {
        const char *next = next_literal(arena, source->text, found + 1, literal);
        if (!next)
            break;
        found = next;
    }
    return found;
}

static const struct value *read_yaml(struct source_finder *finder, const char *path)
{
    struct error ignored;
    uint32_t next_line;
    const struct source *source = read_once(finder, path);
    if (!source)
        return NULL;
    struct cursor cursor = cursor_over(source->name, source->text, source->length);
    return yaml_read(finder->arena, &cursor, &(struct read_options){0}, &next_line, &ignored);
}

/* Helm names a subchart's files after its alias, but its directory has its real name. */
static const char *path_in_chart(struct source_finder *finder, const char *chart, const char *file)
{
    struct arena *arena = finder->arena;
    const char *path = path_join(arena, chart, file);
    if (file_exists(path) || !text_starts_with(file, "charts/"))
        return path;
    const char *rest = text_after(file, "/");
    const char *alias = text_before(arena, rest, "/");
    const struct value *dependencies =
        value_get(read_yaml(finder, path_join(arena, chart, "Chart.yaml")), "dependencies");
    const char *name = text_or(value_text(value_find(dependencies, "alias", alias), "name"), alias);
    return path_in_chart(finder, path_join(arena, chart, text_format(arena, "charts/%s", name)),
                         text_or(text_after(rest, "/"), ""));
}

static void point_to_values(struct source_finder *finder, const char *template_path,
                            struct literal literal, struct finding *finding)
{
    struct arena *arena = finder->arena;
    const char *chart = text_before(arena, template_path, "/templates/");
    const struct source *values = read_once(finder, text_format(arena, "%s/values.yaml", chart));
    const char *at = find_literal(arena, values, literal, 0);
    if (at)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "The value may come from %s.",
                            location_format(arena, location_in(values, at))));
}

/* Where the namespace starts in the input, or 0 if that is not known. */
static size_t exact_offset(const struct problem *problem)
{
    /* A note stays at the start of its scalar, which may hold thousands of notes. */
    if (problem->finding.severity == SEVERITY_NOTE)
        return 0;
    size_t offset;
    if (!field_find_offset(problem->field, problem->object->file.document->source, &offset))
        return 0;
    return offset;
}

static void locate_in_chart(struct source_finder *finder, struct problem *problem)
{
    struct arena *arena = finder->arena;
    const char *template = problem->object->file.template;
    struct finding *finding = &problem->finding;
    finding->location = (struct location){.file = text_or(template, finder->chart)};
    if (!text_contains(template, "/"))
        return;
    const char *path = path_in_chart(finder, finder->chart, text_after(template, "/"));
    if (!file_exists(path))
        return;
    finding->location.file = path;
    size_t offset = exact_offset(problem);
    if (!offset || !problem->field->namespace.length)
        return;

    struct literal literal = literal_of(arena, problem->field);
    const struct source *source = read_once(finder, path);
    size_t earlier = rendered_before(finder->index, problem->object, literal, offset);
    const char *at = find_literal(arena, source, literal, earlier);
    if (at)
        finding->location = location_in(source, at);
    else
        point_to_values(finder, path, literal, finding);
}

static bool is_same_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;
    if (stat(first, &a) != 0)
        return false;
    if (stat(second, &b) != 0)
        return false;
    return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* "base", not "overlay/../base", which matches no file of a pull request. */
static const char *resource_path(struct arena *arena, const char *directory, const char *entry)
{
    const char *literal = path_join(arena, directory, entry);
    struct strings parts = strings_split(arena, literal, '/');
    struct strings kept = {0};
    FOR_EACH (part, &parts) {
        if (text_equal(*part, "..") && kept.count && !text_equal(*VEC_LAST(&kept), ".."))
            kept.count--;
        else if (!TEXT_IS(*part, "", "."))
            VEC_ADD(arena, &kept, *part);
    }
    const char *plain =
        text_format(arena, "%s%s", *literal == '/' ? "/" : "", strings_join(arena, &kept, "/"));
    /* Through a symbolic link, ".." leads somewhere else. */
    return is_same_file(literal, plain) ? plain : literal;
}

/* Kustomize has read these already, so they hold no cycle. */
static void read_resources(struct source_finder *finder, const char *directory)
{
    static const char *const skip[] = {SKIP_SCHEMAS, NULL};
    static const char *const lists[] = {"resources", "bases", "components"};
    struct arena *arena = finder->arena;
    struct error ignored;
    const struct value *root =
        read_yaml(finder, text_or(kustomization_file(arena, directory), directory));
    FOR_EACH_IN (list, lists) {
        FOR_EACH_ITEM (entry, value_get(root, *list)) {
            const char *path = resource_path(arena, directory, text_or(value_scalar(entry), "-"));
            if (file_is_directory(path)) {
                read_resources(finder, path);
                continue;
            }
            const struct source *source = read_once(finder, path);
            if (source)
                manifests_parse(arena, source, skip, &finder->resources, &ignored);
        }
    }
}

/* Finds a resource with the same text in the same field. Kustomize may have lengthened its name. */
static void locate_in_kustomization(struct source_finder *finder, struct problem *problem)
{
    const struct object *object = problem->object;
    if (!finder->files.count)
        read_resources(finder, finder->kustomization);
    problem->finding.location =
        (struct location){.file = text_or(kustomization_file(finder->arena, finder->kustomization),
                                          finder->kustomization)};
    size_t longest = 0;
    FOR_EACH (document, &finder->resources) {
        const char *name = value_text(document->object, "metadata.name");
        if (!name || strlen(name) <= longest)
            continue;
        if (!text_contains(object->id.name, name) ||
            !object_is(object, value_text(document->object, "kind")))
            continue;
        const struct value *value =
            pointer_follow(finder->arena, document->object, problem->field->pointer);
        if (value && text_equal(value_scalar(value), problem->field->text)) {
            problem->finding.location = document_location(document, value);
            longest = strlen(name);
        }
    }
}

static void locate_in_file(struct arena *arena, struct problem *problem)
{
    const struct file_origin *file = &problem->object->file;
    const struct source *source = file->document->source;
    const struct span *span = problem->field->span;
    struct finding *finding = &problem->finding;
    finding->location =
        (struct location){.file = source->name, .line = span->line, .column = span->column};
    size_t offset = exact_offset(problem);
    if (offset)
        finding->location =
            advance(finding->location, source->text + span->start, source->text + offset);
    if (file->template)
        VEC_ADD(arena, &finding->details, text_format(arena, "Rendered from %s.", file->template));
}

void locate_problems(const struct object_index *index, struct problems *problems)
{
    struct source_finder finder = {0};
    const struct root *root = NULL;
    FOR_EACH (problem, problems) {
        if (problem->object->file.root != root) {
            root = problem->object->file.root;
            finder = (struct source_finder){
                .arena = index->arena,
                .index = index,
                .chart = root->chart,
                .kustomization = root->kustomization,
            };
        }
        if (finder.chart)
            locate_in_chart(&finder, problem);
        else if (finder.kustomization)
            locate_in_kustomization(&finder, problem);
        else
            locate_in_file(finder.arena, problem);
    }
}
