"""What SQLite mode does when its file cannot be written, and when the power fails."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from faults.saboteur import SQLITE_FULL, SQLITE_IOERR_FSYNC, Saboteur, write_lock
from support import lines, wait_until
from support.store import Stream

GATED = "echo $ERRAND_JOB_ID >>started; until [ -e gate ]; do sleep 0.02; done; echo >>ended"


def start_gated_job(errand):
    errand.configure(handlers={"h": {"command": ["sh", "-c", GATED]}})
    job_id = errand.submit("h", "x")
    workers = [errand.start_worker() for _ in range(2)]
    wait_until(lambda: lines(errand.dir / "started"), "the job to start")
    return job_id, workers


def finish_gated_job(errand):
    errand.write("gate", "")
    wait_until(lambda: lines(errand.dir / "ended"), "the job to end")


def test_a_held_write_lock_fails_a_submit_clearly_and_repeats_nothing(errand):
    first, workers = start_gated_job(errand)
    with write_lock(errand.db):
        finish_gated_job(errand)
        for _ in range(2):  # each waits its full time, so together they outlast a worker's lease
            refused = errand.producer("h", "refused", expect=1)
            assert not refused.stdout and "lock" in refused.stderr
        patient = errand.start_producer("h", "waits")
    assert patient.wait() == 0
    errand.wait_for("h", done=2, ready=0, running=0)
    assert lines(errand.dir / "started") == [first, patient.stdout.strip()]
    assert all(worker.running for worker in workers)


def test_a_full_disk_refuses_jobs_and_work_resumes_once_it_is_freed(errand):
    saboteur = Saboteur(errand)
    first, workers = start_gated_job(errand)
    waiting = errand.submit("h", "x", "--delay", "1h")
    with saboteur.turned("write_error", SQLITE_FULL):
        refused = errand.producer("h", "refused", expect=1)
        assert not refused.stdout and "full" in refused.stderr
        finish_gated_job(errand)
        wait_until(lambda: any("full" in worker.stderr for worker in workers), "a worker to say so")
    errand.wait_for("h", done=1)
    errand.worker("retry", waiting)
    errand.wait_for("h", done=2, ready=0, running=0)
    assert lines(errand.dir / "started") == [first, waiting]


def test_a_failed_sync_gives_no_id_and_the_next_does_not_build_on_that_log(errand):
    saboteur = Saboteur(errand)
    errand.submit("h", "x")
    log = Path(f"{errand.db}-wal")
    with closing(sqlite3.connect(errand.db)) as other:  # or the last to close would empty the log
        other.executescript("SELECT * FROM errand_format")
        errand.submit("h", "x")
        with saboteur.turned("sync_error", SQLITE_IOERR_FSYNC):
            assert not errand.producer("h", "x", expect=1).stdout
        assert log.stat().st_size > 0
        errand.submit("h", "x")
        assert log.stat().st_size == 0
        errand.submit("h", "x")
        assert log.stat().st_size > 0


@pytest.mark.parametrize("producer_dies", [False, True])
def test_a_job_is_claimed_during_its_sync_and_starts_only_afterwards(errand, producer_dies):
    saboteur = Saboteur(errand)
    _, workers = start_gated_job(errand)
    # A reader keeps the log from starting over, which takes a sync inside the commit.
    with closing(sqlite3.connect(errand.db)) as reader:
        reader.executescript("BEGIN; SELECT * FROM errand_format")
        finish_gated_job(errand)
        errand.wait_for("h", done=1)
        with saboteur.turned("sync_hangs", 1):
            producer = errand.start_producer("h", "x")
            errand.wait_for("h", running=1)
            assert not producer.stdout and len(lines(errand.dir / "started")) == 1
            if producer_dies:
                producer.kill()
    errand.wait_for("h", done=2)
    assert all(worker.running for worker in workers)


@pytest.mark.parametrize(("durability", "survives"), [("power", True), ("process", False)])
def test_an_id_survives_power_loss_unless_that_was_traded_away(errand, durability, survives):
    saboteur = Saboteur(errand)
    errand.configure(durability=durability)
    errand.submit("other", "x")
    # It keeps the file open, since the last to close it syncs it. A worker would sync now and then.
    holder = Stream(errand, "other")
    holder.submit("x")
    job_id = errand.submit("h", "x")
    holder.process.kill()
    saboteur.cut_power()
    assert (job_id in [job["id"] for job in errand.jobs()]) == survives
