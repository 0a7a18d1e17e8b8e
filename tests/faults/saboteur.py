"""The switches and the power cut of saboteur.so."""

import contextlib
import mmap
import random
import re
import sqlite3
import struct
from collections.abc import Iterator
from pathlib import Path

from faults.record import now_us
from support import Errand, built

SWITCHES = ["write_error", "sync_error", "sync_hangs", "read_error", "clock_offset_s", "cut_pid"]
CHANGE = struct.Struct("4q")
SQLITE_FULL, SQLITE_IOERR_READ, SQLITE_IOERR_WRITE, SQLITE_IOERR_FSYNC = 13, 266, 778, 1034


class Saboteur:
    """Programs that `errand` starts from now on are subject to it."""

    def __init__(self, errand: Errand) -> None:
        self._db = errand.db
        self._folder = errand.dir
        with errand.write("switches", bytes(8 * len(SWITCHES))).open("r+b") as file:
            self._values = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
        errand.env["LD_PRELOAD"] = str(built("tests/faults/saboteur.so"))
        errand.env["ASAN_OPTIONS"] = (
            errand.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        )

    def turn(self, switch: str, by: int) -> None:
        self._values[SWITCHES.index(switch)] += by

    @contextlib.contextmanager
    def turned(self, switch: str, by: int) -> Iterator[None]:
        self.turn(switch, by)
        try:
            yield
        finally:
            self.turn(switch, -by)

    def cut_power(self, luck: random.Random | None = None) -> int:
        """Drops what was not synced: all of it, or with `luck` all from a random point on in each
        file. Every program must be dead. Returns the time of the oldest write that was dropped."""
        Path(f"{self._db}-shm").unlink(missing_ok=True)
        oldest_us = [undo(path, log, luck) for log, path in self._logs().items() if log.exists()]
        self.sync()
        return min(oldest_us, default=now_us())

    def _logs(self) -> dict[Path, Path]:
        """Where each of the store's files has its unsynced changes."""
        logs = {}
        for path in (self._db, Path(f"{self._db}-wal")):
            with contextlib.suppress(FileNotFoundError):
                logs[self._folder / f"unsynced-{path.stat().st_ino}"] = path
        return logs

    def sync(self, only_former_files: bool = False) -> None:
        """Makes what was written safe. No program may have the files in question open."""
        current = self._logs() if only_former_files else {}
        for log in set(self._folder.glob("unsynced-*")).difference(current):
            log.unlink()


def unsynced_changes(log: bytes) -> Iterator[tuple[int, bytes, int, int]]:
    at, end = 8, struct.unpack_from("q", log)[0] if log else 0
    while at < end:
        offset, size, file_size, written_us = CHANGE.unpack_from(log, at)
        at += CHANGE.size + size
        yield offset, log[at - size : at], file_size, written_us


def undo(path: Path, log: Path, luck: random.Random | None) -> int:
    oldest_us = now_us()
    changes = list(unsynced_changes(log.read_bytes()))
    kept = luck.choice([0, luck.randint(0, len(changes))]) if luck else 0
    with path.open("r+b", buffering=0) as file:
        for offset, old, file_size, written_us in reversed(changes[kept:]):
            file.seek(offset)
            file.write(old)
            file.truncate(file_size)
            oldest_us = written_us
    return oldest_us


@contextlib.contextmanager
def write_lock(db: Path) -> Iterator[None]:
    with contextlib.closing(sqlite3.connect(db, timeout=10)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


def holds_write_lock(pid: int) -> bool:
    """SQLite's is byte 120 of the -shm file. To open that would drop this process's own locks."""
    lock = rf"(?m)^\d+: POSIX +ADVISORY +WRITE {pid} \S+ 120 "
    return bool(re.search(lock, Path("/proc/locks").read_text()))
