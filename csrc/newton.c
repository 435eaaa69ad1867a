/* Minimise over all of a block's free variables at once.
 *
 * Each group's roomiest free variable is its pivot: it takes up what the others move, which keeps
 * the sum. The others' moves d then solve H d = b, with p and q the pivots of i and j:
 *
 *     H[i, j] = K[i, j] - K[i, q] - K[p, j] + K[p, q],    b[i] = g[i] - g[p]
 *
 * Factor H + ridge = R'R and go along d to the first bound. Drop the variable that met it from R,
 * by Givens rotations, and go on with the rest until a step is whole.
 */
#include <float.h>
#include <math.h>
#include <string.h>

#include "solver.h"

typedef struct {
    Solver *solver;
    Subset *variables;
    int64_t count, width; /* the unknowns; a row of R also holds y = R'^-1 b, at [count] */
    int64_t pivots[2];
    int32_t *members; /* the unknowns' places in the block, then the pivots' */
    double **R;       /* upper triangle; R[i][i] is 0 once i is dropped */
    double *d, *before, *scratch;
    double cycles;
} Newton;

double newton_cost(int64_t n_free, int64_t count) {
    double n = (double)n_free;
    return n * n * n / 40 + 4 * n * n + n * (double)count / 4;
}

static double room(const Subset *s, int64_t v) {
    return MIN(s->upper[v] - s->beta[v], s->beta[v] - s->lower[v]);
}

static bool begin(Newton *newton) {
    Subset *s = newton->variables;
    Engine *engine = &newton->solver->engine;
    int64_t *pivots = newton->pivots, n_free = 0;
    for (int64_t v = 0; v < s->count; v++) {
        int64_t *pivot = &pivots[s->group[v]];
        if (is_free(s, v) && (*pivot < 0 || room(s, v) > room(s, *pivot))) *pivot = v;
        n_free += is_free(s, v);
    }
    int64_t width = newton->width = round_up(n_free + 1, 8) | 8; /* an odd count of cache lines */
    double *space = scratch_reserve(&newton->solver->block.newton, &engine->arena,
                                    (n_free + 4) * width + s->padded, sizeof *space);
    if (!engine_is_running(engine)) return false;
    newton->R = (double **)space;
    newton->members = (int32_t *)(space + width);
    newton->d = space + 2 * width;
    newton->before = space + 3 * width;
    newton->scratch = space + (n_free + 4) * width;
    for (int64_t i = 0; i < n_free; i++) newton->R[i] = space + (4 + i) * width;
    for (int64_t v = 0; v < s->count; v++)
        if (is_free(s, v) && v != pivots[s->group[v]])
            newton->members[newton->count++] = (int32_t)v;
    return true;
}

static void factor(Newton *newton) {
    Solver *solver = newton->solver;
    const Subset *s = newton->variables;
    const double *magnitude = solver->engine.kernel->magnitude;
    int64_t count = newton->count;
    for (int64_t i = 0; i < count && (i % 64 || !team_should_stop(&solver->engine.team)); i++) {
        int64_t v = newton->members[i], p = newton->pivots[s->group[v]], aligned = i - i % 8;
        const double *K_v = block_row(solver, v), *K_p = block_row(solver, p);
        double *row = newton->R[i], at_pivot[2];
        for (int group = 0; group < 2; group++)
            if (newton->pivots[group] >= 0)
                at_pivot[group] = K_v[newton->pivots[group]] - K_p[newton->pivots[group]];
        memset(row + aligned, 0, sizeof *row * (size_t)(newton->width - aligned));
        for (int64_t j = i; j < count; j++) {
            int64_t w = newton->members[j];
            row[j] = K_v[w] - K_p[w] - at_pivot[s->group[w]];
        }
        double size = magnitude[s->rows[v]] + magnitude[s->rows[p]];
        double ridge = 64 * DBL_EPSILON * size * size;
        row[i] += ridge;
        row[count] = s->g[v] - s->g[p];
        for (int64_t k = 0; k < i; k++) newton->scratch[k] = -newton->R[k][i];
        solver->simd->combine(row, newton->R, newton->scratch, i, aligned, round_up(count + 1, 8));
        /* Where H is not positive, as with the sigmoid kernel, the variable sits this one out. */
        double scale = row[i] > ridge / 2 && row[i] > 0 ? 1 / sqrt(row[i]) : 0;
        for (int64_t j = aligned; j <= count; j++)
            row[j] = j < i || scale == 0 ? 0 : row[j] * scale;
    }
}

