/* Keep g = linear - K beta up to date. Most of a large fit is spent here. */
#include <string.h>

#include "solver.h"

enum { DEAR_COST = 100, ROWS_STORED_AT_ONCE = 1024, SAMPLED_ROWS = 64 };

/* Then a row is worth storing, and blocks are kept small. */
bool is_dear(const refsvm_kernel *kernel) { return kernel->cost >= DEAR_COST; }

/* Regression has two variables for a row, side by side; they share its kernel values. */
static void append_row(int32_t *rows, int64_t *count, int32_t row) {
    rows[*count] = row;
    *count += *count == 0 || rows[*count - 1] != row;
}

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

/* Rows are stored until the cache is full, and never evicted. They change no result. */
static void store_rows(Solver *solver, RowList wanted) {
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

static void add_step(Solver *solver, int64_t *count, int32_t row, double step) {
    if (step == 0) return;
    solver->steps[*count] = 0;
    append_row(solver->source_rows, count, row);
    solver->steps[*count - 1] += step;
}

/* g -= K steps for the subset's variables, but for the ascending places in `skipped`. */
static bool apply_steps(Solver *solver, Subset *subset, int64_t n_steps, RowList skipped) {
    Engine *engine = &solver->engine;
    if (n_steps == 0) return true;
    int64_t count = 0;
    int32_t last = -1, *place = solver->places; /* in the targets; -1 if skipped */
    memset(place, 0, sizeof *place * (size_t)subset->count);
    for (int64_t s = 0; s < skipped.count; s++) place[skipped.rows[s]] = -1;
    for (int64_t v = 0; v < subset->count; v++) { /* without branches, which would be coin tosses */
        int32_t row = solver->target_rows[count] = subset->rows[v], skip = place[v];
        count += (row != last) & !skip;
        last = row | skip;
        place[v] = (int32_t)(count - 1) | skip;
    }
    RowList sources = {solver->source_rows, n_steps}, targets = {solver->target_rows, count};
    if (2 * count > solver->all_rows.count) store_rows(solver, sources);
    if (engine_is_running(engine))
        engine_product(engine, sources, (Coefficients){solver->steps, .n_machines = 1},
                       &engine->kernel->rows, targets, solver->changes + 1);
    if (!engine_is_running(engine)) return false;
    solver->changes[0] = 0;
    for (int64_t v = 0; v < subset->count; v++) subset->g[v] -= solver->changes[place[v] + 1];
    return true;
}

static int64_t steps_from_zero(Solver *solver, const Subset *all) {
    int64_t n_steps = 0;
    for (int64_t v = 0; v < all->count; v++) add_step(solver, &n_steps, all->rows[v], all->beta[v]);
    return n_steps;
}

/* False, with g unchanged, if the call is cut short. */
bool compute_gradient(Solver *solver, Subset *all, const double *linear) {
    Subset fresh = *all;
    size_t size = sizeof(double) * (size_t)all->count;
    fresh.g = arena_take(&solver->engine.arena, all->count, sizeof(double));
    if (!fresh.g) return false;
    memcpy(fresh.g, linear, size);
    bool done = apply_steps(solver, &fresh, steps_from_zero(solver, all), (RowList){0});
    if (done) memcpy(all->g, fresh.g, size);
    return done;
}

/* Time ran out before the first gradient. A few rows, computed regardless, stand for their
 * neighbours, so that rho is of the right size and the model can be used. */
void guess_gradient(Solver *solver, Subset *all) {
    if (team_status(&solver->engine.team) != REFSVM_TIME_LIMIT) return;
    int64_t stride = all->count / SAMPLED_ROWS + 1, count = 0;
    for (int64_t v = 0; v < all->count; v += stride) solver->target_rows[count++] = all->rows[v];
    Engine untimed;
    RowList sources = {solver->source_rows, steps_from_zero(solver, all)};
    if (engine_begin(&untimed, solver->engine.kernel, NULL))
        engine_product(&untimed, sources, (Coefficients){solver->steps, .n_machines = 1},
                       &untimed.kernel->rows, (RowList){solver->target_rows, count},
                       solver->changes);
    if (engine_end(&untimed) != REFSVM_OK) return;
    for (int64_t v = 0; v < all->count; v++) all->g[v] -= solver->changes[v / stride];
}

/* Accept what the inner subset did. If the call is cut short, the others' g is left stale. */
void take_over_inner(Solver *solver, Subset *subset) {
    const Subset *inner = subset->inner;
    int64_t n_steps = 0;
    for (int64_t i = 0; i < inner->count; i++) {
        int64_t v = inner->origin[i];
        add_step(solver, &n_steps, inner->rows[i], inner->beta[i] - subset->beta[v]);
        subset->beta[v] = inner->beta[i];
        subset->g[v] = inner->g[i];
        subset_mark(subset, v);
    }
    subset->floor = MAX(subset->floor, inner->floor);
    apply_steps(solver, subset, n_steps, (RowList){inner->origin, inner->count});
}
