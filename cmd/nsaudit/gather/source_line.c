#include "cmd/nsaudit/gather/source_line.h"

#include "cmd/nsaudit/gather/render.h"
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/data/yaml.h"

#include <ctype.h>
#include <sys/stat.h>

static const struct source *read_once(struct origin *origin, const char *path)
{
    struct error ignored;
    if (!map_has(&origin->files, path))
        map_set(origin->arena, &origin->files, path,
                source_read(origin->arena, path, MAX_INPUT_BYTES, &ignored));
    return map_get(&origin->files, path);
}

/* Goes on from `from`, which is at `location`, to `to`. */
static struct location advance(struct location location, const char *from, const char *to)
{
    for (; from < to; from++) {
        location.line += *from == '\n';
        location.column = *from == '\n' ? 1 : location.column + ((*from & 0xC0) != 0x80);
    }
    return location;
}

static struct location location_in(const struct source *source, const char *at)
{
    return advance((struct location){source->name, 1, 1}, source->text, at);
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

/* What a line must have to be the source of a site: its phrase, and the key before a bare one. */
struct literal {
    const char *phrase, *key;
};

static const char *next_literal(struct arena *arena, const char *text, const char *at,
                                struct literal literal)
{
    for (; (at = strstr(at, literal.phrase)); at++) {
        if ((at > text && is_name_character(at[-1])) ||
            is_name_character(at[strlen(literal.phrase)]))
            continue;
        const char *line = line_start(text, at);
        const char *before = text_lower(arena, text_copy_bytes(arena, line, (size_t)(at - line)));
        if (before[strspn(before, " \t")] != '#' && text_contains(before, literal.key))
            return at;
    }
    return NULL;
}

/* Around a fixed namespace, the rest of a name is often templated. */
static struct literal literal_of(struct arena *arena, const struct site *site)
{
    const char *namespace = site->text + site->namespace.start;
    size_t length = site->namespace.length;
    if (text_starts_with(namespace + length, ".svc"))
        length += strlen(".svc");
    bool has_key = site_is_whole(site) && text_ends_with(site->field, "amespace");
    return (struct literal){text_copy_bytes(arena, namespace, length), has_key ? "namespace" : ""};
}

/* How often the literal was rendered from the same template before `offset`. */
static size_t rendered_before(const struct inventory *inventory, const struct object *object,
                              struct literal literal, size_t offset)
{
    struct arena *scratch = arena_new();
    const struct document *last = NULL;
    size_t count = 0;
    FOR_EACH (other, &inventory->objects) {
        const struct document *document = (*other)->document;
        if (!text_equal((*other)->template, object->template) || document->start >= offset ||
            (last && last->start == document->start))
            continue;
        last = document;
        const char *text = text_copy_bytes(scratch, document->source->text + document->start,
                                           MIN(document->end, offset) - document->start);
        for (const char *at = text; (at = next_literal(scratch, text, at, literal)); at++)
            count++;
    }
    arena_free(scratch);
    return count;
}

/* The one with that number, or the last, since a loop renders one line many times. */
static const char *find_literal(struct arena *arena, const struct source *source,
                                struct literal literal, size_t number)
{
    const char *found = NULL, *at = source ? source->text : NULL;
    for (size_t i = 0; at && i <= number && (at = next_literal(arena, source->text, at, literal));
         i++)
        found = at++;
    return found;
}

static const struct value *read_yaml(struct origin *origin, const char *path)
{
    struct error ignored;
    uint32_t next_line;
    const struct source *source = read_once(origin, path);
    if (!source)
        return NULL;
    struct cursor cursor = cursor_over(source->name, source->text, source->length);
    return yaml_read(origin->arena, &cursor, &(struct read_options){0}, &next_line, &ignored);
}

/* Helm names a subchart's files after its alias, but its directory has its real name. */
static const char *path_in_chart(struct origin *origin, const char *chart, const char *file)
{
    struct arena *arena = origin->arena;
    const char *path = path_join(arena, chart, file);
    if (file_exists(path) || !text_starts_with(file, "charts/"))
        return path;
    const char *rest = text_after(file, "/"), *alias = text_before(arena, rest, "/");
    const struct value *dependencies =
        value_get(read_yaml(origin, path_join(arena, chart, "Chart.yaml")), "dependencies");
    const char *name = text_or(value_text(value_find(dependencies, "alias", alias), "name"), alias);
    return path_in_chart(origin, path_join(arena, chart, text_format(arena, "charts/%s", name)),
                         text_or(text_after(rest, "/"), ""));
}

static void locate_in_chart(struct origin *origin, const struct inventory *inventory,
                            struct problem *problem, size_t offset)
{
    struct arena *arena = origin->arena;
    const char *template = problem->object->template;
    struct finding *finding = &problem->finding;
    finding->location = (struct location){text_or(template, origin->chart)};
    const char *path = path_in_chart(origin, origin->chart, text_or(text_after(template, "/"), ""));
    if (!text_contains(template, "/") || !file_exists(path))
        return;
    finding->location.file = path;
    if (!offset || !problem->site->namespace.length)
        return;

