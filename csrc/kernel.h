/* The inside of a kernel handle. Every kernel on vectors has the form
 *
 *     K(x, z) = finish(s)  or  finish(own(x) + own(z) - 2 s),    s = sum_k term(x_k, z_k),
 *
 * where own(x) is s(x, x). A term is 0 when either side is, so sparse rows need only their values.
 * That distance cancels when x is near z, so dense rows may sum it directly, as differences.
 */
#ifndef KERNEL_H
#define KERNEL_H

#include "simd.h"
#include "team.h"
#include "vocabulary.h"

enum { MANY_FEATURES = 2000 }; /* past this, most of a sparse kernel's work is in its lists */

typedef enum { PRODUCT, HARMONIC_MEAN, MINIMUM, SQUARED_DIFFERENCE, CHI2_DIFFERENCE } Term;
typedef enum { AS_IS, POWER, TANH, EXP_OF_DISTANCE, MINUS_DISTANCE } Finish;
typedef enum { VECTORS, SUBSTRINGS, LISTED_SUBSEQUENCES, SUBSEQUENCES, MATRIX } Input;

typedef struct {
    const char *name;
    Input input;
    Term term;
    Finish finish;
} Formula;

typedef struct {
    int32_t id;
    double value;
} Entry;

/* Rows as the kernel reads them, whatever form they came in. */
typedef struct {
    int64_t count, width;
    const double *dense;    /* count x width, or NULL */
    const Entry *entries;   /* sparse rows, in ascending ids, or NULL */
    const int32_t *symbols; /* strings, or NULL */
    const int64_t *starts;  /* into entries or symbols */
    int64_t *rare_starts;   /* where a row's ids pass the kernel's depth */
    double *own;            /* for subsequences: the factor that scales a row */
    double *unseen;         /* the part of own from features that the kernel's rows lack */
} Rows;

struct refsvm_kernel {
    Arena arena;
    const Simd *simd;
    refsvm_kernel_spec spec;
    Formula formula;
    Rows rows;

    /* Sparse rows number their features anew. The `depth` common ones come first and are packed
     * like dense features; the rare ones go into inverted lists. */
    int64_t depth, features, columns;
    int32_t *id_of; /* by column or, if there is a vocabulary, by its number; -1 if unseen */
    Vocabulary vocabulary;

    bool cancels; /* sparse rows are so long that near pairs need their distance summed directly */
    double cost;  /* of one entry, in multiply-adds */
    double *diagonal;  /* K(x, x) */
    double *magnitude; /* magnitude[x] magnitude[z] bounds the terms that make up K(x, z) */

    const double *_Atomic table; /* the whole matrix, if it is stored */
    Arena table_arena;
    pthread_mutex_t table_lock;
};

/* kernel.c: whether these are rows of the kernel whose values against one another it can give */
bool can_read_rows(const refsvm_kernel *kernel, const int32_t *rows, int64_t count);

/* rows.c: failures go to the team */
bool rows_are_valid(const Simd *simd, const refsvm_rows *rows, bool strings);
bool suits_kernel(const refsvm_kernel *kernel, const refsvm_rows *given);
void store_kernel_rows(refsvm_kernel *kernel, const refsvm_rows *given, Team *team);
void store_queries(const refsvm_kernel *kernel, const refsvm_rows *given, Team *team, Arena *arena,
                   Rows *rows);

/* sparse.c */
void number_features(refsvm_kernel *kernel, const refsvm_rows *given, int64_t stored, Team *team);
void store_sparse(const refsvm_kernel *kernel, const refsvm_rows *given, int64_t stored, Team *team,
                  Arena *arena, Rows *rows);
double exact_distance(const refsvm_kernel *kernel, int64_t source, const Rows *rows,
                      int64_t target);

static inline bool is_histogram(const refsvm_kernel *kernel) {
    Term term = kernel->formula.term;
    return term == HARMONIC_MEAN || term == CHI2_DIFFERENCE || term == MINIMUM;
}

static inline bool has_distance(const refsvm_kernel *kernel) {
    return kernel->formula.finish == EXP_OF_DISTANCE || kernel->formula.finish == MINUS_DISTANCE;
}

static inline bool sums_distance(const refsvm_kernel *kernel) {
    return kernel->formula.term == SQUARED_DIFFERENCE || kernel->formula.term == CHI2_DIFFERENCE;
}

static inline bool compares_subsequences(const refsvm_kernel *kernel) {
    return kernel->formula.input == SUBSEQUENCES || kernel->formula.input == LISTED_SUBSEQUENCES;
}

static inline double own_term(const refsvm_kernel *kernel, double x) {
    return is_histogram(kernel) ? x : x * x;
}

/* Whether an entry costs so much that storing rows pays. */
static inline bool is_dear(const refsvm_kernel *kernel) { return kernel->cost >= 256; }

/* Whether entries are far cheaper in tiles than row by row. */
static inline bool needs_tiles(const refsvm_kernel *kernel) {
    return is_dear(kernel) || (kernel->cost >= 100 && !kernel->rows.entries);
}

/* Whether f = sum_s coef[s] K(x_s, .) is one weight vector. */
static inline bool is_linear(const refsvm_kernel *kernel) {
    Formula formula = kernel->formula;
    return formula.input <= LISTED_SUBSEQUENCES && formula.term == PRODUCT &&
           formula.finish == AS_IS;
}

#endif
