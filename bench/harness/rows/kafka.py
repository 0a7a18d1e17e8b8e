"""Kafka mode on a real broker. errand fills each topic, and every run reads it as a new group."""

import os
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import count

from harness.measures import check_all_ran, rate, work_off
from harness.processes import Child, Failure, Report, expect, reports
from harness.programs import Programs
from harness.results import ERRAND, Line, Target
from harness.session import Session
from harness.subjects import SQLITE, Driver, Work, c_driver

BARE = "bare librdkafka"
PARALLEL, DECATON, SHARE, SPRING = "Parallel Consumer", "Decaton", "share groups", "Spring Kafka"
CLASSES = {
    PARALLEL: "ParallelConsumer",
    DECATON: "Decaton",
    SHARE: "ShareGroup",
    SPRING: "SpringKafka",
}
PEERS = list(CLASSES)
JAVA = ["java", "-Xms1g", "-Xmx2g", "-XX:+UseParallelGC"]
JOIN_S = 3  # for every member of a group to get its partitions
groups = (f"--handler=group-{number}" for number in count())


@contextmanager
def topic(session: Session) -> Iterator[Driver]:
    """errand's driver under a new prefix, whose topics and groups are deleted afterwards."""
    flags = (f"--prefix=bench{uuid.uuid4().hex[:8]}.", "--mode=kafka")
    driver = Driver(SQLITE.command(session), session.brokers, flags)
    try:
        yield driver
    finally:
        with suppress(Failure):  # a broker that is slow to delete spoils no figure
            driver.run("remove", Work(1))


def as_bare(session: Session, driver: Driver) -> Driver:
    return replace(driver, command=c_driver("rdkafka")(session))


def java(session: Session, subject: str, driver: Driver, work: Work, *more: str) -> Child:
    """Plays one round more than the session has runs: the first warms the JVM."""
    main = CLASSES[subject]
    flags = [f"--store={driver.store}", *driver.flags, *work.flags(), *more]
    flags.append(f"--rounds={session.runs + 1}")
    return Child([*JAVA, "-cp", session.installed(main), main, *flags])


def checked_rate(report: Report, work: Work) -> float:
    check_all_ran([report], work.jobs)
    return rate([report], "first_us")


def drain_rate(session: Session, subject: str, driver: Driver, work: Work) -> float:
    reader = driver if subject == ERRAND else as_bare(session, driver)
    return checked_rate(reader.run("drain", replace(work, more=(*work.more, next(groups)))), work)


def drain_with_each(
    session: Session, line: Line, subjects: list[str], driver: Driver, work: Work
) -> None:
    """Every subject first drains the topic once, which warms the broker too."""
    in_c = {s: partial(drain_rate, session, s, driver, work) for s in subjects if s not in CLASSES}
    for subject, warm_up in in_c.items():
        with session.attempt([line], subject):
            warm_up()
    session.compare([line], in_c)
    for subject in (s for s in subjects if s in CLASSES):
        with session.attempt([line], subject), java(session, subject, driver, work) as peer:
            for report in reports(peer.finish())[1:]:
                line.add(subject, checked_rate(report, work))


def race(
    session: Session, line: Line, work: Work, thousands: Mapping[str, float]
) -> Iterator[Line]:
    """Subjects that get the same number of jobs read the same topic."""
    wanted = {name: size for name, size in thousands.items() if session.wants(name)}
    for size in dict.fromkeys(wanted.values()):
        subjects = [name for name in wanted if wanted[name] == size]
        sized = replace(work, jobs=session.scale(size * 1000))
        with topic(session) as driver:
            driver.run("submit", sized)
            os.sync()  # or the first subject would share the cores with the write-back
            drain_with_each(session, line, subjects, driver, sized)
    yield line


def submit(session: Session) -> Iterable[Line]:
    """submit in bulk with acks=all, against a bare librdkafka loop"""

    def measure(batch: int, bare: bool) -> float:
        work = Work(session.scale(3_000_000), batch=batch, more=("--warm-up=1",))
        with topic(session) as driver:
            driver.run("submit", Work(1))  # creates the topic
            report = (as_bare(session, driver) if bare else driver).run("submit", work)
            stored = as_bare(session, driver).run("count", work)["stored"]
            expect("records in the topic", stored, work.jobs + 2)
        return float(report["per_second"])

    measure(10_000, bare=True)  # warms the broker
    for batch in (10_000, 100_000):
        line = Line(
            "kafka", f"Submit {batch:,} a call, `acks=all`", "jobs/s", [Target(0.7, [BARE])]
        )
        subjects = {ERRAND: partial(measure, batch, False), BARE: partial(measure, batch, True)}
        yield from session.compare([line], subjects)


