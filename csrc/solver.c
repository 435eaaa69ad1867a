/* The outer loop of the solver, and the promise that REFSVM_OK makes about the violation. */
#include "solver.h"

#include <math.h>
#include <string.h>

/* Sizes and shares, set by measurement. They depend on counts alone, never on threads or cache. */
typedef struct {
    int64_t whole;     /* a problem up to this size is one block */
    int64_t violators; /* bounded variables that join a block */
    int64_t most_free; /* a block takes all the free variables up to this many */
    int64_t nested;    /* a subset with more bounded rows is narrowed before it gives blocks */
} Sizes;

static const Sizes CHEAP_ENTRIES = {2048, 192, 640, 1280};
static const Sizes TILED_ENTRIES = {2048, 256, 1000, 1280};
static const Sizes STORED_ENTRIES = {512, 256, 1000, 8000};
enum { SMALL_SUBSET = 512 };          /* an inner subset up to this size is one block */
static const double KEPT_SHARE = 0.3; /* of the bounded variables, in narrowing */

/* The fewer the rows, the more often each is read and the less fresh memory they take. A given
 * matrix has them stored already. */
static bool should_store_rows(const Solver *solver) {
    const refsvm_kernel *kernel = solver->engine.kernel;
    return is_dear(kernel) || kernel->formula.input == MATRIX ||
           (needs_tiles(kernel) && solver->variables > TILED_ENTRIES.whole &&
            (double)solver->rows <= 32 * kernel->cost);
}

static const Sizes *sizes(const Solver *solver) {
    if (solver->stores_rows) return &STORED_ENTRIES;
    return needs_tiles(solver->engine.kernel) ? &TILED_ENTRIES : &CHEAP_ENTRIES;
}

static bool can_go_on(Solver *solver) {
    return solver->iterations < solver->max_iter && engine_is_running(&solver->engine) &&
           !team_should_stop(&solver->engine.team);
}

static bool should_narrow(const Solver *solver, const Subset *subset) {
    int64_t bounded = subset->count - subset->n_free;
    return bounded > sizes(solver)->nested * solver->variables / solver->rows &&
           bounded > subset->n_free;
}

typedef struct {
    Solver *solver;
    Subset *subset;
    bool is_block;
    double target, enough;
} Round;

static void descend(Solver *solver, Subset *subset, double target, double enough);

static void solve_inner(void *context) {
    const Round *round = context;
    if (round->is_block) solve_block(round->solver, round->subset->inner, round->target);
    else descend(round->solver, round->subset->inner, round->target, round->enough);
}

/* While violators are left outside, they will undo much of a precise inner solution. So a round
 * aims at a share of the violation, which is smaller if none is left out. */
static Round plan_block(Solver *solver, Subset *subset, double goal) {
    const Sizes *most = sizes(solver);
    int64_t n_free = subset->n_free;
    /* The longer it takes to tell the rest, the larger a block pays. */
    if (n_free > most->most_free) n_free = MAX(2 * most->most_free / 3, MIN(n_free / 6, 1000));
    cache_cover(solver, subset);
    double share = choose_inner(solver, subset, most->violators, n_free) ? 0.03 : 0.1;
    return (Round){solver, subset, .is_block = true, MAX(0.9 * goal, share * subset->violation), 0};
}

static Round plan_narrowing(Solver *solver, Subset *subset, double goal) {
    int64_t kept = (int64_t)(KEPT_SHARE * (double)(subset->count - subset->n_free));
    cache_drop(solver);
    double aim =
        (choose_inner(solver, subset, kept, subset->n_free) ? 0.001 : 0.35) * subset->violation;
    return (Round){solver, subset, .is_block = false, MAX(0.9 * goal, aim), MAX(goal, 1.4 * aim)};
}

/* An inner solve is partly serial, so the other threads meanwhile tell the rest of the subset about
 * the round before. Only those that may well be chosen next cannot wait for that. */
static void run_round(Round round) {
    Solver *solver = round.solver;
    Team *team = &solver->engine.team;
    if (!engine_is_running(&solver->engine)) return;
    tell_inner(solver, round.subset);
    team_set_errand(team, solve_inner, &round);
    tell_the_rest(solver, round.subset);
    team_finish_errand(team);
    accept_inner(round.subset);
    if (!round.is_block) cache_drop(solver);
    /* Stored rows and the linear kernel's weights serve one product at a time. */
    if (solver->stores_rows || is_linear(solver->engine.kernel))
        tell_the_rest(solver, round.subset);
    else if (!round.is_block) tell_the_close(solver, round.subset);
}

/* Aim the subset's violation at `target`. The last violators come up one by one, so once all its
 * variables know of every step, `enough` will do. */
