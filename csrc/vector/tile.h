/* Kernel values of a strip of sources against a pack. The sums stay in registers. */

INLINE void dense_tile(Term term, const double *const *x, int sources, const double *panel,
                       int vectors, int64_t depth, double *const *out, int64_t first) {
    Vector sum[STRIP][TILE_VECTORS], z[TILE_VECTORS];
    UNROLLED (s, sources)
        UNROLLED (v, vectors) sum[s][v] = splat(0);
    for (int64_t k = 0; k < depth; k++) {
        UNROLLED (v, vectors) z[v] = load(panel + k * PANEL + v * LANES);
        UNROLLED (s, sources)
            UNROLLED (v, vectors) sum[s][v] = add_term(term, splat(x[s][k]), z[v], sum[s][v]);
    }
    UNROLLED (s, sources) {
        double *row = out[s] + first;
        UNROLLED (v, vectors) store(row + v * LANES, sum[s][v]);
    }
}

INLINE void dense_sums(Term term, const Rows *rows, const Pack *pack, const int32_t *sources,
                       int count, double *const *out) {
    const double *x[STRIP];
    double *to[STRIP];
    int64_t depth = pack->depth, padded = pack->padded;
    for (int s = 0; s < STRIP; s++) { /* a short strip repeats its last source */
        x[s] = rows->dense + sources[MIN(s, count - 1)] * depth;
        to[s] = out[MIN(s, count - 1)];
    }
    for (int64_t first = 0; first < padded;) {
        const double *panel = pack_lane(pack, PANEL, first);
        int vectors = padded - first >= PANEL ? TILE_VECTORS : padded - first >= 2 * LANES ? 2 : 1;
        if (vectors == 1) dense_tile(term, x, STRIP, panel, 1, depth, to, first);
        else if (vectors < TILE_VECTORS) dense_tile(term, x, STRIP, panel, 2, depth, to, first);
        else if (count == 1) dense_tile(term, x, 1, panel, TILE_VECTORS, depth, to, first);
        else dense_tile(term, x, STRIP, panel, TILE_VECTORS, depth, to, first);
        first += vectors * LANES;
    }
}

INLINE void sparse_tile(Term term, const Entry *entry, const Entry *end, const double *panels,
                        int vectors, int64_t depth, double *out) {
    Vector sum[2 * TILE_VECTORS];
    UNROLLED (v, vectors) sum[v] = splat(0);
    for (; entry < end; entry++)
        UNROLLED (v, vectors) {
            const double *z =
                panels + (v / TILE_VECTORS * depth + entry->id) * PANEL + v % TILE_VECTORS * LANES;
            sum[v] = add_term(term, splat(entry->value), load(z), sum[v]);
        }
    UNROLLED (v, vectors) store(out + v * LANES, sum[v]);
}

/* The sources take turns on a stretch of the pack, while it is in the first cache. */
INLINE void common_sums(Term term, const Rows *rows, const Pack *pack, const int32_t *sources,
                        int count, double *const *out) {
    enum { STRETCH = 128 };
    int64_t depth = pack->depth;
    for (int64_t begin = 0; begin < pack->padded; begin += STRETCH)
        for (int s = 0; s < count; s++) {
            const Entry *first = rows->entries + rows->starts[sources[s]];
            const Entry *last = rows->entries + rows->rare_starts[sources[s]];
            int64_t t = begin, end = MIN(begin + STRETCH, pack->padded);
            for (; t + 2 * PANEL <= end; t += 2 * PANEL)
                sparse_tile(term, first, last, pack->panels + t * depth, 2 * TILE_VECTORS, depth,
                            out[s] + t);
            for (; t + PANEL <= end; t += PANEL)
                sparse_tile(term, first, last, pack->panels + t * depth, TILE_VECTORS, depth,
                            out[s] + t);
            for (; t < end; t += LANES)
                sparse_tile(term, first, last, pack_lane(pack, PANEL, t), 1, depth, out[s] + t);
        }
}

INLINE void add_rare(Term term, const Rows *rows, const Pack *pack, int64_t source, double *out) {
    const Entry *rare = rows->entries + rows->rare_starts[source];
    for (const Entry *end = rows->entries + rows->starts[source + 1]; rare < end; rare++) {
        /* Each list ends in a mispredicted branch; what follows must not wait for memory too. */
        if (end - rare > 2) __builtin_prefetch(pack->postings + pack->lists[rare[2].id].first);
        if (end - rare > 6) __builtin_prefetch(pack->lists + rare[6].id);
        List list = pack->lists[rare->id];
        const Entry *z = pack->postings + list.first;
        double x = rare->value;
        for (const Entry *last = z + list.count; z < last; z++)
            out[z->id] += term == PRODUCT ? x * z->value
                                          : add_term(term, splat(x), splat(z->value), splat(0))[0];
    }
}

INLINE void sums(Term term, const Rows *rows, const Pack *pack, const int32_t *sources, int count,
                 double *const *out) {
    if (rows->entries) common_sums(term, rows, pack, sources, count, out);
    else dense_sums(term, rows, pack, sources, count, out);
    for (int s = 0; rows->entries && s < count; s++) add_rare(term, rows, pack, sources[s], out[s]);
}

/* Long sparse rows: the distance of a near pair is summed again, term by term. */
TARGET static void finish_exactly(const refsvm_kernel *kernel, const Pack *pack, int64_t source,
                                  double *out) {
    static const double NO_OWN[PANEL];
    for (int64_t t = 0; t < pack->count; t++) {
        double own = kernel->rows.own[source] + pack->own[t];
        out[t] = own - 2 * out[t];
        if (!(out[t] > own / 16))
            out[t] = exact_distance(kernel, source, pack->rows, pack->targets[t]);
    }
    for (double *part = out; part < out + pack->padded; part += PANEL)
        finish_rows(kernel, &part, 1, NULL, NO_OWN, MIN(PANEL, out + pack->padded - part));
}

TARGET static void strip(const refsvm_kernel *kernel, const Pack *pack, const int32_t *sources,
                         int count, double *const *out) {
    const Rows *rows = &kernel->rows;
    Term term = kernel->formula.term;
    if (kernel->formula.input == SUBSEQUENCES) {
        subsequence_strip(kernel, pack, sources, count, out);
        return;
    }
    if (kernel->formula.input == MATRIX) {
        for (int64_t t = 0; t < pack->count; t++)
            for (int s = 0; s < count; s++)
                out[s][t] = pack->rows->dense[pack->targets[t] * pack->rows->width + sources[s]];
        return;
    }
    switch (term) { /* each case is compiled with its term as a constant */
    case PRODUCT: sums(PRODUCT, rows, pack, sources, count, out); break;
    case SQUARED_DIFFERENCE: dense_sums(SQUARED_DIFFERENCE, rows, pack, sources, count, out); break;
    case CHI2_DIFFERENCE: dense_sums(CHI2_DIFFERENCE, rows, pack, sources, count, out); break;
    case HARMONIC_MEAN: sums(HARMONIC_MEAN, rows, pack, sources, count, out); break;
    case MINIMUM: sums(MINIMUM, rows, pack, sources, count, out); break;
    }
    double own[STRIP];
    for (int s = 0; s < count; s++) {
        own[s] = rows->own[sources[s]];
        if (kernel->cancels) finish_exactly(kernel, pack, sources[s], out[s]);
    }
    if (!kernel->cancels)
        finish_rows(kernel, out, count, sums_distance(kernel) ? NULL : own, pack->own,
                    pack->padded);
}
