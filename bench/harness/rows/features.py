"""What each feature costs, on a thousand jobs and on a million, against plain jobs."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness.measures import check_all_ran, fill
from harness.processes import Child, expect, timed
from harness.programs import Programs
from harness.results import ERRAND, Line, Target
from harness.session import Session
from harness.subjects import SQLITE, Work

COUNTS = (1_000, 1_000_000)
PLAIN = "plain jobs"


@dataclass
class Feature:
    flags: str = ""
    bound: float | None = None
    copies: int = 1  # of each job that run
    left: int = 0  # jobs stored at the end


def job_rate(session: Session, feature: Feature, jobs: int) -> float:
    """Jobs run, over the time to submit them and then to drain them and close."""
    work = Work(session.scale(jobs), more=tuple(feature.flags.split()))
    with SQLITE.fresh(session, work) as driver:
        submitted, drained = driver.run("submit", work), driver.run("drain", work)
    check_all_ran([drained], work.jobs, feature.copies)
    expect("jobs left unfinished", drained["stored"], feature.left)
    return float(drained["ran"] / (submitted["seconds"] + drained["seconds"]))


def against_plain(session: Session, features: Mapping[str, Feature]) -> Iterable[Line]:
    for jobs in COUNTS:
        plain = Line("features", PLAIN, "jobs/s", [])
        session.compare([plain], {ERRAND: partial(job_rate, session, Feature(), jobs)})
        for name, feature in features.items():
            line = Line(f"features-{jobs}", name, "jobs/s", [Target(feature.bound, [PLAIN])])
            line.set_beside(plain)
            yield from session.compare([line], {ERRAND: partial(job_rate, session, feature, jobs)})


def of_jobs(session: Session) -> Iterable[Line]:
    """keys, priority, unique, fan-out, delay, follow-ups and transactions"""
    features = {
        "Key order, 1,000 keys": Feature("--keys=1000", 0.5),
        "Priority, 10 levels": Feature("--priorities=10", 0.5),
        "Unique": Feature("--unique", 0.5),
        "Fan-out to 2 handlers": Feature("--fan-out=2", 0.5, copies=2),
        "A delay of 1 ms": Feature("--delay-ms=1"),
        "A follow-up job": Feature("--then=follow-up", left=1),
        "In the caller's transaction": Feature("--in-transaction"),
    }
    return against_plain(session, features)


def of_handlers(session: Session) -> Iterable[Line]:
    """batches, resources, rates, retry-after, progress and pruning"""
    features = {
        "`batch: 500`": Feature("--handler-batch=500"),
        "50 threads, a resource of 10": Feature(
            "--threads=50 --set=resources.db=10 --set=handlers.bench.uses=db"
        ),
        "A rate limit that is not reached": Feature("--set=handlers.bench.rate=100000000/s"),
        "10% ask for a retry after 1 ms": Feature("--fail-percent=10 --retry-after"),
        "10% report progress": Feature("--progress"),
        "Pruning at once (`keep: 1ms`)": Feature("--set=keep=1ms"),
    }
    return against_plain(session, features)


def tick_rate(session: Session, jobs: int, overlap: bool) -> float:
    """From the start of errand-worker until that many of its schedules' jobs are done."""
    with session.folder() as folder:
        programs = Programs(session, folder)
        schedule = {"every": "1ms", "queue": "bench", "overlap": overlap}
        each = {f"s{number}": dict(schedule) for number in range(1000)}
        programs.configure(schedules=each, handlers={"bench": programs.noop_handler()})
        started = time.monotonic()
        with Child(programs.command("worker"), folder) as worker:
            worker.wait_until((folder / "errand.db-errand").exists)
            worker.wait_until(lambda: programs.count("done") >= jobs)
            worker.stop()
        seconds = time.monotonic() - started
        return programs.count("done") / seconds


def schedules(session: Session) -> Iterable[Line]:
    """1,000 schedules that are always due"""
    for jobs, overlap in [*((count, False) for count in COUNTS), (max(COUNTS), True)]:
        work = f"At least {jobs:,} ticks{', `overlap: true`' * overlap}"
        line = Line("schedules", work, "jobs/s", [])
        yield from session.compare(
            [line], {ERRAND: partial(tick_rate, session, session.scale(jobs), overlap)}
        )


# Each command, the state that it leaves the jobs in, and its words.
ACTIONS = (
    ("ready", "pause --handler bench"),
    ("ready", "resume --handler bench"),
    ("cancelled", "cancel --all --handler bench"),
    ("ready", "retry --all --handler bench --state cancelled"),
    (None, "delete --all --handler bench"),
)


def action_times(session: Session, jobs: int) -> list[float]:
    work, times = Work(session.scale(jobs)), []
    with SQLITE.fresh(session, work) as driver:
        fill(driver, work)
        programs = Programs(session, Path(driver.store).parent)
        for state, words in ACTIONS:
            times.append(timed(partial(programs.worker, *words.split())) * 1000)
            expect(
                f"jobs after {words}", programs.count(state or "ready"), work.jobs if state else 0
            )
    return times


def actions(session: Session) -> Iterable[Line]:
    """pause, resume, cancel, retry and delete"""
    for jobs in COUNTS:
        names = [words.split()[0] for _, words in ACTIONS]
        lines = [Line("actions", f"`{name}`, {jobs:,} jobs", "ms", []) for name in names]
        yield from session.compare(lines, {ERRAND: partial(action_times, session, jobs)})
