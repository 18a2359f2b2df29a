/* What every fuzz target shares. A target asserts the properties that must hold for any input. */
#pragma once

#include "common/base/text.h"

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
