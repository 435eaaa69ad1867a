/* Bad arguments are refused, and the statuses that remain are reached. */
#include "program.h"

#define REFUSED(call) CHECK((call) == REFSVM_BAD_ARGUMENT)

/* `call` is refused while `place` holds `value`. */
#define REFUSED_WITH(place, value, call)                                                           \
    do {                                                                                           \
        char saved[sizeof(place)];                                                                 \
        memcpy(saved, &(place), sizeof saved);                                                     \
        (place) = (value);                                                                         \
        REFUSED(call);                                                                             \
        memcpy(&(place), saved, sizeof saved);                                                     \
    } while (0)

static refsvm_status create(const refsvm_kernel_spec *spec, const refsvm_rows *rows) {
    refsvm_kernel *kernel;
    refsvm_status status = refsvm_kernel_create(spec, rows, NULL, &kernel);
    CHECK((kernel != NULL) == (status == REFSVM_OK));
    refsvm_kernel_free(kernel);
    return status;
}

static void check_creation(void) {
    double values[] = {1, 2, 3};
    int32_t columns[] = {0, 2, 1};
    int64_t starts[] = {0, 2, 3};
    refsvm_rows rows = {2, 3, values, columns, starts}, dense = {3, 1, values, NULL, NULL};
    refsvm_kernel_spec spec = {.name = "poly", .gamma = 1, .degree = 2, .decay = 0.5, .length = 2};
    REFUSED(create(NULL, &rows));
    REFUSED(create(&spec, NULL));
    REFUSED(refsvm_kernel_create(&spec, &rows, NULL, NULL));
    REFUSED_WITH(spec.name, NULL, create(&spec, &rows));
    REFUSED_WITH(spec.name, "gaussian", create(&spec, &rows));
    REFUSED_WITH(spec.name, "precomputed", create(&spec, &rows));
    REFUSED_WITH(spec.name, "precomputed", create(&spec, &dense));
    REFUSED_WITH(spec.name, "spectrum", create(&spec, &dense));
    REFUSED_WITH(spec.instruction_set, "abacus", create(&spec, &rows));
    REFUSED_WITH(spec.gamma, -1, create(&spec, &rows));
    REFUSED_WITH(spec.gamma, NAN, create(&spec, &rows));
    REFUSED_WITH(spec.coef0, INFINITY, create(&spec, &rows));
    REFUSED_WITH(spec.degree, -1, create(&spec, &rows));
    REFUSED_WITH(dense.values, NULL, create(&spec, &dense));
    REFUSED_WITH(dense.count, INT64_MAX, create(&spec, &dense));
    REFUSED_WITH(dense.width, INT64_MAX, create(&spec, &dense));
    REFUSED_WITH(rows.count, -1, create(&spec, &rows));
    REFUSED_WITH(rows.width, 2, create(&spec, &rows));
    REFUSED_WITH(rows.values, NULL, create(&spec, &rows));
    REFUSED_WITH(rows.columns, NULL, create(&spec, &rows));
    REFUSED_WITH(columns[0], -1, create(&spec, &rows));
    REFUSED_WITH(columns[0], 2, create(&spec, &rows));
    REFUSED_WITH(starts[0], 1, create(&spec, &rows));
    REFUSED_WITH(starts[1], 4, create(&spec, &rows));
    CHECK(create(&spec, &rows) == REFSVM_OK && create(&spec, &dense) == REFSVM_OK);
    values[0] = 1e200;
    CHECK(create(&spec, &rows) == REFSVM_OVERFLOW);

    spec.name = "subsequence";
    REFUSED_WITH(spec.length, 0, create(&spec, &rows));
    REFUSED_WITH(spec.decay, 0, create(&spec, &rows));
    REFUSED_WITH(spec.decay, 2, create(&spec, &rows));
    CHECK(create(&spec, &rows) == REFSVM_OK);
}

