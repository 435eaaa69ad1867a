/* The inner loops, written once in vector/ and built for each instruction set. */
#ifndef SIMD_H
#define SIMD_H

#include <stdbool.h>

#include "refsvm.h"

enum {
    STRIP = 6,        /* sources that share one pass over a pack */
    WIDEST_PANEL = 32 /* a multiple of every instruction set's panel */
};

typedef struct Pack Pack;
typedef struct Subset Subset;

typedef struct {
    double highest, lowest; /* of g, over the variables that can rise and that can fall */
    int64_t at_highest;
} Extremes;

typedef struct {
    const char *name;
    int lanes, panel; /* doubles in a vector, and targets in a tile */

    /* out[s][t] = K(sources[s], target t), for up to STRIP sources and the pack's padded count */
    void (*strip)(const refsvm_kernel *kernel, const Pack *pack, const int32_t *sources, int count,
                  double *const *out);
    /* sums[i] = s(x, x) becomes K(x, x); count is a multiple of WIDEST_PANEL */
    void (*finish_diagonal)(const refsvm_kernel *kernel, double *sums, int64_t count);

    /* The two passes of an SMO step, over a multiple of WIDEST_PANEL variables. `rise` and `fall`
     * are 0 for a variable that can move that way, and else -inf and +inf. */
    int64_t (*select_partner)(const double *g, const double *fall, const double *diagonal,
                              const double *row, int64_t i, int64_t count);
    Extremes (*step_and_scan)(double *g, double step, const double *row_i, const double *row_j,
                              const double *rise, const double *fall, int64_t count);

    /* The keys of a group's variables. Without `row`, the centre's kernel values, the free ones are
     * all nearest and have no urge. */
    void (*find_bins)(const Subset *subset, int group, const double *row, int64_t centre,
                      int32_t *urge, int32_t *nearness);

    /* out[first .. end) += sum_r weights[r] rows[r][first .. end), adding the rows in order */
    void (*combine)(double *out, double *const *rows, const double *weights, int64_t count,
                    int64_t first, int64_t end);
    /* Row r's weights are starts[r] .. starts[r + 1]; each adds it to its machine's row of `out` */
    void (*spread)(double *out, double *const *rows, const int64_t *starts, const int32_t *machines,
                   const double *weights, int count, int64_t length); /* 1, or whole vectors */
    /* (x, y) = (cosine x + sine y, cosine y - sine x), for a multiple of 8 values */
    void (*rotate)(double *x, double *y, double cosine, double sine, int64_t count);
    double (*dot)(const double *x, const double *y, int64_t count);
    int64_t (*count_nonzero)(const double *x, int64_t count);
    bool (*are_below)(const int32_t *numbers, int64_t count, uint32_t limit); /* and at least 0 */
} Simd;

extern const Simd simd_avx512, simd_avx2, simd_baseline;

/* NULL for the best one. Gives NULL if this machine does not run the named one. */
const Simd *simd_find(const char *name);

#endif
