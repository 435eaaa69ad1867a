"""Apply a range file with the arithmetic of `svm-scale`, so that the digits come out the same."""

import numpy as np

from refsvm.io.libsvm_data import first_index
from refsvm.io.range_files import Ranges
from refsvm.records.arrays import Floats, Integers
from refsvm.records.errors import InputError
from refsvm.records.rows import SparseRows


def scale_rows(rows: SparseRows, ranges: Ranges) -> SparseRows:
    """Features without a range are dropped, and absent ones appear where zero has moved."""
    usable = np.flatnonzero(ranges.minimum < ranges.maximum)
    moved = usable[scale_values(np.zeros(len(usable)), usable, ranges) != 0]
    indices = rows.columns.astype(np.int64) + first_index(rows)
    kept = np.isin(indices, ranges.indices[usable])
    # Number the cells row by row. Where a cell comes twice, unique keeps the first: the stored one.
    count = max(len(ranges.indices), 1)
    stored = rows.entry_rows[kept] * count + np.searchsorted(ranges.indices, indices[kept])
    zeros = (np.arange(len(rows))[:, None] * count + moved).reshape(-1)
    cells, sources = np.unique(np.concatenate((stored, zeros)), return_index=True)
    values = np.concatenate((rows.values[kept], np.zeros(len(zeros))))[sources]
    values = scale_values(values, cells % count, ranges)
    cells, values = cells[values != 0], values[values != 0]
    starts = np.searchsorted(cells, np.arange(len(rows) + 1) * count)
    columns = ranges.indices[cells % count]
    return SparseRows(values, columns, starts, int(columns.max(initial=0)) + 1, first_index=0)


def scale_values(values: Floats, places: Integers, ranges: Ranges) -> Floats:
    lower, upper = ranges.lower, ranges.upper
    minimum, maximum = ranges.minimum[places], ranges.maximum[places]
    with np.errstate(all="ignore"):
        between = lower + (upper - lower) * (values - minimum) / (maximum - minimum)
    scaled = np.where(values == minimum, lower, np.where(values == maximum, upper, between))
    if not np.isfinite(scaled).all():
        bad = np.isfinite(scaled).argmin()
        raise InputError(
            f"cannot scale {values[bad]:g} from the range {minimum[bad]:g} to {maximum[bad]:g}"
        )
    return scaled
