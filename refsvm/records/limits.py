"""The stated limits of size. Past one, refsvm refuses before it allocates."""

from refsvm.records.errors import InputError

MAX_ROWS = 100_000_000
MAX_FEATURES = 2**31 - 2  # sparse data pays for its non-zeros only
MAX_CLASSES = 1_000
MAX_STRING_LENGTH = 10_000_000
MAX_SUBSEQUENCE_STRING_LENGTH = 10_000  # one entry costs the product of two lengths
MAX_PATTERN_LENGTH = 100  # of a spectrum's or a subsequence's `length`
MAX_DEGREE = 1_000
MAX_CALLABLE_ROWS = 20_000  # its matrix takes 3.2 GB
MAX_DENSE_VALUES = 250_000_000  # 2 GB: what sparse data or a table may be expanded to
MAX_GRID_CELLS = 100_000
MAX_THREADS = 4_096

MAX_FILE_BYTES = 16 * 10**9
# A packed file may grow to the larger of these two. Public data sets shrink 5 to 30 times.
UNPACKED_ALLOWANCE = 256 * 10**6
MAX_PACKING_RATIO = 100
MAX_COLUMNS = 1_000_000  # of a table
MAX_DESCRIPTION_BYTES = 64 * 10**6  # of a model file's parameters, column names and categories


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{count:,} {what} is past the limit of {limit:,}")
