"""Find the unscaled columns that would drown out the others."""

import numpy as np

from refsvm.preprocessing.columns import column_ranges, within_unit_range
from refsvm.preprocessing.descriptions import feature_titles
from refsvm.records.arrays import Floats
from refsvm.records.rows import Rows
from refsvm.records.steps import Step

SAMPLE_ROWS = 1024  # evenly spaced; orders of magnitude show in so many
UNEVEN_RATIO = 100


def uneven_columns(steps: tuple[Step, ...], rows: Rows, weights: Floats) -> list[str]:
    """The columns whose range is orders of magnitude above that of others, the widest first.

    Columns are counted from 1, or go by their name or their index in a LIBSVM file.
    """
    if isinstance(rows, list):
        return []
    used = np.flatnonzero(weights)
    if len(used) < len(rows) or len(used) > SAMPLE_ROWS:
        rows = rows[used[:: -(-len(used) // SAMPLE_ROWS)]]
    if within_unit_range(rows):
        return []
    ranges = column_ranges(rows)
    reach = ranges.high / 2 - ranges.low / 2
    varying = np.sort(reach[reach > 1e-12 * ranges.size])
    if len(varying) < 2:
        return []
    # The lower quartile, so that a few nearly constant columns raise no alarm.
    narrow = varying[(len(varying) - 1) // 4]
    wide = np.flatnonzero((reach / UNEVEN_RATIO >= narrow) & (reach > 1))
    return feature_titles(steps[0], ranges.columns[wide[np.argsort(-reach[wide], kind="stable")]])
