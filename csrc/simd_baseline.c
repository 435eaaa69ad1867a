/* What every processor of the architecture has: NEON on Arm, else whatever the compiler finds. */
#define SIMD_TABLE simd_baseline
#define TARGET
#define LANES 2
#define VECTOR_MAX(a, b) choose((Mask)(a > b), a, b)
#define VECTOR_MIN(a, b) choose((Mask)(a < b), a, b)
#if defined(__aarch64__)
#include <arm_neon.h>
#define SIMD_NAME "neon"
#define TILE_VECTORS 4
#define VECTOR_FMA(a, b, c) vfmaq_f64(c, a, b)
#else
#define SIMD_NAME "portable"
#define TILE_VECTORS 2
#define VECTOR_FMA(a, b, c) (a * b + c)
#define SCALAR_FMA VECTOR_FMA
#endif
#include "vector/table.h"
