/* Dear kernel rows are kept while blocks are taken from one subset, with that subset's variables as
 * their columns. None is evicted when the cache is full. They change no result. */
#include <string.h>

#include "solver.h"

enum { ROWS_STORED_AT_ONCE = 1024, COLUMNS_IN_A_TASK = 1024, SLAB_VALUES = 1 << 22 };

void cache_drop(Solver *solver) {
    if (!solver->cache.arena.newest) return; /* and other threads may be reading stored_row */
    arena_free(&solver->cache.arena);
    solver->cache = (Cache){0};
    solver->engine.stored_row = NULL;
}

void cache_cover(Solver *solver, const Subset *subset) {
    Engine *engine = &solver->engine;
    const refsvm_kernel *kernel = engine->kernel;
    Cache *cache = &solver->cache;
    if (cache->columns.rows || !solver->stores_rows || is_linear(kernel) || engine->table) return;
    int32_t *rows = arena_take(&cache->arena, subset->count, sizeof *rows);
    engine->stored_column = arena_take(&cache->arena, kernel->rows.count, sizeof(int32_t));
    engine->stored_row = arena_take_zeros(&cache->arena, kernel->rows.count, sizeof(double *));
    engine->arena.failed |= cache->arena.failed;
    if (!engine_is_running(engine)) return;
    int64_t count = 0;
    for (int64_t v = 0; v < subset->count; v++) {
        append_row(rows, &count, subset->rows[v]);
        engine->stored_column[subset->rows[v]] = (int32_t)count - 1;
    }
    cache->columns = (RowList){rows, count};
    cache->rows_left = MIN(count, solver->cache_bytes / 8 / count);
}

/* Rows come from slabs large enough for huge pages. */
static double *take_row(Solver *solver) {
    Cache *cache = &solver->cache;
    int64_t length = cache->columns.count;
    if (cache->rows_in_slab == 0) {
        cache->rows_in_slab = MIN(cache->rows_left, SLAB_VALUES / length + 1);
        cache->slab = arena_take(&cache->arena, cache->rows_in_slab * length, sizeof(double));
        solver->engine.arena.failed |= cache->arena.failed;
    }
    cache->rows_left--;
    return cache->slab ? cache->slab + --cache->rows_in_slab * length : NULL;
}

static void store_rows(Solver *solver, RowList wanted) {
    Engine *engine = &solver->engine;
    int32_t rows[ROWS_STORED_AT_ONCE];
    double *places[ROWS_STORED_AT_ONCE];
    for (int64_t s = 0; s < wanted.count && solver->cache.rows_left > 0;) {
        int64_t count = 0, most = MIN(ROWS_STORED_AT_ONCE, solver->cache.rows_left);
        for (; s < wanted.count && count < most; s++)
            if (!engine->stored_row[wanted.rows[s]]) rows[count++] = wanted.rows[s];
        for (int64_t i = 0; i < count; i++) places[i] = take_row(solver);
        if (count == 0 || !engine_is_running(engine)) return;
        engine_block(engine, (RowList){rows, count}, solver->cache.columns, false, places);
        for (int64_t i = 0; i < count; i++) engine->stored_row[rows[i]] = places[i];
    }
}

typedef struct {
    const Solver *solver;
    const Steps *steps;
    double *out;
} Sum;

static void add_rows(void *context, int64_t index, int worker) {
    const Sum *sum = context;
    const Solver *solver = sum->solver;
    int64_t first = index * COLUMNS_IN_A_TASK,
            end = MIN(first + COLUMNS_IN_A_TASK, solver->cache.columns.count);
    double *rows[STRIP];
    (void)worker;
    memset(sum->out + first, 0, sizeof(double) * (size_t)(end - first));
    for (int64_t s = 0; s < sum->steps->count; s += STRIP) {
        int64_t count = MIN(STRIP, sum->steps->count - s);
        for (int64_t i = 0; i < count; i++)
            rows[i] = solver->engine.stored_row[sum->steps->rows[s + i]];
        solver->simd->combine(sum->out, rows, sum->steps->sizes + s, count, first, end);
    }
}

/* Whole rows add up far faster than chosen columns of them, and to the same bits. */
bool cache_product(Solver *solver, const Steps *steps, double *out) {
    int64_t columns = solver->cache.columns.count;
    if (columns == 0) return false;
    store_rows(solver, (RowList){steps->rows, steps->count});
    for (int64_t s = 0; s < steps->count; s++)
        if (!solver->engine.stored_row[steps->rows[s]]) return false;
    team_run(&solver->engine.team, add_rows, &(Sum){solver, steps, out},
             (columns - 1) / COLUMNS_IN_A_TASK + 1, (double)(steps->count * columns));
    return true;
}
