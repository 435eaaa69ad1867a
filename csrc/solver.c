/* The outer loop of the solver, and the promise that REFSVM_OK makes about the violation. */
#include "solver.h"

#include <math.h>
#include <string.h>
#include <stdlib.h>
#include <stdio.h>

double knob(const char *name, double value) {
    static _Thread_local const char *names[64]; static _Thread_local double values[64]; static _Thread_local int n;
    if (!name) return n = 0;
    for (int i = 0; i < n; i++) if (names[i] == name) return values[i];
    names[n] = name; return values[n++] = getenv(name) ? atof(getenv(name)) : value;
}
extern double entries_done; extern long rounds_done;

static bool can_go_on(Solver *solver) {
    return solver->iterations < solver->max_iter && engine_is_running(&solver->engine) &&
           !team_should_stop(&solver->engine.team);
}

static int64_t largest_whole(const Solver *solver) {
    return is_dear(solver->engine.kernel) ? (int64_t)knob("DWHOLE", 512) : (int64_t)knob("WHOLE", 2048);
}

/* Bring the subset's violation down to `target`. */
static void descend(Solver *solver, Subset *subset, double target, int depth) {
    if (subset->count <= (depth ? (is_dear(solver->engine.kernel) ? knob("DINNER", 512) : knob("INNER", 512)) : largest_whole(solver))) {
        solve_block(solver, subset, target, depth == 0);
        return;
    }
    for (int64_t round = 0;; round++) {
        double goal = subset_goal(solver, subset, target);
        subset_scan(solver, subset, -1);
        team_publish(&solver->engine.team, solver->iterations, subset->violation);
        if (subset->violation <= goal || !can_go_on(solver)) return;
        int64_t n_free = subset->n_free;
        int64_t side = is_dear(solver->engine.kernel) ? knob("DSIDE", 128) : knob("SIDE", 192);
        int64_t wide = (subset->count - n_free) * knob("FRAC", 0.3);
        bool nested = wide > (is_dear(solver->engine.kernel) ? (subset->count > knob("DNEST", 8000) ? 2 : 1e9) : knob("NEST", 2)) * side && n_free < subset->count / 2;
        int64_t left_out = nested ? choose_inner(solver, subset, wide, n_free) : choose_inner(solver, subset, n_free > knob("FREE", 1000) ? knob("NSIDE", 192) : side, n_free > knob("FREE", 1000) ? knob("NEAR", 600) : n_free);
        if (left_out < 0) return;
        double share = left_out ? (nested ? knob("SPEC", 0.35) : knob("TENTH", 0.1)) : (nested ? knob("SURE", 0.001) : knob("SUREB", 0.03));
        double inner_target = MAX(goal * knob("UNDER", 0.9), subset->violation * share);
        if (nested) descend(solver, subset->inner, inner_target, depth + 1);
        else solve_block(solver, subset->inner, inner_target, false);
        double e0 = entries_done; take_over_inner(solver, subset);
        if (knob("TRACE",0)) { int nf=0; for (int v=0;v<subset->count;v++) nf+=is_free(subset,v); fprintf(stderr,"%*s n=%ld viol=%.4f inner=%ld free=%d it=%ld M=%.0f\n",2*depth,"",subset->count,subset->violation,subset->inner->count,nf,solver->iterations,(entries_done-e0)/1e6);}
    }
}

/* REFSVM_OK promises a violation within tol when g is computed afresh. The g at hand has drifted
 * with each update, so it is trusted only while that drift is too small to matter. */
static refsvm_status converge(Solver *solver, Subset *all, const double *linear, double tol) {
    enum { ATTEMPTS = 4 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        all->floor = 0;
        subset_scan(solver, all, -1);
        double target = tol - (attempt ? 4 : 0) * subset_rounding(solver, all);
        if (all->violation > target) descend(solver, all, target, 0);
        subset_scan(solver, all, -1);
        double rounding = subset_rounding(solver, all);
        double drift = solver->peak_rounding * (256 + sqrt((double)solver->iterations));
        if (!engine_is_running(&solver->engine) || all->violation + drift <= tol) return REFSVM_OK;
        if (solver->iterations >= solver->max_iter && all->violation > tol) return REFSVM_MAX_ITER;
        compute_gradient(solver, all, linear);
        subset_scan(solver, all, -1);
        if (all->violation + rounding <= tol) return REFSVM_OK;
        if (all->violation <= rounding / 4) break;
    }
    return REFSVM_PRECISION;
}

