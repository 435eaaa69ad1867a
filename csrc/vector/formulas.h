/* The terms and finishes that kernels are made of; kernel.c names their combinations. */

static const double LOG2_E = 1.4426950408889634;

INLINE Vector add_term(Term term, Vector x, Vector z, Vector sum) {
    switch (term) {
    case PRODUCT: return fused(x, z, sum);
    case SQUARED_DIFFERENCE: return fused(x - z, x - z, sum);
    case CHI2_DIFFERENCE: return sum + (x - z) * (x - z) / larger(x + z, splat(0x1p-1022));
    case MINIMUM: return sum + smaller(x, z);
    case HARMONIC_MEAN: /* (x - z)^2 / (x + z) = x + z - 2 (2 x z / (x + z)) */
        return fused(splat(2), x * z / larger(x + z, splat(0x1p-1022)), sum);
    }
    return sum;
}

/* Turn `count` vectors of sums into kernel values. A distance is the two owns less twice the sum
 * or, without a source's own, the sum and the target's. */
INLINE void finish_vectors(Finish finish, const refsvm_kernel_spec *spec, double *sums,
                           const double *source_own, const double *target_own, int count) {
    Vector x[8], scale[8];
    UNROLLED (v, count) {
        x[v] = load(sums + v * LANES);
        if (finish == EXP_OF_DISTANCE || finish == MINUS_DISTANCE) {
            Vector own = load(target_own + v * LANES);
            if (source_own) x[v] = larger(splat(0), fused(splat(-2), x[v], *source_own + own));
            else x[v] += own;
        } else {
            x[v] = fused(splat(spec->gamma), x[v], splat(spec->coef0));
        }
    }
    switch (finish) {
    case AS_IS: return;
    case MINUS_DISTANCE:
        UNROLLED (v, count) x[v] = -x[v];
        break;
    case EXP_OF_DISTANCE:
        UNROLLED (v, count) x[v] = larger(x[v] * (-LOG2_E * spec->gamma), splat(-1023));
        split_exp2(x, scale, count, false);
        UNROLLED (v, count) x[v] = fused(scale[v], x[v], scale[v]);
        break;
    case TANH: /* tanh x = e / (e + 2) with e = exp(2 x) - 1, which keeps a small x exact */
        UNROLLED (v, count) x[v] = smaller(splat(100), larger(splat(-100), x[v] * (2 * LOG2_E)));
        split_exp2(x, scale, count, true);
        UNROLLED (v, count) {
            Vector e = fused(scale[v], x[v], scale[v] - 1);
            x[v] = e / (e + 2);
        }
        break;
    case POWER: /* by repeated squaring */
        UNROLLED (v, count) scale[v] = x[v], x[v] = splat(1);
        for (int degree = spec->degree; degree; degree /= 2)
            UNROLLED (v, count) {
                if (degree % 2) x[v] *= scale[v];
                scale[v] *= scale[v];
            }
        break;
    }
    UNROLLED (v, count) store(sums + v * LANES, x[v]);
}

INLINE void finish_as(Finish finish, refsvm_kernel_spec spec, double *const *rows, int count,
                      const double *source_own, const double *target_own, int64_t length) {
    for (int s = 0; s < count; s++) {
        const double *own = source_own ? source_own + s : NULL;
        double *sums = rows[s];
        int64_t t = 0;
        for (; t + 2 * PANEL <= length; t += 2 * PANEL)
            finish_vectors(finish, &spec, sums + t, own, target_own + t, 2 * TILE_VECTORS);
        for (; t + PANEL <= length; t += PANEL)
            finish_vectors(finish, &spec, sums + t, own, target_own + t, TILE_VECTORS);
        for (; t < length; t += LANES)
            finish_vectors(finish, &spec, sums + t, own, target_own + t, 1);
    }
}

TARGET static void finish_rows(const refsvm_kernel *kernel, double *const *rows, int count,
                               const double *source_own, const double *target_own, int64_t length) {
    Finish finish = kernel->formula.finish;
    if (finish == EXP_OF_DISTANCE && source_own) /* the common cases get loops of their own */
        finish_as(EXP_OF_DISTANCE, kernel->spec, rows, count, source_own, target_own, length);
    else if (finish == EXP_OF_DISTANCE)
        finish_as(EXP_OF_DISTANCE, kernel->spec, rows, count, NULL, target_own, length);
    else if (finish != AS_IS)
        finish_as(finish, kernel->spec, rows, count, source_own, target_own, length);
}

TARGET static void finish_diagonal(const refsvm_kernel *kernel, double *sums, int64_t count) {
    if (has_distance(kernel)) memset(sums, 0, sizeof *sums * (size_t)count);
    finish_rows(kernel, &sums, 1, NULL, sums, count);
}
