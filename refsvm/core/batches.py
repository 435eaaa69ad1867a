"""Small class pairs are handled many at a time: Python's work for one outweighs its solve."""

from collections.abc import Sequence

TASK_ROWS = 2_000  # solved in one call; with fewer, threads cost more than they save
GROUP_ROWS = 8_000  # calibrated together


def batches(sizes: Sequence[int], most: int) -> list[slice]:
    """Runs of items whose sizes add up to `most` or less, or else of one item."""
    runs, first, total = [], 0, 0
    for index, size in enumerate(sizes):
        total += size
        if total > most and index > first:
            runs.append(slice(first, index))
            first, total = index, size
    return [*runs, slice(first, len(sizes))]