static void drop(Newton *newton, int64_t i) {
    double *spill = newton->R[i];
    spill[i] = 0;
    for (int64_t j = i + 1; j < newton->count; j++) {
        double *row = newton->R[j];
        if (row[j] == 0) continue;
        double scale = 1 / sqrt(row[j] * row[j] + spill[j] * spill[j]);
        int64_t aligned = j - j % 8; /* what this spoils left of the diagonal is never read */
        newton->solver->simd->rotate(row + aligned, spill + aligned, row[j] * scale,
                                     spill[j] * scale, round_up(newton->count + 1, 8) - aligned);
        newton->cycles += 40 + (double)(newton->count - j) / 4;
    }
    spill[i] = 0;
}

/* How much of a move fits in the box. */
static double reach(const Subset *s, int64_t v, double move) {
    return move == 0 ? INFINITY : ((move > 0 ? s->upper[v] : s->lower[v]) - s->beta[v]) / move;
}

static void advance(Subset *s, int64_t v, double move, double length) {
    if (reach(s, v, move) <= length * (1 + 4 * DBL_EPSILON))
        s->beta[v] = move > 0 ? s->upper[v] : s->lower[v];
    else s->beta[v] = MAX(s->lower[v], MIN(s->upper[v], s->beta[v] + length * move));
}

/* Go along d as far as the box allows. True if there is more to gain from this factor. */
static bool walk(Newton *newton) {
    Subset *s = newton->variables;
    int64_t count = newton->count;
    double *d = newton->d, taken_up[2] = {0, 0}, length = 1;
    for (int64_t i = count - 1; i >= 0; i--) {
        const double *row = newton->R[i];
        d[i] = 0;
        if (row[i] == 0) continue;
        d[i] = (row[count] - newton->solver->simd->dot(row + i + 1, d + i + 1, count - i - 1)) /
               row[i];
        if (!isfinite(d[i])) return false;
        taken_up[s->group[newton->members[i]]] -= d[i];
        double fits = reach(s, newton->members[i], d[i]);
        length = MIN(length, fits);
        newton->cycles += 60 + (double)(count - i) / 6;
    }
    bool more = length < 1;
    for (int group = 0; group < 2; group++)
        if (taken_up[group] != 0 && reach(s, newton->pivots[group], taken_up[group]) <= length) {
            length = reach(s, newton->pivots[group], taken_up[group]);
            more = false;
        }
    for (int group = 0; group < 2; group++)
        if (taken_up[group] != 0) advance(s, newton->pivots[group], taken_up[group], length);
    for (int64_t i = 0; i < count; i++) {
        advance(s, newton->members[i], d[i], length);
        newton->R[i][count] *= 1 - length;
    }
    bool dropped = false;
    for (int64_t i = 0; more && i < count; i++)
        if (newton->R[i][i] != 0 && !is_free(s, newton->members[i]))
            drop(newton, i), dropped = true;
    return dropped;
}

/* Bring g up to date, or undo the moves if rounding kept them from lowering the objective. */
static void commit(Newton *newton, int64_t moved) {
    Subset *s = newton->variables;
    double *g = memcpy(newton->scratch, s->g, sizeof *g * (size_t)s->padded), gain = 0;
    for (int64_t i = 0; i < moved; i++) {
        newton->R[i] = (double *)block_row(newton->solver, newton->members[i]);
        newton->d[i] = newton->before[i] - s->beta[newton->members[i]];
    }
    newton->solver->simd->combine(g, newton->R, newton->d, moved, 0, s->padded);
    for (int64_t i = 0; i < moved; i++) {
        int64_t v = newton->members[i], p = newton->pivots[s->group[v]];
        gain -= newton->d[i] * ((s->g[v] - s->g[p]) + (g[v] - s->g[p])) / 2;
    }
    if (gain > 0) memcpy(s->g, g, sizeof *g * (size_t)s->padded);
    for (int64_t i = 0; i < moved; i++) {
        if (!(gain > 0)) s->beta[newton->members[i]] = newton->before[i];
        subset_update_masks(s, newton->members[i]);
    }
}

double newton_step(Solver *solver) {
    Newton newton = {solver, solver->block.variables, .pivots = {-1, -1}};
    if (!begin(&newton)) return 0;
    int64_t moved = newton.count;
    for (int group = 0; group < 2; group++)
        if (newton.pivots[group] >= 0) newton.members[moved++] = (int32_t)newton.pivots[group];
    for (int64_t i = 0; i < moved; i++)
        newton.before[i] = newton.variables->beta[newton.members[i]];
    factor(&newton);
    while (!team_should_stop(&solver->engine.team) && walk(&newton)) continue;
    commit(&newton, moved);
    return newton.cycles + newton_cost(moved, newton.variables->count);
}
