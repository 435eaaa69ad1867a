/* One instruction set's table. The file that includes this defines LANES, TILE_VECTORS (in a
 * panel), TARGET, the table's name and three operations that C has no operator for. */
#include "vector.h"

#include "algebra.h"
#include "bins.h"
#include "formulas.h"
#include "steps.h"
#include "subsequence.h"

#include "tile.h"

const Simd SIMD_TABLE = {SIMD_NAME,      LANES,         PANEL,         strip,    finish_diagonal,
                         select_partner, step_and_scan, find_bins,     combine,  spread,
                         rotate,         dot,           count_nonzero, are_below};
