"""errand-worker's handler kinds, each beside a loop that does the calls and nothing else."""

import resource
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from harness.measures import fill
from harness.processes import Child, Command, expect, reports, run, timed
from harness.programs import Programs
from harness.results import ERRAND, Line, Target
from harness.session import Measure, Session
from harness.subjects import SQLITE, Work

AT_ONCE = 8


def worker_rate(session: Session, jobs: int, at_once: int = AT_ONCE, **handler: object) -> float:
    """From the start of errand-worker --until-empty to its exit."""
    with SQLITE.fresh(session, Work(jobs)) as driver:
        fill(driver, Work(jobs))
        programs = Programs(session, Path(driver.store).parent)
        pool = {"core-pool-size": at_once, "max-pool-size": at_once}
        programs.configure(executors={"default": pool}, handlers={"bench": handler})
        seconds = timed(lambda: programs.worker("--until-empty"))
        expect("jobs done", programs.count("done"), jobs)
    return jobs / seconds


def loop_rate(jobs: int, command: Command) -> float:
    """The loop fails unless every call succeeds."""
    return jobs / timed(lambda: run(command))


def race(
    session: Session, kind: str, jobs: int, ours: Measure, bare: str, theirs: Measure
) -> Iterable[Line]:
    # A thousand jobs take less time than starting the worker does, so they have no target.
    # Nor has a process without a batch, for the reason that docs/speed.md gives.
    target = Target(0.8 if jobs > 1000 and kind != "`process`" else None, [bare])
    line = Line("handlers", f"{kind}, {jobs:,} jobs", "jobs/s", [target])
    return session.compare([line], {ERRAND: ours, bare: theirs})


def command(session: Session) -> Iterable[Line]:
    """a process for each job, against xargs -P"""
    for count in (1000, 3000):
        jobs = session.scale(count)
        xargs = ["sh", "-c", f"seq {jobs} | xargs -P{AT_ONCE} -n1 /bin/true"]
        ours = partial(worker_rate, session, jobs, command=["/bin/true", "{}"])
        yield from race(
            session, "`command`", count, ours, "xargs -P", partial(loop_rate, jobs, xargs)
        )


def process(session: Session) -> Iterable[Line]:
    """long-lived children, against bare pipes to the same children"""
    child = str(session.build / "bench/bench-child")
    for count, batch in ((1000, 1), (1_000_000, 1), (1_000_000, 100)):
        jobs = session.scale(count)
        loop = [str(session.build / "bench/bench-pipe"), child, str(jobs), str(AT_ONCE)]
        ours = partial(worker_rate, session, jobs, process=[child], batch=batch)
        kind = "`process`" if batch == 1 else f"`process` with `batch: {batch}`"
        yield from race(session, kind, count, ours, "bare pipes", partial(loop_rate, jobs, loop))


@contextmanager
def sink(session: Session, posts: int) -> Iterator[str]:
    """The URL of a server that must get exactly this many."""
    with Child([session.build / "bench/bench-sink"]) as server:
        yield f"http://127.0.0.1:{server.read()['port']}/"
        expect("requests served", reports(server.finish())[-1]["requests"], posts)


def url(session: Session) -> Iterable[Line]:
    """a POST for each job, against a bare libcurl loop"""

    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536), most))

    def ours(jobs: int, at_once: int) -> float:
        with sink(session, jobs) as address:
            return worker_rate(session, jobs, at_once, url=address)

    def bare(jobs: int, at_once: int) -> float:
        with sink(session, jobs) as address:
            loop = session.build / "bench/bench-curl"
            return loop_rate(jobs, [loop, address, str(jobs), str(at_once)])

    for count, at_once in ((1000, AT_ONCE), (300_000, AT_ONCE), (300_000, 2000)):
        jobs = session.scale(count)
        kind = "`url`" if at_once == AT_ONCE else f"`url`, {at_once:,} at once"
        ways = partial(ours, jobs, at_once), partial(bare, jobs, at_once)
        yield from race(session, kind, count, ways[0], "bare libcurl", ways[1])
