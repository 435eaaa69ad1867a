#include "simd.h"

#include <string.h>

static const Simd *supported(int index) {
#if defined(__x86_64__)
    int avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    int avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    if (avx512 && index-- == 0) return &simd_avx512;
    if (avx2 && index-- == 0) return &simd_avx2;
#endif
    return index == 0 ? &simd_baseline : NULL;
}

const char *refsvm_instruction_set(int index) {
    return index >= 0 && supported(index) ? supported(index)->name : NULL;
}

const Simd *simd_find(const char *name) {
    int index = 0;
    while (name && supported(index) && strcmp(supported(index)->name, name)) index++;
    return supported(index);
}
