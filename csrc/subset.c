/* A subset's bookkeeping: who can move, how far it is from optimal, and what rounding allows. */
#include <float.h>
#include <math.h>

#include "solver.h"

Subset *subset_create(Solver *solver, int64_t capacity) {
    Arena *arena = &solver->engine.arena;
    int64_t padded = round_up(capacity + 1, WIDEST_PANEL);
    Subset *subset = arena_take_zeros(arena, 1, sizeof *subset);
    double *reals = arena_take(arena, padded * (7 + 2 * solver->groups), sizeof *reals);
    int32_t *integers = arena_take(arena, 5 * padded, sizeof *integers);
    uint8_t *bytes = arena_take(arena, 3 * padded, sizeof *bytes);
    if (!engine_is_running(&solver->engine)) return NULL;
    *subset = (Subset){.capacity = capacity,
                       .beta = reals,
                       .g = reals + padded,
                       .lower = reals + 2 * padded,
                       .upper = reals + 3 * padded,
                       .diagonal = reals + 4 * padded,
                       .changes = reals + 5 * padded,
                       .latest = {.sizes = reals + 6 * padded, .rows = integers},
                       .rows = integers + padded,
                       .origin = integers + 2 * padded,
                       .targets = integers + 3 * padded,
                       .places = integers + 4 * padded,
                       .group = bytes,
                       .is_close = bytes + padded,
                       .untold = bytes + 2 * padded};
    for (int group = 0; group < solver->groups; group++) {
        subset->rise[group] = reals + (7 + 2 * group) * padded;
        subset->fall[group] = subset->rise[group] + padded;
    }
    return subset;
}

void subset_update_masks(Subset *subset, int64_t v) {
    static const double BARRED[] = {INFINITY, 0}; /* a branch would be a coin toss */
    subset->rise[subset->group[v]][v] = -BARRED[subset->beta[v] < subset->upper[v]];
    subset->fall[subset->group[v]][v] = BARRED[subset->beta[v] > subset->lower[v]];
}

void subset_count_free(Subset *subset) {
    int64_t count = 0;
    for (int64_t v = 0; v < subset->count; v++) count += is_free(subset, v);
    subset->n_free = count;
}

/* Call this once the first `count` variables are filled in. */
void subset_seal(const Solver *solver, Subset *subset, int64_t count) {
    subset->count = count;
    subset->padded = round_up(count, WIDEST_PANEL);
    for (int64_t v = count; v < subset->padded; v++) subset->g[v] = subset->diagonal[v] = 0;
    for (int group = 0; group < solver->groups; group++)
        for (int64_t v = solver->groups > 1 ? 0 : count; v < subset->padded; v++) {
            subset->rise[group][v] = -INFINITY;
            subset->fall[group][v] = INFINITY;
        }
    for (int64_t v = 0; v < count; v++) {
        subset->diagonal[v] = solver->engine.kernel->diagonal[subset->rows[v]];
        subset_update_masks(subset, v);
    }
    subset_count_free(subset);
}

/* Find the violation. The extremes of `skipped_group` are up to date already. */
void subset_scan(const Solver *solver, Subset *subset, int skipped_group) {
    subset->violation = 0;
    for (int group = 0; group < solver->groups; group++) {
        Extremes *extremes = &subset->extremes[group];
        if (group != skipped_group)
            *extremes = solver->simd->step_and_scan(subset->g, 0, NULL, NULL, subset->rise[group],
                                                    subset->fall[group], subset->padded);
        if (extremes->highest - extremes->lowest > subset->violation) {
            subset->violation = extremes->highest - extremes->lowest;
            subset->worst_group = group;
        }
    }
}

/* About the error of computing, from these variables, an entry of g = linear - K beta that bears
 * on the violation. The subset must have been scanned. */
double subset_rounding(Solver *solver, const Subset *subset) {
    const double *magnitude = solver->engine.kernel->magnitude;
    double sum = 0, gross = 0, largest = 0, running = 0, peak = 0, terms = 0;
    for (int64_t v = 0; v < subset->count; v++) {
        double net = subset->beta[v], size = magnitude[subset->rows[v]];
        gross += fabs(net) * size;
        /* The two variables of a row in regression enter the product as one. */
        if (v + 1 < subset->count && subset->rows[v + 1] == subset->rows[v])
            net += subset->beta[++v];
        sum += fabs(net) * size;
        largest = MAX(largest, fabs(net) * size);
        running += net * size;
        peak = MAX(peak, fabs(running));
        terms += net != 0;
    }
    /* Each term rounds at its own size, and each addition at that of the sum so far. Errors of
     * additions mostly cancel, but those of repeated rows do not. */
    double additions = MAX(0.6 * sqrt(terms), terms / 8);
    double per_magnitude =
        DBL_EPSILON * (sum / 2 + 2 * sqrt(sum) * sqrt(largest) + peak * additions);
    double least = DBL_EPSILON * solver->largest_linear,
           worst = per_magnitude * solver->largest_magnitude;
    double absorbed = DBL_EPSILON * gross * solver->largest_magnitude; /* when a step meets beta */
    if (!isfinite(4 * (gross + sum) * solver->largest_magnitude))
        team_fail(&solver->engine.team, REFSVM_OVERFLOW);
    solver->peak_rounding = MAX(solver->peak_rounding, least + MAX(worst, absorbed));
    if (1000 * worst < subset->violation) return least + worst;

    /* A huge row's error does not count if its g is too far from violating anything. */
    worst = 0;
    for (int64_t v = 0; v < subset->count; v++) {
        double error = per_magnitude * magnitude[subset->rows[v]], up, down;
        subset_urges(subset, v, &up, &down);
        if (MAX(up, down) > -4 * error || subset->beta[v] != 0) worst = MAX(worst, error);
    }
    return least + worst;
}

/* Lift the floor to the noise. With time, more and more counts as noise, which ends a stall. */
void subset_raise_floor(Solver *solver, Subset *subset) {
    double impatience = 1 + (double)solver->iterations / (1000 + 50 * (double)solver->variables);
    double noise = subset_rounding(solver, subset) / 8 * impatience;
    if (solver->iterations < HOPEFUL_STEPS) noise = 0;
    subset->floor = MAX(subset->floor, noise);
}
