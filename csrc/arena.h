/* Memory that is freed all at once, so that no error path can leak. */
#ifndef ARENA_H
#define ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

typedef struct {
    void *newest;
    bool failed; /* stays set, so one check serves a run of allocations */
} Arena;

/* Aligned for any vector. NULL on failure. */
void *arena_take(Arena *arena, int64_t count, size_t size);
void *arena_take_zeros(Arena *arena, int64_t count, size_t size);
void arena_free(Arena *arena);

/* Scratch space that grows on demand, and loses its contents when it does. */
typedef struct {
    void *data;
    int64_t capacity;
} Scratch;

void *scratch_reserve(Scratch *scratch, Arena *arena, int64_t count, size_t size);

static inline int64_t round_up(int64_t count, int64_t multiple) {
    return (count + multiple - 1) / multiple * multiple;
}

#endif
