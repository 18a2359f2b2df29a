/* Kubernetes objects from files, read as `kubectl -f` reads them. */
#pragma once

#include "common/base/buf.h"
#include "common/base/finding.h"
#include "common/data/reader.h"
#include "common/data/source.h"
#include "common/data/value.h"

/* One object. It has a kind and an apiVersion, and each of its values has a span. */
struct document {
    struct value *object;
    const struct source *source;
    size_t start, end; /* its YAML document in source->text, comments included */
};

struct documents {
    VEC(struct document);
};

struct manifest_options {
    const char *const *skip; /* as in read_options */
    bool recursive;
    /* If given, it gets the files of a directory that are plainly no manifests; they are no error.
     */
    struct strings *skipped;
    /* Fetches an http:// or https:// path; http_download does. Without it a URL is an error. */
    bool (*download)(struct arena *arena, const char *url, struct buf *body, struct error *err);
};

/* Appends the objects of files, directories, globs, URLs and "-". Lists are opened. */
bool manifests_read(struct arena *arena, const struct strings *paths,
                    const struct manifest_options *options, struct documents *documents,
                    struct error *err);
/* The same for text in hand, such as Helm's output. */
bool manifests_parse(struct arena *arena, const struct source *source, const char *const *skip,
                     struct documents *documents, struct error *err);

/* For text that manifests_parse refuses: whether it is a broken manifest, or something else. */
bool resembles_manifest(const struct source *source);

/* Where `value` stands in the document's file; NULL means the object itself. */
struct location document_location(const struct document *document, const struct value *value);
