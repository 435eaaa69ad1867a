"""How much memory a call takes."""

import tracemalloc


def peak_bytes(function, *arguments, **keywords):
    """The most that Python and NumPy hold at once beyond what they held before."""
    tracemalloc.start()
    try:
        function(*arguments, **keywords)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
