/* The kernel handle: which kernels there are, and the public calls on one. */
#include <math.h>
#include <string.h>

#include "engine.h"

/* A new kernel is a line here. docs/contributing.md says how to add a term or a finish. */
static const Formula FORMULAS[] = {
    {"linear", VECTORS, PRODUCT, AS_IS},
    {"poly", VECTORS, PRODUCT, POWER},
    {"rbf", VECTORS, PRODUCT, EXP_OF_DISTANCE},
    {"sigmoid", VECTORS, PRODUCT, TANH},
    {"chi2", VECTORS, HARMONIC_MEAN, EXP_OF_DISTANCE},
    {"additive_chi2", VECTORS, HARMONIC_MEAN, MINUS_DISTANCE},
    {"intersection", VECTORS, MINIMUM, AS_IS},
    {"spectrum", SUBSTRINGS, PRODUCT, AS_IS},
    {"subsequence", SUBSEQUENCES, PRODUCT, AS_IS},
    {"precomputed", MATRIX, PRODUCT, AS_IS},
};

static const double LOOK_UP_COST = 16; /* reading a stored entry, in multiply-adds */

static const Formula *find_formula(const refsvm_kernel_spec *spec) {
    for (size_t i = 0; spec->name && i < sizeof FORMULAS / sizeof *FORMULAS; i++) {
        const Formula *formula = &FORMULAS[i];
        if (strcmp(formula->name, spec->name)) continue;
        bool on_strings = formula->input == SUBSTRINGS || formula->input == SUBSEQUENCES;
        bool valid = spec->gamma >= 0 && isfinite(spec->gamma) && isfinite(spec->coef0) &&
                     spec->degree >= 0 && (!on_strings || spec->length >= 1) &&
                     (formula->input != SUBSEQUENCES || (spec->decay > 0 && spec->decay <= 1));
        return valid ? formula : NULL;
    }
    return NULL;
}

static bool are_rows_of(const refsvm_kernel *kernel, const int32_t *rows, int64_t count) {
    return count == 0 || (count > 0 && rows &&
                          kernel->simd->are_below(rows, count, (uint32_t)kernel->rows.count));
}

static int32_t *first_rows(Arena *arena, int64_t count) {
    int32_t *rows = arena_take(arena, count, sizeof *rows);
    for (int32_t i = 0; rows && i < count; i++) rows[i] = i;
    return rows;
}

static double entry_cost(const refsvm_kernel *kernel) {
    const Rows *rows = &kernel->rows;
    double length = (double)kernel->depth;
    if (rows->starts) length = (double)rows->starts[rows->count] / (double)MAX(rows->count, 1);
    if (kernel->formula.input == SUBSEQUENCES) return 4 * length * length * kernel->spec.length;
    bool divides = kernel->formula.term == HARMONIC_MEAN || kernel->formula.term == CHI2_DIFFERENCE;
    return length * (divides ? 8 : rows->entries ? 3 : 1);
}

/* The square root of a bound on what is added up in K(x, x), and so on its rounding error. */
static double magnitude(const refsvm_kernel *kernel, int64_t i) {
    const refsvm_kernel_spec *spec = &kernel->spec;
    double own = kernel->rows.own[i], scaled = spec->gamma * own + fabs(spec->coef0);
    if (is_histogram(kernel) && !isfinite(own * own)) return INFINITY;
    switch (kernel->formula.finish) {
    case POWER: /* multiplies the error of x.z, which grows with the root of its length */
        return sqrt(pow(scaled, spec->degree) * MAX(1, spec->degree / 2) *
                    MAX(1, sqrt(kernel->cost) / 2));
    case TANH: return isfinite(own) ? sqrt(MIN(1, scaled)) : own;
    case EXP_OF_DISTANCE: return sums_distance(kernel) || kernel->cancels ? 1 : sqrt(1 + scaled);
    default: return sqrt(fabs(kernel->diagonal[i]));
    }
}