static void descend(Solver *solver, Subset *subset, double target, double enough) {
    enum { ROUNDS_BETWEEN_FLOORS = 8 };
    if (subset->count <=
        (subset->count == solver->variables ? sizes(solver)->whole : SMALL_SUBSET)) {
        solve_block(solver, subset, target);
        return;
    }
    for (int64_t round = 0;; round++) {
        subset_scan(solver, subset, -1);
        if (round % ROUNDS_BETWEEN_FLOORS == 0) subset_raise_floor(solver, subset);
        team_publish(&solver->engine.team, solver->iterations, subset->violation);
        double goal = MAX(target, subset->floor);
        bool is_fresh = subset->latest.count == 0;
        bool is_done = subset->violation <= (round > 0 && is_fresh ? MAX(goal, enough) : goal) ||
                       !can_go_on(solver);
        if (is_done && is_fresh) return;
        if (is_done) tell_the_rest(solver, subset);
        else if (should_narrow(solver, subset)) run_round(plan_narrowing(solver, subset, goal));
        else run_round(plan_block(solver, subset, goal));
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
        if (all->violation > target) descend(solver, all, target, target);
        subset_scan(solver, all, -1);
        double rounding = subset_rounding(solver, all);
        double drift = solver->peak_rounding * (256 + sqrt((double)solver->iterations));
        if (!engine_is_running(&solver->engine) || all->violation + drift <= tol) return REFSVM_OK;
        if (solver->iterations >= solver->max_iter && all->violation > tol) return REFSVM_MAX_ITER;
        compute_gradient(solver, all, linear);
        subset_scan(solver, all, -1);
        if (all->violation + rounding <= tol) return REFSVM_OK;
        if (all->violation <= rounding / 4 && solver->iterations >= HOPEFUL_STEPS) break;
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
    solver->keys = arena_take_zeros(arena, 2 * (count + WIDEST_PANEL), sizeof(int32_t));
    solver->block.pack.team = &solver->engine.team;
    Subset *all = subset_create(solver, count);
    if (!all) return NULL;
    for (int64_t v = 0; v < count; v++) {
        all->rows[v] = problem->rows[v];
        solver->rows += v == 0 || all->rows[v] != all->rows[v - 1];
        all->group[v] = problem->group ? problem->group[v] : 0;
        all->beta[v] = problem->start[v];
        all->g[v] = (problem->start_gradient ? problem->start_gradient : problem->linear)[v];
        all->lower[v] = problem->lower[v];
        all->upper[v] = problem->upper[v];
        solver->largest_linear = MAX(solver->largest_linear, fabs(problem->linear[v]));
        solver->largest_magnitude =
            MAX(solver->largest_magnitude, solver->engine.kernel->magnitude[all->rows[v]]);
    }
    solver->stores_rows = should_store_rows(solver);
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
                     .cache_bytes = settings->cache_bytes,
                     .max_iter = settings->max_iter < 0 ? budget : settings->max_iter};
    refsvm_status outcome = REFSVM_OK;
    Subset *all = engine_begin(&solver.engine, kernel, run) ? begin(&solver, problem) : NULL;
    if (all) {
        if (all->count > sizes(&solver)->whole && !should_narrow(&solver, all))
            cache_cover(&solver, all);
        if (!problem->start_gradient && !compute_gradient(&solver, all, problem->linear))
            guess_gradient(&solver, all);
        outcome = converge(&solver, all, problem->linear, settings->tol);
        report(&solver, all, problem->linear, solution);
    }
    cache_drop(&solver);
    arena_free(&solver.block.pack.arena);
    refsvm_status failure = engine_end(&solver.engine);
    return failure != REFSVM_OK ? failure : outcome;
}

refsvm_status refsvm_solve_each(const refsvm_kernel *kernel, const refsvm_problem *joined,
                                int64_t count, const int64_t *starts,
                                const refsvm_settings *settings, const refsvm_run *run,
                                refsvm_solution *solutions, refsvm_status *statuses) {
    if (!joined || count < 0 || !starts || starts[0] != 0 || !settings || !solutions || !statuses)
        return REFSVM_BAD_ARGUMENT;
    refsvm_problem p = *joined;
    refsvm_run left = run ? *run : (refsvm_run){0};
    refsvm_status outcome = REFSVM_OK;
    double deadline = clock_seconds() + left.seconds;
    for (int64_t i = 0; i < count; i++) {
        if (starts[i + 1] <= starts[i] || starts[i + 1] > joined->count) return REFSVM_BAD_ARGUMENT;
        if (left.seconds > 0) left.seconds = MAX(deadline - clock_seconds(), 1e-9);
        int64_t n = p.count = starts[i + 1] - starts[i];
        if (i > 0)
            solutions[i] = (refsvm_solution){.beta = solutions->beta + starts[i],
                                             .gradient = solutions->gradient + starts[i]};
        statuses[i] = refsvm_solve(kernel, &p, settings + i, &left, solutions + i);
        if (statuses[i] > REFSVM_PRECISION) return statuses[i];
        if (statuses[i] == REFSVM_TIME_LIMIT) outcome = REFSVM_TIME_LIMIT;
        p.rows += n, p.linear += n, p.lower += n, p.upper += n, p.start += n;
        if (p.group) p.group += n;
        if (p.start_gradient) p.start_gradient += n;
    }
    return outcome;
}
