/* What every fuzz target shares. A target asserts the properties that must hold for any input. */
#pragma once

#include "common/base/text.h"
#include "common/data/manifest.h"

#include <assert.h>

/* Starts the target's function. `text` has a NUL after it, and may hold more. */
#define FUZZ(arena, text, length)                                                                  \
    static void fuzz(struct arena *, const char *, size_t);                                        \
    int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)                                  \
    {                                                                                              \
        struct arena *scratch = arena_new();                                                       \
        fuzz(scratch, text_copy_bytes(scratch, (const char *)bytes, size), size);                  \
        arena_free(scratch);                                                                       \
        return 0;                                                                                  \
    }                                                                                              \
    static void fuzz(struct arena *(arena), const char *(text), size_t(length))

/* None if the text is not a manifest. */
static inline struct documents documents_in(struct arena *arena, const char *text, size_t length)
{
    struct error err;
    struct documents documents = {0};
    const struct source *source = source_decode(arena, "fuzz", text, length, &err);
    if (source && manifests_parse(arena, source, NULL, &documents, &err))
        return documents;
    return (struct documents){0};
}
