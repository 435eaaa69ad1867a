/* Which variables to work on next: the free ones, and the bounded ones that most want to move.
 * This is serial work on every variable, so it counts them in bins and sorts nothing. */
#include <string.h>

#include "solver.h"

enum { LEFT, TAKEN, CLOSE, SPLIT };
enum { CLOSE_QUOTAS = 2 }; /* the first so many are close to being taken */

typedef struct {
    int32_t counts[RANKINGS * BINS];
    uint8_t verdicts[RANKINGS * BINS];
    double share[RANKINGS], credit[RANKINGS]; /* a split bin gives an even spread */
} Rankings;

/* Take the first `quota` variables of a ranking. Returns how many violators are left out. */
static int64_t set_quota(Rankings *rankings, int ranking, int64_t quota) {
    const int32_t *counts = rankings->counts + ranking * BINS;
    uint8_t *verdicts = rankings->verdicts + ranking * BINS;
    int64_t taken = 0, violators = 0, cut = 0;
    for (int bin = 0; bin < NO_URGE_BIN; bin++) violators += counts[bin];
    for (; cut < LAST_BIN - 1 && taken + counts[cut] <= quota; cut++) taken += counts[cut];
    memset(verdicts, TAKEN, (size_t)cut);
    for (int64_t bin = cut, close = taken; bin < LAST_BIN && close < CLOSE_QUOTAS * quota;
         close += counts[bin++])
        verdicts[bin] = CLOSE;
    verdicts[cut] = SPLIT;
    rankings->share[ranking] = (double)(quota - taken) / MAX(1, counts[cut]);
    return MAX(0, violators - quota);
}

static inline int admits(Rankings *rankings, int32_t key) {
    if (__builtin_expect(rankings->verdicts[key] != SPLIT, true))
        return rankings->verdicts[key] == TAKEN;
    double *credit = &rankings->credit[key / BINS];
    *credit += rankings->share[key / BINS];
    bool admitted = *credit >= 1;
    *credit -= admitted;
    return admitted;
}

/* Copy the variables listed in inner->origin. */
static void fill_inner(Solver *solver, Subset *subset, int64_t count) {
    Subset *inner = subset->inner;
    for (int64_t i = 0; i < count; i++) {
        int64_t v = inner->origin[i];
        inner->rows[i] = subset->rows[v];
        inner->group[i] = subset->group[v];
        inner->beta[i] = subset->beta[v];
        inner->g[i] = subset->g[v];
        inner->lower[i] = subset->lower[v];
        inner->upper[i] = subset->upper[v];
    }
    inner->floor = subset->floor;
    subset_seal(solver, inner, count);
}

bool choose_inner(Solver *solver, Subset *subset, int64_t most_violators, int64_t most_free) {
    /* Beyond the quotas come the worst pair, and what rounding admits from split bins. */
    int64_t total = subset->count, most = MIN(total, most_violators + most_free + 2 + RANKINGS);
    if (!subset->inner || subset->inner->capacity < most)
        subset->inner = subset_create(solver, MIN(2 * most, subset->capacity));
    if (!subset->inner) return false;
    Extremes worst = subset->extremes[subset->worst_group];
    int64_t count = 0, left_out = 0, at_lowest = 0;
    while (subset->g[at_lowest] + subset->fall[subset->worst_group][at_lowest] != worst.lowest)
        at_lowest++;

    /* When there are too many free variables, take those near the worst violator. Near rows have
     * nearly the same kernel row; only solving them together removes the errors that SMO is slow
     * on. */
    bool all_free_fit = subset->n_free <= most_free;
    int64_t centre = solver->iterations % 2 ? at_lowest : worst.at_highest;
    if (!all_free_fit)
        engine_block(&solver->engine, (RowList){subset->rows + centre, 1},
                     (RowList){subset->rows, total}, false, &subset->changes);
    if (!engine_is_running(&solver->engine)) return false;
    int32_t *urge = solver->keys, *nearness = solver->keys + subset->padded;
    for (int group = 0; group < solver->groups; group++)
        solver->simd->find_bins(subset, group, all_free_fit ? NULL : subset->changes, centre, urge,
                                nearness);

    Rankings rankings = {0};
    for (int64_t v = 0; v < total; v++) rankings.counts[urge[v]]++;
    for (int64_t v = 0; v < total && !all_free_fit; v++) rankings.counts[nearness[v]]++;
    set_quota(&rankings, NEARNESS, most_free);
    for (int side = 0; side < 2 * solver->groups; side++)
        left_out += set_quota(&rankings, FIRST_SIDE + side, most_violators / (2 * solver->groups));

    int32_t *origin = subset->inner->origin;
    uint8_t *is_close = subset->is_close;
    for (int64_t v = 0; v < total; v++) {
        origin[count] = (int32_t)v;
        is_close[v] = rankings.verdicts[urge[v]] != LEFT;
        count += admits(&rankings, urge[v]) | admits(&rankings, nearness[v]) |
                 (v == worst.at_highest) | (v == at_lowest);
    }
    fill_inner(solver, subset, count);
    return left_out == 0 && all_free_fit;
}
