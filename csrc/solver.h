/* The solver works on nested subsets of the variables. It picks the ones most worth moving, solves
 * for them with the rest held still, and then tells the rest what changed. A large subset is
 * solved in the same way, which is shrinking; a small one is a block, with its kernel matrix. */
#ifndef SOLVER_H
#define SOLVER_H

#include "engine.h"

/* Some variables, copied side by side and padded with ones that cannot move. */
typedef struct Subset {
    int64_t count, padded;
    int32_t *rows;
    int32_t *origin; /* each one's place in the subset that this was chosen from */
    int32_t *marks;  /* who has been told of the latest steps */
    uint8_t *group;
    double *beta, *g, *lower, *upper;
    double *rise[2], *fall[2]; /* by group: 0 if it can move that way, else -inf and +inf */
    Extremes extremes[2];
    double violation;
    int64_t n_free; /* as of the last subset_goal */
    int worst_group;
    double floor; /* violations below this are rounding noise */
    struct Subset *inner;
    int64_t capacity;
} Subset;

typedef struct {
    Subset *variables;
    double *diagonal;
    double **rows;  /* of its kernel matrix; NULL until first needed */
    double *unused; /* space for the next row */
    bool packed;
    Pack pack;
    Scratch matrix, newton;
} Block;

typedef struct {
    int16_t violation, nearness; /* bins; the lowest are chosen first */
    uint8_t side;
} Rank;

typedef struct {
    Engine engine;
    const Simd *simd;
    int groups;
    int64_t variables, iterations, max_iter;
    double largest_magnitude, largest_linear, peak_rounding;
    Block block;

    int32_t *source_rows, *target_rows; /* scratch, one for each variable */
    double *steps, *changes;
    Rank *ranks;
    int64_t n_steps; /* in source_rows and steps, that some variables have yet to be told of */

    RowList all_rows;      /* the columns of a stored row */
    int64_t rows_to_store; /* what is left of the cache */
} Solver;

static inline bool is_free(const Subset *subset, int64_t v) {
    return (subset->beta[v] > subset->lower[v]) & (subset->beta[v] < subset->upper[v]);
}

/* The violation of v's worst pair, as the one that rises and as the one that falls. */
static inline void subset_urges(const Subset *subset, int64_t v, double *up, double *down) {
    int group = subset->group[v];
    *up = subset->g[v] + subset->rise[group][v] - subset->extremes[group].lowest;
    *down = subset->extremes[group].highest - subset->g[v] - subset->fall[group][v];
}

/* Regression has two variables for a row, side by side; they share its kernel values. */
static inline void append_row(int32_t *rows, int64_t *count, int32_t row) {
    rows[*count] = row;
    *count += *count == 0 || rows[*count - 1] != row;
}

/* subset.c */
Subset *subset_create(Solver *solver, int64_t capacity);
void subset_seal(const Solver *solver, Subset *subset, int64_t count);
void subset_update_masks(Subset *subset, int64_t v); /* after beta[v] has changed */
void subset_scan(const Solver *solver, Subset *subset, int skipped_group);
double subset_rounding(Solver *solver, const Subset *subset);
double subset_goal(Solver *solver, Subset *subset, double target);

/* choice.c: fill subset->inner. True if it holds every violator. */
bool choose_inner(Solver *solver, Subset *subset, int64_t most_violators, int64_t most_free);

/* cache.c */
void cache_begin(Solver *solver, const Subset *all, int64_t cache_bytes);
void cache_store(Solver *solver, RowList wanted);
bool cache_product(
    Solver *solver); /* changes[1 + column] = K steps, if all their rows are stored */

/* gradient.c */
bool compute_gradient(Solver *solver, Subset *all, const double *linear);
void guess_gradient(Solver *solver, Subset *all);
void accept_inner(Solver *solver, Subset *subset); /* its net moves become the latest steps */
void tell_inner(Solver *solver, Subset *subset);   /* a newly chosen one, ahead of the rest */
void tell_the_rest(Solver *solver, Subset *subset);

/* block.c */
void solve_block(Solver *solver, Subset *variables, double target);
const double *block_row(Solver *solver, int64_t i);

/* newton.c: returns about how many cycles it took */
double newton_step(Solver *solver);
double newton_cost(int64_t n_free, int64_t count);

#endif
