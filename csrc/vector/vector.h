/* Vectors of LANES doubles. Multiply-adds are fused only where `fused` says so, which makes a
 * kernel value the same to the last bit in every lane and every shape of tile. */
#include <math.h>
#include <string.h>

#include "../solver.h"

typedef double Vector __attribute__((vector_size(8 * LANES)));
typedef uint64_t Mask __attribute__((vector_size(8 * LANES)));

#ifdef VECTOR_LOOK_UP /* each lane's entry among 16, by its low bits */
#define CAN_LOOK_UP true
#else
#define CAN_LOOK_UP false
#define VECTOR_LOOK_UP(table, v) ((void)table, v)
#endif
#ifndef SCALAR_FMA
#define SCALAR_FMA fma
#endif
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

INLINE double fused_scalar(double a, double b, double c) { return SCALAR_FMA(a, b, c); }

/* 2^x = 2^k 2^r, where k is whole or, with a table of 2^k, a multiple of 1/16. These are
 * Chebyshev's fits of (2^r - 1) / r for the two cases; 2^x is then right to 5e-16. */
static const double LONG_FIT[] = {
    7.070977866508138e-09,  1.0205905413765595e-07, 1.3215451633221434e-06, 1.5252672924850737e-05,
    0.00015403530424776529, 0.0013333558200794592,  0.009618129107618665,   0.05550410866465167,
    0.24022650695910075,    0.6931471805599462};
static const double SHORT_FIT[] = {0.00015403723980749256, 0.0013333781576784268,
                                   0.009618129106919537,   0.0555041086566393,
                                   0.24022650695910075,    0.6931471805599457};
static const double SIXTEENTHS[] = {
    1.0000000000000000, 1.0442737824274138, 1.0905077326652577, 1.1387886347566916,
    1.1892071150027210, 1.2418578120734840, 1.2968395546510096, 1.3542555469368927,
    1.4142135623730951, 1.4768261459394993, 1.5422108254079407, 1.6104903319492543,
    1.6817928305074290, 1.7562521603732995, 1.8340080864093424, 1.9152065613971474};

/* 2^x = scale (1 + x) on return, for `count` vectors with -1023 <= x <= 1023, side by side so
 * that their chains of multiply-adds overlap. The table rounds `scale`. */
INLINE void split_exp2(Vector *x, Vector *scale, int count, bool exact_scale) {
    bool has_table = CAN_LOOK_UP && !exact_scale;
    const double *fit = has_table ? SHORT_FIT : LONG_FIT;
    const double shifter = 1023 + (has_table ? 0x1.8p48 : 0x1.8p52); /* leaves k in the low bits */
    Vector sum[8];
    UNROLLED (v, count) {
        Vector shifted = x[v] + shifter;
        x[v] -= shifted - shifter;
        scale[v] = (Vector)((Mask)shifted << (has_table ? 48 : 52));
        if (has_table) /* the exponent from the shift, and the digits from the table */
            scale[v] = choose((Mask)splat(INFINITY), scale[v], VECTOR_LOOK_UP(SIXTEENTHS, shifted));
        sum[v] = splat(fit[0]);
    }
    int degree = has_table ? 5 : 9;
    UNROLLED (power, degree)
        UNROLLED (v, count) sum[v] = fused(sum[v], x[v], splat(fit[power + 1]));
    UNROLLED (v, count) x[v] *= sum[v];
}
