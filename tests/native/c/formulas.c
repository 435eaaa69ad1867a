/* The kernels and the optimality conditions, one number at a time. */
#include "program.h"

static bool is(const Sample *sample, const char *name) { return !strcmp(sample->spec.name, name); }

/* The weight of the ways to match `left` more characters, after s[a] has matched t[b]. */
static double continuations(const Sample *sample, int64_t a, int64_t a_end, int64_t b,
                            int64_t b_end, int left) {
    const int32_t *text = sample->rows.columns;
    if (a == a_end || b == b_end || text[a] != text[b]) return 0;
    if (left == 0) return 1;
    if (is(sample, "spectrum")) return continuations(sample, a + 1, a_end, b + 1, b_end, left - 1);
    double sum = 0;
    for (int64_t c = a + 1; c < a_end; c++)
        for (int64_t d = b + 1; d < b_end; d++)
            if (text[c] == text[d])
                sum += pow(sample->spec.decay, (double)(c - a + d - b)) *
                       continuations(sample, c, a_end, d, b_end, left - 1);
    return sum;
}

static double shared_patterns(const Sample *sample, int i, int j) {
    const int64_t *starts = sample->rows.starts;
    double sum = 0;
    for (int64_t a = starts[i]; a < starts[i + 1]; a++)
        for (int64_t b = starts[j]; b < starts[j + 1]; b++)
            sum +=
                continuations(sample, a, starts[i + 1], b, starts[j + 1], sample->spec.length - 1);
    return is(sample, "spectrum") ? sum : sum * sample->spec.decay * sample->spec.decay;
}

double plain_kernel(const Sample *sample, int i, int j) {
    const refsvm_kernel_spec *spec = &sample->spec;
    int width = sample->recipe.width;
    const double *x = sample->dense + i * width, *z = sample->dense + j * width;
    double sum = 0;
    if (sample->recipe.storage == MATRIX) return x[j];
    if (sample->recipe.storage >= STRINGS) {
        sum = shared_patterns(sample, i, j);
        if (!spec->normalize || sum == 0) return sum;
        return sum / sqrt(shared_patterns(sample, i, i) * shared_patterns(sample, j, j));
    }
    if (is(sample, "rbf")) {
        for (int k = 0; k < width; k++) sum += (x[k] - z[k]) * (x[k] - z[k]);
        return exp(-spec->gamma * sum);
    }
    if (is(sample, "intersection")) {
        for (int k = 0; k < width; k++) sum += fmin(x[k], z[k]);
        return sum;
    }
    if (strstr(spec->name, "chi2")) {
        for (int k = 0; k < width; k++)
            if (x[k] + z[k] > 0) sum += (x[k] - z[k]) * (x[k] - z[k]) / (x[k] + z[k]);
        return is(sample, "chi2") ? exp(-spec->gamma * sum) : -sum;
    }
    for (int k = 0; k < width; k++) sum += x[k] * z[k];
    if (is(sample, "poly")) return pow(spec->gamma * sum + spec->coef0, spec->degree);
    return is(sample, "sigmoid") ? tanh(spec->gamma * sum + spec->coef0) : sum;
}

void check_feasible(const refsvm_problem *problem, const refsvm_solution *solution) {
    double moved[2] = {0, 0};
    for (int64_t v = 0; v < problem->count; v++) {
        CHECK(problem->lower[v] <= solution->beta[v] && solution->beta[v] <= problem->upper[v]);
        moved[problem->group ? problem->group[v] : 0] += solution->beta[v] - problem->start[v];
    }
    CHECK(fabs(moved[0]) < 1e-8 && fabs(moved[1]) < 1e-8);
}

/* KKT: in each group, no g that can rise exceeds by more than tol a g that can fall. */
void check_optimal(const Sample *sample, double tol) {
    const refsvm_problem *problem = &sample->problem;
    const refsvm_solution *solution = &sample->solution;
    const double *beta = solution->beta;
    double highest[] = {-INFINITY, -INFINITY}, lowest[] = {INFINITY, INFINITY}, obj = 0;
    double *K_beta = take(sample->recipe.count, sizeof *K_beta);
    check_feasible(problem, solution);
    for (int64_t w = 0; w < problem->count; w++)
        for (int i = 0; beta[w] != 0 && i < sample->recipe.count; i++)
            K_beta[i] += plain_kernel(sample, i, problem->rows[w]) * beta[w];
    for (int64_t v = 0; v < problem->count; v++) {
        int group = problem->group ? problem->group[v] : 0;
        double g = problem->linear[v] - K_beta[problem->rows[v]];
        CHECK(fabs(g - solution->gradient[v]) < 1e-8);
        if (beta[v] < problem->upper[v]) highest[group] = fmax(highest[group], g);
        if (beta[v] > problem->lower[v]) lowest[group] = fmin(lowest[group], g);
        obj += beta[v] * (K_beta[problem->rows[v]] / 2 - problem->linear[v]);
    }
    double violation = fmax(0, fmax(highest[0] - lowest[0], highest[1] - lowest[1]));
    CHECK(violation <= tol && fabs(violation - solution->violation) < 1e-8);
    CHECK(fabs(obj - solution->obj) <= 1e-9 * fabs(obj));
    for (int group = 0; group < (problem->group ? 2 : 1); group++)
        CHECK(highest[group] - tol <= -solution->rho[group] &&
              -solution->rho[group] <= lowest[group] + tol);
}