def drain(session: Session) -> Iterable[Line]:
    """drain, unkeyed"""
    line = Line("kafka", "Drain, unkeyed", "jobs/s", [Target(None, PEERS), Target(0.5, [BARE])])
    jobs = {ERRAND: 2000, BARE: 2000, SPRING: 2000, DECATON: 300, SHARE: 300, PARALLEL: 100}
    return race(session, line, Work(0), jobs)


def drain_keyed(session: Session) -> Iterable[Line]:
    """drain in key order, which share groups do not keep"""
    line = Line("kafka", "Drain, 1,000 keys", "jobs/s", [Target(None, PEERS), Target(0.5, [BARE])])
    jobs = {ERRAND: 2000, BARE: 2000, SPRING: 2000, DECATON: 300, PARALLEL: 50}
    return race(session, line, Work(0, keys=1000), jobs)


def slow_jobs(session: Session) -> Iterable[Line]:
    """10 ms jobs on 256 threads, from one partition"""
    limit = "256 threads' limit"
    targets = [Target(0.85, [limit]), Target(1, PEERS)]
    line = Line("kafka", "10 ms jobs, 256 threads, one partition", "jobs/s", targets)
    line.add(limit, 256 / 0.010)
    work = Work(0, threads=256, handler_us=10_000, more=("--set=kafka.partitions=1",))
    return race(session, line, work, {ERRAND: 50} | dict.fromkeys(PEERS, 20))


def memory(session: Session) -> Iterable[Line]:
    """worker memory at a backlog of 2 M jobs"""
    line = Line("kafka", "Worker memory, 2 M waiting", "MB", [Target(64)])
    with topic(session) as driver, session.folder() as folder:
        driver.run("submit", Work(session.scale(2_000_000)))
        programs = Programs(session, folder)
        cluster = {"brokers": driver.store, "prefix": driver.flags[0].removeprefix("--prefix=")}

        def measure() -> float:
            handler = {uuid.uuid4().hex: programs.noop_handler(queue="bench", start="oldest")}
            programs.configure(mode="kafka", kafka=cluster, handlers=handler)
            return programs.peak_megabytes()

        return session.compare([line], {ERRAND: measure})


def matrix(session: Session) -> Iterable[Line]:
    """other payloads, handler times, keys and failures, against Parallel Consumer"""
    for name, work, ours, theirs in (
        ("10 KB payloads", Work(0, size=10_000, batch=500), 30, 15),
        ("500 KB payloads", Work(0, size=500_000, batch=10), 0.6, 0.3),
        ("1 ms jobs, 64 at once", Work(0, threads=64, handler_us=1000), 30, 15),
        ("100 ms jobs, 64 at once", Work(0, threads=64, handler_us=100_000), 1.28, 1.28),
        ("1 key", Work(0, keys=1), 500, 0.5),
        ("100 keys", Work(0, keys=100), 1000, 20),
        ("A million keys", Work(0, keys=1_000_000), 1000, 20),
        ("10% fail once", Work(0, fail_percent=10), 200, 20),
    ):
        line = Line("kafka-matrix", name, "jobs/s", [Target(1, PEERS)])
        yield from race(session, line, work, {ERRAND: ours, PARALLEL: theirs})


def our_flow(session: Session, work: Work, workers: int) -> float:
    with topic(session) as driver:

        def submit_once_joined() -> None:
            time.sleep(JOIN_S)
            driver.run("submit", work)

        return rate(work_off(driver, work, workers, submit_once_joined, left=-1), "first_us")


def their_flows(session: Session, work: Work, workers: int) -> list[float]:
    """The members share one warm JVM."""
    flags, rates = (f"--workers={workers}", f"--join-ms={JOIN_S * 1000}"), []
    with topic(session) as driver:
        driver.run("submit", Work(1))  # creates the topic
        with java(session, PARALLEL, driver, work, *flags) as peer:
            for _ in range(session.runs + 1):
                peer.read()
                driver.run("submit", work)
                rates.append(checked_rate(peer.read(), work))
            peer.finish()
    return rates[1:]


def shapes(session: Session) -> Iterable[Line]:
    """50 handlers, submitting while draining, and 4 workers, against Parallel Consumer"""
    line = Line("kafka-matrix", "50 handlers, a queue each", "jobs/s", [Target(1, PEERS)])
    work = Work(0, queues=50, more=("--set=kafka.partitions=1",))
    yield from race(session, line, work, {ERRAND: 1000, PARALLEL: 100})

    for workers, whom in ((1, "1 worker drains"), (4, "4 workers drain")):
        line = Line("kafka-matrix", f"Submitting while {whom}", "jobs/s", [Target(1, PEERS)])
        ours = partial(our_flow, session, Work(session.scale(1_000_000)), workers)
        session.compare([line], {ERRAND: ours})
        if session.wants(PARALLEL):
            with session.attempt([line], PARALLEL):
                for figure in their_flows(session, Work(session.scale(150_000)), workers):
                    line.add(PARALLEL, figure)
        yield line
