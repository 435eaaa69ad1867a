"""The benchmark's command line."""

import argparse
import json
import os
import platform
import re
import sys
import time
from importlib import metadata
from pathlib import Path

from benchmarks.comparison import ONE_THREAD, Options, compare
from benchmarks.ratios import counts, format_time, ratio
from benchmarks.workloads import WORKLOADS

PACKAGES = ("libsvm-official", "scikit-learn", "scikit-learn-intelex", "numpy")
QUICK_SHARE = 0.1


def parse_arguments(words):
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description="Time refsvm and its peers on Linux, each in its own process. "
        "`python -m benchmarks.report` turns the result into tables and a chart.",
        epilog="workloads: " + ", ".join(WORKLOADS),
    )
    add = parser.add_argument
    add("data", type=Path, metavar="DATA_FOLDER", help="the public data sets, plain or .xz")
    add(
        "--only", metavar="PATTERN", default="", help="a regular expression, such as 'main/|reader'"
    )
    add("--quick", action="store_true", help="a tenth of the rows and fewer repeats")
    add("--peers", action=argparse.BooleanOptionalAction, default=True, help="run the peers too")
    add("--patient", action="store_true", help="never stop or skip a peer, and check every row")
    add("--held-back", action="store_true", help="add the data sets that nobody may tune on")
    add("--json", type=Path, default=Path("build/benchmarks.json"), help="default: %(default)s")
    add("--update", action="store_true", help="keep the file's results for the other workloads")
    arguments = parser.parse_args(words)
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    arguments.workloads = [
        workload
        for workload in WORKLOADS.values()
        if re.search(arguments.only, workload.name)
        and (arguments.held_back or workload.group != "held-back")
    ]
    if not arguments.workloads:
        parser.error(f"no workload matches {arguments.only!r}; --help lists them")
    return arguments


def describe_machine():
    import refsvm

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    installed = {each.name.replace("_", "-"): each.version for each in metadata.distributions()}
    return {
        "processor": model[1] if model else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "versions": {
            "refsvm": refsvm.__version__,
            **{name: installed[name] for name in PACKAGES if name in installed},
            "Python": platform.python_version(),
        },
    }


def print_row(row):
    peer = ONE_THREAD if "identical" in row else None
    ratios = {phase: ratio(row, phase, peer) for phase in row["results"]["refsvm"]["seconds"]}
    gains = [f"{phase} {value:.2f}x" for phase, value in ratios.items() if value]
    differs = ["THE RESULTS DIFFER"] * (row.get("identical") is False)
    print(row["name"], *gains, *differs, sep="  ")
    for library, result in row["results"].items():
        phases = [*result["seconds"], *result.get("stopped", ())]
        facts = [f"{phase} {format_time(result, phase)}" for phase in phases]
        facts += [f"{key} {result[key]:.4g}" for key in ("violation", "score", "added_mb")
                  if key in result]  # fmt: skip
        facts += [result["error"]] if "error" in result else []
        facts += ["NOT CONVERGED"] * (not result.get("converged", True))
        print(f"    {library:19}{', '.join(facts)}", flush=True)


def main(words=None):
    """The status is 1 if an answer of refsvm's does not count."""
    arguments = parse_arguments(words)
    machine = describe_machine()
    share, repeat_seconds = (QUICK_SHARE, 0.2) if arguments.quick else (1.0, 1.0)
    options = Options(
        arguments.data, machine["cores"], share, repeat_seconds, arguments.peers, arguments.patient
    )
    report = {"machine": machine, "quick": arguments.quick, "rows": {}}
    if arguments.update:
        earlier = json.loads(arguments.json.read_text())
        if (earlier["machine"], earlier["quick"]) != (machine, arguments.quick):
            sys.exit(f"{arguments.json} is from another machine, other versions or another size")
        report = earlier
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    start, all_count = time.monotonic(), True
    for workload in arguments.workloads:
        try:
            row = report["rows"][workload.name] = compare(workload, options)
        except FileNotFoundError as error:
            print(f"{workload.name}  skipped: there is no {error.filename}")
            continue
        print_row(row)
        all_count &= counts(row["results"]["refsvm"]) and row.get("identical", True)
        partial = arguments.json.with_suffix(".partial")
        partial.write_text(json.dumps(report, indent=1))
        partial.replace(arguments.json)
    print(f"{time.monotonic() - start:.0f} s; the results are in {arguments.json}")
    return int(not all_count)


if __name__ == "__main__":
    sys.exit(main())