static void check_reading(refsvm_kernel *kernel, const Sample *sample) {
    int32_t rows[] = {0, 1}, machines[] = {0, 0}, past = sample->recipe.count;
    const int32_t *all = sample->every_row;
    double out[4];
    refsvm_rows queries = sample->rows,
                coef = {2, 1, (double[]){1, -1}, machines, (int64_t[]){0, 1, 2}};
    REFUSED(refsvm_kernel_expect(NULL, 1, 1, NULL));
    REFUSED(refsvm_kernel_block(NULL, rows, 2, rows, 2, NULL, out));
    REFUSED(refsvm_kernel_block(kernel, NULL, 2, rows, 2, NULL, out));
    REFUSED(refsvm_kernel_block(kernel, rows, 2, rows, -1, NULL, out));
    REFUSED(refsvm_kernel_block(kernel, rows, 2, rows, 2, NULL, NULL));
    REFUSED_WITH(rows[1], past, refsvm_kernel_block(kernel, rows, 2, all, 2, NULL, out));
    REFUSED_WITH(rows[1], -1, refsvm_kernel_block(kernel, all, 2, rows, 2, NULL, out));
    CHECK(refsvm_kernel_block(kernel, rows, 0, rows, 0, NULL, out) == REFSVM_OK);

    REFUSED(refsvm_kernel_product(NULL, NULL, all, 2, rows, &coef, NULL, out));
    REFUSED(refsvm_kernel_product(kernel, NULL, NULL, 2, rows, &coef, NULL, out));
    REFUSED(refsvm_kernel_product(kernel, NULL, all, 2, NULL, &coef, NULL, out));
    REFUSED(refsvm_kernel_product(kernel, NULL, all, 2, rows, NULL, NULL, out));
    REFUSED(refsvm_kernel_product(kernel, NULL, all, 2, rows, &coef, NULL, NULL));
    REFUSED_WITH(rows[0], past,
                 refsvm_kernel_product(kernel, NULL, rows, 2, all, &coef, NULL, out));
#define PRODUCT refsvm_kernel_product(kernel, &queries, NULL, 2, rows, &coef, NULL, out)
    REFUSED_WITH(rows[0], past, PRODUCT);
    REFUSED_WITH(machines[0], 1, PRODUCT);
    REFUSED_WITH(coef.starts, NULL, PRODUCT);
    REFUSED_WITH(queries.count, 1, PRODUCT);
    REFUSED_WITH(queries.values, NULL, PRODUCT);
    CHECK(PRODUCT == REFSVM_OK);
}

/* Twice the problem that gave `alone`. */
static void check_side_by_side(const refsvm_kernel *kernel, const refsvm_solution *alone) {
    int32_t rows[] = {1, 2, 1, 2};
    double linear[] = {1, -1, 1, -1}, lower[] = {0, -1, 0, -1}, upper[] = {1, 0, 1, 0};
    refsvm_problem two = {4, rows, linear, lower, upper, (double[4]){0}, (uint8_t[4]){0}, linear};
    int64_t starts[] = {0, 2, 4};
    refsvm_settings each[] = {{1e-3, 0, 0}, {1e-3, -1, 0}};
    refsvm_solution answers[2] = {make_solution(4)};
    refsvm_status statuses[2];
    REFUSED(refsvm_solve_each(kernel, NULL, 2, starts, each, NULL, answers, statuses));
    REFUSED(refsvm_solve_each(kernel, &two, -1, starts, each, NULL, answers, statuses));
    REFUSED(refsvm_solve_each(kernel, &two, 2, NULL, each, NULL, answers, statuses));
    REFUSED(refsvm_solve_each(kernel, &two, 2, starts, NULL, NULL, answers, statuses));
    REFUSED(refsvm_solve_each(kernel, &two, 2, starts, each, NULL, NULL, statuses));
    REFUSED(refsvm_solve_each(kernel, &two, 2, starts, each, NULL, answers, NULL));
#define SOLVE_BOTH refsvm_solve_each(kernel, &two, 2, starts, each, NULL, answers, statuses)
    REFUSED_WITH(starts[0], 1, SOLVE_BOTH);
    REFUSED_WITH(starts[1], 4, SOLVE_BOTH);
    REFUSED_WITH(starts[2], 5, SOLVE_BOTH);
    REFUSED_WITH(two.lower, NULL, SOLVE_BOTH);
    REFUSED_WITH(lower[3], 1, SOLVE_BOTH);
    CHECK(SOLVE_BOTH == REFSVM_OK && statuses[0] == REFSVM_MAX_ITER && statuses[1] == REFSVM_OK);
    CHECK(answers[1].obj == alone->obj && answers[0].beta[2] == alone->beta[0]);
}

