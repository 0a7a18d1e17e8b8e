"""Trouble that the harness did not inject, and that only a worker's own log tells of."""

import re
import time
from collections.abc import Iterator
from datetime import datetime

from faults.record import Fault, now_us
from support import Process

DAY_US = 86_400_000_000
# A Kafka worker says when it has had to let go of partitions without a commit.
REFUSED_COMMIT = re.compile(
    r"(?m)^(\S+)Z .*handler (\S+) .*(?:not make its last commit|out of touch with its)"
)
UNCOMMITTED_US = 15_000_000  # a session, a wait in a join, and the tries at the last commit
# SQLite's lock has no queue, so on a busy machine the other programs can keep a worker from it.
LOCKED_OUT = re.compile(r"(?m)^(\S+)Z +\w+ +store: (?:.* is locked: .*; trying on|(working again))")
UNREPORTED_US = 2_000_000  # shorter trouble is not logged


def steady_us(stamp: str) -> int:
    """The programs' wall clock is stepped only by whole days."""
    logged_us = round(datetime.fromisoformat(f"{stamp}+00:00").timestamp() * 1e6)
    return now_us() - (time.time_ns() // 1000 - logged_us) % DAY_US


def troubles(worker: Process) -> Iterator[Fault]:
    """Of one that has just ended."""
    log = worker.stderr
    for stamp, handler in REFUSED_COMMIT.findall(log) if "rebalance" in log else []:
        at_us = steady_us(stamp)
        yield Fault(f"refused-commit:{handler}", at_us - UNCOMMITTED_US, at_us, worker.pid)
    since_us = 0
    for stamp, is_over in LOCKED_OUT.findall(log):
        if not is_over:
            since_us = since_us or steady_us(stamp) - UNREPORTED_US
        elif since_us:
            yield Fault("locked-out", since_us, steady_us(stamp), worker.pid)
            since_us = 0
    if since_us:
        yield Fault("locked-out", since_us, now_us(), worker.pid)
