"""Counts for the end of a test run. They travel in the reports, and so survive pytest-xdist."""

from collections import Counter, defaultdict

STRESS_ENDINGS = ("clear errors", "marked unconverged", "certified")


def pytest_terminal_summary(terminalreporter):
    recorded = defaultdict(list)
    for outcome in ("passed", "failed"):
        for report in terminalreporter.stats.get(outcome, []):
            for name, value in getattr(report, "user_properties", ()):
                recorded[name].append(value)
    if compared := recorded["alpha compared"]:
        terminalreporter.write_line(
            f"agreement: alpha itself was compared in {sum(compared)} of {len(compared)} cases"
        )
    if stress := sum(map(Counter, recorded["stress"]), Counter()):
        counts = ", ".join(f"{stress[ending]} {ending}" for ending in STRESS_ENDINGS)
        terminalreporter.write_line(f"stress: {stress.total()} hostile problems: {counts}")
