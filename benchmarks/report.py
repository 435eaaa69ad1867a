"""Turn the benchmark's JSON result into Markdown tables and a chart."""

import argparse
import json
from pathlib import Path
from statistics import geometric_mean

from benchmarks.comparison import ONE_THREAD, TWO_THREADS
from benchmarks.ratios import counts, fastest_peer, format_time, ratio, serial_share

PEERS = ("LIBSVM", "scikit-learn", "oneDAL")
FIT_GROUPS = {
    "main": "Main workloads",
    "extra": "Further workloads",
    "weakest": "Weakest workloads",
    "held-back": "Held-back data",
}
LEGEND = (
    "Times are medians. A ratio is the fastest peer's time over refsvm's. A peer marked > was "
    "stopped at that time, being behind another, and one marked - was not run. A violation "
    "marked * was recomputed on a sample of the rows."
)


def in_group(report, group):
    return [row for name, row in report["rows"].items() if name.startswith(group + "/")]


def title(row):
    return row["name"].partition("/")[2]


def table(heading, header, lines, text_columns=1):
    if not lines:
        return ""
    rule = ["---"] * text_columns + ["--:"] * (len(header) - text_columns)
    rows = "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *lines))
    return f"### {heading}\n\n{rows}"


def times(row, phase, libraries):
    return [format_time(row["results"].get(library, {}), phase) for library in libraries]


def gain(row, phase, peer=None):
    if not counts(row["results"]["refsvm"]):
        return "does not count"
    value = ratio(row, phase, peer)
    return f"{value:.3g}x" if value else "-"


def fact(result, key, style):
    mark = "*" if key == "violation" and result.get("sampled") else ""
    return format(result[key], style) + mark if key in result else "-"


def speed_table(heading, rows, phase, peers=PEERS, with_mean=True):
    libraries = ("refsvm", *peers)
    lines = [[title(row), *times(row, phase, libraries), gain(row, phase)] for row in rows]
    ratios = [ratio(row, phase) for row in rows]
    if with_mean and len(rows) > 1 and all(ratios):
        mean = f"**{geometric_mean(ratios):.3g}x**"
        lines.append([f"Geometric mean of {len(rows)}", *[""] * len(libraries), mean])
    return table(heading, ["Workload", *libraries, "Ratio"], lines)


def answers_table(heading, rows):
    lines = []
    for row in rows:
        peer = (fastest_peer(row, "fit") or (None, "-"))[1]
        pair = row["results"]["refsvm"], row["results"].get(peer, {})
        figures = [
            " / ".join(fact(result, key, style) for result in pair)
            for key, style in (("violation", ".2g"), ("score", ".4f"), ("peak_mb", ",.0f"))
        ]
        shape = " x ".join(f"{size:,}" for size in row["shape"])
        lines.append([title(row), shape, row["setting"], peer, *figures])
    header = ["Workload", "Size", "Setting", "Fastest peer", "Violation", "Test score", "Peak MB"]
    return table(f"{heading}: answers and memory, refsvm / peer", header, lines, text_columns=4)


def selection_table(rows):
    libraries, lines = ("refsvm", "scikit-learn", "oneDAL"), []
    for row in rows:
        ours, theirs = row["results"]["refsvm"], row["results"].get("scikit-learn", {})
        best = " / ".join(fact(result, "score", ".4f") for result in (ours, theirs))
        cells = zip(ours.get("scores", ()), theirs.get("scores", ()), strict=False)
        gaps = [abs(one - other) for one, other in cells]
        gap = f"{max(gaps):.2g}" if gaps else "-"
        lines.append([title(row), *times(row, "search", libraries), gain(row, "search"), best, gap])
    header = ["Workload", *libraries, "Ratio", "Best score, refsvm / scikit-learn", "Largest gap"]
    return table("Model selection", header, lines)


def command_table(rows):
    libraries, lines = ("refsvm", "LIBSVM", "import numpy"), []
    for row in rows:
        scores = [
            fact(row["results"].get(library, {}), "score", ".4f") for library in libraries[:2]
        ]
        for phase, command, score in (
            ("fit", "train", ""),
            ("predict", "predict", " / ".join(scores)),
        ):
            cells = [*times(row, phase, libraries), gain(row, phase, "LIBSVM"), score]
            lines.append([f"{command} {title(row)}", *cells])
    header = ["Command", *libraries, "Ratio to LIBSVM", "Test score, refsvm / LIBSVM"]
    return table("Command line, whole process", header, lines)


