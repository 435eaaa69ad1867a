/* Plain vector algebra, on any length. */

INLINE void combine_vectors(double *out, double *const *rows, const double *weights, int64_t count,
                            int64_t first, int vectors) {
    Vector sum[8];
    UNROLLED (v, vectors) sum[v] = load(out + first + v * LANES);
    for (int64_t r = 0; r < count; r++)
        UNROLLED (v, vectors)
            sum[v] = fused(splat(weights[r]), load(rows[r] + first + v * LANES), sum[v]);
    UNROLLED (v, vectors) store(out + first + v * LANES, sum[v]);
}

TARGET static void combine(double *out, double *const *rows, const double *weights, int64_t count,
                           int64_t first, int64_t end) {
    for (; first + 8 * LANES <= end; first += 8 * LANES)
        combine_vectors(out, rows, weights, count, first, 8);
    for (; first + 4 * LANES <= end; first += 4 * LANES)
        combine_vectors(out, rows, weights, count, first, 4);
    for (; first + LANES <= end; first += LANES)
        combine_vectors(out, rows, weights, count, first, 1);
    for (; first < end; first++)
        for (int64_t r = 0; r < count; r++)
            out[first] = fused_scalar(weights[r], rows[r][first], out[first]);
}

INLINE void add_scaled(double *sum, const double *row, Vector weight, int64_t length) {
    int64_t t = 0;
    for (; t + PANEL <= length; t += PANEL)
        UNROLLED (v, TILE_VECTORS)
            store(sum + t + v * LANES,
                  fused(weight, load(row + t + v * LANES), load(sum + t + v * LANES)));
    for (; t < length; t += LANES) store(sum + t, fused(weight, load(row + t), load(sum + t)));
}

TARGET static void spread(double *out, double *const *rows, const int64_t *starts,
                          const int32_t *machines, const double *weights, int count,
                          int64_t length) {
    for (int r = 0; r < count; r++) {
        const double *row = rows[r], only = row[0];
        int64_t e = starts[r], end = starts[r + 1];
        if (length > 1) {
            for (; e < end; e++)
                add_scaled(out + machines[e] * length, row, splat(weights[e]), length);
        } else {
#pragma GCC unroll 4
            for (; e < end; e++)
                out[machines[e]] = fused_scalar(weights[e], only, out[machines[e]]);
        }
    }
}

TARGET static void rotate(double *x, double *y, double cosine, double sine, int64_t count) {
    for (int64_t k = 0; k < count; k += LANES) {
        Vector a = load(x + k), b = load(y + k);
        store(x + k, fused(splat(cosine), a, sine * b));
        store(y + k, fused(splat(cosine), b, -sine * a));
    }
}

TARGET static double dot(const double *x, const double *y, int64_t count) {
    Vector even = splat(0), odd = splat(0);
    int64_t k = 0;
    for (; k + 2 * LANES <= count; k += 2 * LANES) {
        even = fused(load(x + k), load(y + k), even);
        odd = fused(load(x + k + LANES), load(y + k + LANES), odd);
    }
    double sum = 0;
    if (k)
        UNROLLED (lane, LANES) sum += (even + odd)[lane];
    for (; k < count; k++) sum += x[k] * y[k];
    return sum;
}

/* The compiler vectorises these two by itself. */
TARGET static int64_t count_nonzero(const double *x, int64_t count) {
    int64_t total = 0;
    for (int64_t k = 0; k < count; k++) total += x[k] != 0;
    return total;
}

TARGET static bool are_below(const int32_t *numbers, int64_t count, uint32_t limit) {
    uint32_t largest = 0; /* a negative number counts as a huge one */
    for (int64_t k = 0; k < count; k++) largest = MAX(largest, (uint32_t)numbers[k]);
    return count == 0 || largest < limit;
}
