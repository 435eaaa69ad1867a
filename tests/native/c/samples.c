/* Seeded data and problems. */
#include "program.h"

/* Every kernel, and every way to store rows. The sizes are no multiple of a vector's. */
const Recipe SMALL[] = {
    {"linear", DENSE, 43, 5, 1, CLASSES},
    {"linear", SPARSE, 43, 300, 0.05, REGRESSION},
    {"poly", DENSE, 43, 131, 1, TWO_GROUPS},
    {"poly", SPARSE, 43, 9, 0.7, CLASSES},
    {"rbf", DENSE, 101, 3, 1, REGRESSION},
    {"rbf", DENSE, 43, 131, 1, CLASSES},
    {"rbf", DENSE, 43, 70, 0.1, CLASSES},
    {"rbf", SPARSE, 43, 900, 0.02, TWO_GROUPS},
    {"sigmoid", DENSE, 43, 7, 1, CLASSES},
    {"sigmoid", SPARSE, 43, 60, 0.2, CLASSES},
    {"chi2", DENSE, 43, 7, 0.7, REGRESSION},
    {"chi2", SPARSE, 43, 60, 0.1, CLASSES},
    {"additive_chi2", DENSE, 43, 19, 0.7, CLASSES},
    {"additive_chi2", SPARSE, 43, 200, 0.05, CLASSES},
    {"intersection", DENSE, 43, 7, 1, TWO_GROUPS},
    {"intersection", SPARSE, 43, 60, 0.1, CLASSES},
    {"spectrum", STRINGS, 43, 30, 0.8, CLASSES},
    {"spectrum", STRINGS, 42, 30, 0.8, REGRESSION},
    {"subsequence", STRINGS, 43, 12, 0.8, CLASSES},
    {"subsequence", VARIED_STRINGS, 43, 12, 0.8, CLASSES},
    {"subsequence", VARIED_STRINGS, 42, 12, 0.8, REGRESSION},
    {"subsequence", STRINGS, 42, 12, 0.8, TWO_GROUPS},
    {"precomputed", MATRIX, 43, 43, 1, CLASSES},
    {0},
};

/* More variables than one block: with cheap entries, dear ones, sparse ones, and with w. */
const Recipe LARGE[] = {
    {"rbf", DENSE, 4503, 3, 1, CLASSES},
    {"rbf", DENSE, 1101, 110, 1, REGRESSION},
    {"chi2", DENSE, 3401, 13, 1, CLASSES},
    {"poly", SPARSE, 2203, 60, 0.1, TWO_GROUPS},
    {"linear", DENSE, 2203, 6, 1, CLASSES},
    {0},
};

const Recipe *current_recipe;
static void *taken[4096];
static int n_taken;
static uint64_t state;

/* Each array is its own allocation of the exact size, so that a sanitizer sees an overrun. */
void *take(int64_t count, size_t size) {
    CHECK(n_taken < LENGTH(taken));
    CHECK(taken[n_taken] = calloc((size_t)count, size));
    return taken[n_taken++];
}

void forget_samples(void) {
    while (n_taken > 0) free(taken[--n_taken]);
    current_recipe = NULL;
}

static double uniform(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (double)(state >> 11) * 0x1p-53;
}

static double *make_values(const Recipe *recipe) {
    double *values = take(recipe->count * recipe->width, sizeof *values);
    for (int i = 0; i < recipe->count; i++)
        for (int k = 0; k < recipe->width; k++) {
            double value = uniform() < recipe->density ? uniform() : 0;
            values[i * recipe->width + k] =
                recipe->storage == MATRIX ? exp(-abs(i - k) / 3.0) : value;
        }
    /* An empty row, which is also a string too short for any pattern. */
    if (recipe->storage != MATRIX) memset(values, 0, sizeof *values * (size_t)recipe->width);
    return values;
}

