/* Which variables to work on next. */
#include <math.h>
#include <string.h>

#include "solver.h"

enum { BINS = 512, RISING = 0, FALLING = 1, FREE = 2, KINDS = 3 };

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

static bool make_room(Solver *solver, Subset *subset) {
    if (!subset->inner)
        subset->inner = subset_create(solver, MAX(subset->capacity * 2 / 3, MIN(subset->capacity, LARGEST_BLOCK)));
    return subset->inner;
}

/* Shrinking: keep the variables that form a violating pair with some other, or nearly do. */
bool choose_unsettled(Solver *solver, Subset *subset) {
    if (!make_room(solver, subset)) return false;
    int64_t count = 0, most = (int64_t)(subset->count * knob("KEEP", 0.5));
    double slack = subset->violation * knob("SLACK", 0);
    for (int64_t v = 0; v < subset->count && count < most; v++) {
        int group = subset->group[v];
        Extremes extremes = subset->extremes[group];
        subset->inner->origin[count] = (int32_t)v;
        count += (subset->g[v] + subset->rise[group][v] >= extremes.lowest - slack) |
                 (subset->g[v] + subset->fall[group][v] <= extremes.highest + slack);
    }
    if (count >= most) return false;
    fill_inner(solver, subset, count);
    return true;
}

/* Takes the `quota` variables of the highest bins, and an even spread of the bin that is split. */
typedef struct {
    int32_t counts[BINS];
    int cut;
    double share, credit;
} Ranking;

static int64_t set_quota(Ranking *ranking, int64_t quota) {
    int64_t taken = 0;
    for (ranking->cut = BINS - 1; ranking->cut > 0; ranking->cut--) {
        if (taken + ranking->counts[ranking->cut] > quota) {
            ranking->share = (double)(quota - taken) / ranking->counts[ranking->cut];
            return quota;
        }
        taken += ranking->counts[ranking->cut];
    }
    return taken;
}

static bool admits(Ranking *ranking, int bin) {
    if (bin != ranking->cut) return bin > ranking->cut;
    ranking->credit += ranking->share;
    bool admitted = ranking->credit >= 1;
    ranking->credit -= admitted;
    return admitted;
}

/* A block: the free variables, and on each side the bounded ones that most want to move. */
bool choose_block(Solver *solver, Subset *subset, int64_t round) {
    if (!make_room(solver, subset)) return false;
    Ranking rankings[2 * KINDS];
    memset(rankings, 0, sizeof rankings);
    int32_t *ranks = solver->target_rows; /* ranking * BINS + bin */
    double per_unit = 1 / subset->violation;
    for (int64_t v = 0; v < subset->count; v++) {
        int group = subset->group[v];
        double up = subset->g[v] + subset->rise[group][v] - subset->extremes[group].lowest;
        double down = subset->extremes[group].highest - subset->g[v] - subset->fall[group][v];
        int kind = is_free(subset, v) * FREE + (subset->beta[v] >= subset->upper[v]) * FALLING;
        /* Its worst violation, from -1 to 1 times that of the subset. Bin 0 is never taken. */
        double score = (MAX(up, down) * per_unit + 1) * (BINS / 2);
        int bin = (int)MIN(BINS - 1, score > 0 ? score : 0);
        ranks[v] = (group * KINDS + kind) * BINS + bin;
        rankings[group * KINDS + kind].counts[bin] += bin > 0;
    }
    bool dear = is_dear(solver->engine.kernel);
    int64_t side = (int64_t)(dear ? knob("DSIDE", 64) : knob("SIDE", 128));
    int64_t most_free = (int64_t)knob("FREE", 512);
    if (round > knob("GROW", 1e9)) most_free = LARGEST_BLOCK - 2 * side - 16;
    for (int r = 0; r < solver->groups * KINDS; r++)
        set_quota(&rankings[r], (r % KINDS == FREE ? most_free : side) / solver->groups);

    /* The worst pair must be in, whatever else shares its bins. */
    Extremes worst = subset->extremes[subset->worst_group];
    int64_t count = 0, at_lowest = 0;
    while (subset->g[at_lowest] + subset->fall[subset->worst_group][at_lowest] != worst.lowest) at_lowest++;
    for (int64_t v = 0; v < subset->count; v++) {
        subset->inner->origin[count] = (int32_t)v;
        count += admits(&rankings[ranks[v] / BINS], ranks[v] % BINS) | (v == worst.at_highest) | (v == at_lowest);
    }
    fill_inner(solver, subset, count);
    return true;
}
