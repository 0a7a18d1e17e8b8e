"""All processes of a store have the same files, or else they are refused."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from faults.saboteur import Saboteur
from support import lines, wait_until
from support.store import Stream, recording, side_file, sql, start_working, stored_ids

pytestmark = pytest.mark.tsan


def copy_store(errand, kind):
    copy = errand.dir / "copy.db"
    if kind == "backup":
        errand.worker("backup", copy)
    elif kind == "vacuum":
        sql(errand.db, f"VACUUM INTO '{copy}'")
    elif kind == "pages":
        with closing(sqlite3.connect(errand.db)) as store, closing(sqlite3.connect(copy)) as target:
            store.backup(target)
    else:
        assert not side_file(errand, "-wal").exists()
        shutil.copyfile(errand.db, copy)
    return copy


def put_back(errand, copy, how):
    if how == "rm and cp":
        errand.db.unlink()
    (os.rename if how == "mv" else shutil.copyfile)(copy, errand.db)


@pytest.mark.parametrize("how", ["cp", "mv", "rm and cp"])
@pytest.mark.parametrize("kind", ["backup", "vacuum", "pages", "plain"])
def test_a_copy_that_is_put_beside_an_old_log_is_read_without_it(errand, kind, how):
    ids = errand.submit_many("h", range(2000))
    copy = copy_store(errand, kind)
    errand.submit_many("h", range(50000))
    stream = Stream(errand)
    stream.submit("only in the log")
    stream.process.kill()
    put_back(errand, copy, how)
    status = errand.worker("status", "--json")
    assert [row["ready"] for row in status.json()["handlers"]] == [2000]
    assert "set aside" in status.stderr
    assert stored_ids(errand) == set(ids)


@pytest.mark.parametrize("how", ["touched", "torn", "copied over itself", "moved with its folder"])
def test_a_log_that_does_belong_is_kept(errand, make_errand, how):
    errand.submit("h", "x")
    [page] = sql(errand.db, "SELECT rootpage FROM sqlite_schema WHERE name = 'errand_jobs'")
    stream = Stream(errand)
    for _ in range(2):
        stream.submit("checkpointed by another program")
        sql(errand.db, "PRAGMA wal_checkpoint(PASSIVE)")
    stream.submit("only in the log")
    stream.process.kill()
    if how == "touched":
        errand.db.touch()
    elif how == "torn":  # as by power loss while a checkpoint writes the page of the jobs
        with errand.db.open("r+b") as file:
            file.seek(page * 4096 - 512)
            file.write(bytes(512))
    elif how == "copied over itself":
        os.rename(shutil.copy(errand.db, errand.dir / "same.db"), errand.db)
    else:
        old, errand = errand, make_errand("sqlite")
        shutil.copytree(old.dir, errand.dir, dirs_exist_ok=True)
    assert len(stored_ids(errand)) == 4


@pytest.mark.parametrize("how", ["cp", "mv"])
@pytest.mark.parametrize("kind", ["backup", "pages"])
def test_a_worker_and_a_producer_follow_a_file_that_is_replaced(errand, kind, how):
    recording(errand)
    worker, stream = start_working(errand), Stream(errand)
    kept = stream.submit("in the copy")
    copy = copy_store(errand, kind)
    stream.submit("not in the copy")
    errand.wait_for("h", done=2)
    put_back(errand, copy, how)
    later = [stream.submit("by the old producer"), errand.submit("h", "by a new one")]
    errand.wait_for("h", done=3, workers=1)
    assert stored_ids(errand) == {kept, *later}
    assert sql(errand.db, "PRAGMA integrity_check") == ["ok"]
    assert "has been replaced" in worker.stderr


def test_a_file_that_is_replaced_during_a_sync_gets_the_job_too(errand):
    saboteur = Saboteur(errand)
    stream = Stream(errand)
    stream.submit("first")
    copy = copy_store(errand, "backup")
    with saboteur.turned("sync_hangs", 1):
        stream.send("second\n")
        wait_until(lambda: sql(errand.db, "SELECT count(*) FROM errand_jobs") == [2], "the commit")
        copy.rename(errand.db)
    wait_until(lambda: len(stream.ids) == 2, "its id")
    assert stored_ids(errand) == set(stream.ids)


def test_a_file_that_is_overwritten_with_rubbish_takes_no_job(errand):
    stream = Stream(errand)
    stream.submit("first")
    errand.db.write_bytes(b"rubbish" * 1000)
    assert stream.submit("second") is None
    assert "errand-worker restore" in stream.process.stderr
    assert errand.db.read_bytes() == b"rubbish" * 1000


@pytest.mark.parametrize("pattern", ["errand.db", "errand.db*"])
def test_a_store_that_is_removed_takes_no_job_and_a_new_one_is_followed(errand, pattern):
    recording(errand)
    worker, stream = start_working(errand), Stream(errand)
    stream.submit("first")
    errand.wait_for("h", done=1)
    for path in list(errand.dir.glob(pattern)):
        path.unlink()
    assert stream.submit("second") is None
    assert "moved or removed" in stream.process.stderr
    worker.wait_for_log("moved or removed")
    job = errand.submit("h", "in a new store")
    errand.wait_for("h", done=1, workers=1)
    assert stored_ids(errand) == {job}


def start_gated_job(errand):
    script = "echo $ERRAND_JOB_ID >>runs; until [ -e gate ]; do sleep 0.02; done"
    errand.configure(handlers={"h": {"command": ["sh", "-c", script]}})
    worker = start_working(errand)
    job = errand.submit("h", "x")
    wait_until(lambda: lines(errand.dir / "runs"), "the job to start")
    return worker, job


def test_a_file_that_is_moved_away_is_whole_and_the_work_goes_on_when_it_returns(errand):
    worker, job = start_gated_job(errand)
    errand.db.rename(errand.dir / "away.db")
    worker.wait_for_log("moved or removed")
    assert "under another name" in errand.producer("h", "x", "--db", "away.db", expect=1).stderr
    shutil.copy(errand.dir / "away.db", errand.dir / "copy.db")
    assert stored_ids(errand, "--db", "copy.db") == {job}
    (errand.dir / "away.db").rename(errand.db)
    errand.write("gate", "")
    errand.wait_for("h", done=1)
    assert lines(errand.dir / "runs") == [job]


@pytest.mark.parametrize("suffixes", ["-wal", "-shm", "-errand", "-wal -shm -errand"])
def test_removing_side_files_under_a_worker_loses_and_repeats_nothing(errand, suffixes):
    first, job = start_gated_job(errand)
    ids = [job, errand.submit("h", "x", "--delay", "1h")]
    for suffix in suffixes.split():
        side_file(errand, suffix).unlink()
    second = errand.start_worker()
    ids.append(errand.submit("h", "x"))
    second.wait_for_log("started")
    errand.wait_for("h", workers=2, running=2)
    errand.write("gate", "")
    errand.wait_for("h", done=2, delayed=1)
    first.kill()
    second.kill()
    assert stored_ids(errand) == set(ids)
    assert lines(errand.dir / "runs") == [ids[0], ids[2]]


def test_jobs_in_a_log_that_was_removed_are_saved_by_whoever_has_it_open(errand):
    stream = Stream(errand)
    stream.submit("only in the log")
    side_file(errand, "-wal").unlink()
    assert "stop that process" in errand.producer("h", "refused", expect=1).stderr
    stream.submit("in the next log")
    stream.process.kill()
    assert stored_ids(errand) == set(stream.ids) and len(stream.ids) == 2


def test_a_symbolic_link_is_followed_and_a_hard_link_refused(errand):
    stream = Stream(errand)
    ids = {stream.submit("x")}
    (errand.dir / "soft.db").symlink_to(errand.db)
    (errand.dir / "hard.db").hardlink_to(errand.db)
    ids |= {errand.submit("h", "x", "--db", "soft.db"), errand.submit("h", "x")}
    refused = errand.producer("h", "x", "--db", "hard.db", expect=2)
    assert "hard link" in refused.stderr and not refused.stdout
    assert stored_ids(errand) == ids


@pytest.mark.parametrize("was_link", [False, True])
def test_a_path_that_comes_to_lead_to_another_store_takes_no_job(errand, was_link):
    errand.submit("h", "x", "--db", "other.db")
    if was_link:
        errand.db.symlink_to(errand.write("first.db", ""))
    stream = Stream(errand)
    stream.submit("first")
    (errand.dir / "link").symlink_to("other.db")
    (errand.dir / "link").rename(errand.db)
    assert stream.submit("second") is None
    assert "symbolic link; restart" in stream.process.stderr


def test_a_file_is_refused_if_it_is_mounted_without_its_folder(errand, mount, tmp_path_factory):
    stream = Stream(errand)
    ids = {stream.submit("x")}
    alone, folder = errand.write("alone.db", ""), tmp_path_factory.mktemp("folder")
    mount("--bind", errand.db, alone)
    mount("--bind", errand.dir, folder)
    assert "mount its folder" in errand.producer("h", "x", "--db", alone, expect=2).stderr
    ids.add(errand.submit("h", "x", "--db", folder / "errand.db"))
    assert stored_ids(errand) == ids


def test_a_network_file_system_is_refused(errand, mount, tmp_path_factory):
    """The kernel takes this mount for sshfs, though no server is behind it."""
    if not os.access("/dev/fuse", os.W_OK):
        pytest.skip("there is no /dev/fuse")
    folder = tmp_path_factory.mktemp("remote")
    with open("/dev/fuse", "r+b", buffering=0) as device:
        options = f"fd={device.fileno()},rootmode=40000,user_id=0,group_id=0"
        mount("-it", "fuse.sshfs", "-o", options, "none", folder, pass_fds=[device.fileno()])
    refused = errand.producer("h", "x", "--db", folder / "errand.db", expect=2)
    assert "network file system (fuse.sshfs)" in refused.stderr
