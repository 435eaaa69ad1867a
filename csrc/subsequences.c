/* What the subsequence kernel needs to know of each string alone. */
#include <math.h>

#include "engine.h"

enum { MOST_PATTERNS = 1 << 16, MOST_LISTED_VALUES = 1 << 25 };

typedef struct {
    Engine *engine;
    Rows *rows;
    double *listed;   /* rows x patterns, or NULL */
    double *diagonal; /* may be NULL */
} Job;

/* A small alphabet has so few patterns that listing their weights, once for each string, costs
 * less than comparing pairs. The kernel is then linear in those weights. */
void list_patterns_if_few(refsvm_kernel *kernel) {
    const Rows *rows = &kernel->rows;
    Vocabulary *alphabet = &kernel->vocabulary;
    alphabet->words = 1;
    for (int64_t e = 0; e < rows->starts[rows->count]; e++)
        vocabulary_add(alphabet, rows->symbols + e, &kernel->arena);
    double patterns = pow(alphabet->count, kernel->spec.length);
    if (alphabet->count < 2 || patterns > MIN(MOST_PATTERNS, kernel->cost) ||
        patterns * (double)rows->count > MOST_LISTED_VALUES)
        return;
    kernel->formula.input = LISTED_SUBSEQUENCES;
    kernel->cost = patterns;
    kernel->depth = kernel->features = (int64_t)patterns;
}

/* The sum of decay^gaps for each pattern. False if the string has a symbol outside the alphabet. */
static bool list_patterns(const refsvm_kernel *kernel, const int32_t *symbols, int64_t length,
                          double *begun, double *out) {
    int64_t letters = kernel->vocabulary.count, patterns = kernel->depth;
    bool all_known = true;
    /* begun[n .. 2n) holds the n shorter patterns of one length, with their gaps up to here. */
    for (int64_t p = 0; p < patterns; p++) out[p] = 0, begun[p] = p == 1;
    for (int64_t i = 0; i < length; i++) {
        int64_t letter = vocabulary_find(&kernel->vocabulary, symbols + i);
        all_known &= letter >= 0;
        for (int64_t n = patterns / letters; n >= 1; n /= letters) {
            double *longer = n * letters == patterns ? out : begun + n * letters;
            for (int64_t p = 0; letter >= 0 && p < n; p++) longer[letter * n + p] += begun[n + p];
            for (int64_t p = 0; n > 1 && p < n; p++) begun[n + p] *= kernel->spec.decay;
        }
    }
    return all_known;
}

static double compare_with_itself(const refsvm_kernel *kernel, const Rows *rows, int64_t i,
                                  Pack *pack) {
    double one = 1, sums[WIDEST_PANEL] = {0}, *out = sums;
    int32_t only = 0;
    refsvm_kernel alone = {
        .simd = kernel->simd,
        .spec = kernel->spec,
        .formula.input = SUBSEQUENCES,
        .rows = {1, .symbols = rows->symbols, .starts = rows->starts + i, .own = &one}};
    if (pack_targets(pack, &alone, &alone.rows, &only, 1))
        alone.simd->strip(&alone, pack, &only, 1, &out);
    return sums[0];
}

/* K(s, t) is the sum over patterns times own[s] own[t]. */
static void measure_string(void *context, int64_t i, int worker_index) {
    const Job *job = context;
    const refsvm_kernel *kernel = job->engine->kernel;
    Worker *worker = &job->engine->workers[worker_index];
    Rows *rows = job->rows;
    int64_t patterns = kernel->depth, length = rows->starts[i + 1] - rows->starts[i];
    double *listed = job->listed ? job->listed + i * patterns : NULL, sum = 0;
    double *begun = scratch_reserve(&worker->values, &worker->pack.arena, patterns, sizeof *begun);
    if (!begun) {
        team_fail(&job->engine->team, REFSVM_NO_MEMORY);
        return;
    }
    if (listed && list_patterns(kernel, rows->symbols + rows->starts[i], length, begun, listed))
        sum = kernel->simd->dot(listed, listed, patterns);
    else if (kernel->spec.normalize || job->diagonal)
        sum = compare_with_itself(kernel, rows, i, &worker->pack);
    if (!isfinite(sum)) team_fail(&job->engine->team, REFSVM_OVERFLOW);

    double own = sum > 0 ? 1 / sqrt(sum) : 0;
    rows->own[i] = own =
        kernel->spec.normalize ? own : pow(kernel->spec.decay, kernel->spec.length);
    for (int64_t p = 0; listed && p < patterns; p++) listed[p] *= own;
    if (job->diagonal) job->diagonal[i] = sum * (own * own);
}

void measure_strings(Engine *engine, Rows *rows, Arena *arena, double *diagonal) {
    const refsvm_kernel *kernel = engine->kernel;
    Job job = {engine, rows, NULL, diagonal};
    if (kernel->formula.input == LISTED_SUBSEQUENCES) {
        rows->width = kernel->depth;
        rows->dense = job.listed = arena_take(arena, rows->count * rows->width, sizeof(double));
    }
    double cycles = (double)rows->count * kernel->cost + 20 * (double)rows->starts[rows->count];
    if (arena->failed) team_fail(&engine->team, REFSVM_NO_MEMORY);
    else team_run(&engine->team, measure_string, &job, rows->count, cycles);
}
