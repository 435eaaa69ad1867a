/* refsvm: kernels, and a solver for the dual problem of support vector machines.
 *
 * The library knows no labels, classes or formulations, and has no global state. Calls may run at
 * once on one kernel, from any threads. Results do not depend on the thread count or the cache.
 */
#ifndef REFSVM_H
#define REFSVM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
/* BEGIN DECLARATIONS */

typedef enum {
    REFSVM_OK,
    REFSVM_MAX_ITER, /* after these three, a solve still gives a feasible beta */
    REFSVM_TIME_LIMIT,
    REFSVM_PRECISION, /* float64 cannot resolve a smaller violation */
    REFSVM_STOPPED,
    REFSVM_OVERFLOW,
    REFSVM_NO_MEMORY,
    REFSVM_BAD_ARGUMENT,
    REFSVM_BAD_TOKEN
} refsvm_status;

const char *refsvm_describe(refsvm_status status);

/* The name of the index-th instruction set that this machine runs, best first; NULL past the end.
 */
const char *refsvm_instruction_set(int index);

/* Another thread may set `stop`, and read the progress, while a call runs. */
typedef struct {
    double stop; /* not 0: end the call with REFSVM_STOPPED */
    double iterations;
    double violation;
} refsvm_control;

/* What a call may spend. NULL means one thread and no limit. */
typedef struct {
    int threads;
    double seconds;          /* 0: no limit */
    refsvm_control *control; /* may be NULL */
} refsvm_run;

/* Dense:   values is count x width, row by row; starts and columns are NULL.
 * Sparse:  row i has values[starts[i] .. starts[i + 1]) in strictly ascending columns.
 * Strings: the same with code points in `columns`, in any order; values is NULL.
 * Values must be finite, and at least 0 for the chi2 and intersection kernels; neither is checked.
 */
typedef struct {
    int64_t count, width;
    const double *values;
    const int32_t *columns;
    const int64_t *starts;
} refsvm_rows;

typedef struct {
    /* linear, poly, rbf, sigmoid, chi2, additive_chi2, intersection, spectrum, subsequence or
     * precomputed. The rows of "precomputed" are the kernel matrix, or have width 0 if the kernel
     * only serves queries; column j of a query is its value against row j. */
    const char *name;
    double gamma, coef0, decay;
    int degree, length, normalize;
    const char *instruction_set; /* NULL: the best */
} refsvm_kernel_spec;

typedef struct refsvm_kernel refsvm_kernel;

/* The arrays of `rows` are borrowed: they must outlive the kernel, unchanged. */
refsvm_status refsvm_kernel_create(const refsvm_kernel_spec *spec, const refsvm_rows *rows,
                                   const refsvm_run *run, refsvm_kernel **kernel);
void refsvm_kernel_free(refsvm_kernel *kernel);

/* Announce about how many entries will be read. The kernel then stores its whole matrix, if that
 * saves time and fits in `cache_bytes`. */
refsvm_status refsvm_kernel_expect(refsvm_kernel *kernel, double entries, int64_t cache_bytes,
                                   const refsvm_run *run);

/* out[i * n_columns + j] = K(rows[i], columns[j]) */
refsvm_status refsvm_kernel_block(const refsvm_kernel *kernel, const int32_t *rows, int64_t n_rows,
                                  const int32_t *columns, int64_t n_columns, const refsvm_run *run,
                                  double *out);

/* out[m * n_targets + t] = sum_s coef[s, m] K(sources[s], target t)
 * `coef` is sparse, with a row for each source and a column for each machine. The targets are the
 * first n_targets of `queries` or, if that is NULL, the kernel's own rows `targets`. */
refsvm_status refsvm_kernel_product(const refsvm_kernel *kernel, const refsvm_rows *queries,
                                    const int32_t *targets, int64_t n_targets,
                                    const int32_t *sources, const refsvm_rows *coef,
                                    const refsvm_run *run, double *out);

/* minimise    1/2 beta' K beta - linear' beta,    K[i, j] = K(rows[i], rows[j])
 * subject to  lower <= beta <= upper, and each group's sum of beta stays that of `start` */
typedef struct {
    int64_t count;
    const int32_t *rows;
    const double *linear, *lower, *upper, *start;
    const uint8_t *group;         /* 0 or 1 for each variable; NULL: one group */
    const double *start_gradient; /* linear - K start, or NULL to have it computed */
} refsvm_problem;

enum { REFSVM_BASE_ITERATIONS = 1000000, REFSVM_ITERATIONS_PER_VARIABLE = 1000 };

typedef struct {
    double tol;
    int64_t max_iter; /* negative: the base above, and so many more for each variable */
    int64_t cache_bytes;
} refsvm_settings;

typedef struct {
    double *beta, *gradient; /* the caller's arrays, one value for each variable */
    double rho[2];           /* for each group */
    double obj, violation;
    double rounding; /* how far rounding alone may move one entry of the gradient */
    int64_t iterations;
} refsvm_solution;

/* REFSVM_OK promises a violation within tol, provided that start_gradient was right. After
 * REFSVM_TIME_LIMIT, all but beta may be estimates. */
refsvm_status refsvm_solve(const refsvm_kernel *kernel, const refsvm_problem *problem,
                           const refsvm_settings *settings, const refsvm_run *run,
                           refsvm_solution *solution);

/* The same for `count` problems in turn, within the run's seconds for them all. Problem i has the
 * variables starts[i] .. starts[i + 1] of `joined`, from 0, and settings[i]. Only solutions[0]
 * needs its two arrays, with room for all. The call returns REFSVM_OK, REFSVM_TIME_LIMIT if that
 * cut any short, or the first status that gives no beta. */
refsvm_status refsvm_solve_each(const refsvm_kernel *kernel, const refsvm_problem *joined,
                                int64_t count, const int64_t *starts,
                                const refsvm_settings *settings, const refsvm_run *run,
                                refsvm_solution *solutions, refsvm_status *statuses);

/* Lines of LIBSVM text: `leading` numbers, then index:value pairs. The caller gives the arrays. */
typedef struct {
    int64_t max_rows, max_entries; /* lines + 1 and colons are enough */
    double *labels;                /* max_rows x leading */
    int64_t *starts, *lines;       /* max_rows + 1, and max_rows: each row's line, from 1 */
    int32_t *indices;
    double *values;
    int64_t rows;
    int ascending; /* whether every row's indices strictly ascend */
    /* After REFSVM_BAD_TOKEN: */
    int64_t error_line, error_offset;
    const char *error_reason;
} refsvm_tokens;

refsvm_status refsvm_tokenize(const char *text, int64_t size, int leading, refsvm_tokens *tokens);

/* END DECLARATIONS */
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