static void check_solving(const refsvm_kernel *kernel, Sample *sample) {
    int32_t rows[] = {1, 2};
    uint8_t group[] = {0, 0};
    double linear[] = {1, -1}, lower[] = {0, -1}, upper[] = {1, 0}, start[] = {0, 0}, g[] = {1, -1};
    refsvm_problem problem = {2, rows, linear, lower, upper, start, group, g};
    refsvm_settings settings = {1e-3, -1, 0};
    refsvm_solution solution = make_solution(2);
    REFUSED(refsvm_solve(NULL, &problem, &settings, NULL, &solution));
    REFUSED(refsvm_solve(kernel, NULL, &settings, NULL, &solution));
    REFUSED(refsvm_solve(kernel, &problem, NULL, NULL, &solution));
    REFUSED(refsvm_solve(kernel, &problem, &settings, NULL, NULL));
#define SOLVE refsvm_solve(kernel, &problem, &settings, NULL, &solution)
    REFUSED_WITH(problem.count, 0, SOLVE);
    REFUSED_WITH(problem.rows, NULL, SOLVE);
    REFUSED_WITH(problem.linear, NULL, SOLVE);
    REFUSED_WITH(problem.lower, NULL, SOLVE);
    REFUSED_WITH(problem.upper, NULL, SOLVE);
    REFUSED_WITH(problem.start, NULL, SOLVE);
    REFUSED_WITH(rows[0], sample->recipe.count, SOLVE);
    REFUSED_WITH(group[0], 2, SOLVE);
    REFUSED_WITH(linear[0], NAN, SOLVE);
    REFUSED_WITH(upper[0], INFINITY, SOLVE);
    REFUSED_WITH(start[0], 2, SOLVE);
    REFUSED_WITH(start[0], NAN, SOLVE);
    REFUSED_WITH(g[0], NAN, SOLVE);
    REFUSED_WITH(settings.tol, -1, SOLVE);
    REFUSED_WITH(settings.tol, NAN, SOLVE);
    REFUSED_WITH(solution.beta, NULL, SOLVE);
    REFUSED_WITH(solution.gradient, NULL, SOLVE);
    CHECK(SOLVE == REFSVM_OK);

    check_side_by_side(kernel, &solution);

    settings.tol = 0;
    CHECK(refsvm_solve(kernel, &sample->problem, &settings, NULL, &sample->solution) ==
          REFSVM_PRECISION);
    check_optimal(sample, 1e-10);
}

static void check_tokens(void) {
    static const char TEXT[] = "+1 2:0.5 7:-1e3 # a comment\r\n\n-2 qid:4 3:.25";
    int64_t size = sizeof TEXT - 1, starts[3], lines[2];
    char *text = memcpy(take(size, 1), TEXT, (size_t)size); /* no NUL ends it */
    double labels[2], values[3];
    int32_t indices[3];
    refsvm_tokens tokens = {.max_rows = 2,
                            .max_entries = 3,
                            .labels = labels,
                            .starts = starts,
                            .lines = lines,
                            .indices = indices,
                            .values = values};
    REFUSED(refsvm_tokenize(NULL, size, 1, &tokens));
    REFUSED(refsvm_tokenize(text, -1, 1, &tokens));
    REFUSED(refsvm_tokenize(text, size, -1, &tokens));
    REFUSED(refsvm_tokenize(text, size, 1, NULL));
    REFUSED_WITH(tokens.values, NULL, refsvm_tokenize(text, size, 1, &tokens));
    CHECK(refsvm_tokenize(text, size, 1, &tokens) == REFSVM_OK);
    CHECK(tokens.rows == 2 && tokens.ascending && labels[0] == 1 && labels[1] == -2 &&
          lines[1] == 3);
    CHECK(starts[1] == 2 && starts[2] == 3 && indices[1] == 7 && values[1] == -1000 &&
          values[2] == 0.25);

    tokens.max_entries = 2;
    CHECK(refsvm_tokenize(text, size, 1, &tokens) == REFSVM_BAD_TOKEN && tokens.error_line == 3);
    text[6] = ',';
    CHECK(refsvm_tokenize(text, size, 1, &tokens) == REFSVM_BAD_TOKEN);
    CHECK(tokens.error_line == 1 && tokens.error_offset == 3 &&
          strstr(tokens.error_reason, "value"));
}

void check_arguments(void) {
    for (int status = REFSVM_OK; status <= REFSVM_BAD_TOKEN; status++)
        for (int other = status + 1; other <= REFSVM_BAD_TOKEN + 1; other++)
            CHECK(strcmp(refsvm_describe((refsvm_status)status),
                         refsvm_describe((refsvm_status)other)));
    check_creation();
    check_tokens();
    Sample sample = make_sample(&SMALL[0], NULL);
    refsvm_kernel *kernel = make_kernel(&sample);
    check_reading(kernel, &sample);
    check_solving(kernel, &sample);
    refsvm_kernel_free(kernel);
}
