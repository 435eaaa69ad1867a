/* A solve keeps dear kernel rows until its cache is full, and evicts none. They change no result.
 */
#include <string.h>

#include "solver.h"

enum { ROWS_STORED_AT_ONCE = 1024, COLUMNS_IN_A_TASK = 1024 };

void cache_begin(Solver *solver, const Subset *all, int64_t cache_bytes) {
    Engine *engine = &solver->engine;
    const refsvm_kernel *kernel = engine->kernel;
    if (!is_dear(kernel) || is_linear(kernel) || engine->table) return;
    int32_t *rows = arena_take(&engine->arena, all->count, sizeof *rows);
    engine->stored_column = arena_take(&engine->arena, kernel->rows.count, sizeof(int32_t));
    engine->stored_row = arena_take_zeros(&engine->arena, kernel->rows.count, sizeof(double *));
    if (!engine_is_running(engine)) return;
    int64_t count = 0;
    for (int64_t v = 0; v < all->count; v++) {
        append_row(rows, &count, all->rows[v]);
        engine->stored_column[all->rows[v]] = (int32_t)count - 1;
    }
    solver->all_rows = (RowList){rows, count};
    solver->rows_to_store = cache_bytes / 8 / count;
}

void cache_store(Solver *solver, RowList wanted) {
    Engine *engine = &solver->engine;
    int32_t rows[ROWS_STORED_AT_ONCE];
    double *places[ROWS_STORED_AT_ONCE];
    for (int64_t s = 0; s < wanted.count && solver->rows_to_store > 0;) {
        int64_t count = 0, most = MIN(ROWS_STORED_AT_ONCE, solver->rows_to_store);
        for (; s < wanted.count && count < most; s++)
            if (!engine->stored_row[wanted.rows[s]]) rows[count++] = wanted.rows[s];
        if (count == 0) return;
        double *space = arena_take(&engine->arena, count * solver->all_rows.count, sizeof *space);
        if (!engine_is_running(engine)) return;
        for (int64_t i = 0; i < count; i++) places[i] = space + i * solver->all_rows.count;
        engine_block(engine, (RowList){rows, count}, solver->all_rows, false, places);
        for (int64_t i = 0; i < count; i++) engine->stored_row[rows[i]] = places[i];
        solver->rows_to_store -= count;
    }
}

static void add_rows(void *context, int64_t index, int worker) {
    Solver *solver = context;
    int64_t first = index * COLUMNS_IN_A_TASK,
            end = MIN(first + COLUMNS_IN_A_TASK, solver->all_rows.count);
    double *rows[STRIP], *out = solver->changes + 1;
    (void)worker;
    memset(out + first, 0, sizeof *out * (size_t)(end - first));
    for (int64_t s = 0; s < solver->n_steps; s += STRIP) {
        int64_t count = MIN(STRIP, solver->n_steps - s);
        for (int64_t i = 0; i < count; i++)
            rows[i] = solver->engine.stored_row[solver->source_rows[s + i]];
        solver->simd->combine(out, rows, solver->steps + s, count, first, end);
    }
}

/* Whole rows add up far faster than chosen columns of them, and to the same bits. */
bool cache_product(Solver *solver) {
    Engine *engine = &solver->engine;
    for (int64_t s = 0; s < solver->n_steps; s++)
        if (!engine->stored_row || !engine->stored_row[solver->source_rows[s]]) return false;
    int64_t columns = solver->all_rows.count;
    team_run(&engine->team, add_rows, solver, (columns - 1) / COLUMNS_IN_A_TASK + 1,
             (double)(solver->n_steps * columns));
    return true;
}
