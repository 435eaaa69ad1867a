/* Which variables to work on next: the free ones, and the bounded ones that most want to move. */
#include <math.h>
#include <string.h>

#include "solver.h"

enum { BINS = 768, BINS_IN_AN_OCTAVE_LOG2 = 5 };

/* Takes the `quota` variables of the first bins, and an even spread of the bin that is split. */
typedef struct {
    int32_t counts[BINS + 1]; /* the last is for those that do not compete */
    int cut;
    double share, credit;
} Ranking;

/* On a log scale, read from the bits: how far a variable is from being the worst violator, where
 * a distance of 1 is that to no violation at all. */
static int bin_of(double distance) {
    union {
        double real;
        int64_t bits;
    } x = {1 + 16 * distance}, one = {1};
    int64_t bin = (x.bits - one.bits) >> (52 - BINS_IN_AN_OCTAVE_LOG2);
    return (int)MAX(0, MIN(BINS - 1, bin));
}

/* Returns how many violators are left out. */
static int64_t set_quota(Ranking *ranking, int64_t quota) {
    int64_t taken = 0, violators = 0;
    for (int bin = 0; bin < bin_of(1); bin++) violators += ranking->counts[bin];
    for (ranking->cut = 0; ranking->cut < BINS - 1; ranking->cut++) {
        if (taken + ranking->counts[ranking->cut] > quota) break;
        taken += ranking->counts[ranking->cut];
    }
    ranking->share = (double)(quota - taken) / MAX(1, ranking->counts[ranking->cut]);
    return MAX(0, violators - quota);
}

static inline int admits(Ranking *ranking, int bin) {
    if (__builtin_expect(bin != ranking->cut, true)) return bin < ranking->cut;
    ranking->credit += ranking->share;
    bool admitted = ranking->credit >= 1;
    ranking->credit -= admitted;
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

/* When there are too many free variables, take those near the worst violator. Near rows have nearly
 * the same kernel row; only solving them together removes the errors that SMO is slow on. */
static void rank_by_nearness(Solver *solver, const Subset *subset, int64_t centre, Ranking *ranking,
                             Rank *ranks) {
    const double *diagonal = solver->engine.kernel->diagonal, *K = solver->changes;
    engine_block(&solver->engine, (RowList){subset->rows + centre, 1},
                 (RowList){subset->rows, subset->count}, false, &solver->changes);
    if (!engine_is_running(&solver->engine)) return;
    for (int64_t v = 0; v < subset->count; v++) {
        double distance = diagonal[subset->rows[centre]] + diagonal[subset->rows[v]] - 2 * K[v];
        int bin = bin_of(fabs(distance / K[v]));
        ranks[v].nearness = (int16_t)(BINS + is_free(subset, v) * (bin - BINS));
        ranking->counts[ranks[v].nearness]++;
    }
}

bool choose_inner(Solver *solver, Subset *subset, int64_t most_violators, int64_t most_free) {
    int64_t most = MIN(subset->count, most_violators + most_free + 2);
    if (!subset->inner || subset->inner->capacity < most)
        subset->inner = subset_create(solver, MIN(2 * most, subset->capacity));
    if (!subset->inner) return false;
    Ranking sides[4], near;
    memset(sides, 0, sizeof *sides * 2 * (size_t)solver->groups);
    memset(&near, 0, sizeof near);
    Rank *ranks = solver->ranks;
    bool all_free_fit = subset->n_free <= most_free;
    double per_unit = 1 / subset->violation;
    for (int64_t v = 0; v < subset->count; v++) {
        double up, down;
        subset_urges(subset, v, &up, &down);
        bool is_in = all_free_fit & is_free(subset, v);
        int bin = bin_of(fabs(1 - MAX(up, down) * per_unit)),
            side = 2 * subset->group[v] + (down > up);
        bin += is_in * (BINS - bin);
        ranks[v] = (Rank){(int16_t)bin, (int16_t)(BINS - is_in * (BINS + 1)), (uint8_t)side};
        sides[side].counts[bin]++;
    }
    int64_t left_out = 0;
    for (int side = 0; side < 2 * solver->groups; side++)
        left_out += set_quota(&sides[side], most_violators / (2 * solver->groups));

    /* The worst pair must be in, whatever else shares its bins. */
    Extremes worst = subset->extremes[subset->worst_group];
    int64_t count = 0, at_lowest = 0;
    while (subset->g[at_lowest] + subset->fall[subset->worst_group][at_lowest] != worst.lowest)
        at_lowest++;
    if (!all_free_fit) {
        rank_by_nearness(solver, subset, solver->iterations % 2 ? at_lowest : worst.at_highest,
                         &near, ranks);
        set_quota(&near, most_free);
    }
    for (int64_t v = 0; v < subset->count && count < most; v++) {
        subset->inner->origin[count] = (int32_t)v;
        count += admits(&sides[ranks[v].side], ranks[v].violation) |
                 admits(&near, ranks[v].nearness) | (v == worst.at_highest) | (v == at_lowest);
    }
    fill_inner(solver, subset, count);
    return left_out == 0 && all_free_fit;
}
