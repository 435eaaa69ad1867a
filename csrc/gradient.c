/* Keep g = linear - K beta up to date. Most of a large fit is spent here.
 *
 * A subset holds its latest steps, and marks the variables whose g does not yet include them.
 * The variables of one row are always told together, since their g change alike.
 * If the call is cut short, their g is left stale. */
#include <string.h>

#include "solver.h"

enum { SAMPLED_ROWS = 64 };
static const double MOST_GUESS_COST = 1e9; /* multiply-adds; about a tenth of a second */

static void add_step(Steps *steps, int32_t row, double size) {
    if (size == 0) return;
    steps->sizes[steps->count] = 0;
    append_row(steps->rows, &steps->count, row);
    steps->sizes[steps->count - 1] += size;
}

static void multiply(Engine *engine, const Steps *steps, RowList targets, double *out) {
    engine_product(engine, (RowList){steps->rows, steps->count},
                   (Coefficients){steps->sizes, .n_machines = 1}, &engine->kernel->rows, targets,
                   out);
}

/* g -= K steps, for the untold variables that are marked in `among`. */
static bool tell(Solver *solver, const Steps *steps, Subset *subset, const uint8_t *among) {
    Engine *engine = &solver->engine;
    if (steps->count == 0) return true;
    Subset s = *subset;
    /* Wide stores take these lines back from the other cores far sooner than the loop would. */
    memset(s.targets, 0, sizeof *s.targets * (size_t)s.count);
    int32_t count = 0, last = -1;
    for (int64_t v = 0; v < s.count; v++) { /* without branches, which would be coin tosses */
        int32_t row = s.targets[count] = s.rows[v], wanted = s.untold[v] & among[v];
        s.untold[v] ^= (uint8_t)wanted;
        count += (row != last) & wanted;
        last = row | (wanted - 1);
        s.places[v] = count * wanted; /* in `changes`, which start with a 0 for the others */
    }
    if (cache_product(solver, steps, s.changes + 1))
        for (int64_t v = 0; v < s.count; v++)
            s.places[v] = s.places[v] ? 1 + engine->stored_column[s.rows[v]] : 0;
    else if (engine_is_running(engine))
        multiply(engine, steps, (RowList){s.targets, count}, s.changes + 1);
    if (!engine_is_running(engine)) return false;
    s.changes[0] = 0;
    for (int64_t v = 0; v < s.count; v++) s.g[v] -= s.changes[s.places[v]];
    return true;
}

static void tell_row(Subset *subset, int64_t v, double change) {
    int32_t row = subset->rows[v];
    while (v > 0 && subset->rows[v - 1] == row) v--;
    for (; v < subset->count && subset->rows[v] == row; v++) {
        subset->g[v] += change;
        subset->untold[v] = false;
    }
}

void accept_inner(Subset *subset) {
    const Subset *inner = subset->inner;
    int32_t *moved = subset->places;
    int64_t n_moved = 0;
    memset(subset->untold, true, (size_t)subset->count);
    for (int64_t i = 0; i < inner->count; i++) {
        int64_t v = inner->origin[i];
        tell_row(subset, v, inner->g[i] - subset->g[v]);
        subset->g[v] = inner->g[i];
        moved[n_moved] = (int32_t)i;
        n_moved += inner->beta[i] != subset->beta[v];
    }
    for (int64_t m = 0; m < n_moved; m++) {
        int64_t i = moved[m], v = inner->origin[i];
        add_step(&subset->latest, inner->rows[i], inner->beta[i] - subset->beta[v]);
        subset->n_free += is_free(inner, i) - is_free(subset, v);
        subset->beta[v] = inner->beta[i];
        subset_update_masks(subset, v);
    }
    subset->floor = MAX(subset->floor, inner->floor);
}

void tell_inner(Solver *solver, Subset *subset) {
    Subset *inner = subset->inner;
    if (subset->latest.count == 0) return;
    for (int64_t i = 0; i < inner->count; i++) inner->untold[i] = subset->untold[inner->origin[i]];
    for (int64_t i = 0; i < inner->count; i++) tell_row(subset, inner->origin[i], 0);
    tell(solver, &subset->latest, inner, inner->untold);
}

void tell_the_close(Solver *solver, Subset *subset) {
    uint8_t *close = subset->is_close;
    const int32_t *rows = subset->rows;
    for (int64_t v = 1; v < subset->count; v++) close[v] |= close[v - 1] & (rows[v] == rows[v - 1]);
    for (int64_t v = subset->count - 1; v; v--) close[v - 1] |= close[v] & (rows[v] == rows[v - 1]);
    tell(solver, &subset->latest, subset, close);
}

void tell_the_rest(Solver *solver, Subset *subset) {
    tell(solver, &subset->latest, subset, subset->untold);
    subset->latest.count = 0;
}

static Steps steps_from_zero(const Subset *all) {
    Steps steps = all->latest;
    for (int64_t v = 0; v < all->count; v++) add_step(&steps, all->rows[v], all->beta[v]);
    return steps;
}

/* False, with g unchanged, if the call is cut short. */
bool compute_gradient(Solver *solver, Subset *all, const double *linear) {
    Subset fresh = *all;
    size_t size = sizeof(double) * (size_t)all->count;
    fresh.g = arena_take(&solver->engine.arena, all->count, sizeof(double));
    if (!fresh.g) return false;
    memcpy(fresh.g, linear, size);
    memset(fresh.untold, true, (size_t)all->count);
    Steps steps = steps_from_zero(all);
    bool done = tell(solver, &steps, &fresh, fresh.untold);
    if (done) memcpy(all->g, fresh.g, size);
    return done;
}

/* Time ran out before the first gradient. A few rows, computed regardless, stand for their
 * neighbours, so that rho is of the right size and the model can be used. */
void guess_gradient(Solver *solver, Subset *all) {
    Steps steps = steps_from_zero(all);
    double row_cost = (double)(steps.count + 1) * (solver->engine.kernel->cost + 1);
    int64_t sampled = (int64_t)MIN(SAMPLED_ROWS, MOST_GUESS_COST / row_cost);
    if (team_status(&solver->engine.team) != REFSVM_TIME_LIMIT || sampled < solver->simd->lanes)
        return;
    int64_t stride = all->count / sampled + 1, count = 0;
    for (int64_t v = 0; v < all->count; v += stride) all->targets[count++] = all->rows[v];
    Engine untimed;
    if (engine_begin(&untimed, solver->engine.kernel, NULL))
        multiply(&untimed, &steps, (RowList){all->targets, count}, all->changes);
    if (engine_end(&untimed) != REFSVM_OK) return;
    for (int64_t v = 0; v < all->count; v++) all->g[v] -= all->changes[v / stride];
}
