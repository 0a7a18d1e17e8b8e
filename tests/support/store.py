"""Looking at a SQLite store, and keeping it busy."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from support.basics import built, wait_until
from support.errand import Errand
from support.process import Process


def sql(path: Path, statement: str) -> list[Any]:
    """Runs a statement as another program would, and returns the first column."""
    with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as db:
        return [row[0] for row in db.execute(statement)]


def side_file(errand: Errand, suffix: str) -> Path:
    return Path(f"{errand.db}{suffix}")


def stored_ids(errand: Errand, *filters: object) -> set[str]:
    return {job["id"] for job in errand.jobs(*filters)}


def recording(errand: Errand, **settings: Any) -> None:
    """Configures the handler h, which appends "id attempt payload" to the file h."""
    errand.configure(handlers={"h": {"plugin": built("tests/e2e/worker/recorder.so")}}, **settings)


def start_working(errand: Errand) -> Process:
    """Starts one more worker of h, and waits until it has joined."""
    others = errand.status().get("h", {}).get("workers", 0) if errand.db.exists() else 0
    worker = errand.start_worker()
    errand.wait_for("h", workers=others + 1)
    return worker


class Stream:
    """A producer that keeps the store open, and submits each line that it is sent."""

    def __init__(self, errand: Errand, queue: str = "h") -> None:
        self.process = errand.start_producer(queue, "--from", "-", input=None)

    @property
    def ids(self) -> list[str]:
        return self.process.stdout.rpartition("\n")[0].split()

    def send(self, text: str) -> None:
        assert self.process.popen.stdin
        self.process.popen.stdin.write(text.encode())
        self.process.popen.stdin.flush()

    def submit(self, payload: str) -> str | None:
        """The job's id, or None if the producer ended instead."""
        before = len(self.ids)
        self.send(f"{payload}\n")
        wait_until(lambda: len(self.ids) > before or not self.process.running, "an id")
        return self.ids[-1] if len(self.ids) > before else None

    def wait_for_more(self) -> None:
        wanted = len(self.ids) + 100
        wait_until(lambda: len(self.ids) >= wanted or not self.process.running, "more ids")
        assert self.process.running, self.process

    @contextmanager
    def flowing(self, lines_at_once: int = 10) -> Iterator[None]:
        """Submits without end, and afterwards requires the producer to exit well."""
        stop = threading.Event()

        def feed() -> None:
            with suppress(BrokenPipeError):
                while not stop.wait(0.002):
                    self.send("x\n" * lines_at_once)

        feeder = threading.Thread(target=feed, daemon=True)
        feeder.start()
        try:
            yield
        finally:
            stop.set()
        feeder.join()
        assert self.process.popen.stdin
        self.process.popen.stdin.close()
        assert self.process.wait() == 0, self.process