static void measure_rows(Engine *engine, refsvm_kernel *kernel) {
    const Rows *rows = &kernel->rows;
    kernel->cost = entry_cost(kernel);
    if (compares_subsequences(kernel)) {
        list_patterns_if_few(kernel);
        measure_strings(engine, &kernel->rows, &kernel->arena, kernel->diagonal);
    } else if (kernel->formula.input != MATRIX) {
        memcpy(kernel->diagonal, rows->own, sizeof(double) * (size_t)rows->count);
        kernel->simd->finish_diagonal(kernel, kernel->diagonal,
                                      round_up(rows->count, WIDEST_PANEL));
    } else if (kernel->table) {
        for (int64_t i = 0; i < rows->count; i++)
            kernel->diagonal[i] = rows->dense[i * rows->width + i];
    }

    /* A diagonal of zeros says nothing of the other entries; the first row speaks for them then. */
    double largest = 0, stand_in = 0;
    for (int64_t i = 0; i < rows->count; i++) largest = MAX(largest, fabs(kernel->diagonal[i]));
    RowList all = {largest == 0 ? first_rows(&engine->arena, rows->count) : NULL, rows->count};
    if (all.count > 0 && can_read_rows(kernel, all.rows, all.count) && engine_is_running(engine)) {
        engine_block(engine, (RowList){all.rows, 1}, all, false, &kernel->magnitude);
        for (int64_t i = 0; i < all.count; i++)
            stand_in = MAX(stand_in, sqrt(2 * fabs(kernel->magnitude[i])));
    }
    for (int64_t i = 0; i < rows->count; i++) {
        double size = kernel->magnitude[i] = magnitude(kernel, i) + stand_in;
        if (!isfinite(4 * size * size)) team_fail(&engine->team, REFSVM_OVERFLOW);
    }
}

static refsvm_status take_rows(refsvm_kernel *kernel, const refsvm_rows *rows,
                               const refsvm_run *run) {
    if (!suits_kernel(kernel, rows)) return REFSVM_BAD_ARGUMENT;
    if (kernel->formula.input == MATRIX && rows->width > 0) {
        if (rows->width != rows->count) return REFSVM_BAD_ARGUMENT;
        kernel->table = rows->values;
    }
    Engine engine;
    kernel->diagonal =
        arena_take_zeros(&kernel->arena, round_up(rows->count, WIDEST_PANEL), sizeof(double));
    kernel->magnitude = arena_take_zeros(&kernel->arena, rows->count, sizeof(double));
    if (engine_begin(&engine, kernel, run)) store_kernel_rows(kernel, rows, &engine.team);
    if (engine_is_running(&engine)) measure_rows(&engine, kernel);
    return engine_end(&engine);
}

refsvm_status refsvm_kernel_create(const refsvm_kernel_spec *spec, const refsvm_rows *rows,
                                   const refsvm_run *run, refsvm_kernel **result) {
    if (result) *result = NULL;
    const Formula *formula = spec ? find_formula(spec) : NULL;
    if (!result || !formula || !simd_find(spec->instruction_set)) return REFSVM_BAD_ARGUMENT;
    Arena arena = {0};
    refsvm_kernel *kernel = arena_take(&arena, 1, sizeof *kernel);
    if (!kernel) return REFSVM_NO_MEMORY;
    *kernel = (refsvm_kernel){arena, simd_find(spec->instruction_set), *spec, *formula,
                              .table_lock = PTHREAD_MUTEX_INITIALIZER};
    refsvm_status status = take_rows(kernel, rows, run);
    if (status == REFSVM_OK) *result = kernel;
    else refsvm_kernel_free(kernel);
    return status;
}

void refsvm_kernel_free(refsvm_kernel *kernel) {
    if (!kernel) return;
    pthread_mutex_destroy(&kernel->table_lock);
    arena_free(&kernel->table_arena);
    Arena arena = kernel->arena; /* it holds the kernel itself */
    arena_free(&arena);
}

