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
    const int32_t *targets;
    int64_t count, padded; /* padded: one vector, or whole panels */
    int64_t depth;
    double *panels; /* [padded / panel][depth][panel] */
    double *own;    /* [padded] */

    List *lists;     /* for each rare feature, its place in `postings` */
    Entry *postings; /* the targets that have it: id is the place in the pack */
    int32_t *listed; /* the rare features that have a list */
    int64_t n_listed;

    double *table; /* the subsequence kernel's dynamic programme */
    Arena arena;
    Scratch panel_space, own_space, posting_space, listed_space, table_space;
};

int64_t pack_padding(const refsvm_kernel *kernel, int64_t count);

/* False if memory ran out, which it reports to the team. */
bool pack_targets(Pack *pack, const refsvm_kernel *kernel, const Rows *rows, const int32_t *targets,
                  int64_t count);

#endif
