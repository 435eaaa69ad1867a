/* Whichever allocation fails, the call says so and frees the rest. */
#include <stdio.h>

#include "program.h"

/* The linker's --wrap sends the library's calls here. */
void *__real_malloc(size_t size);
void __real_free(void *memory);
static _Atomic int64_t calls, failing_call = -1, live;

void *__wrap_malloc(size_t size) {
    void *memory = calls++ == failing_call ? NULL : __real_malloc(size);
    live += memory != NULL;
    return memory;
}

void __wrap_free(void *memory) {
    live -= memory != NULL;
    __real_free(memory);
}

typedef enum { CREATE, SOLVE, BLOCK, PRODUCT_OF_OWN, PRODUCT_OF_QUERIES, EXPECT, N_CALLS } Call;
enum { SIDE = 40 };

static refsvm_status make_call(Call call, Sample *sample, refsvm_kernel **kernel,
                               const refsvm_run *run) {
    static double out[SIDE * SIDE];
    const int32_t *all = sample->every_row;
    refsvm_rows coef = {2, 1, (double[]){1, -1}, (int32_t[]){0, 0}, (int64_t[]){0, 1, 2}};
    refsvm_settings settings = {1e-3, -1, 2000000};
    switch (call) {
    case CREATE: return refsvm_kernel_create(&sample->spec, &sample->rows, run, kernel);
    case SOLVE: return refsvm_solve(*kernel, &sample->problem, &settings, run, &sample->solution);
    case BLOCK: return refsvm_kernel_block(*kernel, all, SIDE, all, SIDE, run, out);
    case PRODUCT_OF_OWN:
        return refsvm_kernel_product(*kernel, NULL, all, SIDE, all, &coef, run, out);
    case PRODUCT_OF_QUERIES:
        return refsvm_kernel_product(*kernel, &sample->rows, NULL, SIDE, all, &coef, run, out);
    default: return refsvm_kernel_expect(*kernel, 1e12, 10000000, run);
    }
}

/* Returns how many allocations it failed. The kernel must serve on after each. */
static int64_t fail_each(const Recipe *recipe, int threads) {
    Sample sample = make_sample(recipe, NULL);
    refsvm_kernel *kernel = NULL;
    int64_t failures = 0, at_first = live;
    for (Call call = CREATE; call < N_CALLS; call++)
        for (int64_t index = 0;; index++, failures++) {
            int64_t before = live;
            failing_call = index;
            calls = 0;
            refsvm_status status =
                make_call(call, &sample, &kernel, &(refsvm_run){.threads = threads});
            if (calls <= failing_call) {
                CHECK(status == REFSVM_OK);
                break;
            }
            CHECK(status == REFSVM_NO_MEMORY && live == before);
            CHECK((kernel == NULL) == (call == CREATE));
        }
    failing_call = -1;
    refsvm_kernel_free(kernel);
    CHECK(live == at_first && failures >= N_CALLS);
    forget_samples();
    return failures;
}

void check_allocations(void) {
    int64_t failures = 0;
    for (const Recipe *recipe = SMALL; recipe->kernel; recipe++) failures += fail_each(recipe, 1);
    for (const Recipe *recipe = LARGE; recipe->kernel; recipe++) failures += fail_each(recipe, 2);
    printf("%lld allocations failed in turn\n", (long long)failures);
}
