/* Sparse rows, with features numbered by how common they are. A string's substrings are such. */
#include <math.h>
#include <stdlib.h>

#include "kernel.h"

enum {
    MOST_COMMON_FEATURES = 1024,
    SPARE_COLUMNS = 1 << 16 /* an array by column may be this much longer than the data */
};

static void row_span(const refsvm_kernel *kernel, const refsvm_rows *given, int64_t i,
                     int64_t *first, int64_t *end) {
    *first = given->starts ? given->starts[i] : i * given->width;
    *end = given->starts ? given->starts[i + 1] : *first + given->width;
    if (kernel->formula.input == SUBSTRINGS) *end = MAX(*first, *end - kernel->spec.length + 1);
}

/* Only strings take so long to read that a stop must be noticed meanwhile. */
static bool is_stopped(const refsvm_kernel *kernel, Team *team) {
    return kernel->formula.input == SUBSTRINGS && team_should_stop(team);
}

static int64_t *count_uses(refsvm_kernel *kernel, const refsvm_rows *given, int64_t stored,
                           Team *team, Arena *temporary) {
    Vocabulary *vocabulary = &kernel->vocabulary;
    if (kernel->formula.input == SUBSTRINGS) vocabulary->words = kernel->spec.length;
    else if (given->starts && given->width > stored + SPARE_COLUMNS) vocabulary->words = 1;
    int64_t *uses =
        arena_take_zeros(temporary, vocabulary->words ? stored : given->width, sizeof *uses);
    for (int64_t i = 0, first, end; uses && i < given->count && !is_stopped(kernel, team); i++) {
        row_span(kernel, given, i, &first, &end);
        if (!given->starts) {
            for (int64_t e = first; e < end; e++) uses[e - first] += given->values[e] != 0;
            continue;
        }
        for (int64_t e = first; e < end; e++) {
            const int32_t *key = given->columns + e;
            int32_t column =
                vocabulary->words ? vocabulary_add(vocabulary, key, &kernel->arena) : *key;
            if (column < 0) return NULL;
            uses[column]++;
        }
    }
    kernel->columns = vocabulary->words ? vocabulary->count : given->width;
    return uses;
}

void number_features(refsvm_kernel *kernel, const refsvm_rows *given, int64_t stored, Team *team) {
    Arena temporary = {0};
    int64_t *uses = count_uses(kernel, given, stored, team, &temporary);
    kernel->id_of = arena_take(&kernel->arena, kernel->columns, sizeof(int32_t));
    if (uses && kernel->id_of) {
        /* A dense column beats a list from one row in 12; in 6 if lists are long, in a wide pack.
         */
        int64_t common = given->count / (kernel->columns > MANY_FEATURES ? 6 : 12) + 1;
        for (;; common *= 2) {
            kernel->depth = 0;
            for (int64_t c = 0; c < kernel->columns; c++) kernel->depth += uses[c] >= common;
            if (kernel->depth <= MOST_COMMON_FEATURES) break;
        }
        int32_t next_common = 0, next_rare = (int32_t)kernel->depth;
        for (int64_t c = 0; c < kernel->columns; c++)
            kernel->id_of[c] = uses[c] >= common ? next_common++ : uses[c] ? next_rare++ : -1;
        kernel->features = next_rare;
    }
    kernel->arena.failed |= temporary.failed;
    arena_free(&temporary);
}

static int32_t feature_id(const refsvm_kernel *kernel, const int32_t *key) {
    int32_t column = kernel->vocabulary.words ? vocabulary_find(&kernel->vocabulary, key) : *key;
    return column >= 0 && column < kernel->columns ? kernel->id_of[column] : -1;
}

static int by_id(const void *left, const void *right) {
    int32_t a = ((const Entry *)left)->id, b = ((const Entry *)right)->id;
    return (a > b) - (a < b);
}

