#include "common/base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define RED_ZONE 8
#else
#define RED_ZONE 0
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

enum {
    ALIGNMENT = 8,
    FIRST_BLOCK = 256,
    LARGEST_BLOCK = 64 * 1024,
    /* From this size an allocation has a block to itself, so that it can grow without waste. */
    OWN_BLOCK = 8 * 1024,
};

struct block {
    struct block *next, **link;
    char bytes[];
};

struct arena {
    struct block *blocks;
    char *unused;
    size_t room, block_size;
};

_Noreturn void out_of_memory(void)
{
    fputs("error: out of memory\n", stderr);
    _Exit(2);
}

void *must_exist(void *allocation)
{
    if (!allocation)
        out_of_memory();
    return allocation;
}

struct arena *arena_new(void)
{
    return must_exist(calloc(1, sizeof(struct arena)));
}

void arena_reset(struct arena *arena)
{
    for (struct block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (struct arena){0};
}

void arena_free(struct arena *arena)
{
    if (arena)
        arena_reset(arena);
    free(arena);
}

static char *link_block(struct block *block)
{
    *block->link = block;
    if (block->next)
        block->next->link = &block->next;
    return block->bytes;
}

static char *add_block(struct arena *arena, size_t size)
{
    struct block *block = must_exist(malloc(sizeof *block + size));
    block->next = arena->blocks;
    block->link = &arena->blocks;
    return link_block(block);
}

static void *take(struct arena *arena, size_t size)
{
    if (size >= OWN_BLOCK)
        return add_block(arena, size);

    size_t padded = (MAX(size, 1) + RED_ZONE + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (padded > arena->room) {
        arena->block_size = MIN(MAX(arena->block_size * 2, FIRST_BLOCK), LARGEST_BLOCK);
        arena->room = MAX(arena->block_size, padded);
        arena->unused = add_block(arena, arena->room);
        ASAN_POISON_MEMORY_REGION(arena->unused, arena->room);
    }
    void *start = arena->unused;
    arena->unused += padded;
    arena->room -= padded;
    ASAN_UNPOISON_MEMORY_REGION(start, size);
    return start;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t total;
    bool overflows = __builtin_mul_overflow(count, size, &total);
    if (overflows || total > SIZE_MAX / 2)
        out_of_memory();
    return memset(take(arena, total), 0, total);
}

void *arena_grow(struct arena *arena, void *old, size_t old_size, size_t new_size)
{
    if (old_size >= OWN_BLOCK) {
        void *block = (char *)old - offsetof(struct block, bytes);
        return link_block(must_exist(realloc(block, sizeof(struct block) + new_size)));
    }
    void *grown = take(arena, new_size);
    if (old_size) {
        memcpy(grown, old, old_size);
        ASAN_POISON_MEMORY_REGION(old, old_size);
    }
    return grown;
}
