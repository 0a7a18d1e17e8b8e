"""A disk that is really full can be worked off."""

import contextlib
import os

import pytest

from support import lines, need
from support.store import recording, sql, start_working, stored_ids


@pytest.fixture(params=["tmpfs", "ext4"])
def disk(request, mount, errand, tmp_path_factory):
    """The store is on 8 MB of its own. ext4 keeps some of that for root."""
    folder = tmp_path_factory.mktemp("disk")
    if request.param == "ext4":
        errand.run(need("mkfs.ext4"), "-m", "10", "-b", "4096", "-O", "^has_journal", "image", "8M")
        mount("-o", "loop", errand.dir / "image", folder)
    else:
        mount("-t", "tmpfs", "-o", "size=8m", "none", folder)
    errand.db = folder / "errand.db"
    recording(errand, db=errand.db)
    return folder


def fill_with_rubbish(disk):
    with (disk / "rubbish").open("ab", buffering=0) as file, contextlib.suppress(OSError):
        while True:
            file.write(bytes(4096))
    assert os.statvfs(disk).f_bavail == 0


def fill_with_jobs(errand, size=1000, batches=(1500, 150, 25)):
    ids = []
    for batch in batches:
        path = errand.write("jobs.txt", f"{'x' * size}\n" * batch)
        while (producer := errand.producer("h", "--from", path, expect=None)).returncode == 0:
            ids += producer.stdout.split()
        ids += producer.stdout.split()
        assert "is full; free at least" in producer.stderr and "delete" in producer.stderr
    return ids


def test_a_backlog_that_filled_the_disk_is_drained_and_deleted(errand, disk):
    for also_rubbish in (False, True):
        ids = fill_with_jobs(errand)
        assert len(ids) > 3000
        if also_rubbish:
            fill_with_rubbish(disk)
        assert stored_ids(errand) == set(ids)
        errand.drain()
        assert {line.split()[0] for line in lines(errand.dir / "h")} >= set(ids)
        assert errand.worker("delete", "--all", "--state", "done", "--json").json()["count"] == len(
            ids
        )
        assert sql(errand.db, "SELECT count(*) FROM errand_jobs") == [0]
    assert sql(errand.db, "PRAGMA integrity_check") == ["ok"]


def test_with_no_worker_a_delete_makes_room_for_submits(errand, disk):
    ids = errand.submit_many("h", ["x" * 3000] * 500)
    fill_with_rubbish(disk)
    assert "is full" in errand.producer("h", "x", expect=1).stderr
    errand.worker("delete", *ids[::2])
    job = errand.submit("h", "x" * 3000)
    assert stored_ids(errand) == {*ids[1::2], job}


def test_scattered_jobs_can_be_deleted(errand, disk):
    errand.submit_many("h", [f"{word:.<100}" for word in ["keep"] + ["drop"] * 5] * 4000)
    fill_with_rubbish(disk)
    assert errand.worker("delete", "--all", "--contains", "drop", "--json").json()["count"] == 20000
    assert sql(errand.db, "SELECT count(*) FROM errand_jobs") == [4000]
    errand.submit_many("h", range(1000))


def test_a_worker_whose_results_fill_the_disk_waits_for_a_delete_and_goes_on(errand, disk):
    command = ["sh", "-c", "echo $ERRAND_JOB_ID >>runs; head -c 100000 /dev/zero"]
    errand.configure(db=errand.db, handlers={"h": {"command": command, "concurrency": 1}})
    ids = errand.submit_many("h", range(100))
    worker = errand.start_worker()
    worker.wait_for_log("is full; free at least")
    deleted = errand.worker("delete", "--all", "--state", "done", "--json").json()["count"]
    errand.wait_for("h", done=100 - deleted)
    assert lines(errand.dir / "runs") == ids


def test_submits_are_taken_again_once_the_disk_is_freed(errand, disk):
    start_working(errand)
    for done in (1, 2):
        fill_with_rubbish(disk)
        assert not errand.producer("h", "x", expect=1).stdout
        (disk / "rubbish").unlink()
        errand.submit("h", "x")
        errand.wait_for("h", done=done)


def test_a_restore_that_has_no_room_changes_nothing(errand, disk):
    errand.submit_many("h", ["x" * 1000] * 1000)
    errand.worker("backup", "copy.db")
    errand.submit("h", "x")
    fill_with_rubbish(disk)
    assert "full" in errand.worker("restore", "copy.db", expect=1).stderr
    assert len(stored_ids(errand)) == 1001
