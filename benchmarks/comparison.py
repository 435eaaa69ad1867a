"""One row of the benchmark: the same input for each library, then the checks on its answer."""

import pickle
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.datasets import file_bytes, sample_of
from benchmarks.optimality import violation
from benchmarks.processes import Job, run_job
from benchmarks.ratios import fastest_peer, ratio
from benchmarks.workloads import TOL

PATIENCE = 1.25  # a peer is stopped at this multiple of the fastest peer's time,
LEAST_LIMIT = 3.0  # but never in fewer seconds than this
TURNS = 7  # close rivals take turns, so that a slow spell of the machine meets both
CLOSE_RATIO = 4
LEAST_ROWS = 300
MOST_CHECKED_ENTRIES = 1.5e9
CHECK_ROUNDING = 1e-8  # the check sums in another order than the solver
ONE_THREAD, TWO_THREADS = "refsvm, one thread", "refsvm"


@dataclass(frozen=True)
class Options:
    data: Path
    threads: int
    share: float = 1.0  # of each workload's rows
    repeat_seconds: float = 1.0
    peers: bool = True
    patient: bool = False


def compare(workload, options):
    with TemporaryDirectory(prefix="refsvm-benchmark-") as name:
        folder = Path(name)
        given, facts = (_files if workload.files else _arrays)(workload, options, folder)
        (folder / "input").write_bytes(pickle.dumps(given, protocol=5))
        results = _run_libraries(workload, options, folder)
    if workload.group == "threads":
        facts["identical"] = _are_identical(results[ONE_THREAD], results[TWO_THREADS])
        if facts["identical"]:  # one check serves both
            del results[ONE_THREAD]["machines"]
    for library, result in results.items():
        result.pop("predicted", None)
        if "machines" in result:
            _check(library, result, given, workload, options)
    setting = ", ".join(
        f"{key} {value:g}" if isinstance(value, float) else f"{key} {value}"
        for key, value in workload.keywords.items()
    )
    return {"name": workload.name, "setting": setting, **facts, "results": results}


def _run_libraries(workload, options, folder):
    def run(library, threads=options.threads, limits=None, cells=None):
        repeat = options.repeat_seconds
        return run_job(Job(workload.name, library, threads, folder, repeat, limits or {}, cells))

    turns = TURNS if options.share == 1 else 1
    if workload.group == "threads":
        runs = {TWO_THREADS: partial(run, "refsvm", 2), ONE_THREAD: partial(run, "refsvm", 1)}
        return _in_turns(runs, {name: once() for name, once in runs.items()}, turns)
    results, limits = {"refsvm": run("refsvm")}, {}
    cells = results["refsvm"].pop("cells", None)
    for peer in (workload.peers + workload.slow_peers * options.patient) * options.peers:
        if peer == "scikit-learn" and "fit" in results.get("LIBSVM", {}).get("stopped", {}):
            continue  # it is the same solver on one thread
        results[peer] = run(peer, limits=limits, cells=cells)
        if not options.patient:
            for phase, seconds in results[peer]["seconds"].items():
                limits[phase] = min(limits.get(phase, np.inf), max(PATIENCE * seconds, LEAST_LIMIT))
    if rivals := close_rivals({"results": results}):
        runs = {library: partial(run, library, cells=cells) for library in ("refsvm", *rivals)}
        results |= _in_turns(runs, results, turns)
    return results


def _in_turns(runs, first_results, turns):
    """The median result of each of `runs`, which have had the first of their turns."""
    rounds = [first_results]
    rounds += [{name: once() for name, once in runs.items()} for _ in range(turns - 1)]
    return {name: _median_of([results[name] for results in rounds]) for name in runs}


def close_rivals(row):
    """The fastest peer of each phase in which refsvm's lead is small."""
    phases = row["results"]["refsvm"]["seconds"]
    close = [phase for phase in phases if (ratio(row, phase) or np.inf) < CLOSE_RATIO]
    return sorted({fastest_peer(row, phase)[1] for phase in close})


def _median_of(results):
    """The first result with the median times of them all, or else one that failed."""
    for result in results:
        if "error" in result:
            return result
    seconds = {
        phase: median(r["seconds"][phase] for r in results) for phase in results[0]["seconds"]
    }
    return results[0] | {"seconds": seconds}


def _check(library, result, split, workload, options):
    machines = result.pop("machines")
    most = np.inf if options.patient else MOST_CHECKED_ENTRIES
    worst, is_sampled = violation(machines, split, workload.keywords, options.threads, most)
    support = np.unique(np.concatenate([rows[coef != 0] for rows, coef in machines]))
    result.update(violation=worst, sampled=is_sampled, support_vectors=len(support))
    if library.startswith("refsvm"):
        result["converged"] = worst <= TOL + CHECK_ROUNDING


def _are_identical(first, second):
    """Bit for bit, in every coefficient and every prediction."""
    if "predicted" not in first or "predicted" not in second:
        return False
    pairs = zip(first["machines"], second["machines"], strict=True)
    return np.array_equal(first["predicted"], second["predicted"]) and all(
        np.array_equal(one[1], other[1]) for one, other in pairs
    )


def _kept(count, options):
    return max(LEAST_ROWS, round(count * options.share))


def _arrays(workload, options, folder):
    split = workload.load(options.data)
    if options.share < 1:
        counts = _kept(len(split.y), options), _kept(len(split.y_test), options)
        split = split.sample(*counts, workload.keywords.get("kernel") == "precomputed")
    return split, {"shape": split.X.shape, "test_rows": len(split.y_test)}


def _files(workload, options, folder):
    """Unpacked copies, since LIBSVM's programs read nothing else."""
    counts = []
    for name in workload.files:
        lines = file_bytes(options.data, name).splitlines(keepends=True)
        kept = sample_of(len(lines), _kept(len(lines), options))
        (folder / name).write_bytes(b"".join(lines[line] for line in kept))
        counts.append(len(kept))
    paths = [folder / name for name in workload.files]
    return paths, {"shape": counts[:1], "test_rows": counts[-1]}
