/* The solver works on nested subsets of the variables. It picks the ones most worth moving, solves
 * for them with the rest held still, and then tells the rest what changed. A large subset is
 * solved in the same way, which is shrinking; a small one is a block, with its kernel matrix. */
#ifndef SOLVER_H
#define SOLVER_H

#include "engine.h"

enum { HOPEFUL_STEPS = 128 }; /* rounding is only bounded, so the first steps ignore it */

/* Moves of beta, summed by row. */
typedef struct {
    int64_t count;
    int32_t *rows;
    double *sizes;
} Steps;

/* Some variables, copied side by side and padded with ones that cannot move. */
struct Subset {
    int64_t count, padded, capacity, n_free;
    int32_t *rows;
    int32_t *origin; /* each one's place in the subset that this was chosen from */
    uint8_t *group;
    double *beta, *g, *lower, *upper, *diagonal;
    double *rise[2], *fall[2]; /* by group: 0 if it can move that way, else -inf and +inf */
    Extremes extremes[2];
    double violation;
    int worst_group;
    double floor; /* violations below this are rounding noise */

    Subset *inner;
    uint8_t *is_close; /* to being chosen for it */
    Steps latest;      /* its net moves, until every variable has been told of them */
    uint8_t *untold;
    int32_t *targets, *places; /* scratch for telling */
    double *changes;
};

typedef struct {
    Subset *variables;
    double **rows;  /* of its kernel matrix; NULL until first needed */
    double *unused; /* space for the next row */
    Pack pack;
    Scratch matrix, newton;
} Block;

typedef struct {
    Arena arena;
    RowList columns;
    int64_t rows_left, rows_in_slab;
    double *slab;
} Cache;

/* A variable has a key, ranking * BINS + bin, in two rankings: by how near its row is to the worst
 * violator's, and among the variables of its side (rising or falling, by group) by its urge. */
enum { BINS = 768, LAST_BIN = BINS - 1, NO_URGE_BIN = 130 };
enum { NEARNESS, FIRST_SIDE, RANKINGS = FIRST_SIDE + 4 };

typedef struct {
    Engine engine;
    const Simd *simd;
    int groups;
    bool stores_rows;
    int64_t variables, rows, iterations, max_iter, cache_bytes;
    double largest_magnitude, largest_linear, peak_rounding;
    Block block;
    Cache cache;
    int32_t *keys; /* scratch, two for each variable */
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
void subset_count_free(Subset *subset);
void subset_scan(const Solver *solver, Subset *subset, int skipped_group);
double subset_rounding(Solver *solver, const Subset *subset);
void subset_raise_floor(Solver *solver, Subset *subset);

/* choice.c: fill subset->inner. True if it holds every violator. */
bool choose_inner(Solver *solver, Subset *subset, int64_t most_violators, int64_t most_free);

/* cache.c */
void cache_cover(Solver *solver, const Subset *subset); /* until it is dropped */
void cache_drop(Solver *solver);
/* out[column] = K steps, if their rows can be stored */
bool cache_product(Solver *solver, const Steps *steps, double *out);

/* gradient.c */
bool compute_gradient(Solver *solver, Subset *all, const double *linear);
void guess_gradient(Solver *solver, Subset *all);
void accept_inner(Subset *subset);               /* its net moves become the latest steps */
void tell_inner(Solver *solver, Subset *subset); /* a newly chosen one, ahead of the rest */
void tell_the_close(Solver *solver, Subset *subset);
void tell_the_rest(Solver *solver, Subset *subset);

/* block.c */
void solve_block(Solver *solver, Subset *variables, double target);
const double *block_row(Solver *solver, int64_t i);

/* newton.c: returns about how many cycles it took */
double newton_step(Solver *solver);
double newton_cost(int64_t n_free, int64_t count);

#endif
