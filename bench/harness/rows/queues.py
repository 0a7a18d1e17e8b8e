"""SQLite mode against the embedded and Redis queues. Job counts give each subject a like time."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from harness.measures import check_all_ran, drain_rate, start_latency, submit_rate
from harness.processes import expect, reports
from harness.results import ERRAND, Line, Target
from harness.session import Session
from harness.subjects import (
    BARE_SQLITE,
    BEANSTALKD,
    BULLMQ,
    CELERY,
    HONKER,
    PEERS,
    PLAINJOB,
    RIVER,
    SQLITE,
    Driver,
    Subject,
    Work,
)

SUBJECTS = (SQLITE, BARE_SQLITE, BEANSTALKD, BULLMQ, HONKER, PLAINJOB, RIVER, CELERY)


def race(
    session: Session,
    line: Line,
    measure: Callable[[Session, Subject, Work], float],
    work: Work,
    thousands: tuple[float, ...],
) -> Iterable[Line]:
    """`thousands` says how many jobs each of SUBJECTS gets; 0 leaves it out."""
    entries = {
        subject.name: partial(measure, session, subject, replace(work, jobs=session.scale(n * 1e3)))
        for subject, n in zip(SUBJECTS, thousands, strict=True)
        if n
    }
    return session.compare([line], entries)


def drain(session: Session) -> Iterable[Line]:
    """drain a backlog, with fsync"""
    targets = [Target(10, PEERS), Target(0.33, [BARE_SQLITE.name])]
    line = Line("sqlite", "Drain a backlog, fsync on", "jobs/s", targets)
    return race(session, line, drain_rate, Work(0), (2500, 1500, 4, 12, 100, 5, 2, 0.3))


def drain_without_sync(session: Session) -> Iterable[Line]:
    """drain a backlog, with durability: process"""
    line = Line("sqlite", "Drain a backlog, `durability: process`", "jobs/s", [Target(5, PEERS)])
    work = Work(0, durability="process")
    return race(session, line, drain_rate, work, (2500, 0, 100, 15, 100, 5, 2, 0.3))


def submit_from_threads(session: Session) -> Iterable[Line]:
    """submit from 64 threads, each awaiting its fsync"""
    line = Line("sqlite", "Submit from 64 threads, fsync on", "jobs/s", [Target(3, PEERS)])
    work = Work(0, submitters=64, batch=1)
    return race(session, line, submit_rate, work, (250, 0, 5, 60, 1, 3, 1, 0.5))


def submit_in_bulk(session: Session) -> Iterable[Line]:
    """submit 10,000 at a time, with fsync"""
    targets = [Target(2, PEERS), Target(None, [BARE_SQLITE.name])]
    line = Line("sqlite", "Submit in bulk, fsync on", "jobs/s", targets)
    return race(session, line, submit_rate, Work(0), (2000, 1500, 4, 20, 50, 500, 15, 0.5))


def submit_singly(session: Session) -> Iterable[Line]:
    """submit one at a time, with fsync"""
    line = Line("sqlite", "Submit one at a time, fsync on", "jobs/s", [Target(0.9, PEERS)])
    return race(session, line, submit_rate, Work(0, batch=1), (10, 5, 10, 2, 3, 10, 1, 0.5))


def submit_from_processes(session: Session) -> Iterable[Line]:
    """4 processes that each await the fsync of every job"""

    def measure(subject: Subject) -> float:
        work = Work(session.scale(2500), batch=1)
        with subject.fresh(session, work) as driver, ExitStack() as stack:
            driver.run("submit", Work(1))  # creates the store
            children = [stack.enter_context(driver.start("submit", work)) for _ in range(4)]
            ends = [reports(child.finish())[-1] for child in children]
        expect("jobs stored", max(end["stored"] for end in ends), 4 * work.jobs + 1)
        last_us = max(end["start_us"] + end["seconds"] * 1e6 for end in ends)
        return float(4 * work.jobs * 1e6 / (last_us - min(end["start_us"] for end in ends)))

    line = Line("sqlite", "Submit from 4 processes, fsync on", "jobs/s", [Target(None, PEERS)])
    subjects = (SQLITE, BEANSTALKD, BULLMQ, HONKER, PLAINJOB)
    return session.compare([line], {s.name: partial(measure, s) for s in subjects})


def latency(session: Session) -> Iterable[Line]:
    """from a submission to its start in another, idle process"""
    work = Work(session.scale(4000))

    def measure(subject: Subject) -> tuple[float, float]:
        with subject.fresh(session, work) as driver:
            return start_latency(driver, work)

    lines = [
        Line("sqlite", f"Submit to start, idle, {name}", "µs", [Target(bound, [BEANSTALKD.name])])
        for name, bound in (("p50", 1.5), ("p99", None))
    ]
    return session.compare(lines, {s.name: partial(measure, s) for s in (SQLITE, BEANSTALKD)})


def memory_mode(session: Session) -> Iterable[Line]:
    """submit and run in one process, in memory mode"""

    def measure(batch: int) -> float:
        work = Work(session.scale(1_000_000), batch=batch)
        report = Driver(SQLITE.command(session), "", ("--mode=memory",)).run("live", work)
        check_all_ran([report], work.jobs)
        return float(report["per_second"])

    for how, batch in (("one at a time", 1), ("in bulk", 10_000)):
        line = Line("memory", f"Submit {how}, and run", "jobs/s", [])
        yield from session.compare([line], {ERRAND: partial(measure, batch)})
