/* A program that uses the library through its header alone, and holds it to plain formulas. */
#ifndef PROGRAM_H
#define PROGRAM_H

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "refsvm.h"

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

_Noreturn void fail(const char *file, int line, const char *condition);

/* The patterns of a small alphabet are listed; varied strings are compared pair by pair. */
typedef enum { DENSE, SPARSE, MATRIX, STRINGS, VARIED_STRINGS } Storage;
typedef enum { CLASSES, TWO_GROUPS, REGRESSION } Form; /* regression names each row twice */

typedef struct {
    const char *kernel;
    Storage storage;
    int count, width;
    double density;
    Form form;
} Recipe;

/* Seeded rows, a problem over them, and room for its solution. */
typedef struct {
    Recipe recipe;
    refsvm_kernel_spec spec;
    refsvm_rows rows;
    const double *dense; /* the same rows, for the formulas */
    const int32_t *every_row;
    refsvm_problem problem;
    refsvm_solution solution;
} Sample;

/* samples.c: what these return lives until `forget_samples`. */
extern const Recipe SMALL[], LARGE[]; /* each ends with a NULL kernel */
extern const Recipe *current_recipe;  /* for the message of a failure */
void *take(int64_t count, size_t size);
Sample make_sample(const Recipe *recipe, const char *instruction_set);
refsvm_solution make_solution(int64_t count);
refsvm_kernel *make_kernel(const Sample *sample);
void forget_samples(void);

/* formulas.c */
double plain_kernel(const Sample *sample, int i, int j);
void check_feasible(const refsvm_problem *problem, const refsvm_solution *solution);
void check_optimal(const Sample *sample, double tol);

/* The parts of the program. */
void check_kernels(const char *instruction_set);
void check_solves(const char *instruction_set);
void check_threads(void);
void check_arguments(void);
void check_allocations(void);

#endif
