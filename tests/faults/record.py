"""What a run leaves in its folder: a text file for each of these, a line an entry.

Times are microseconds of the steady clock, which every process shares and no fault steps."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from sys import intern
from typing import NamedTuple

RUN_LINE_SIZE = 128
NONE = "-"


class Job(NamedTuple):
    """A job that was given to a producer. A key's jobs are submitted in serial order."""

    serial: int
    id: str  # as the producer printed it; NONE if it was not acknowledged
    handler: str
    key: str  # or NONE; the unique key, if the behaviour is "unique"
    behaviour: str
    submitted_us: int  # before its producer started
    due_us: int
    answered_us: int  # after its producer ended


class Run(NamedTuple):
    """Written by recorder.h."""

    serial: int
    id: str
    pid: int  # of the worker, wherever the handler ran
    attempt: int
    start_us: int
    end_us: int
    outcome: str  # done, retry, crash, stale, or running if it was last seen at end_us


class Fault(NamedTuple):
    kind: str
    begin_us: int
    end_us: int
    pid: int = 0  # of the one worker that it hit
    back_to_us: int = 0  # if it rewound the store: all that was written before this is still there


class Leftover(NamedTuple):
    """A job that was not done at the end, or anything else that was amiss."""

    state: str  # a job's state, or the promise that the harness saw broken
    what: str  # the job's id, or what it saw


def now_us() -> int:
    return time.monotonic_ns() // 1000


def parse_run(line: str) -> Run:
    serial, job_id, pid, attempt, start, end, outcome = line.split()
    return Run(int(serial), job_id, int(pid), int(attempt), int(start), int(end), intern(outcome))


class Record:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for name in ("jobs", "runs", "faults", "leftovers"):
            (folder / name).touch()

    def add(self, *entries: Job | Run | Fault | Leftover) -> None:
        """The entries are all of one type."""
        if entries:
            line = "\t".join(["%s"] * len(entries[0])) + "\n"
            with (self.folder / f"{type(entries[0]).__name__.lower()}s").open("a") as file:
                file.writelines(line % entry for entry in entries)

    def _lines(self, name: str) -> Iterator[str]:
        with (self.folder / name).open() as file:
            yield from file

    def run_count(self) -> int:
        return (self.folder / "runs").stat().st_size // RUN_LINE_SIZE

    def jobs(self) -> Iterator[Job]:
        for line in self._lines("jobs"):
            serial, job_id, *words, submitted, due, answered = line.split()
            times = int(submitted), int(due), int(answered)
            yield Job(int(serial), job_id, *map(intern, words), *times)

    def runs(self) -> Iterator[Run]:
        return map(parse_run, self._lines("runs"))

    def faults(self) -> list[Fault]:
        rows = map(str.split, self._lines("faults"))
        return [Fault(kind, *map(int, numbers)) for kind, *numbers in rows]

    def leftovers(self) -> list[Leftover]:
        return [Leftover(*line.rstrip().split("\t", 1)) for line in self._lines("leftovers")]


class Watch:
    """Follows the runs of a few jobs as they are recorded. It must be made before they start."""

    def __init__(self, record: Record) -> None:
        self._path = record.folder / "runs"
        self._offset = record.run_count() * RUN_LINE_SIZE
        self.serials: list[int] = []
        self._runs: dict[tuple[int, int], Run] = {}

    def add(self, jobs: Iterable[Job]) -> None:
        self.serials += [job.serial for job in jobs]

    def runs(self, outcome: str = "") -> list[Run]:
        """The latest line of each, in the order in which they began."""
        with self._path.open() as file:
            file.seek(self._offset)
            text = "\n" + file.read()
        whole = (len(text) - 1) // RUN_LINE_SIZE * RUN_LINE_SIZE
        self._offset += whole
        for serial in self.serials:
            at = 0
            while at := text.find(f"\n{serial} ", at, whole) + 1:
                run = parse_run(text[at : at + RUN_LINE_SIZE])
                self._runs[serial, run.start_us] = run
        return [run for run in self._runs.values() if outcome in ("", run.outcome)]
