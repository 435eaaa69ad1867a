#include "vocabulary.h"

#include <string.h>

static Slot *slot_for(const Vocabulary *vocabulary, const int32_t *key) {
    uint64_t hash = 0;
    for (int i = 0; i < vocabulary->words; i++) {
        hash = (hash ^ (uint32_t)key[i]) * 0x9E3779B97F4A7C15u; /* 2^64 / the golden ratio */
        hash ^= hash >> 32;
    }
    for (;; hash++) {
        Slot *slot = &vocabulary->slots[hash & (uint64_t)(vocabulary->capacity - 1)];
        if (!slot->key || !memcmp(slot->key, key, sizeof *key * (size_t)vocabulary->words))
            return slot;
    }
}

int32_t vocabulary_find(const Vocabulary *vocabulary, const int32_t *key) {
    const Slot *slot = vocabulary->capacity ? slot_for(vocabulary, key) : NULL;
    return slot && slot->key ? slot->id : -1;
}

int32_t vocabulary_add(Vocabulary *vocabulary, const int32_t *key, Arena *arena) {
    if (vocabulary->count == INT32_MAX / 2) arena->failed = true;
    if (arena->failed) return -1;
    if (vocabulary->count >= vocabulary->capacity / 2) {
        Vocabulary larger = *vocabulary;
        larger.capacity = MAX(256, 2 * vocabulary->capacity);
        larger.slots = arena_take_zeros(arena, larger.capacity, sizeof(Slot));
        if (!larger.slots) return -1;
        for (int64_t i = 0; i < vocabulary->capacity; i++) {
            Slot old = vocabulary->slots[i];
            if (old.key) *slot_for(&larger, old.key) = old;
        }
        *vocabulary = larger;
    }
    Slot *slot = slot_for(vocabulary, key);
    if (!slot->key) *slot = (Slot){key, vocabulary->count++};
    return slot->id;
}
