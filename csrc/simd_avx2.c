#include "simd.h"
#if defined(__x86_64__)
#include <immintrin.h>
#define SIMD_TABLE simd_avx2
#define SIMD_NAME "avx2"
#define TARGET __attribute__((target("avx2,fma")))
#define LANES 4
#define TILE_VECTORS 2
#define VECTOR_MAX _mm256_max_pd
#define VECTOR_MIN _mm256_min_pd
#define VECTOR_FMA _mm256_fmadd_pd
#include "vector/table.h"
#endif
