/* The outer loop of the solver, and the promise that REFSVM_OK makes about the violation. */
#include "solver.h"

#include <math.h>
#include <string.h>

/* Sizes and shares, set by measurement. They depend on counts alone, never on threads or cache. */
typedef struct {
    int64_t whole;     /* a problem up to this size is one block */
    int64_t inner;     /* ... and so is a subset up to this size */
    int64_t violators; /* bounded variables that join a block */
    int64_t nested;    /* a larger subset is narrowed before blocks are taken from it */
} Sizes;

static const Sizes CHEAP_ENTRIES = {2048, 512, 192, 1280};
static const Sizes DEAR_ENTRIES = {512, 512, 128, 8000}; /* stored rows make narrowing needless */
enum { MOST_FREE = 1000, NEAR_FREE = 600 }; /* past the first, a block takes the second */
static const double KEPT_SHARE = 0.3;       /* of the bounded variables, in narrowing */

static const Sizes *sizes(const Solver *solver) {
    return is_dear(solver->engine.kernel) ? &DEAR_ENTRIES : &CHEAP_ENTRIES;
}

static bool can_go_on(Solver *solver) {
    return solver->iterations < solver->max_iter && engine_is_running(&solver->engine) &&
           !team_should_stop(&solver->engine.team);
}

typedef struct {
    Solver *solver;
    Subset *variables;
    double target;
} BlockErrand;

static void run_block(void *context) {
    BlockErrand *errand = context;
    solve_block(errand->solver, errand->variables, errand->target);
}

/* A block is serial work, so the other threads meanwhile tell the rest about the block before. */
static void solve_block_and_tell(Solver *solver, Subset *subset, double target) {
    Team *team = &solver->engine.team;
    BlockErrand errand = {solver, subset->inner, target};
    tell_inner(solver, subset);
    team_set_errand(team, run_block, &errand);
    tell_the_rest(solver, subset);
    team_finish_errand(team);
}

/* Bring the subset's violation down to `target`. */
static void descend(Solver *solver, Subset *subset, double target) {
    if (subset->count <=
        (subset->count == solver->variables ? sizes(solver)->whole : sizes(solver)->inner)) {
        solve_block(solver, subset, target);
        return;
    }
    const refsvm_kernel *kernel = solver->engine.kernel;
    for (;;) {
        subset_scan(solver, subset, -1);
        double goal = subset_goal(solver, subset, target);
        team_publish(&solver->engine.team, solver->iterations, subset->violation);
        int64_t n_free = subset->n_free, bounded = subset->count - n_free;
        bool narrows = bounded > sizes(solver)->nested && bounded > n_free;
        bool is_done = subset->violation <= goal || !can_go_on(solver);
        if (solver->n_steps > 0 && (is_done || narrows)) {
            tell_the_rest(solver, subset); /* only a block may be chosen by a stale gradient */
            continue;
        }
        if (is_done) return;

        int64_t violators =
            narrows ? (int64_t)(KEPT_SHARE * (double)bounded) : sizes(solver)->violators;
        bool has_all = choose_inner(solver, subset, violators,
                                    narrows || n_free <= MOST_FREE ? n_free : NEAR_FREE);
        if (!engine_is_running(&solver->engine)) return;

        /* While violators are left outside, they will undo much of a precise inner solution. */
        double share = narrows ? (has_all ? 0.001 : 0.35) : (has_all ? 0.03 : 0.1);
        double inner_target = MAX(0.9 * goal, share * subset->violation);
        if (narrows) descend(solver, subset->inner, inner_target);
        else solve_block_and_tell(solver, subset, inner_target);
        accept_inner(solver, subset);
        /* A dear block uses the threads itself, and the linear kernel has too little to tell. */
        if (narrows || is_dear(kernel) || is_linear(kernel)) tell_the_rest(solver, subset);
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
        if (all->violation > target) descend(solver, all, target);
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
    double sum = 0, count = 0, highest = all->extremes[group].highest,
           lowest = all->extremes[group].lowest;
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
    for (int64_t v = 0; v < all->count; v++)
        solution->obj -= all->beta[v] * (linear[v] + all->g[v]) / 2;
    solution->violation = all->violation;
    solution->rounding = subset_rounding(solver, all);
    solution->iterations = solver->iterations;
    if (!isfinite(solution->obj)) team_fail(&solver->engine.team, REFSVM_OVERFLOW);
}

static bool is_valid(const refsvm_kernel *kernel, const refsvm_problem *p) {
    if (!p || p->count < 1 || p->count > INT32_MAX || !p->linear || !p->lower || !p->upper ||
        !p->start)
        return false;
    bool valid = can_read_rows(kernel, p->rows, p->count);
    for (int64_t v = 0; valid && v < p->count; v++)
        valid = isfinite(p->linear[v]) && isfinite(p->upper[v] - p->lower[v]) &&
                p->lower[v] <= p->start[v] && p->start[v] <= p->upper[v] &&
                (!p->group || p->group[v] <= 1) &&
                (!p->start_gradient || isfinite(p->start_gradient[v]));
    return valid;
}

static Subset *begin(Solver *solver, const refsvm_problem *problem) {
    Arena *arena = &solver->engine.arena;
    int64_t count = problem->count;
    solver->source_rows = arena_take(arena, count, sizeof(int32_t));
    solver->target_rows = arena_take(arena, count, sizeof(int32_t));
    solver->steps = arena_take(arena, count, sizeof(double));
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
        solver->largest_magnitude =
            MAX(solver->largest_magnitude, solver->engine.kernel->magnitude[all->rows[v]]);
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
    int64_t budget = REFSVM_BASE_ITERATIONS + REFSVM_ITERATIONS_PER_VARIABLE * problem->count;
    Solver solver = {.simd = kernel->simd,
                     .groups = problem->group ? 2 : 1,
                     .variables = problem->count,
                     .max_iter = settings->max_iter < 0 ? budget : settings->max_iter};
    refsvm_status outcome = REFSVM_OK;
    Subset *all = engine_begin(&solver.engine, kernel, run) ? begin(&solver, problem) : NULL;
    if (all) {
        if (all->count > sizes(&solver)->whole) cache_begin(&solver, all, settings->cache_bytes);
        if (!problem->start_gradient && !compute_gradient(&solver, all, problem->linear))
            guess_gradient(&solver, all);
        outcome = converge(&solver, all, problem->linear, settings->tol);
        report(&solver, all, problem->linear, solution);
    }
    arena_free(&solver.block.pack.arena);
    refsvm_status failure = engine_end(&solver.engine);
    return failure != REFSVM_OK ? failure : outcome;
}
