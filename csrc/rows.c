/* Check the caller's rows, and store them dense or sparse by what they hold, not how they came. */
#include <string.h>

#include "kernel.h"

enum { LEAST_SPARSE_WIDTH = 16, DIFFERENCES_ARE_FREE_UP_TO = 32 };

/* |x|^2 + |z|^2 - 2 x.z loses about log2(gamma |x|^2) bits of the kernel value. */
static const double MOST_CANCELLATION = 128;

bool rows_are_valid(const Simd *simd, const refsvm_rows *rows, bool strings) {
    if (!rows || rows->count < 0 || rows->count > INT32_MAX) return false;
    if (rows->width < 0 || rows->width > INT32_MAX) return false;
    if (!rows->starts) return !strings && (rows->values || rows->count * rows->width == 0);
    if (rows->starts[0] != 0) return false;
    for (int64_t i = 0; i < rows->count; i++)
        if (rows->starts[i + 1] < rows->starts[i]) return false;
    if (rows->starts[rows->count] > 0 && (!rows->columns || (!strings && !rows->values)))
        return false;
    uint32_t limit = strings ? 1u << 31 : (uint32_t)rows->width;
    return simd->are_below(rows->columns, rows->starts[rows->count], limit);
}

static bool columns_ascend(const refsvm_rows *rows) {
    bool ascend = true;
    for (int64_t i = 0; rows->starts && i < rows->count; i++)
        for (int64_t e = rows->starts[i] + 1; e < rows->starts[i + 1]; e++)
            ascend &= rows->columns[e] > rows->columns[e - 1];
    return ascend;
}

static int64_t count_stored(const refsvm_kernel *kernel, const refsvm_rows *given) {
    if (given->starts) return given->starts[given->count];
    return kernel->simd->count_nonzero(given->values, given->count * given->width);
}

static double dense_own(const refsvm_kernel *kernel, const double *x, int64_t width) {
    if (!is_histogram(kernel)) return kernel->simd->dot(x, x, width);
    double sum = 0;
    for (int64_t k = 0; k < width; k++) sum += x[k];
    return sum;
}

static void store_dense(const refsvm_kernel *kernel, const refsvm_rows *given, Arena *arena,
                        Rows *rows) {
    int64_t width = rows->width = kernel->depth;
    rows->dense = given->values;
    if (given->starts || given->width != width || !given->values) {
        double *copy = arena_take_zeros(arena, rows->count * width, sizeof(double));
        if (!copy) return;
        for (int64_t i = 0; i < rows->count; i++) {
            int64_t first = given->starts ? given->starts[i] : i * given->width;
            int64_t end = given->starts ? given->starts[i + 1] : first + given->width;
            for (int64_t e = first; e < end; e++) {
                int64_t column = given->starts ? given->columns[e] : e - first;
                if (column < width) copy[i * width + column] = given->values[e];
                else rows->unseen[i] += own_term(kernel, given->values[e]);
            }
        }
        rows->dense = copy;
    }
    bool is_needed = rows == &kernel->rows || (has_distance(kernel) && !sums_distance(kernel));
    for (int64_t i = 0; is_needed && i < rows->count; i++)
        rows->own[i] = dense_own(kernel, rows->dense + i * width, width) + rows->unseen[i];
}

static void store(const refsvm_kernel *kernel, const refsvm_rows *given, int64_t stored, Team *team,
                  Arena *arena, Rows *rows) {
    *rows = (Rows){.count = given->count, .width = given->width};
    rows->own = arena_take_zeros(arena, rows->count, sizeof(double));
    rows->unseen = arena_take_zeros(arena, rows->count, sizeof(double));
    if (kernel->formula.input == MATRIX) {
        rows->dense = given->values;
    } else if (compares_subsequences(kernel)) {
        rows->symbols = given->columns;
        rows->starts = given->starts;
    } else if (!arena->failed) {
        if (kernel->id_of) store_sparse(kernel, given, stored, team, arena, rows);
        else store_dense(kernel, given, arena, rows);
    }
    if (arena->failed) team_fail(team, REFSVM_NO_MEMORY);
}

bool suits_kernel(const refsvm_kernel *kernel, const refsvm_rows *given) {
    Input input = kernel->formula.input;
    return rows_are_valid(kernel->simd, given, input != VECTORS && input != MATRIX) &&
           (input != VECTORS || columns_ascend(given)) &&
           !(input == MATRIX && (given->starts || given->width < kernel->rows.count));
}

/* A distance is summed directly where that costs nothing, or where the expansion would cancel. */
static void choose_distance(refsvm_kernel *kernel) {
    double longest = 0;
    for (int64_t i = 0; i < kernel->rows.count; i++) longest = MAX(longest, kernel->rows.own[i]);
    bool cancels = kernel->formula.finish == MINUS_DISTANCE ||
                   !(kernel->spec.gamma * longest <= MOST_CANCELLATION);
    if (kernel->id_of) kernel->cancels = cancels;
    else if (is_histogram(kernel)) kernel->formula.term = CHI2_DIFFERENCE;
    else if (cancels || kernel->depth <= DIFFERENCES_ARE_FREE_UP_TO)
        kernel->formula.term = SQUARED_DIFFERENCE;
}

void store_kernel_rows(refsvm_kernel *kernel, const refsvm_rows *given, Team *team) {
    Formula formula = kernel->formula;
    int64_t stored = 0, width = given->width;
    if (formula.input == VECTORS || formula.input == SUBSTRINGS) {
        stored = count_stored(kernel, given);
        kernel->depth = kernel->features = width;
        bool is_sparse = width >= LEAST_SPARSE_WIDTH && stored <= given->count * width / 3;
        if (is_sparse || formula.input == SUBSTRINGS) number_features(kernel, given, stored, team);
    }
    store(kernel, given, stored, team, &kernel->arena, &kernel->rows);
    if (has_distance(kernel) && team_status(team) == REFSVM_OK) choose_distance(kernel);
}

void store_queries(const refsvm_kernel *kernel, const refsvm_rows *given, Team *team, Arena *arena,
                   Rows *rows) {
    store(kernel, given, kernel->id_of ? count_stored(kernel, given) : 0, team, arena, rows);
}