static refsvm_status fill_block(const refsvm_kernel *kernel, RowList rows, RowList columns,
                                bool mirrored, const refsvm_run *run, double *out) {
    Engine engine;
    engine_begin(&engine, kernel, run);
    double **out_rows = arena_take(&engine.arena, rows.count, sizeof *out_rows);
    if (engine_is_running(&engine)) {
        for (int64_t i = 0; i < rows.count; i++) out_rows[i] = out + i * columns.count;
        engine_block(&engine, rows, columns, mirrored, out_rows);
    }
    return engine_end(&engine);
}

refsvm_status refsvm_kernel_expect(refsvm_kernel *kernel, double entries, int64_t cache_bytes,
                                   const refsvm_run *run) {
    if (!kernel || !(entries >= 0)) return REFSVM_BAD_ARGUMENT;
    int64_t count = kernel->rows.count;
    double cost_to_store = (double)(count * count) * (kernel->cost / 2 + 3 * LOOK_UP_COST);
    if (entries * (kernel->cost - LOOK_UP_COST) <= cost_to_store || count * count > cache_bytes / 8)
        return REFSVM_OK;
    refsvm_status status = REFSVM_OK;
    pthread_mutex_lock(&kernel->table_lock);
    if (!kernel->table) {
        Arena arena = {0};
        RowList all = {first_rows(&arena, count), count};
        double *table = arena_take(&arena, count * count, sizeof *table);
        status = arena.failed ? REFSVM_NO_MEMORY : fill_block(kernel, all, all, true, run, table);
        if (status == REFSVM_OK) kernel->table_arena = arena, kernel->table = table;
        else arena_free(&arena);
    }
    pthread_mutex_unlock(&kernel->table_lock);
    return status;
}

refsvm_status refsvm_kernel_block(const refsvm_kernel *kernel, const int32_t *rows, int64_t n_rows,
                                  const int32_t *columns, int64_t n_columns, const refsvm_run *run,
                                  double *out) {
    if (!kernel || !out || !can_read_rows(kernel, rows, n_rows) ||
        !can_read_rows(kernel, columns, n_columns))
        return REFSVM_BAD_ARGUMENT;
    return fill_block(kernel, (RowList){rows, n_rows}, (RowList){columns, n_columns}, false, run,
                      out);
}

bool can_read_rows(const refsvm_kernel *kernel, const int32_t *rows, int64_t count) {
    return are_rows_of(kernel, rows, count) && (kernel->formula.input != MATRIX || kernel->table);
}

refsvm_status refsvm_kernel_product(const refsvm_kernel *kernel, const refsvm_rows *queries,
                                    const int32_t *targets, int64_t n_targets,
                                    const int32_t *sources, const refsvm_rows *coef,
                                    const refsvm_run *run, double *out) {
    if (!kernel || !out || !rows_are_valid(kernel->simd, coef, false) || !coef->starts ||
        !are_rows_of(kernel, sources, coef->count))
        return REFSVM_BAD_ARGUMENT;
    if (queries ? !suits_kernel(kernel, queries) || n_targets < 0 || n_targets > queries->count
                : !can_read_rows(kernel, targets, n_targets))
        return REFSVM_BAD_ARGUMENT;
    Engine engine;
    Rows stored;
    if (engine_begin(&engine, kernel, run) && queries) {
        targets = first_rows(&engine.arena, n_targets);
        store_queries(kernel, queries, &engine.team, &engine.arena, &stored);
        if (engine_is_running(&engine) && compares_subsequences(kernel))
            measure_strings(&engine, &stored, &engine.arena, NULL);
    }
    bool one_each = coef->width == 1;
    for (int64_t s = 0; one_each && s <= coef->count; s++) one_each = coef->starts[s] == s;
    Coefficients weights = {coef->values, one_each ? NULL : coef->starts, coef->columns,
                            coef->width};
    if (engine_is_running(&engine))
        engine_product(&engine, (RowList){sources, coef->count}, weights,
                       queries ? &stored : &kernel->rows, (RowList){targets, n_targets}, out);
    return engine_end(&engine);
}
