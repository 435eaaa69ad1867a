#include "simd.h"
#if defined(__x86_64__)
#include <immintrin.h>
#define SIMD_TABLE simd_avx512
#define SIMD_NAME "avx512"
#define TARGET __attribute__((target("avx512f,avx512dq,fma")))
#define LANES 8
#define TILE_VECTORS 4
#define VECTOR_MAX _mm512_max_pd
#define VECTOR_MIN _mm512_min_pd
#define VECTOR_FMA _mm512_fmadd_pd
#define VECTOR_LOOK_UP(table, v) _mm512_permutex2var_pd(load(table), (__m512i)v, load(table + 8))
#include "vector/table.h"
#endif
