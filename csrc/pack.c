#include "pack.h"

#include <string.h>

/* Four rows at a time: few streams to read, and no panel is narrower. */
static void pack_dense(Pack *pack, int64_t panel) {
    enum { ROWS = 4 };
    for (int64_t first = 0; first < pack->padded; first += ROWS) {
        const double *x[ROWS];
        double *lanes = pack_lane(pack, panel, first);
        for (int r = 0; r < ROWS; r++)
            x[r] = pack->rows->dense + pack->targets[MIN(first + r, pack->count - 1)] * pack->depth;
        for (int64_t k = 0; k < pack->depth; k++)
            for (int r = 0; r < ROWS; r++) lanes[k * panel + r] = x[r][k];
    }
}

static void pack_strings(Pack *pack, int64_t panel) {
    for (int64_t t = 0; t < pack->padded; t++) {
        const int64_t *span = pack->rows->starts + pack->targets[MIN(t, pack->count - 1)];
        double *lane = pack_lane(pack, panel, t);
        for (int64_t k = 0; k < pack->depth; k++) /* -1 matches no symbol */
            lane[k * panel] = k < span[1] - span[0] ? pack->rows->symbols[span[0] + k] : -1;
    }
}

static void pack_sparse(Pack *pack, const refsvm_kernel *kernel, int64_t panel) {
    const Rows *rows = pack->rows;
    int64_t rare = 0;
    memset(pack->panels, 0, sizeof(double) * (size_t)(round_up(pack->count, panel) * pack->depth));
    for (int64_t t = 0; t < pack->count; t++) {
        int64_t i = pack->targets[t];
        double *lane = pack_lane(pack, panel, t);
        for (int64_t e = rows->starts[i]; e < rows->rare_starts[i]; e++)
            lane[rows->entries[e].id * panel] = rows->entries[e].value;
        rare += rows->starts[i + 1] - rows->rare_starts[i];
    }

    if (!pack->lists) pack->lists = arena_take_zeros(&pack->arena, kernel->features, sizeof(List));
    while (pack->n_listed) pack->lists[pack->listed[--pack->n_listed]] = (List){0};
    pack->postings = scratch_reserve(&pack->posting_space, &pack->arena, rare, sizeof(Entry));
    pack->listed = scratch_reserve(&pack->listed_space, &pack->arena, rare + 1, sizeof(int32_t));
    if (pack->arena.failed) return;

    /* A counting sort by feature: count, turn counts into list ends, then fill backwards. */
    int64_t n_listed = 0, end = 0;
    for (int64_t t = 0; t < pack->count; t++)
        for (int64_t i = pack->targets[t], e = rows->rare_starts[i]; e < rows->starts[i + 1]; e++) {
            pack->listed[n_listed] = rows->entries[e].id;
            n_listed += pack->lists[rows->entries[e].id].count++ == 0;
        }
    for (int64_t l = 0; l < n_listed; l++) {
        List *list = &pack->lists[pack->listed[l]];
        list->first = end += list->count;
    }
    for (int64_t t = 0; t < pack->count; t++)
        for (int64_t i = pack->targets[t], e = rows->rare_starts[i]; e < rows->starts[i + 1]; e++) {
            Entry entry = rows->entries[e];
            pack->postings[--pack->lists[entry.id].first] = (Entry){(int32_t)t, entry.value};
        }
    pack->n_listed = n_listed;
}

bool pack_targets(Pack *pack, const refsvm_kernel *kernel, const Rows *rows, const int32_t *targets,
                  int64_t count) {
    int64_t panel = kernel->simd->panel;
    bool strings = kernel->formula.input == SUBSEQUENCES;
    pack->rows = rows;
    pack->targets = targets;
    pack->count = count;
    pack->padded = round_up(count, kernel->simd->lanes);
    pack->depth = kernel->depth;
    if (kernel->formula.input == MATRIX) return true;
    if (strings) {
        for (int64_t t = 0; t < count; t++)
            pack->depth = MAX(pack->depth, rows->starts[targets[t] + 1] - rows->starts[targets[t]]);
        pack->table =
            scratch_reserve(&pack->table_space, &pack->arena,
                            kernel->spec.length * (pack->depth + 1) * panel, sizeof(double));
    }
    pack->panels = scratch_reserve(&pack->panel_space, &pack->arena,
                                   round_up(count, panel) * pack->depth, sizeof(double));
    pack->own = scratch_reserve(&pack->own_space, &pack->arena, pack->padded, sizeof(double));
    if (!pack->arena.failed) {
        const double *own = sums_distance(kernel) ? rows->unseen : rows->own;
        for (int64_t t = 0; t < pack->padded; t++) pack->own[t] = t < count ? own[targets[t]] : 0;
        if (strings) pack_strings(pack, panel);
        else if (rows->entries) pack_sparse(pack, kernel, panel);
        else pack_dense(pack, panel);
    }
    if (!pack->arena.failed) return true;
    team_fail(pack->team, REFSVM_NO_MEMORY);
    pack->targets = NULL;
    return false;
}
