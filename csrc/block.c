/* Solve a block by the oracle's SMO, vectorised, with Newton steps where SMO would crawl. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "solver.h"

static const double MOST_OVERSHOOT = 0.7;

static double *next_row(Block *block, int64_t i) {
    double *row = block->rows[i] = block->unused;
    int64_t count = block->variables->count, padded = block->variables->padded;
    block->unused += padded;
    memset(row + count, 0, sizeof *row * (size_t)(padded - count));
    return row;
}

/* A row is computed when SMO first touches it; an easy problem touches few. */
const double *block_row(Solver *solver, int64_t i) {
    Block *block = &solver->block;
    if (block->rows[i]) return block->rows[i];
    const refsvm_kernel *kernel = solver->engine.kernel;
    RowList all = {block->variables->rows, block->variables->count};
    double *row = next_row(block, i);
    if (engine_look_up(&solver->engine, all.rows[i], all, row)) return row;
    Pack *pack = &block->pack;
    if (pack->targets || pack_targets(pack, kernel, &kernel->rows, all.rows, all.count))
        solver->simd->strip(kernel, pack, all.rows + i, 1, &row);
    else memset(row, 0, sizeof *row * (size_t)all.count);
    return row;
}

static bool begin_block(Solver *solver, Subset *variables) {
    Engine *engine = &solver->engine;
    Block *block = &solver->block;
    int64_t count = variables->count, padded = variables->padded;
    double *space =
        scratch_reserve(&block->matrix, &engine->arena, (count + 1) * padded, sizeof *space);
    if (!engine_is_running(engine)) return false;
    block->variables = variables;
    block->rows = memset(space, 0, sizeof *block->rows * (size_t)count);
    block->unused = space + padded;
    block->pack.targets = NULL;

    if (needs_tiles(engine->kernel)) {
        RowList all = {variables->rows, count}, missing = {variables->targets, 0};
        double **places = (double **)variables->changes; /* a block has no one to tell */
        for (int64_t v = 0; v < count; v++) {
            if (engine_has_row(engine, all.rows[v])) continue;
            variables->targets[missing.count] = all.rows[v];
            places[missing.count++] = next_row(block, v);
        }
        bool mirrored = missing.count == count;
        if (missing.count) engine_block(engine, missing, all, mirrored, places);
    }
    return engine_is_running(engine);
}

/* One SMO step in the group of the worst violation. False if no pair gains.
 * A part of a problem aims past the minimum, the further the more alike the two rows are: their
 * neighbours outside it will ask for the same move again. Any stretch below 2 still gains. */
static bool take_step(Solver *solver, double most_overshoot) {
    Subset *s = solver->block.variables;
    const double *diagonal = s->diagonal;
    int group = s->worst_group;
    int64_t i = s->extremes[group].at_highest;
    const double *row_i = block_row(solver, i);
    int64_t j = solver->simd->select_partner(s->g, s->fall[group], diagonal, row_i, i, s->padded);
    if (j < 0) return false;
    const double *row_j = block_row(solver, j);

    /* A curvature within rounding of 0 may truly be as large as that rounding. */
    double size = fabs(diagonal[i]) + fabs(diagonal[j]);
    double curvature = MAX(diagonal[i] + diagonal[j] - 2 * row_i[j], 2 * DBL_EPSILON * size);
    double stretch = curvature < size ? 1 + most_overshoot * (1 - curvature / size) : 1;
    double room_up = s->upper[i] - s->beta[i], room_down = s->beta[j] - s->lower[j];
    double step = MIN(room_up, room_down);
    if (curvature > 0) step = MIN(step, stretch * (s->g[i] - s->g[j]) / curvature);
    double nearly = step + 4 * DBL_EPSILON * MAX(MAX(fabs(s->beta[i]), fabs(s->beta[j])), step);
    s->beta[i] = room_up <= nearly ? s->upper[i] : s->beta[i] + step;
    s->beta[j] = room_down <= nearly ? s->lower[j] : s->beta[j] - step;
    subset_update_masks(s, i);
    subset_update_masks(s, j);
    s->extremes[group] = solver->simd->step_and_scan(s->g, step, row_i, row_j, s->rise[group],
                                                     s->fall[group], s->padded);
    subset_scan(solver, s, group);
    return true;
}

void solve_block(Solver *solver, Subset *variables, double target) {
    enum { STEPS_BETWEEN_CHECKS = 64 };
    Team *team = &solver->engine.team;
    if (!begin_block(solver, variables)) return;
    int64_t count = variables->count;
    bool is_whole = count == solver->variables;
    int64_t patience = is_whole ? count : count / 4; /* an easy problem takes the oracle's steps */
    double step_cycles = 200 + 2 * (double)count, credit = 0;
    subset_scan(solver, variables, -1);
    subset_raise_floor(solver, variables);
    for (int64_t steps = 1; variables->violation > MAX(target, variables->floor) &&
                            solver->iterations < solver->max_iter;
         steps++) {
        if (!take_step(solver, is_whole ? 0 : MOST_OVERSHOOT)) {
            variables->floor = variables->violation;
            return;
        }
        solver->iterations++;
        credit += step_cycles;
        if (steps % STEPS_BETWEEN_CHECKS) continue;
        if (is_whole) team_publish(team, solver->iterations, variables->violation);
        if (team_should_stop(team)) return;
        if (steps < patience) continue;

        /* Newton gets as much time as SMO has had, so at worst it doubles the cost. */
        subset_raise_floor(solver, variables);
        subset_count_free(variables);
        if (variables->n_free > 2 && credit > newton_cost(variables->n_free, count)) {
            credit -= newton_step(solver);
            if (!engine_is_running(&solver->engine)) return;
            subset_scan(solver, variables, -1);
        }
    }
}
