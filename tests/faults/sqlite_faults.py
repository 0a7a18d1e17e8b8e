"""Faults of the SQLite file, and of the machine that it is on."""

import contextlib
import shutil
import signal
import sqlite3
from collections.abc import Callable

from faults import saboteur
from faults.record import Fault, Leftover, now_us
from faults.rig import Rig

DAY_S = 86400


async def full_disk(rig: Rig) -> None:
    with rig.noted("full-disk"), rig.saboteur.turned("write_error", saboteur.SQLITE_FULL):
        await rig.submit_meanwhile(0.8)


async def io_error(rig: Rig) -> None:
    errors = {
        "read_error": saboteur.SQLITE_IOERR_READ,
        "write_error": saboteur.SQLITE_IOERR_WRITE,
        "sync_error": saboteur.SQLITE_IOERR_FSYNC,
    }
    with rig.noted("io-error"), rig.saboteur.turned(*rig.random.choice(list(errors.items()))):
        await rig.submit_meanwhile(0.8)


async def power_loss(rig: Rig) -> None:
    begin_us = now_us()
    rig.halt()
    oldest_us = rig.saboteur.cut_power(rig.random)
    rig.record.add(Fault("power-loss", begin_us, now_us(), back_to_us=oldest_us))


async def held_lock(rig: Rig) -> None:
    with contextlib.closing(sqlite3.connect(rig.errand.db, timeout=0)) as connection:

        def takes_lock() -> bool:
            with contextlib.suppress(sqlite3.OperationalError):
                connection.execute("BEGIN IMMEDIATE")
            return connection.in_transaction

        if await rig.until(takes_lock):
            with rig.noted("held-lock"):
                await rig.submit_meanwhile(1)


async def clock_step(rig: Rig) -> None:
    """A day forward for good, or a day back and then forward again."""
    with rig.noted("clock-step"):
        if rig.random.random() < 0.5:
            rig.saboteur.turn("clock_offset_s", -DAY_S)
            await rig.submit_meanwhile(0.8)
        rig.saboteur.turn("clock_offset_s", DAY_S)


async def run_until_it_works(rig: Rig, command: str, after: Callable[[int], None]) -> int | None:
    """Returns when the run that succeeded began. One that a halt kills is not held against it."""
    failures = 0
    while failures < 20:
        begin_us = now_us()
        tool = await rig.run_tool(command, "backup.db")
        after(begin_us)
        if tool.returncode == 0:
            return begin_us
        failures += tool.returncode != -signal.SIGKILL
        await rig.pause(0.2, 0.2)
    rig.record.add(Leftover(f"no {command} succeeded", repr(tool)))
    return None


async def restore(rig: Rig) -> None:
    """A backup of the busy store, put back a little later. Other faults may make either fail."""
    back_to_us = await run_until_it_works(rig, "backup", lambda begin_us: None)
    if back_to_us is None:
        return

    def note_restore(begin_us: int) -> None:
        rig.record.add(Fault("restore", begin_us, now_us(), back_to_us=back_to_us))
        rig.saboteur.sync(only_former_files=True)

    await rig.submit_meanwhile(2)
    await run_until_it_works(rig, "restore", note_restore)


async def old_copy(rig: Rig) -> None:
    """Copied and put back by hand while nothing runs: every file, or the database alone."""
    folder, copy = rig.errand.dir, rig.errand.dir / "copy"
    back_to_us = now_us()
    rig.halt()
    rig.saboteur.sync()
    patterns = ["errand.db", "errand.db-*"]
    if rig.random.random() < 0.5:
        with contextlib.closing(sqlite3.connect(rig.errand.db)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        patterns = ["errand.db"]
    copy.mkdir()
    for path in (path for pattern in patterns for path in folder.glob(pattern)):
        shutil.copy2(path, copy)
    await rig.submit_meanwhile(2)

    begin_us = now_us()
    rig.halt()
    rig.saboteur.sync()
    for suffix in ("-wal", "-shm"):
        (folder / f"errand.db{suffix}").unlink(missing_ok=True)
    shutil.copytree(copy, folder, dirs_exist_ok=True)
    shutil.rmtree(copy)
    rig.record.add(Fault("old-copy", begin_us, now_us(), back_to_us=back_to_us))
