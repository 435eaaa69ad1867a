/* The gap-weighted subsequence kernel (Lodhi et al., 2002), for one source against a tile.
 *
 * With E_l(i, j) the weight of the shared subsequences of l symbols that end at s[i] and t[j]:
 *     E_l(i, j) = [s[i] = t[j]] B_(l-1)(i - 1, j - 1),    B_0 = 1
 *     B_l(i, j) = sum over i' <= i, j' <= j of decay^(i - i' + j - j') E_l(i', j')
 *     K(s, t)   = decay^(2 length) sum E_length;  the caller applies that factor
 */
INLINE void subsequence_tile(const refsvm_kernel *kernel, const Pack *pack, const int32_t *source,
                             int64_t source_length, int64_t first, int vectors, double *out) {
    enum { LONG = 4096 }; /* from here on, one tile takes long enough to need polling */
    int levels = kernel->spec.length;
    int64_t depth = 0;
    for (int64_t t = first; t < MIN(first + PANEL, pack->count); t++) {
        const int64_t *span = pack->rows->starts + pack->targets[t];
        depth = MAX(depth, span[1] - span[0]);
    }
    const double *symbols = pack_lane(pack, PANEL, first);
    int64_t stride = (depth + 1) * PANEL; /* B[level][j + 1][lane], for the last i */
    for (int64_t cell = 0; cell < levels * stride; cell++) pack->table[cell] = cell < stride;

    Vector decay = splat(kernel->spec.decay), total[TILE_VECTORS] = {0};
    for (int64_t i = 0; i < source_length && (stride < LONG || !team_should_stop(pack->team)); i++)
        for (int level = levels; level >= 1; level--) {
            Vector symbol = splat(source[i]), along[TILE_VECTORS] = {0};
            double *shorter = pack->table + (level - 1) * stride;
            for (int64_t j = 0; j < depth; j++)
                UNROLLED (v, vectors) {
                    int64_t cell = j * PANEL + v * LANES;
                    Mask match = (Mask)(symbol == load(symbols + cell));
                    Vector ending = (Vector)(match & (Mask)load(shorter + cell));
                    if (level == levels) {
                        total[v] += ending;
                        continue;
                    }
                    double *B = shorter + stride + PANEL + cell;
                    along[v] = fused(decay, along[v], ending);
                    store(B, fused(decay, load(B), along[v]));
                }
        }
    UNROLLED (v, vectors) store(out + first + v * LANES, total[v]);
}

TARGET static void subsequence_row(const refsvm_kernel *kernel, const Pack *pack,
                                   const int32_t *source, int64_t length, double *out) {
    int64_t first = 0;
    for (; first + PANEL <= pack->padded; first += PANEL)
        subsequence_tile(kernel, pack, source, length, first, TILE_VECTORS, out);
    for (; first < pack->padded; first += LANES)
        subsequence_tile(kernel, pack, source, length, first, 1, out);
}

TARGET static void subsequence_strip(const refsvm_kernel *kernel, const Pack *pack,
                                     const int32_t *sources, int count, double *const *out) {
    const Rows *rows = &kernel->rows;
    for (int s = 0; s < count; s++) {
        const int64_t *span = rows->starts + sources[s];
        if (span[1] > span[0])
            subsequence_row(kernel, pack, rows->symbols + span[0], span[1] - span[0], out[s]);
        else memset(out[s], 0, sizeof(double) * (size_t)pack->padded);
        for (int64_t t = 0; t < pack->count; t++) out[s][t] *= rows->own[sources[s]] * pack->own[t];
    }
}
