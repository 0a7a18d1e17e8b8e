"""A process that is stopped, and the write lock."""

import os
import signal
import sqlite3
import sys
from contextlib import closing

import pytest

from faults.saboteur import write_lock
from support import built, wait_until
from support.store import recording, sql, start_working

ROUNDS = 10  # each of these programs holds the lock for a good part of its time


def stop(process, number):
    process.signal(number)
    wait_until(lambda: os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WNOHANG), "it to stop")


def is_locked(errand):
    with closing(sqlite3.connect(errand.db, timeout=0)) as db:
        try:
            db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


def start_busy(errand, program):
    errand.as_shell_jobs = True
    recording(errand, durability="process")
    errand.submit("h", "x")
    if program == "worker":
        errand.submit_many("h", range(50000), "--key", "one at a time")
        return errand.start_worker("--http", "0")
    if program == "producer":
        os.mkfifo(errand.dir / "endless")
        errand.spawn("sh", "-c", "exec yes >endless")
        return errand.start_producer("h", "--from", "endless")
    return errand.spawn(built("tests/e2e/sqlite/application"), program)


@pytest.mark.parametrize("program", ["producer", "worker", "submit", "run", "threads"])
def test_ctrl_z_leaves_the_store_unlocked(errand, program):
    process = start_busy(errand, program)
    for _ in range(ROUNDS):
        wait_until(lambda: any(is_locked(errand) for _ in range(100)), "it to commit")
        stop(process, signal.SIGTSTP)
        assert not is_locked(errand)
        process.signal(signal.SIGCONT)
    assert process.running
    process.kill()


def test_ctrl_z_stops_a_producer_that_waits_for_the_lock(errand):
    errand.as_shell_jobs = True
    errand.submit("h", "x")
    with write_lock(errand.db):
        producer = errand.start_producer("h", "x")
        maps = f"/proc/{producer.pid}/maps"
        wait_until(lambda: "errand.db-shm" in errand.run("cat", maps).stdout, "it to open the file")
        stop(producer, signal.SIGTSTP)
    producer.signal(signal.SIGCONT)
    assert producer.wait() == 0
    assert sql(errand.db, "SELECT count(*) FROM errand_jobs") == [2]


def test_a_process_that_is_stopped_by_force_in_a_commit_is_named(errand):
    recording(errand)
    worker = errand.start_worker()
    worker.wait_for_log("started")
    script = "import sqlite3; (db := sqlite3.connect('errand.db')).execute('BEGIN IMMEDIATE'); "
    holder = errand.spawn(
        sys.executable, "-c", script + f"import os; os.kill(os.getpid(), {signal.SIGSTOP:d})"
    )
    worker.wait_for_log(rf"process {holder.pid} \(python.*\), which is stopped")
    holder.kill()
    worker.wait_for_log("working again")


def test_a_worker_finds_another_seat_if_a_newcomer_was_first_in_a_new_store(errand):
    recording(errand)
    old = start_working(errand)
    old.signal(signal.SIGSTOP)
    for path in list(errand.dir.glob("errand.db*")):
        path.unlink()
    new = errand.start_worker()
    new.wait_for_log("started")
    old.signal(signal.SIGCONT)
    errand.wait_for("h", workers=2)
    assert new.stop() == 0
    errand.submit("h", "x")
    errand.wait_for("h", done=1)
