"""The workers of a fault run, which are replaced when they die."""

import contextlib
import random
import signal
from collections.abc import Iterator
from pathlib import Path

from faults.handlers import WORKERS
from faults.record import Fault, Leftover, Record, now_us
from faults.worker_log import troubles
from support import Errand, Process, built


def is_stopped(process: Process) -> bool:
    return process.running and ") T " in Path(f"/proc/{process.pid}/stat").read_text()


def has_started(worker: Process) -> bool:
    return " started: " in worker.stderr


class Crew:
    def __init__(self, errand: Errand, record: Record) -> None:
        self.errand = errand
        self.record = record
        self.born_us: dict[Process, int] = {}  # every worker that was alive when last seen
        self.leaving_us: dict[Process, int] = {}  # those of them that were sent SIGTERM
        self.spared: set[int] = set()  # the pids of those that a long job needs alive
        self.frozen = 0  # and of the one that is waiting to be overtaken
        self.held: list[Process] = []  # those that a fault has stopped
        self.size = WORKERS
        self.tend()

    @property
    def workers(self) -> list[Process]:
        """Those that are to stay."""
        return [worker for worker in self.born_us if worker not in self.leaving_us]

    def start(self) -> Process:
        # Its children and its URL say whose they are.
        script = 'WORKER_PID=$$ exec "$0"'
        worker = self.errand.spawn("sh", "-c", script, built("worker/errand-worker"))
        self.born_us[worker] = now_us()
        return worker

    def pick(self, luck: random.Random, to_end: bool = False) -> Process:
        self.tend()
        if not to_end:
            return luck.choice(self.workers)
        needed = {*self.spared, self.frozen}
        return luck.choice([w for w in self.workers if w.pid not in needed] or self.workers)

    @contextlib.contextmanager
    def holding(self, worker: Process) -> Iterator[None]:
        self.held.append(worker)
        yield
        self.held.remove(worker)

    @contextlib.contextmanager
    def enlarged(self, more: int) -> Iterator[None]:
        self.size += more
        self.tend()
        yield
        self.size -= more
        for worker in self.workers[self.size :]:
            self.dismiss(worker)

    def find(self, pid: int) -> Process | None:
        return next((worker for worker in self.born_us if worker.pid == pid), None)

    def kill(self, workers: list[Process], kind: str) -> None:
        begin_us = now_us()
        for worker in workers:
            worker.signal(signal.SIGKILL)
        for worker in workers:
            worker.wait()
            self.record.add(Fault(kind, begin_us, now_us(), worker.pid))

    def dismiss(self, worker: Process) -> None:
        """Its successor starts while it finishes, as in a rolling deploy."""
        if worker in self.born_us and worker not in self.leaving_us:
            self.leaving_us[worker] = now_us()
            worker.signal(signal.SIGTERM)

    def disband(self) -> None:
        for worker in list(self.born_us):
            self.dismiss(worker)
        for worker in list(self.born_us):
            worker.wait()
            self.note_end(worker)

    def tend(self) -> None:
        for worker in [worker for worker in self.born_us if not worker.running]:
            self.note_end(worker)
        while len(self.workers) < self.size:
            self.start()

    def note_end(self, worker: Process) -> None:
        born_us = self.born_us.pop(worker)
        self.record.add(*troubles(worker))
        allowed = [-signal.SIGKILL, -signal.SIGABRT]
        if worker in self.leaving_us:
            self.record.add(Fault("restart-worker", self.leaving_us[worker], now_us(), worker.pid))
            allowed.append(0)
        if not has_started(worker):
            allowed += [1, -signal.SIGTERM]  # in the middle of an outage, or of its own start
        if worker.returncode == -signal.SIGABRT:
            self.record.add(Fault("abort", born_us, now_us(), worker.pid))
        if worker.returncode not in allowed or worker.sanitizer_report():
            self.record.add(Leftover("a program failed", f"{worker.pid} {worker!r}"))
        self.leaving_us.pop(worker, None)