def threads_table(rows):
    lines = []
    for row in rows:
        speed_up = ratio(row, "fit", ONE_THREAD)
        lines.append([
            title(row), *times(row, "fit", (ONE_THREAD, TWO_THREADS)), gain(row, "fit", ONE_THREAD),
            f"{serial_share(speed_up):.1%}" if speed_up else "-", gain(row, "predict", ONE_THREAD),
            "yes" if row["identical"] else "**no**",
        ])  # fmt: skip
    header = ["Fit", "One thread", "Two", "Speed-up", "Serial share", "Prediction", "Identical"]
    return table("Threads", header, lines)


def growth_table(rows):
    styles = {"support_vectors": ",", "violation": ".2g", "peak_mb": ",.0f", "added_mb": ",.0f"}
    lines = []
    for row in rows:
        ours = row["results"]["refsvm"]
        seconds = format_time(ours, "fit") if counts(ours) else "does not count"
        figures = [fact(ours, key, style) for key, style in styles.items()]
        lines.append([f"{row['shape'][0]:,}", seconds, *figures])
    header = ["Rows", "Fit", "Support vectors", "Violation", "Peak MB", "MB beyond the input"]
    return table("Growth with the number of rows", header, lines, text_columns=0)


def markdown(report):
    machine = report["machine"]
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    size = " This is a quick run, on a part of the rows." if report["quick"] else ""
    parts = [f"{machine['processor']}, {machine['cores']} cores; {versions}.{size}", LEGEND]
    for group, heading in FIT_GROUPS.items():
        rows = in_group(report, group)
        parts.append(speed_table(f"{heading}: fit", rows, "fit"))
        parts.append(speed_table(f"{heading}: prediction", rows, "predict"))
        parts.append(answers_table(heading, rows))
    one_row, reader = in_group(report, "one-row"), in_group(report, "reader")
    parts += [
        selection_table(in_group(report, "selection")),
        speed_table("One row through an estimator", one_row, "predict", ["scikit-learn"], False),
        command_table(in_group(report, "command")),
        speed_table("Reading LIBSVM text", reader, "read", ["scikit-learn"], False),
        threads_table(in_group(report, "threads")),
        growth_table(in_group(report, "growth")),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def draw_chart(report, path):
    """One bar for each ratio, growing from 1 on a logarithmic axis."""
    from matplotlib.figure import Figure

    rows = [row for group in (*FIT_GROUPS, "selection") for row in in_group(report, group)]
    rows = [row for row in rows if ratio(row, "fit") or ratio(row, "search")]
    figure = Figure(figsize=(8, 1.5 + 0.34 * len(rows)), layout="constrained")
    axes = figure.subplots()
    series = (
        ("fit", "Fit", -0.2),
        ("predict", "Prediction", 0.2),
        ("search", "Model selection", 0),
    )
    for phase, label, offset in series:
        known = {place: value for place, row in enumerate(rows) if (value := ratio(row, phase))}
        if known:
            places, widths = [p + offset for p in known], [value - 1 for value in known.values()]
            bars = axes.barh(places, widths, height=0.38, left=1, label=label)
            axes.bar_label(bars, [f"{value:.3g}" for value in known.values()], padding=3, size=8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.use_sticky_edges = False
    axes.margins(x=0.1)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(range(len(rows)), [row["name"].removeprefix("main/") for row in rows])
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel="the fastest peer's time over refsvm's")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)


def main(words=None):
    parser = argparse.ArgumentParser("python -m benchmarks.report", description=__doc__)
    parser.add_argument("json", type=Path, help="what `python -m benchmarks` wrote")
    parser.add_argument("--chart", type=Path, help="a picture to write, such as docs/speed.png")
    arguments = parser.parse_args(words)
    report = json.loads(arguments.json.read_text())
    print(markdown(report), end="")
    if arguments.chart:
        draw_chart(report, arguments.chart)


if __name__ == "__main__":
    main()
