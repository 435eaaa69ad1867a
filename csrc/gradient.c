/* Keep g = linear - K beta up to date. Most of a large fit is spent here.
 *
 * The solver holds the latest steps, and a subset marks the variables whose g includes them.
 * If the call is cut short, the others' g is left stale. */
#include <string.h>

#include "solver.h"

enum { UNTOLD = 0, TOLD = -1, SAMPLED_ROWS = 64 };
static const double MOST_GUESS_COST = 1e9; /* multiply-adds; about a tenth of a second */

static void add_step(Solver *solver, int32_t row, double step) {
    if (step == 0) return;
    solver->steps[solver->n_steps] = 0;
    append_row(solver->source_rows, &solver->n_steps, row);
    solver->steps[solver->n_steps - 1] += step;
}

/* g -= K steps for the variables not yet told. It uses up the marks. */
static bool tell(Solver *solver, Subset *subset) {
    Engine *engine = &solver->engine;
    if (solver->n_steps == 0) return true;
    int64_t count = 0;
    int32_t last = -1, *place = subset->marks; /* becomes the place in the targets, or stays -1 */
    for (int64_t v = 0; v < subset->count; v++) { /* without branches, which would be coin tosses */
        int32_t row = solver->target_rows[count] = subset->rows[v], told = place[v];
        count += (row != last) & !told;
        last = row | told;
        place[v] = (int32_t)(count - 1) | told;
    }
    RowList sources = {solver->source_rows, solver->n_steps},
            targets = {solver->target_rows, count};
    bool is_wide = 2 * count > solver->all_rows.count;
    if (is_wide) cache_store(solver, sources);
    if (is_wide && cache_product(solver))
        for (int64_t v = 0; v < subset->count; v++)
            place[v] = place[v] < 0 ? -1 : engine->stored_column[subset->rows[v]];
    else if (engine_is_running(engine))
        engine_product(engine, sources, (Coefficients){solver->steps, .n_machines = 1},
                       &engine->kernel->rows, targets, solver->changes + 1);
    if (!engine_is_running(engine)) return false;
    solver->changes[0] = 0;
    for (int64_t v = 0; v < subset->count; v++) subset->g[v] -= solver->changes[place[v] + 1];
    return true;
}

void accept_inner(Solver *solver, Subset *subset) {
    const Subset *inner = subset->inner;
    solver->n_steps = 0;
    memset(subset->marks, UNTOLD, sizeof *subset->marks * (size_t)subset->count);
    for (int64_t i = 0; i < inner->count; i++) {
        int64_t v = inner->origin[i];
        add_step(solver, inner->rows[i], inner->beta[i] - subset->beta[v]);
        subset->beta[v] = inner->beta[i];
        subset->g[v] = inner->g[i];
        subset->marks[v] = TOLD;
        subset_update_masks(subset, v);
    }
    subset->floor = MAX(subset->floor, inner->floor);
}

void tell_inner(Solver *solver, Subset *subset) {
    Subset *inner = subset->inner;
    for (int64_t i = 0; solver->n_steps > 0 && i < inner->count; i++) {
        inner->marks[i] = subset->marks[inner->origin[i]];
        subset->marks[inner->origin[i]] = TOLD;
    }
    tell(solver, inner);
}

void tell_the_rest(Solver *solver, Subset *subset) {
    tell(solver, subset);
    solver->n_steps = 0;
}

static void step_from_zero(Solver *solver, const Subset *all) {
    solver->n_steps = 0;
    for (int64_t v = 0; v < all->count; v++) add_step(solver, all->rows[v], all->beta[v]);
}

/* False, with g unchanged, if the call is cut short. */
bool compute_gradient(Solver *solver, Subset *all, const double *linear) {
    Subset fresh = *all;
    size_t size = sizeof(double) * (size_t)all->count;
    fresh.g = arena_take(&solver->engine.arena, all->count, sizeof(double));
    if (!fresh.g) return false;
    memcpy(fresh.g, linear, size);
    memset(fresh.marks, UNTOLD, sizeof *fresh.marks * (size_t)all->count);
    step_from_zero(solver, all);
    bool done = tell(solver, &fresh);
    if (done) memcpy(all->g, fresh.g, size);
    solver->n_steps = 0;
    return done;
}

/* Time ran out before the first gradient. A few rows, computed regardless, stand for their
 * neighbours, so that rho is of the right size and the model can be used. */
void guess_gradient(Solver *solver, Subset *all) {
    step_from_zero(solver, all);
    RowList sources = {solver->source_rows, solver->n_steps};
    solver->n_steps = 0;
    double row_cost = (double)(sources.count + 1) * (solver->engine.kernel->cost + 1);
    int64_t sampled = (int64_t)MIN(SAMPLED_ROWS, MOST_GUESS_COST / row_cost);
    if (team_status(&solver->engine.team) != REFSVM_TIME_LIMIT || sampled < solver->simd->lanes)
        return;
    int64_t stride = all->count / sampled + 1, count = 0;
    for (int64_t v = 0; v < all->count; v += stride) solver->target_rows[count++] = all->rows[v];
    Engine untimed;
    if (engine_begin(&untimed, solver->engine.kernel, NULL))
        engine_product(&untimed, sources, (Coefficients){solver->steps, .n_machines = 1},
                       &untimed.kernel->rows, (RowList){solver->target_rows, count},
                       solver->changes);
    if (engine_end(&untimed) != REFSVM_OK) return;
    for (int64_t v = 0; v < all->count; v++) all->g[v] -= solver->changes[v / stride];
}