    struct literal literal = literal_of(arena, problem->site);
    const struct source *source = read_once(origin, path);
    const char *at = find_literal(arena, source, literal,
                                  rendered_before(inventory, problem->object, literal, offset));
    if (at) {
        finding->location = location_in(source, at);
        return;
    }
    source = read_once(
        origin, text_format(arena, "%s/values.yaml", text_before(arena, path, "/templates/")));
    if ((at = find_literal(arena, source, literal, 0)))
        VEC_ADD(arena, &finding->details,
                text_format(arena, "The value may come from %s.",
                            location_format(arena, location_in(source, at))));
}

/* "base", not "overlay/../base", which matches no file of a pull request. */
static const char *resource_path(struct arena *arena, const char *directory, const char *entry)
{
    const char *literal = path_join(arena, directory, entry);
    struct strings parts = strings_split(arena, literal, '/'), kept = {0};
    FOR_EACH (part, &parts) {
        if (text_equal(*part, "..") && kept.count && !text_equal(*VEC_LAST(&kept), ".."))
            kept.count--;
        else if (!TEXT_IS(*part, "", "."))
            VEC_ADD(arena, &kept, *part);
    }
    const char *plain =
        text_format(arena, "%s%s", *literal == '/' ? "/" : "", strings_join(arena, &kept, "/"));
    /* Through a symbolic link, ".." leads somewhere else. */
    struct stat a, b;
    return stat(literal, &a) == 0 && stat(plain, &b) == 0 && a.st_dev == b.st_dev &&
                   a.st_ino == b.st_ino
               ? plain
               : literal;
}

/* Kustomize has read these already, so they hold no cycle. */
static void read_resources(struct origin *origin, const char *directory)
{
    static const char *const skip[] = {SKIP_SCHEMAS, NULL};
    static const char *const lists[] = {"resources", "bases", "components"};
    struct arena *arena = origin->arena;
    struct error ignored;
    const struct source *source;
    const struct value *root =
        read_yaml(origin, text_or(kustomization_file(arena, directory), directory));
    FOR_EACH_IN (list, lists) {
        FOR_EACH_ITEM (entry, value_get(root, *list)) {
            const char *path = resource_path(arena, directory, text_or(value_scalar(entry), "-"));
            if (file_is_directory(path))
                read_resources(origin, path);
            else if ((source = read_once(origin, path)))
                manifests_parse(arena, source, skip, &origin->resources, &ignored);
        }
    }
}

/* A resource that has the same text in the same field; kustomize may have lengthened its name. */
static void locate_in_kustomization(struct origin *origin, struct problem *problem)
{
    const struct object *object = problem->object;
    if (!origin->files.count)
        read_resources(origin, origin->kustomization);
    problem->finding.location = (struct location){
        text_or(kustomization_file(origin->arena, origin->kustomization), origin->kustomization)};
    size_t longest = 0;
    FOR_EACH (document, &origin->resources) {
        const char *name = value_text(document->object, "metadata.name");
        if (!name || strlen(name) <= longest || !text_contains(object->id.name, name) ||
            !object_is(object, value_text(document->object, "kind")))
            continue;
        const struct value *value =
            pointer_follow(origin->arena, document->object, problem->site->pointer);
        if (value && text_equal(value_scalar(value), problem->site->text)) {
            problem->finding.location = document_location(document, value);
            longest = strlen(name);
        }
    }
}

void origin_locate(struct origin *origin, const struct inventory *inventory,
                   struct problem *problem)
{
    const struct source *source = problem->object->document->source;
    const struct span *span = problem->site->span;
    struct finding *finding = &problem->finding;
    size_t offset = 0;
    /* A note stays at the start of its scalar, which may hold thousands of them. */
    bool is_exact = finding->severity != SEVERITY_NOTE && site_find(problem->site, source, &offset);

    if (origin->chart) {
        locate_in_chart(origin, inventory, problem, offset);
    } else if (origin->kustomization) {
        locate_in_kustomization(origin, problem);
    } else {
        finding->location = (struct location){source->name, span->line, span->column};
        if (is_exact)
            finding->location =
                advance(finding->location, source->text + span->start, source->text + offset);
        if (problem->object->template)
            VEC_ADD(origin->arena, &finding->details,
                    text_format(origin->arena, "Rendered from %s.", problem->object->template));
    }
}
