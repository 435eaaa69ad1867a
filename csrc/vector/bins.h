/* The bins by which choice.c ranks variables. */

typedef int32_t Keys __attribute__((vector_size(4 * LANES)));

/* On a log scale, read from the bits; never LAST_BIN. A distance of 1 falls in NO_URGE_BIN. */
INLINE Vector bin_of(Vector distance) {
    Vector x = fused(splat(16), larger(distance, -distance), splat(1));
    return (Vector)(((Mask)smaller(x, splat(0x1.f4p23)) - (Mask)splat(1)) >> 47);
}

/* Only the lanes of `wanted` change. */
INLINE void store_keys(int32_t *to, Mask wanted, Mask keys) {
    Keys old, mask = __builtin_convertvector(wanted, Keys);
    memcpy(&old, to, sizeof old);
    old = (old & ~mask) | (__builtin_convertvector(keys, Keys) & mask);
    memcpy(to, &old, sizeof old);
}

TARGET static void find_bins(const Subset *subset, int group, const double *row, int64_t centre,
                             int32_t *urge, int32_t *nearness) {
    Subset s = *subset;
    double per_unit = 1 / s.violation;
    Mask last = (Mask){0} + LAST_BIN;
    for (int64_t v = 0; v < s.padded; v += LANES) {
        Vector g = load(s.g + v), rise = load(s.rise[group] + v), fall = load(s.fall[group] + v);
        Vector up = g + rise - s.extremes[group].lowest,
               down = s.extremes[group].highest - g - fall;
        Mask is_free = (Mask)(rise == fall), wanted = (Mask)(rise == 0) | (Mask)(fall == 0);
        Vector bin = bin_of(1 - larger(up, down) * per_unit), near = splat(0);
        if (row) near = bin_of((s.diagonal[centre] + load(s.diagonal + v)) / load(row + v) - 2);
        else bin = choose(is_free, (Vector)last, bin);
        if (group == 0) wanted = ~(Mask){0};
        store_keys(urge + v, wanted,
                   (Mask)bin + ((Mask)(down > up) & BINS) +
                       (FIRST_SIDE + 2 * (uint64_t)group) * BINS);
        store_keys(nearness + v, wanted, (Mask)choose(is_free, near, (Vector)last));
    }
}
