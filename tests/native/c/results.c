/* Blocks, products and solves give what the formulas say. */
#include "program.h"

static bool is_close(double value, double expected) {
    return fabs(value - expected) <= 1e-12 * (1 + fabs(expected));
}

/* Two machines: source s weighs (s + 1) / count in machine s % 2. */
static void check_products(const Sample *sample, const refsvm_kernel *kernel, const double *K) {
    int count = sample->recipe.count;
    double *weights = take(count, sizeof *weights), *out = take(2 * count, sizeof *out);
    double *expected = take(2 * count, sizeof *expected);
    int32_t *machines = take(count, sizeof *machines);
    int64_t *starts = take(count + 1, sizeof *starts);
    for (int s = 0; s < count; s++) {
        weights[s] = (s + 1.0) / count;
        machines[s] = s % 2;
        starts[s + 1] = s + 1;
        for (int t = 0; t < count; t++)
            expected[s % 2 * count + t] += weights[s] * K[s * count + t];
    }
    refsvm_rows coef = {count, 2, weights, machines, starts};
    const refsvm_rows *queries[] = {NULL, &sample->rows};
    for (int q = 0; q < 2; q++) {
        memset(out, 0, sizeof *out * 2 * (size_t)count);
        CHECK(refsvm_kernel_product(kernel, queries[q], sample->every_row, count, sample->every_row,
                                    &coef, NULL, out) == REFSVM_OK);
        for (int e = 0; e < 2 * count; e++) CHECK(is_close(out[e], expected[e]));
    }
}

void check_kernels(const char *instruction_set) {
    for (const Recipe *recipe = SMALL; recipe->kernel; recipe++) {
        Sample sample = make_sample(recipe, instruction_set);
        refsvm_kernel *kernel = make_kernel(&sample);
        const int32_t *all = sample.every_row;
        int count = recipe->count;
        double *K = take(count * count, sizeof *K), *again = take(count * count, sizeof *again);
        CHECK(refsvm_kernel_block(kernel, all, count, all, count, NULL, K) == REFSVM_OK);
        for (int e = 0; e < count * count; e++)
            CHECK(is_close(K[e], plain_kernel(&sample, e / count, e % count)));
        check_products(&sample, kernel, K);

        CHECK(refsvm_kernel_expect(kernel, 1e12, 1 << 30, NULL) == REFSVM_OK);
        CHECK(refsvm_kernel_block(kernel, all, count, all, count, NULL, again) == REFSVM_OK);
        CHECK(!memcmp(K, again, sizeof *K * (size_t)(count * count)));
        check_products(&sample, kernel, K);
        refsvm_kernel_free(kernel);
        forget_samples();
    }
}

static void check_solve(const Recipe *recipe, const char *instruction_set) {
    Sample sample = make_sample(recipe, instruction_set);
    refsvm_kernel *kernel = make_kernel(&sample);
    refsvm_problem *problem = &sample.problem;
    refsvm_solution rough = make_solution(problem->count);
    refsvm_run run = {.threads = 2};

    refsvm_settings settings = {.tol = 1e-6, .max_iter = 5, .cache_bytes = 2000000};
    CHECK(refsvm_solve(kernel, problem, &settings, &run, &rough) == REFSVM_MAX_ITER);
    CHECK(rough.iterations == 5 && rough.violation > settings.tol);
    check_feasible(problem, &rough);

    /* A warm start from there reaches the optimum, and one from the optimum stays. */
    settings.max_iter = -1;
    problem->start = rough.beta;
    problem->start_gradient = rough.gradient;
    CHECK(refsvm_solve(kernel, problem, &settings, &run, &sample.solution) == REFSVM_OK);
    check_optimal(&sample, settings.tol);
    problem->start = sample.solution.beta;
    problem->start_gradient = NULL;
    settings.tol *= 2;
    CHECK(refsvm_solve(kernel, problem, &settings, NULL, &rough) == REFSVM_OK);
    CHECK(rough.iterations == 0 && fabs(rough.obj / sample.solution.obj - 1) < 1e-9);
    refsvm_kernel_free(kernel);
    forget_samples();
}

void check_solves(const char *instruction_set) {
    for (const Recipe *recipe = SMALL; recipe->kernel; recipe++)
        check_solve(recipe, instruction_set);
    for (const Recipe *recipe = LARGE; recipe->kernel; recipe++)
        check_solve(recipe, instruction_set);
}
