/*
 * The one ownership rule: a result lives in the arena that was passed in, until that arena is
 * reset or freed. Running out of memory ends the run here, so no caller checks.
 */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

#define NEW(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
#define NEW_ARRAY(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

struct arena;

/* An empty arena is a few words, so one per object or per event is fine. */
struct arena *arena_new(void);
void arena_reset(struct arena *arena);
/* Accepts NULL. */
void arena_free(struct arena *arena);

/* Zeroed, and never NULL. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t count, size_t size);
/* Like realloc: `old` is no longer valid, and the added bytes are not zeroed. */
__attribute__((returns_nonnull)) void *arena_grow(struct arena *arena, void *old, size_t old_size,
                                                  size_t new_size);

/* These end the run when a library could not allocate. */
_Noreturn void out_of_memory(void);
__attribute__((returns_nonnull)) void *must_exist(void *allocation);
