"""errand-worker backup."""

import shutil
import stat

import pytest

from faults.saboteur import SQLITE_FULL, Saboteur, write_lock
from support import wait_until
from support.store import Stream, recording, side_file, sql, start_working, stored_ids

pytestmark = pytest.mark.tsan


def test_a_backup_of_a_busy_store_is_one_moment_of_it(errand):
    recording(errand)
    start_working(errand)
    stream = Stream(errand)
    copy = errand.dir / "copy.db"
    with stream.flowing():
        for _ in range(3):
            stream.wait_for_more()
            acknowledged = stream.ids
            said = errand.worker("backup", copy, "--json").json()
            assert sorted(path.name for path in errand.dir.glob("copy.db*")) == ["copy.db"]
            assert stat.S_IMODE(copy.stat().st_mode) == 0o600
            assert said["bytes"] == copy.stat().st_size
            assert sql(copy, "PRAGMA integrity_check") == ["ok"]
            jobs = stored_ids(errand, "--db", copy)
            assert jobs == set(stream.ids[: len(jobs)]) >= set(acknowledged)
            assert said["unfinished"] + said["done"] == len(jobs)
            side_file_of_the_look = errand.dir / "copy.db-errand"
            side_file_of_the_look.unlink()


def test_a_backup_needs_no_write_lock_and_says_what_it_copied(errand):
    errand.submit_many("h", range(3))
    with write_lock(errand.db):
        said = errand.worker("backup", "copy.db").stdout
    assert "copy.db" in said and "3 unfinished, 0 done, 0 dead" in said


def test_it_replaces_an_earlier_backup_or_an_empty_file_also_through_a_link(errand):
    errand.submit("h", "x")
    (errand.dir / "link").symlink_to(errand.write("copy.db", ""))
    for jobs in (1, 2):
        assert errand.worker("backup", "link", "--json").json()["unfinished"] == jobs
        assert len(stored_ids(errand, "--db", "copy.db")) == jobs
        errand.submit("h", "x")
    assert (errand.dir / "link").is_symlink()


def test_it_overwrites_nothing_else(errand):
    errand.submit("h", "x")
    errand.producer("h", "x", "--db", "other-store.db")
    errand.producer("h", "x", "--db", "unsynced-store.db", "--set", "durability=process")
    errand.write("notes.txt", "dear diary")
    sql(errand.dir / "shop.db", "CREATE TABLE orders (item)")
    (errand.dir / "soft").symlink_to(errand.db)
    (errand.dir / "hard").hardlink_to(errand.db)
    (errand.dir / "folder").mkdir()

    def contents():
        return {path: path.read_bytes() for path in errand.dir.iterdir() if path.is_file()}

    before = contents()
    reasons = {
        "part of the store": [
            "errand.db",
            "folder/../errand.db-wal",
            "errand.db-errand",
            "soft",
            "hard",
        ],
        "is a store": ["other-store.db", "unsynced-store.db"],
        "not a backup": ["notes.txt", "shop.db"],
        "not a plain file": ["folder"],
        "is a folder": ["new/"],
    }
    for reason, names in reasons.items():
        for name in names:
            assert reason in errand.worker("backup", name, expect=2).stderr
    assert "No such file" in errand.worker("backup", "nowhere/copy.db", expect=1).stderr
    assert contents() == before


def test_a_backup_that_fails_or_is_killed_leaves_the_last_one(errand):
    saboteur = Saboteur(errand)
    errand.submit("h", "x")
    errand.worker("backup", "copy.db")
    good = (errand.dir / "copy.db").read_bytes()
    errand.submit("h", "x")
    with saboteur.turned("write_error", SQLITE_FULL):
        assert "full" in errand.worker("backup", "copy.db", expect=1).stderr
    partial = errand.dir / "copy.db.errand-partial"
    assert not partial.exists()
    with saboteur.turned("sync_hangs", 1):
        hung = errand.start_worker("backup", "copy.db")
        wait_until(lambda: partial.exists() and partial.stat().st_size, "the copying")
        assert "another backup" in errand.worker("backup", "copy.db", expect=1).stderr
        hung.kill()
    assert (errand.dir / "copy.db").read_bytes() == good
    assert errand.worker("backup", "copy.db", "--json").json()["unfinished"] == 2
    assert not partial.exists()


def test_a_damaged_store_does_not_replace_a_good_backup(errand):
    errand.submit_many("h", ["x" * 100] * 2000)
    errand.worker("backup", "copy.db")
    good = shutil.copy(errand.dir / "copy.db", errand.dir / "good.db")
    assert not side_file(errand, "-wal").exists()
    with errand.db.open("r+b") as file:
        file.seek(errand.db.stat().st_size // 2)
        file.write(bytes(8192))
    assert "errand.db is damaged" in errand.worker("backup", "copy.db", expect=1).stderr
    assert (errand.dir / "copy.db").read_bytes() == good.read_bytes()


@pytest.mark.parametrize("command", ["backup", "restore"])
def test_other_modes_and_wrong_arguments_are_refused(errand, command):
    for mode in ("memory", "kafka"):
        refused = errand.worker(command, "copy.db", "--mode", mode, expect=2)
        assert "needs sqlite mode" in refused.stderr
    assert "one file" in errand.worker(command, expect=2).stderr
    assert "one file" in errand.worker(command, "a", "b", expect=2).stderr
    assert "No such file" in errand.worker(command, "copy.db", expect=1).stderr
    assert [path.name for path in errand.dir.iterdir()] == ["errand.yaml"]
