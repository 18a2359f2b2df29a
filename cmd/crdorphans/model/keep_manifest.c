#include "cmd/crdorphans/model/keep_manifest.h"

#include "cmd/crdorphans/model/owner_graph.h"
#include "common/data/yaml.h"

#define SIGNATURE " # added by kubectl crdorphans protect"
#define POLICY KEEP_ANNOTATION ": keep"
#define IN_ANNOTATIONS "annotations: {" POLICY "}"
#define IN_METADATA "metadata: {" IN_ANNOTATIONS "}"

/*
 * Each is inserted where the first member of a mapping starts, or after its brace, or before a
 * null, which it turns into part of the comment. Where one is the tail of another, it comes later.
 */
static const char *const insertions[] = {
    IN_METADATA SIGNATURE "\n",     IN_METADATA "," SIGNATURE "\n",
    IN_ANNOTATIONS SIGNATURE "\n",  IN_ANNOTATIONS "," SIGNATURE "\n",
    POLICY SIGNATURE "\n",          POLICY "," SIGNATURE "\n",
    " {" POLICY "}" SIGNATURE ". ",
};

static const char *const without_schemas[] = {SKIP_SCHEMAS, NULL};

const char *document_crd_name(const struct document *document)
{
    const struct value *object = document->object;
    bool is_crd = text_equal(value_text(object, "kind"), CRDS.kind) &&
                  text_starts_with(value_text(object, "apiVersion"), "apiextensions.k8s.io/");
    return is_crd ? value_text(object, "metadata.name") : NULL;
}

static char *text_of(struct arena *arena, const struct document *document)
{
    return text_copy_bytes(arena, document->source->text + document->start,
                           document->end - document->start);
}

static struct value *parse(struct arena *arena, const char *text, const char *const *skip)
{
    struct cursor cursor = cursor_over("manifest", text, strlen(text));
    struct error ignored;
    uint32_t next_line;
    return yaml_read(arena, &cursor, &(struct read_options){skip, .positions = true}, &next_line,
                     &ignored);
}

bool keep_is_stored(const struct document *document)
{
    struct arena *scratch = arena_new();
    const char *text = text_of(scratch, document);
    bool stored = text_contains(text, "resource-policy") &&
                  object_annotation(parse(scratch, text, without_schemas), KEEP_ANNOTATION);
    arena_free(scratch);
    return stored;
}

bool keep_is_ours(const struct document *document)
{
    struct arena *scratch = arena_new();
    bool ours = text_contains(text_of(scratch, document), SIGNATURE);
    arena_free(scratch);
    return ours;
}

static const char *insert(struct arena *arena, const char *text, size_t at, const char *insertion)
{
    size_t line_start = at;
    while (line_start && text[line_start - 1] != '\n')
        line_start--;
    int indent = text_ends_with(insertion, "\n") ? (int)(at - line_start) : 0;
    return text_format(arena, "%.*s%s%*s%s", (int)at, text, insertion, indent, "", text + at);
}

static const char *with_nothing_inserted(struct arena *arena, const char *text)
{
    FOR_EACH_IN (insertion, insertions) {
        const char *start = strstr(text, *insertion);
        if (!start)
            continue;
        const char *rest = start + strlen(*insertion);
        for (const char *c = start; text_ends_with(*insertion, "\n") && c > text && c[-1] != '\n';
             c--)
            rest += *rest == ' ';
        return text_format(arena, "%.*s%s", (int)(start - text), text, rest);
    }
    return text;
}

/* Where the annotation belongs: the deepest of the mappings on the way to it that is written out.
 */
static const struct value *insertion_point(const struct value *root)
{
    static const char *const path[] = {"metadata", "annotations"};
    const struct value *deepest = root;
    FOR_EACH_IN (key, path)
        FOR_EACH_MEMBER (member, deepest)
            if (text_equal(member->key, *key)) {
                deepest = member;
                break;
            }
    return deepest;
}

/* YAML has many shapes, so try each insertion, and take one that changes just the annotation. */
static const char *with_keep(struct arena *arena, const char *text)
{
    struct value *wanted = parse(arena, text, NULL);
    const struct span *span = wanted ? insertion_point(wanted)->span : NULL;
    if (!span)
        return NULL;
    size_t at = span->start + (text[span->start] == '{');
    value_put_text(arena, value_ensure(arena, wanted, "metadata.annotations"), KEEP_ANNOTATION,
                   "keep");
    FOR_EACH_IN (insertion, insertions) {
        const char *edited = insert(arena, text, at, *insertion);
        struct arena *scratch = arena_new();
        bool is_right = value_equal(parse(scratch, edited, NULL), wanted) &&
                        text_equal(with_nothing_inserted(scratch, edited), text);
        arena_free(scratch);
        if (is_right)
            return edited;
    }
    return NULL;
}

static bool read_manifest(struct arena *arena, const char *manifest, struct documents *documents,
                          struct error *err)
{
    const struct source *source = source_decode(arena, "manifest", manifest, strlen(manifest), err);
    if (source && !text_equal(source->text, manifest))
        return error_set(err, "the manifest is not plain UTF-8");
    return source && manifests_parse(arena, source, without_schemas, documents, err);
}

/* The items of a List share one annotation, which must keep nothing but CRDs. */
static bool holds_only_crds(const struct documents *documents, const struct document *document)
{
    FOR_EACH (other, documents)
        if (other->start == document->start && !document_crd_name(other))
            return false;
    return true;
}

/* Adds the keep if there is a list for the `unmarked`, and otherwise removes it. */
static const char *rewrite(struct arena *arena, const char *manifest, const struct strings *crds,
                           struct strings *unmarked, struct error *err)
{
    struct documents documents = {0};
    struct buf result = buf_new(arena);
    size_t copied = 0;
    if (!read_manifest(arena, manifest, &documents, err))
        return NULL;
    FOR_EACH (document, &documents) {
        const char *name = document_crd_name(document);
        if (!name || !strings_contain(crds, name) || document->start < copied ||
            (unmarked && keep_is_stored(document)))
            continue;
        const char *text = text_of(arena, document);
        const char *edited = unmarked ? with_keep(arena, text) : with_nothing_inserted(arena, text);
        if (unmarked && (!edited || !holds_only_crds(&documents, document))) {
            VEC_ADD(arena, unmarked, name);
            continue;
        }
        buf_add_bytes(&result, manifest + copied, document->start - copied);
        buf_add(&result, edited);
        copied = document->end;
    }
    buf_add(&result, manifest + copied);
    return buf_text(&result);
}

const char *keep_add(struct arena *arena, const char *manifest, const struct strings *crds,
                     struct strings *unmarked, struct error *err)
{
    return rewrite(arena, manifest, crds, unmarked, err);
}

const char *keep_remove(struct arena *arena, const char *manifest, const struct strings *crds,
                        struct error *err)
{
    return rewrite(arena, manifest, crds, NULL, err);
}
