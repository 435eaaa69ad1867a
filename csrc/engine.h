/* Blocks and products of a kernel, spread over the threads of one call. A thread owns whole
 * targets and adds their sources in order, so no result depends on the number of threads. */
#ifndef ENGINE_H
#define ENGINE_H

#include "pack.h"

typedef struct {
    const int32_t *rows;
    int64_t count;
} RowList;

/* A coefficient for each source, or with `starts` a sparse row of them, by machine. */
typedef struct {
    const double *values;
    const int64_t *starts;
    const int32_t *machines;
    int64_t n_machines;
} Coefficients;

typedef struct {
    Pack pack;
    Scratch values;
} Worker;

typedef struct {
    const refsvm_kernel *kernel;
    const double *table;
    Arena arena;
    Team team;
    Worker *workers;
    Scratch weights;

    /* Rows that a solve has stored: K(s, t) is stored_row[s][stored_column[t]]. */
    double **stored_row;
    int32_t *stored_column;
} Engine;

/* engine_end must follow, even after false. It returns the status of all the work between. */
bool engine_begin(Engine *engine, const refsvm_kernel *kernel, const refsvm_run *run);
refsvm_status engine_end(Engine *engine);
bool engine_is_running(Engine *engine);

bool engine_has_row(const Engine *engine, int32_t source);

/* If the row of `source` is stored, copy out its values at `targets`. */
bool engine_look_up(const Engine *engine, int32_t source, RowList targets, double *out);

/* out[s][t] = K(sources[s], targets[t]). If `mirrored`, the two lists are the same. */
void engine_block(Engine *engine, RowList sources, RowList targets, bool mirrored,
                  double *const *out);

/* out[m * targets.count + t] = sum_s coef[s, m] K(sources[s], rows[targets[t]]) */
void engine_product(Engine *engine, RowList sources, Coefficients coef, const Rows *rows,
                    RowList targets, double *out);

/* subsequences.c */
void list_patterns_if_few(refsvm_kernel *kernel);
void measure_strings(Engine *engine, Rows *rows, Arena *arena, double *diagonal);

/* linear.c: the same through the weight vectors. False where that does not apply or pay. */
bool linear_product(Engine *engine, RowList sources, Coefficients coef, const Rows *rows,
                    RowList targets, double *out);

#endif
