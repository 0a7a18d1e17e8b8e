"""The executor against other thread pools, as bench/executor/run measures them."""

import re
from collections.abc import Iterable

from harness.processes import Report, reports, run
from harness.results import Line, Target
from harness.session import ROOT, Session

NAMES = {"spring": "Spring", "forkjoin": "ForkJoinPool", "glib": "GLib"}
POOLS = list(NAMES.values())
WORK = {
    "tasks": ("Tiny tasks", [Target(5, ["Spring"]), Target(2, POOLS)]),
    "futures": ("A future for each", [Target(2, POOLS)]),
    "latency": ("Submit and wait on an idle pool, p50", [Target(1.1, ["Spring", "GLib"])]),
    "cpu": ("CPU that an idle pool uses in a second", [Target(100)]),
    "memory": ("Memory of an idle pool", [Target(2000)]),
}
UNITS = {"us": "µs", "us/s": "µs"}


def describe(report: Report) -> Line:
    name, targets = WORK[report["row"].split("-")[1]]
    if shape := re.search(r"(\d+)t-(\d+)s", report["row"]):
        name += f", {shape[1]} threads, {shape[2]} submitting"
        if "futures" in report["row"] and shape[1] == "2":
            targets = [Target(1.4, POOLS)]  # docs/speed.md says why
    unit: str = report["unit"]
    return Line("executor", name, UNITS.get(unit, unit), targets)


def pools(session: Session) -> Iterable[Line]:
    """the executor against Spring, ForkJoinPool and GLib"""
    command = [str(ROOT / "bench/executor/run"), f"--build={session.build}", "--runs=1"]
    command.append(f"--seconds={0.02 if session.quick else 0.4}")
    lines: dict[str, Line] = {}
    for _ in range(session.runs):
        for report in reports(run(command, patience_s=180)):
            line = lines.setdefault(report["row"], describe(report))
            subject: str = report["subject"]
            line.add(NAMES.get(subject, subject), report["value"])
    return lines.values()
