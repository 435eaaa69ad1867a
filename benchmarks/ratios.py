"""Read the figures out of a row of results."""


def fastest_peer(row, phase):
    """(seconds, name) of the quickest peer that finished the phase, or None."""
    times = [
        (result["seconds"][phase], library)
        for library, result in row["results"].items()
        if not library.startswith("refsvm") and phase in result["seconds"]
    ]
    return min(times, default=None)


def counts(result):
    """An answer of refsvm's counts only if it ran to the end and is converged."""
    return "error" not in result and result.get("converged", True)


def ratio(row, phase, peer=None):
    """How many times faster refsvm is than `peer`, or than the fastest; None if that is unknown."""
    ours = row["results"]["refsvm"]
    if peer is None:
        peer = (fastest_peer(row, phase) or (None, None))[1]
    theirs = row["results"].get(peer, {"seconds": {}})["seconds"].get(phase)
    return theirs / ours["seconds"][phase] if theirs and counts(ours) else None


def serial_share(speed_up):
    """Amdahl's law for two threads: 1 / speed-up = s + (1 - s) / 2."""
    return 2 / speed_up - 1


def format_seconds(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def format_time(result, phase):
    if phase in result.get("seconds", {}):
        return format_seconds(result["seconds"][phase])
    if phase in result.get("stopped", {}):
        return "> " + format_seconds(result["stopped"][phase])
    return "failed" if "error" in result else "-"
