/* Threads and the cache change no bit, calls share a kernel, and the control stops a call. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>

#include "program.h"

/* The linker's --wrap sends the library's calls here. */
typedef void *Start(void *);
int __real_pthread_create(pthread_t *, const pthread_attr_t *, Start *, void *);
static _Atomic bool threads_are_refused;
static _Atomic int threads_asked_for;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, Start *start,
                          void *argument) {
    threads_asked_for++;
    return threads_are_refused ? EAGAIN
                               : __real_pthread_create(thread, attributes, start, argument);
}

typedef struct {
    refsvm_kernel *kernel;
    const refsvm_problem *problem;
    refsvm_settings settings;
    refsvm_run run;
    bool stores_matrix;
    refsvm_solution solution;
    refsvm_status status;
    _Atomic bool finished;
} Fit;

static void *run_fit(void *argument) {
    Fit *fit = argument;
    if (fit->stores_matrix)
        CHECK(refsvm_kernel_expect(fit->kernel, 1e12, 50000000, &fit->run) == REFSVM_OK);
    fit->status =
        refsvm_solve(fit->kernel, fit->problem, &fit->settings, &fit->run, &fit->solution);
    fit->finished = true;
    return NULL;
}

static void prepare(Fit *fit, refsvm_kernel *kernel, const Sample *sample, int threads,
                    int64_t cache) {
    *fit = (Fit){.kernel = kernel,
                 .problem = &sample->problem,
                 .settings = {1e-3, -1, cache},
                 .run = {.threads = threads},
                 .solution = make_solution(sample->problem.count)};
}

static void check_same(const Fit *fit, const Fit *alone) {
    const refsvm_solution *a = &fit->solution, *b = &alone->solution;
    size_t size = sizeof(double) * (size_t)fit->problem->count;
    CHECK(fit->status == REFSVM_OK && alone->status == REFSVM_OK);
    CHECK(!memcmp(a->beta, b->beta, size) && !memcmp(a->gradient, b->gradient, size));
    CHECK(a->iterations == b->iterations && a->obj == b->obj && a->rho[0] == b->rho[0]);
}

static void check_sharing(const Recipe *recipe) {
    Sample sample = make_sample(recipe, NULL);
    refsvm_kernel *kernel = make_kernel(&sample);
    Fit alone, fits[3];
    pthread_t threads[LENGTH(fits)];
    prepare(&alone, kernel, &sample, 1, 0);
    run_fit(&alone);

    threads_are_refused = true;
    prepare(&fits[0], kernel, &sample, 4, 1 << 30);
    run_fit(&fits[0]);
    check_same(&fits[0], &alone);
    threads_are_refused = false;

    for (int f = 0; f < LENGTH(fits); f++) {
        prepare(&fits[f], kernel, &sample, 2 + f, 1000000 * f);
        fits[f].stores_matrix = f > 0;
        CHECK(!__real_pthread_create(&threads[f], NULL, run_fit, &fits[f]));
    }
    for (int f = 0; f < LENGTH(fits); f++) {
        CHECK(!pthread_join(threads[f], NULL));
        check_same(&fits[f], &alone);
    }
    refsvm_kernel_free(kernel);
    forget_samples();
}

static void check_control(void) {
    static const Recipe LONG = {"rbf", DENSE, 100000, 8, 1, CLASSES};
    Sample sample = make_sample(&LONG, NULL);
    sample.spec.gamma = 30; /* nearly every row becomes a support vector, which takes minutes */
    refsvm_kernel *kernel = make_kernel(&sample);
    refsvm_control control = {0, 0, 0};
    Fit fit;
    pthread_t thread;
    double iterations = 0, stop = 1;
    prepare(&fit, kernel, &sample, 3, 0);
    fit.run.control = &control;
    CHECK(!__real_pthread_create(&thread, NULL, run_fit, &fit));
    while (iterations == 0 && !fit.finished) {
        sched_yield();
        __atomic_load(&control.iterations, &iterations, __ATOMIC_RELAXED);
    }
    __atomic_store(&control.stop, &stop, __ATOMIC_RELAXED);
    CHECK(!pthread_join(thread, NULL));
    CHECK(fit.status == REFSVM_STOPPED && iterations > 0 && control.violation > 0);

    fit.run = (refsvm_run){.threads = 3, .seconds = 0.02};
    run_fit(&fit);
    CHECK(fit.status == REFSVM_TIME_LIMIT);
    check_feasible(&sample.problem, &fit.solution);

    /* The first of several problems uses up the time of them all. */
    int64_t starts[] = {0, LONG.count / 2, LONG.count};
    refsvm_settings both[] = {fit.settings, fit.settings};
    refsvm_solution answers[2] = {make_solution(LONG.count)};
    refsvm_status statuses[2];
    CHECK(refsvm_solve_each(kernel, &sample.problem, 2, starts, both, &fit.run, answers,
                            statuses) == REFSVM_TIME_LIMIT);
    CHECK(statuses[1] == REFSVM_TIME_LIMIT && answers[1].iterations == 0);

    /* A warm start whose time ends while its gradient is computed. */
    sample.problem.start = fit.solution.beta;
    prepare(&fit, kernel, &sample, 3, 0);
    fit.run.seconds = 1e-9;
    run_fit(&fit);
    CHECK(fit.status == REFSVM_TIME_LIMIT && fit.solution.iterations == 0);
    check_feasible(&sample.problem, &fit.solution);
    refsvm_kernel_free(kernel);
}

/* Reading long strings takes seconds, so it must heed the control too. */
static void check_stopped_creation(const Recipe *recipe) {
    Sample sample = make_sample(recipe, NULL);
    refsvm_run run = {.threads = 1, .control = &(refsvm_control){.stop = 1}};
    refsvm_kernel *kernel;
    CHECK(refsvm_kernel_create(&sample.spec, &sample.rows, &run, &kernel) == REFSVM_STOPPED);
    CHECK(kernel == NULL);
}

void check_threads(void) {
    for (const Recipe *recipe = SMALL; recipe->kernel; recipe++) check_sharing(recipe);
    for (const Recipe *recipe = LARGE; recipe->kernel; recipe++) check_sharing(recipe);
    CHECK(threads_asked_for > 0);
    check_control();
    for (const Recipe *recipe = SMALL; recipe->kernel; recipe++)
        if (recipe->storage >= STRINGS) check_stopped_creation(recipe);
}
