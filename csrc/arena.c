#define _DEFAULT_SOURCE /* for madvise */
#include "arena.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, HUGE_PAGE = 1 << 21 };

void *arena_take(Arena *arena, int64_t count, size_t size) {
    bool fits = count >= 0 && (uint64_t)count <= (PTRDIFF_MAX - 2 * ALIGNMENT) / size;
    void **link = fits ? malloc((size_t)count * size + ALIGNMENT) : NULL;
    if (!link) {
        arena->failed = true;
        return NULL;
    }
#ifdef MADV_HUGEPAGE
    /* Filling small pages with kernel rows takes longer than computing the rows. */
    size_t bytes = (size_t)count * size, skipped = HUGE_PAGE - (uintptr_t)link % HUGE_PAGE;
    if (bytes >= 2 * HUGE_PAGE) madvise((char *)link + skipped, bytes - skipped, MADV_HUGEPAGE);
#endif
    *link = arena->newest;
    arena->newest = link;
    return (char *)link + (ALIGNMENT - (uintptr_t)link % ALIGNMENT);
}

void *arena_take_zeros(Arena *arena, int64_t count, size_t size) {
    void *memory = arena_take(arena, count, size);
    return memory ? memset(memory, 0, (size_t)count * size) : NULL;
}

void arena_free(Arena *arena) {
    while (arena->newest) {
        void **link = arena->newest;
        arena->newest = *link;
        free(link);
    }
}

void *scratch_reserve(Scratch *scratch, Arena *arena, int64_t count, size_t size) {
    if (!scratch->data || count > scratch->capacity) {
        scratch->capacity = MAX(count, 2 * scratch->capacity);
        scratch->data = arena_take(arena, scratch->capacity, size);
    }
    return scratch->data;
}