/* `spare` has room for the row. Returns the number of entries. */
static int64_t read_vector(const refsvm_kernel *kernel, const refsvm_rows *given, int64_t i,
                           Entry *out, Entry *spare, Rows *rows) {
    int64_t first, end, nonzero = 0, common = 0, rare = 0;
    row_span(kernel, given, i, &first, &end);
    for (int64_t e = first; e < end; e++) {
        spare[nonzero] =
            (Entry){given->starts ? given->columns[e] : (int32_t)(e - first), given->values[e]};
        nonzero += given->values[e] != 0;
    }
    double own = 0, unseen = 0;
    for (int64_t e = 0; e < nonzero; e++) { /* without branches, and never a whole Entry at once */
        int32_t id = feature_id(kernel, &spare[e].id);
        double value = spare[e].value, term = own_term(kernel, value);
        own += term;
        unseen += (double[]){0, term}[id < 0];
        out[common].id = spare[rare].id = id;
        out[common].value = spare[rare].value = value;
        common += (id >= 0) & (id < kernel->depth);
        rare += id >= kernel->depth;
    }
    for (int64_t e = 0; e < rare; e++) out[common + e] = spare[e];
    /* Without a vocabulary, each kind of id ascends with the column. */
    if (kernel->vocabulary.words) qsort(out, (size_t)(common + rare), sizeof *out, by_id);
    rows->own[i] = own;
    rows->unseen[i] = unseen;
    return common + rare;
}

/* Substrings that the kernel has not seen count only in the norm; `novel` tells them apart. */
static int64_t read_substrings(const refsvm_kernel *kernel, const refsvm_rows *given, int64_t i,
                               Entry *out, Vocabulary *novel, Arena *arena, Rows *rows) {
    int64_t first, end, distinct = 0, known = 0;
    row_span(kernel, given, i, &first, &end);
    for (int64_t e = first; e < end; e++) {
        int32_t id = feature_id(kernel, given->columns + e);
        if (id < 0)
            id = (int32_t)kernel->features + vocabulary_add(novel, given->columns + e, arena);
        out[e - first] = (Entry){id, 1};
    }
    qsort(out, (size_t)(end - first), sizeof *out, by_id);
    for (int64_t e = 0; e < end - first; e++) {
        if (distinct && out[distinct - 1].id == out[e].id) out[distinct - 1].value++;
        else out[distinct++] = out[e];
    }
    double own = 0;
    for (int64_t e = 0; e < distinct; e++) own += out[e].value * out[e].value;
    double norm = kernel->spec.normalize ? sqrt(own) : 1;
    while (known < distinct && out[known].id < kernel->features) out[known++].value /= norm;
    rows->own[i] = kernel->spec.normalize ? own > 0 : own;
    return known;
}

void store_sparse(const refsvm_kernel *kernel, const refsvm_rows *given, int64_t stored, Team *team,
                  Arena *arena, Rows *rows) {
    Entry *entries = arena_take(arena, stored + 1, sizeof *entries);
    int64_t *starts = arena_take_zeros(arena, rows->count + 1, sizeof *starts);
    rows->rare_starts = arena_take(arena, rows->count, sizeof *starts);
    rows->entries = entries;
    rows->starts = starts;
    Vocabulary novel = {.words = kernel->spec.length};
    Scratch spare = {0};
    for (int64_t i = 0, first, end; i < rows->count && !arena->failed && !is_stopped(kernel, team);
         i++) {
        Entry *out = entries + starts[i];
        int64_t count = 0, common = 0;
        row_span(kernel, given, i, &first, &end);
        if (kernel->formula.input == SUBSTRINGS)
            count = read_substrings(kernel, given, i, out, &novel, arena, rows);
        else if (scratch_reserve(&spare, arena, end - first, sizeof *out))
            count = read_vector(kernel, given, i, out, spare.data, rows);
        for (int64_t e = 0; e < count; e++) common += out[e].id < kernel->depth;
        rows->rare_starts[i] = starts[i] + common;
        starts[i + 1] = starts[i] + count;
    }
}

double exact_distance(const refsvm_kernel *kernel, int64_t source, const Rows *rows,
                      int64_t target) {
    const Rows *own = &kernel->rows;
    const Entry *x = own->entries + own->starts[source],
                *x_end = own->entries + own->starts[source + 1];
    const Entry *z = rows->entries + rows->starts[target],
                *z_end = rows->entries + rows->starts[target + 1];
    double sum = rows->unseen[target];
    while (x < x_end || z < z_end) {
        bool in_x = z == z_end || (x < x_end && x->id <= z->id);
        bool in_z = x == x_end || (z < z_end && z->id <= x->id);
        double a = in_x ? x->value : 0, b = in_z ? z->value : 0;
        sum += (a - b) * (a - b) / (is_histogram(kernel) ? a + b : 1);
        x += in_x;
        z += in_z;
    }
    return sum;
}
