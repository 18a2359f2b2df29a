#include "cmd/crdorphans/model/keep_manifest.h"

#include "common/data/yaml.h"
#include "common/model/built_in.h"
#include "common/model/helm.h"

#define SIGNATURE " # added by kubectl crdorphans protect"
#define POLICY HELM_RESOURCE_POLICY_ANNOTATION ": keep"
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
    struct read_options options = {.skip = skip, .positions = true};
    return yaml_read(arena, &cursor, &options, &next_line, &ignored);
}

bool keep_is_stored(const struct document *document)
{
    struct arena *scratch = arena_new();
    const char *text = text_of(scratch, document);
    bool stored = false;
    if (text_contains(text, "resource-policy"))
        stored = object_annotation(parse(scratch, text, without_schemas),
                                   HELM_RESOURCE_POLICY_ANNOTATION) != NULL;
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

/* An insertion that ends its line is followed by enough spaces to keep what follows in its column.
 */
static size_t indent_after(const char *text, size_t at, const char *insertion)
{
    if (!text_ends_with(insertion, "\n"))
        return 0;
    size_t line_start = at;
    while (line_start && text[line_start - 1] != '\n')
        line_start--;
    return at - line_start;
}

static const char *insert(struct arena *arena, const char *text, size_t at, const char *insertion)
{
    int indent = (int)indent_after(text, at, insertion);
    return text_format(arena, "%.*s%s%*s%s", (int)at, text, insertion, indent, "", text + at);
}

static const char *with_nothing_inserted(struct arena *arena, const char *text)
{
    FOR_EACH_IN (insertion, insertions) {
        const char *start = strstr(text, *insertion);
        if (!start)
            continue;
        size_t at = (size_t)(start - text);
        size_t indent = indent_after(text, at, *insertion);
        const char *rest = start + strlen(*insertion);
        size_t spaces = strspn(rest, " ");
        return text_format(arena, "%.*s%s", (int)at, text, rest + MIN(indent, spaces));
    }
    return text;
}

/* The deepest of the root, its metadata and its annotations that the document has. */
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
    size_t at = span->start;
    if (text[at] == '{')
        at++;
    value_put_text(arena, value_ensure(arena, wanted, "metadata.annotations"),
                   HELM_RESOURCE_POLICY_ANNOTATION, "keep");
    FOR_EACH_IN (insertion, insertions) {
        const char *edited = insert(arena, text, at, *insertion);
        struct arena *scratch = arena_new();
        bool is_exact = value_equal(parse(scratch, edited, NULL), wanted) &&
                        text_equal(with_nothing_inserted(scratch, edited), text);
        arena_free(scratch);
        if (is_exact)
            return edited;
    }
    return NULL;
}

static bool read_manifest(struct arena *arena, const char *manifest, struct documents *documents,
                          struct error *err)
{
    const struct source *source = source_decode(arena, "manifest", manifest, strlen(manifest), err);
    if (!source)
        return false;
    if (!text_equal(source->text, manifest))
        return error_set(err, "the manifest is not plain UTF-8");
    return manifests_parse(arena, source, without_schemas, documents, err);
}

/* The items of a List share one annotation, which must keep nothing but CRDs. */
static bool holds_only_crds(const struct documents *documents, const struct document *document)
{
    FOR_EACH (other, documents)
        if (other->start == document->start && !document_crd_name(other))
            return false;
    return true;
}

/* The document's new text, or NULL to leave it. A CRD that cannot be marked goes to `unmarked`. */
static const char *marked_text(struct arena *arena, const struct documents *documents,
                               const struct document *document, struct strings *unmarked)
{
    if (keep_is_stored(document))
        return NULL;
    const char *edited = with_keep(arena, text_of(arena, document));
    if (edited && holds_only_crds(documents, document))
        return edited;
    VEC_ADD(arena, unmarked, document_crd_name(document));
    return NULL;
}

enum keep_change {
    ADD_KEEP,
    REMOVE_KEEP
};

static const char *rewrite(struct arena *arena, const char *manifest, const struct strings *crds,
                           enum keep_change change, struct strings *unmarked, struct error *err)
{
    struct documents documents = {0};
    if (!read_manifest(arena, manifest, &documents, err))
        return NULL;
    struct buf result = buf_new(arena);
    size_t copied = 0;
    FOR_EACH (document, &documents) {
        const char *name = document_crd_name(document);
        if (!name || !strings_contain(crds, name) || document->start < copied)
            continue;
        const char *edited;
        if (change == ADD_KEEP)
            edited = marked_text(arena, &documents, document, unmarked);
        else
            edited = with_nothing_inserted(arena, text_of(arena, document));
        if (!edited)
            continue;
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
    return rewrite(arena, manifest, crds, ADD_KEEP, unmarked, err);
}

const char *keep_remove(struct arena *arena, const char *manifest, const struct strings *crds,
                        struct error *err)
{
    return rewrite(arena, manifest, crds, REMOVE_KEEP, NULL, err);
}
