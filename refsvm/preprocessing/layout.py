"""Line new rows up with the columns that a model was trained on."""

import numpy as np

from refsvm.preprocessing.columns import Numeric, from_unsorted
from refsvm.records.errors import InputError
from refsvm.records.rows import SparseRows
from refsvm.records.steps import Layout


def align(layout: Layout, rows: Numeric) -> Numeric:
    """Columns that training never saw come out past the layout's width."""
    if isinstance(rows, SparseRows) and rows.first_index is not None:
        return _align_indices(layout, rows, rows.first_index)
    check_width(layout, rows.shape)
    return rows


def check_width(layout: Layout, shape: tuple[int, ...]) -> None:
    count, width = shape
    if width == layout.width or (not layout.exact and width > layout.width):
        return
    expected = f"{(count, layout.width)}{'' if layout.exact else ' or wider'}"
    if layout.is_kernel:
        raise InputError(
            f"a precomputed kernel needs a column for each training row: the expected shape "
            f"(n, n_train) is {expected}, but X has shape {shape}"
        )
    raise InputError(
        f"X has {width} features, but the model was trained on {layout.width}: "
        f"the expected shape is {expected}, not {shape}"
    )


def _align_indices(layout: Layout, rows: SparseRows, first_index: int) -> SparseRows:
    """An array's first column is index 1, as in a LIBSVM model file written from it."""
    shift = first_index - (1 if layout.first_index is None else layout.first_index)
    width = max(layout.width, rows.width + shift)
    if shift == 0 and width == rows.width:
        return rows
    columns = rows.columns + np.int32(shift) if shift else rows.columns
    if shift >= 0 or columns.min(initial=0) == 0:
        return SparseRows(rows.values, columns, rows.starts, width)
    if layout.first_index is None:
        raise InputError(
            "these rows use index 0, but the model was not trained on a LIBSVM file, and its "
            "first column is index 1; number the features from 1, or pass an array"
        )
    columns = np.where(columns < 0, width, columns)  # the unseen index 0 goes last
    return from_unsorted(rows.entry_rows, columns, rows.values, (len(rows), width + 1))
