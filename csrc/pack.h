/* A few hundred target rows, transposed so that each lane of a vector holds one of them.
 * Source rows stream past a pack, and each gives a row of kernel values. */
#ifndef PACK_H
#define PACK_H

#include "kernel.h"

typedef struct {
    int64_t first;
    int32_t count;
} List;

struct Pack {
    Team *team;
    const Rows *rows;
    const int32_t *targets; /* NULL until they are packed */
    int64_t count, padded;  /* padded to whole vectors */
    int64_t depth;
    double *panels; /* [panels][depth][panel] */
    double *own;    /* [padded] */

    List *lists;     /* for each rare feature, its place in `postings` */
    Entry *postings; /* the targets that have it: id is the place in the pack */
    int32_t *listed; /* the rare features that have a list */
    int64_t n_listed;

    double *table; /* the subsequence kernel's dynamic programme */
    Arena arena;
    Scratch panel_space, own_space, posting_space, listed_space, table_space;
};

/* Target t's first feature; the next ones follow at steps of `panel`, a power of two. */
static inline double *pack_lane(const Pack *pack, int64_t panel, int64_t t) {
    int64_t lane = t & (panel - 1);
    return pack->panels + (t - lane) * pack->depth + lane;
}

/* False if memory ran out, which it reports to the team. */
bool pack_targets(Pack *pack, const refsvm_kernel *kernel, const Rows *rows, const int32_t *targets,
                  int64_t count);

#endif
