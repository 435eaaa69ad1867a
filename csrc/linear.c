/* The linear kernel needs no kernel rows: sum_s coef[s] x_s . z = w . z
 * Nor does a query of precomputed values, for which w is the coefficients themselves. */
#include <string.h>

#include "engine.h"

enum { MOST_WEIGHTS = 1 << 22, MOST_DOTS = 10, TARGETS_IN_A_TASK = 256 };

typedef struct {
    const Simd *simd;
    const double *w; /* machines x features */
    int64_t machines, features;
    const Rows *rows;
    RowList targets;
    double *out;
} Job;

static void add_row(const refsvm_kernel *kernel, int64_t i, double coef, double *w) {
    const Rows *rows = &kernel->rows;
    if (kernel->formula.input == MATRIX) {
        w[i] += coef;
    } else if (rows->entries) {
        for (int64_t e = rows->starts[i]; e < rows->starts[i + 1]; e++)
            w[rows->entries[e].id] += coef * rows->entries[e].value;
    } else {
        double *x = (double *)rows->dense + i * rows->width;
        kernel->simd->combine(w, &x, &coef, 1, 0, rows->width);
    }
}

static double dot_row(const Job *job, int64_t i, const double *w) {
    const Rows *rows = job->rows;
    if (!rows->entries) return job->simd->dot(rows->dense + i * rows->width, w, rows->width);
    double sum = 0;
    for (int64_t e = rows->starts[i]; e < rows->starts[i + 1]; e++)
        sum += w[rows->entries[e].id] * rows->entries[e].value;
    return sum;
}

static void dot_chunk(void *context, int64_t index, int worker) {
    const Job *job = context;
    int64_t first = index * TARGETS_IN_A_TASK, count = job->targets.count;
    (void)worker;
    for (int64_t t = first; t < MIN(first + TARGETS_IN_A_TASK, count); t++)
        for (int64_t m = 0; m < job->machines; m++)
            job->out[m * count + t] =
                dot_row(job, job->targets.rows[t], job->w + m * job->features);
}

bool linear_product(Engine *engine, RowList sources, Coefficients coef, const Rows *rows,
                    RowList targets, double *out) {
    const refsvm_kernel *kernel = engine->kernel;
    bool is_given = kernel->formula.input == MATRIX && rows != &kernel->rows;
    int64_t features = is_given ? rows->width : kernel->features, size = coef.n_machines * features;
    if (is_given ? coef.n_machines > MOST_DOTS
                 : !is_linear(kernel) || (coef.n_machines > 1 && size > MOST_WEIGHTS))
        return false;
    double *w = scratch_reserve(&engine->weights, &engine->arena, size, sizeof *w);
    if (!engine_is_running(engine)) return true;
    memset(w, 0, sizeof *w * (size_t)size);
    for (int64_t s = 0; s < sources.count; s++) {
        if (!coef.starts) add_row(kernel, sources.rows[s], coef.values[s], w);
        else
            for (int64_t e = coef.starts[s]; e < coef.starts[s + 1]; e++)
                add_row(kernel, sources.rows[s], coef.values[e], w + coef.machines[e] * features);
    }
    Job job = {kernel->simd, w, coef.n_machines, features, rows, targets, out};
    double cycles = (double)targets.count * (double)coef.n_machines *
                    (10 + (is_given ? (double)features : kernel->cost) / 2);
    team_run(&engine->team, dot_chunk, &job,
             (targets.count + TARGETS_IN_A_TASK - 1) / TARGETS_IN_A_TASK, cycles);
    return true;
}