/* Minus the mean g of the group's free variables or, with none, the middle of what KKT allows. */
static double compute_rho(const Subset *all, int group) {
    double sum = 0, count = 0, highest = all->extremes[group].highest, lowest = all->extremes[group].lowest;
    for (int64_t v = 0; v < all->count; v++)
        if (is_free(all, v) & (all->group[v] == group)) sum += all->g[v] - highest, count++;
    if (count > 0) return -(highest + sum / count);
    if (isinf(highest)) return isinf(lowest) ? 0 : -lowest;
    return isinf(lowest) ? -highest : -(highest + lowest) / 2;
}

static void report(Solver *solver, Subset *all, const double *linear, refsvm_solution *solution) {
    subset_scan(solver, all, -1);
    memcpy(solution->beta, all->beta, sizeof(double) * (size_t)all->count);
    memcpy(solution->gradient, all->g, sizeof(double) * (size_t)all->count);
    for (int group = 0; group < 2; group++)
        solution->rho[group] = group < solver->groups ? compute_rho(all, group) : 0;
    solution->obj = 0;
    for (int64_t v = 0; v < all->count; v++) solution->obj -= all->beta[v] * (linear[v] + all->g[v]) / 2;
    solution->violation = all->violation;
    solution->rounding = subset_rounding(solver, all);
    solution->iterations = solver->iterations;
    if (!isfinite(solution->obj)) team_fail(&solver->engine.team, REFSVM_OVERFLOW);
}

static bool is_valid(const refsvm_kernel *kernel, const refsvm_problem *p) {
    if (!p || p->count < 1 || p->count > INT32_MAX || !p->linear || !p->lower || !p->upper || !p->start)
        return false;
    bool valid = can_read_rows(kernel, p->rows, p->count);
    for (int64_t v = 0; valid && v < p->count; v++)
        valid = isfinite(p->linear[v]) && isfinite(p->upper[v] - p->lower[v]) &&
                p->lower[v] <= p->start[v] && p->start[v] <= p->upper[v] &&
                (!p->group || p->group[v] <= 1) && (!p->start_gradient || isfinite(p->start_gradient[v]));
    return valid;
}

static Subset *begin(Solver *solver, const refsvm_problem *problem) {
    Arena *arena = &solver->engine.arena;
    int64_t count = problem->count;
    solver->source_rows = arena_take(arena, count, sizeof(int32_t));
    solver->target_rows = arena_take(arena, count, sizeof(int32_t));
    solver->steps = arena_take(arena, count, sizeof(double));
    solver->places = arena_take(arena, count, sizeof(int32_t));
    solver->changes = arena_take(arena, count + 1, sizeof(double));
    solver->ranks = arena_take(arena, count, sizeof(Rank));
    solver->block.pack.team = &solver->engine.team;
    Subset *all = subset_create(solver, count);
    if (!all) return NULL;
    for (int64_t v = 0; v < count; v++) {
        all->rows[v] = problem->rows[v];
        all->group[v] = problem->group ? problem->group[v] : 0;
        all->beta[v] = problem->start[v];
        all->g[v] = (problem->start_gradient ? problem->start_gradient : problem->linear)[v];
        all->lower[v] = problem->lower[v];
        all->upper[v] = problem->upper[v];
        solver->largest_linear = MAX(solver->largest_linear, fabs(problem->linear[v]));
        solver->largest_magnitude = MAX(solver->largest_magnitude, solver->engine.kernel->magnitude[all->rows[v]]);
    }
    subset_seal(solver, all, count);
    return all;
}

refsvm_status refsvm_solve(const refsvm_kernel *kernel, const refsvm_problem *problem,
                           const refsvm_settings *settings, const refsvm_run *run,
                           refsvm_solution *solution) {
    if (!kernel || !is_valid(kernel, problem) || !settings || !(settings->tol >= 0) || !solution ||
        !solution->beta || !solution->gradient)
        return REFSVM_BAD_ARGUMENT;
    knob(NULL, 0);
    Solver solver = {.simd = kernel->simd, .groups = problem->group ? 2 : 1, .variables = problem->count,
                     .max_iter = settings->max_iter < 0 ? 1000000 + 1000 * problem->count : settings->max_iter};
    refsvm_status outcome = REFSVM_OK;
    Subset *all = engine_begin(&solver.engine, kernel, run) ? begin(&solver, problem) : NULL;
    if (all) {
        if (all->count > largest_whole(&solver)) cache_begin(&solver, all, settings->cache_bytes);
        if (!problem->start_gradient) compute_gradient(&solver, all, problem->linear);
        outcome = converge(&solver, all, problem->linear, settings->tol);
        report(&solver, all, problem->linear, solution);
    }
    if (knob("STATS", 0)) { fprintf(stderr, "[%.0fM entries, %ld rounds] ", entries_done / 1e6, rounds_done); entries_done = 0; rounds_done = 0; }
    arena_free(&solver.block.pack.arena);
    refsvm_status failure = engine_end(&solver.engine);
    return failure != REFSVM_OK ? failure : outcome;
}
