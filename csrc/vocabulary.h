/* Numbers 0, 1, 2, ... for keys of a fixed count of words: far-flung columns, or substrings. */
#ifndef VOCABULARY_H
#define VOCABULARY_H

#include "arena.h"

typedef struct {
    const int32_t *key; /* borrowed; NULL marks an empty slot */
    int32_t id;
} Slot;

typedef struct {
    int words;
    int32_t count;
    int64_t capacity; /* 0, or a power of two */
    Slot *slots;
} Vocabulary;

/* Both give -1 for a key that is not there, or could not be added. */
int32_t vocabulary_find(const Vocabulary *vocabulary, const int32_t *key);
int32_t vocabulary_add(Vocabulary *vocabulary, const int32_t *key, Arena *arena);

#endif
