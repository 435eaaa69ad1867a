/* Usage: program results | threads | arguments | allocations */
#include <stdio.h>

#include "program.h"

void fail(const char *file, int line, const char *condition) {
    const Recipe *recipe = current_recipe;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    if (recipe)
        fprintf(stderr, "with %s, %d x %d, storage %d, form %d\n", recipe->kernel, recipe->count,
                recipe->width, (int)recipe->storage, (int)recipe->form);
    exit(1);
}

static void check_results(void) {
    CHECK(refsvm_instruction_set(0) && !refsvm_instruction_set(-1));
#ifdef __aarch64__
    CHECK(!strcmp(refsvm_instruction_set(0), "neon"));
#endif
    for (int index = 0; refsvm_instruction_set(index); index++) {
        printf("%s\n", refsvm_instruction_set(index));
        check_kernels(refsvm_instruction_set(index));
        check_solves(refsvm_instruction_set(index));
    }
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    if (!strcmp(argv[1], "results")) check_results();
    else if (!strcmp(argv[1], "threads")) check_threads();
    else if (!strcmp(argv[1], "arguments")) check_arguments();
    else if (!strcmp(argv[1], "allocations")) check_allocations();
    else CHECK(!"the argument names a part");
    forget_samples();
    puts("passed");
    return 0;
}
