/* Vectors of LANES doubles. Multiply-adds are fused only where `fused` says so, which makes a
 * kernel value the same to the last bit in every lane and every shape of tile. */
#include <math.h>
#include <string.h>

#include "../pack.h"

typedef double Vector __attribute__((vector_size(8 * LANES)));
typedef uint64_t Mask __attribute__((vector_size(8 * LANES)));

#define PANEL (TILE_VECTORS * LANES)
#define INLINE TARGET __attribute__((always_inline)) static inline
#define UNROLLED(i, count) _Pragma("GCC unroll 16") for (int i = 0; i < (count); i++)

INLINE Vector splat(double x) { return x - (Vector){0}; }

INLINE Vector load(const double *from) {
    Vector v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store(double *to, Vector v) { memcpy(to, &v, sizeof v); }

INLINE Vector choose(Mask mask, Vector yes, Vector no) {
    return (Vector)((mask & (Mask)yes) | (~mask & (Mask)no));
}

/* Both give b if either is NaN. */
INLINE Vector larger(Vector a, Vector b) { return VECTOR_MAX(a, b); }
INLINE Vector smaller(Vector a, Vector b) { return VECTOR_MIN(a, b); }
INLINE Vector fused(Vector a, Vector b, Vector c) { return VECTOR_FMA(a, b, c); }

INLINE double fused_scalar(double a, double b, double c) {
    return fused((Vector){a}, (Vector){b}, (Vector){c})[0];
}

/* 2^x = scale (1 + x) on return, for `count` vectors with -1023 <= x <= 1023, side by side so
 * that their chains of multiply-adds overlap. */
INLINE void split_exp2(Vector *x, Vector *scale, int count) {
    /* Chebyshev's fit of (2^r - 1) / r for |r| <= 1/2; 2^r is then right to 5e-16. */
    static const double FIT[] = {7.070977866508138e-09,  1.0205905413765595e-07,
                                 1.3215451633221434e-06, 1.5252672924850737e-05,
                                 0.00015403530424776529, 0.0013333558200794592,
                                 0.009618129107618665,   0.05550410866465167,
                                 0.24022650695910075,    0.6931471805599462};
    const double shifter = 0x1.8p52 + 1023; /* adding it leaves round(x) + 1023 in the low bits */
    Vector sum[8];
    UNROLLED (v, count) {
        Vector shifted = x[v] + shifter;
        x[v] -= shifted - shifter;
        scale[v] = (Vector)((Mask)shifted << 52);
        sum[v] = splat(FIT[0]);
    }
    UNROLLED (power, 9)
        UNROLLED (v, count) sum[v] = fused(sum[v], x[v], splat(FIT[power + 1]));
    UNROLLED (v, count) x[v] *= sum[v];
}