static refsvm_rows make_rows(const Recipe *recipe, const double *dense) {
    int letters = recipe->storage == STRINGS ? 4 : 16;
    int count = recipe->count, width = recipe->width, stored = 0;
    bool strings = recipe->storage >= STRINGS;
    if (recipe->storage != SPARSE && !strings)
        return (refsvm_rows){count, width, dense, NULL, NULL};
    for (int e = 0; e < count * width; e++) stored += dense[e] != 0;
    double *values = take(stored, sizeof *values);
    int32_t *columns = take(stored, sizeof *columns);
    int64_t *starts = take(count + 1, sizeof *starts);
    for (int e = 0, next = 0; e < count * width; e++) {
        if (dense[e] != 0) {
            values[next] = dense[e];
            columns[next++] = strings ? 'a' + 5000 * (int)(letters * pow(dense[e], 3)) : e % width;
        }
        starts[e / width + 1] = next;
    }
    return (refsvm_rows){count, strings ? 0 : width, strings ? NULL : values, columns, starts};
}

/* About -1 to 1: the even features against the odd ones, and some noise. */
static double make_target(const Recipe *recipe, const double *x) {
    double sum = 0;
    for (int k = 0; k + 1 < recipe->width; k += 2) sum += x[k] - x[k + 1];
    return 2 * sum / sqrt(recipe->width * recipe->density) + 0.3 * (uniform() - 0.5);
}

static refsvm_problem make_problem(const Recipe *recipe, const double *dense) {
    int copies = recipe->form == REGRESSION ? 2 : 1, count = copies * recipe->count;
    int32_t *rows = take(count, sizeof *rows);
    uint8_t *group = take(count, sizeof *group);
    double *linear = take(count, sizeof(double)), *start = take(count, sizeof(double));
    double *lower = take(count, sizeof(double)), *upper = take(count, sizeof(double));
    double target = 0;
    for (int v = 0; v < count; v++) {
        rows[v] = v / copies;
        if (v % copies == 0) target = make_target(recipe, dense + rows[v] * recipe->width);
        group[v] = recipe->form == REGRESSION ? v % 2 : target < 0;
        double sign = group[v] ? -1 : 1, C = v % 17 == 3 ? 0 : 4 + 8 * uniform();
        (group[v] ? lower : upper)[v] = sign * C;
        linear[v] = recipe->form == REGRESSION ? target - 0.3 * sign : sign;
        if (recipe->form == TWO_GROUPS && v % 5 == 0) start[v] = sign * C * 0.75;
    }
    return (refsvm_problem){
        count, rows, linear, lower, upper, start, recipe->form == TWO_GROUPS ? group : NULL, NULL};
}

refsvm_solution make_solution(int64_t count) {
    return (refsvm_solution){.beta = take(count, sizeof(double)),
                             .gradient = take(count, sizeof(double))};
}

Sample make_sample(const Recipe *recipe, const char *instruction_set) {
    current_recipe = recipe;
    state = 1;
    Sample sample = {.recipe = *recipe, .dense = make_values(recipe)};
    sample.spec = (refsvm_kernel_spec){.name = recipe->kernel,
                                       .gamma = 2 / (recipe->width * recipe->density),
                                       .coef0 = 0.5,
                                       .decay = 0.6,
                                       .degree = 3,
                                       .length = 3,
                                       .normalize = recipe->count % 2,
                                       .instruction_set = instruction_set};
    sample.rows = make_rows(recipe, sample.dense);
    sample.problem = make_problem(recipe, sample.dense);
    sample.solution = make_solution(sample.problem.count);
    int32_t *every_row = take(recipe->count, sizeof *every_row);
    for (int i = 0; i < recipe->count; i++) every_row[i] = i;
    sample.every_row = every_row;
    return sample;
}

refsvm_kernel *make_kernel(const Sample *sample) {
    refsvm_kernel *kernel;
    CHECK(refsvm_kernel_create(&sample->spec, &sample->rows, NULL, &kernel) == REFSVM_OK);
    return kernel;
}
