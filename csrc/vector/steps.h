/* The two passes of an SMO step. As in the oracle, ties go to the highest index. */

enum { WAYS = 2 }; /* independent running maxima, to hide their latency */

typedef struct {
    Vector value, index;
} Best;

INLINE Vector lane_numbers(void) {
    static const double NUMBERS[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return load(NUMBERS);
}

INLINE void consider(Best *best, Vector value, Vector index) {
    /* Indices only grow, so a maximum can stand for a choice. */
    best->index = larger(best->index, (Vector)((Mask)(value >= best->value) & (Mask)index));
    best->value = larger(value, best->value);
}

INLINE double largest_lane(Vector v) {
    double lanes[LANES];
    store(lanes, v);
    for (int half = LANES / 2; half; half /= 2)
        for (int l = 0; l < half; l++) lanes[l] = MAX(lanes[l], lanes[l + half]);
    return lanes[0];
}

INLINE int64_t winner(const Best best[WAYS], double *value) {
    *value = largest_lane(larger(best[0].value, best[1].value));
    Vector index = splat(0);
    UNROLLED (way, WAYS)
        index = larger(index, (Vector)((Mask)(best[way].value == *value) & (Mask)best[way].index));
    return (int64_t)largest_lane(index);
}

/* The j with the largest gain (g[i] - g[j])^2 / curvature, or -1 if none gains. */
TARGET static int64_t select_partner(const double *g, const double *fall, const double *diagonal,
                                     const double *row, int64_t i, int64_t count) {
    Best best[WAYS] = {0};
    Vector index = lane_numbers();
    for (int64_t first = 0; first < count; first += WAYS * LANES)
        UNROLLED (way, WAYS) {
            int64_t j = first + way * LANES;
            Vector slope = larger(g[i] - load(g + j) - load(fall + j), splat(0));
            Vector curvature = fused(splat(-2), load(row + j), diagonal[i] + load(diagonal + j));
            curvature = choose((Mask)(curvature > 0), curvature, splat(1e-12));
            consider(&best[way], slope * slope / curvature, index);
            index += LANES;
        }
    double gain;
    int64_t j = winner(best, &gain);
    return gain > 0 ? j : -1;
}

/* g -= step (row_i - row_j), unless the rows are NULL, and the extremes of the new g. */
TARGET static Extremes step_and_scan(double *g, double step, const double *row_i,
                                     const double *row_j, const double *rise, const double *fall,
                                     int64_t count) {
    Best best[WAYS] = {{.value = splat(-INFINITY)}, {.value = splat(-INFINITY)}};
    Vector index = lane_numbers(), lowest[WAYS] = {splat(INFINITY), splat(INFINITY)};
    for (int64_t first = 0; first < count; first += WAYS * LANES)
        UNROLLED (way, WAYS) {
            int64_t v = first + way * LANES;
            Vector now = load(g + v);
            if (row_i) {
                now = fused(splat(-step), load(row_i + v) - load(row_j + v), now);
                store(g + v, now);
            }
            consider(&best[way], now + load(rise + v), index);
            index += LANES;
            lowest[way] = smaller(now + load(fall + v), lowest[way]);
        }
    Extremes extremes = {.lowest = -largest_lane(-smaller(lowest[0], lowest[1]))};
    extremes.at_highest = winner(best, &extremes.highest);
    return extremes;
}
