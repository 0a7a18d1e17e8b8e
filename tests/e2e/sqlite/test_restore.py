"""errand-worker restore."""

import os
import shutil
import sqlite3
import stat
from contextlib import closing

import pytest

from faults.saboteur import write_lock
from support import ROOT, lines, wait_until
from support.store import Stream, recording, side_file, sql, start_working, stored_ids

pytestmark = pytest.mark.tsan


def back_up(errand, jobs=2000):
    """Makes copy.db of some jobs, then submits more. Returns the ids in the copy."""
    ids = errand.submit_many("h", [f"{n:0100}" for n in range(jobs)])
    errand.worker("backup", "copy.db")
    errand.submit_many("h", ["later"] * 10)
    return set(ids)


def damage(path, at=0.5):
    with path.open("r+b") as file:
        file.seek(int(path.stat().st_size * at))
        file.write(b"\xff" * 8192)


def test_a_restore_brings_the_backup_back_and_can_be_undone(errand):
    ids = back_up(errand)
    stream = Stream(errand)
    stream.submit("only in the log")
    stream.process.kill()
    copy = (errand.dir / "copy.db").read_bytes()
    said = errand.worker("restore", "copy.db").stdout
    assert "2000 unfinished" in said and "errand.db.replaced" in said
    assert stored_ids(errand) == ids
    assert (errand.dir / "copy.db").read_bytes() == copy
    assert sorted(path.name for path in errand.dir.glob("*.db*")) == [
        *("copy.db", "errand.db", "errand.db-errand", "errand.db.replaced")
    ]
    errand.worker("restore", "errand.db.replaced")
    assert len(stored_ids(errand)) == 2011 and stream.ids[0] in stored_ids(errand)


def test_the_store_keeps_its_owner_and_mode(errand):
    back_up(errand, 1)
    owner = 1234 if os.geteuid() == 0 else os.geteuid()
    os.chown(errand.db, owner, -1)
    errand.db.chmod(0o660)
    errand.worker("restore", "copy.db")
    assert (errand.db.stat().st_uid, stat.S_IMODE(errand.db.stat().st_mode)) == (owner, 0o660)


@pytest.mark.parametrize("harm", ["removed", "emptied", "header", "middle", "cut"])
def test_it_works_on_a_store_that_is_gone_or_damaged(errand, harm):
    ids = back_up(errand)
    stream = Stream(errand)
    stream.submit("leaves a log behind")
    stream.process.kill()
    if harm == "removed":
        errand.db.unlink()
    elif harm in ("emptied", "cut"):
        os.truncate(errand.db, 0 if harm == "emptied" else 10000)
    else:
        damage(errand.db, 0 if harm == "header" else 0.5)
    said = errand.worker("restore", "copy.db", "--json").json()
    assert bool(said["old_store"]) == (harm not in ("removed", "emptied"))
    assert stored_ids(errand) == ids
    assert sql(errand.db, "PRAGMA integrity_check") == ["ok"]


def test_a_bad_backup_is_refused_and_the_store_stays(errand):
    back_up(errand)
    before = stored_ids(errand)

    def variant(name):
        return shutil.copy(errand.dir / "copy.db", errand.dir / name)

    damage(variant("damaged.db"))
    os.truncate(variant("half.db"), 100000)
    os.truncate(variant("short.db"), (errand.dir / "copy.db").stat().st_size - 100)
    sql(variant("newer.db"), "UPDATE errand_format SET version = version + 1")
    sql(errand.dir / "shop.db", "CREATE TABLE orders (item)")
    errand.write("notes.txt", "dear diary\n" * 100)
    errand.write("empty.db", "")
    (errand.dir / "link").symlink_to(errand.db)
    for name, reason in {
        "damaged.db": "damaged.db is damaged",
        "half.db": "half.db is damaged",
        "short.db": "short.db is damaged",
        "newer.db": "newer errand",
        "shop.db": "shop.db is not a backup",
        "empty.db": "empty.db is not a backup",
        "notes.txt": "notes.txt is not an errand database",
        "errand.db": "the store itself",
        "link": "the store itself",
        ".": "not a plain file",
    }.items():
        refused = errand.worker("restore", name, expect=None)
        assert refused.returncode in (1, 2) and reason in refused.stderr
    refused = errand.worker("restore", "copy.db", "--db", "shop.db", expect=2)
    assert "another program's database" in refused.stderr
    assert stored_ids(errand) == before
    assert not [*errand.dir.glob("*partial*"), *errand.dir.glob("*.replaced*")]


def test_a_copy_of_the_whole_folder_is_restored_with_its_log(errand):
    errand.submit("h", "in the database")
    stream = Stream(errand)
    stream.submit("only in the log")
    ids = stored_ids(errand)
    for suffix in ("", "-wal"):
        shutil.copy(side_file(errand, suffix), errand.dir / f"copy.db{suffix}")
    stream.submit("later")
    errand.worker("restore", "copy.db")
    assert stored_ids(errand) == ids

    errand.worker("backup", "other.db")
    shutil.copy(errand.dir / "copy.db-wal", errand.dir / "other.db-wal")
    assert "log of another file" in errand.worker("restore", "other.db", expect=2).stderr


def test_a_backup_in_the_first_format_is_upgraded(errand):
    with closing(sqlite3.connect(errand.dir / "old.db")) as db:
        db.executescript((ROOT / "tests/formats/sqlite-1.sql").read_text())
    errand.worker("restore", "old.db")
    assert sql(errand.dir / "old.db", "SELECT version FROM errand_format") == [1]
    assert sql(errand.db, "SELECT version FROM errand_format") != [1]
    assert stored_ids(errand) == stored_ids(errand, "--db", "old.db") != set()


def test_a_restore_that_is_killed_leaves_the_old_store_and_can_be_repeated(errand):
    ids = back_up(errand)
    partial = side_file(errand, ".errand-partial")
    with write_lock(errand.db):
        waiting = errand.start_worker("restore", "copy.db")
        wait_until(lambda: partial.exists() and partial.stat().st_size, "the copying")
        waiting.kill()
    assert len(stored_ids(errand)) == 2010
    errand.worker("restore", "copy.db")
    assert stored_ids(errand) == ids and not partial.exists()


@pytest.mark.parametrize("shared", [False, True])
def test_busy_workers_and_producers_go_on_with_the_restored_store(errand, shared):
    recording(errand, **{"share-db": shared})
    if shared:
        sql(errand.db, "CREATE TABLE orders (item)")
    workers = [start_working(errand) for _ in range(2)]
    stream = Stream(errand)
    with stream.flowing():
        for _ in range(3):
            stream.wait_for_more()
            errand.worker("backup", "copy.db")
            stream.wait_for_more()
            errand.worker("restore", "copy.db")
        stream.wait_for_more()  # past any commit that was under way
        sure_from = len(stream.ids)
        stream.wait_for_more()
    errand.wait_for("h", ready=0, running=0, dead=0, workers=2)
    done = stored_ids(errand, "--state", "done")
    assert done >= set(stream.ids[sure_from:]) | stored_ids(errand, "--db", "copy.db")
    assert done <= {line.split()[0] for line in lines(errand.dir / "h")}
    assert len(set(stream.ids)) == len(stream.ids)
    assert sql(errand.db, "SELECT count(*) FROM errand_jobs") == [len(done)]
    assert sql(errand.db, "PRAGMA integrity_check") == ["ok"]
    assert all(worker.running for worker in workers)


FIRST_RUN_ENDS_LATE = """#!/bin/sh
trap '' TERM
mkdir first 2>/dev/null || exec echo "fresh $ERRAND_ATTEMPT"
until [ -e gate ]; do sleep 0.02; done
echo stale
"""


@pytest.mark.parametrize("how", ["restore", "shared", "mv", "cp"])
def test_an_outcome_from_before_does_not_land_on_the_restored_job(errand, how):
    handler = errand.write("handler", FIRST_RUN_ENDS_LATE)
    errand.configure({"share-db": True}, handlers={"h": {"command": [handler], "concurrency": 1}})
    job = errand.submit("h", "x")
    if how == "shared":
        sql(errand.db, "CREATE TABLE orders (item)")
    errand.worker("backup", "copy.db")  # it has no worker, so its first would get the same id
    errand.start_worker()
    wait_until((errand.dir / "first").exists, "the first run")
    if how == "mv":
        (errand.dir / "copy.db").rename(errand.db)
    elif how == "cp":
        shutil.copyfile(errand.dir / "copy.db", errand.db)
    else:
        errand.worker("restore", "copy.db")
    errand.wait_for("h", workers=1)
    errand.write("gate", "")
    errand.wait_for("h", done=1)
    assert errand.worker("show", job, "--json").stdout.count("fresh 1") == 1


def test_jobs_that_were_running_in_the_backup_are_ready_again_without_blame(errand):
    recording(errand)
    errand.submit_many("h", ["nap"] * 50000)
    worker = errand.start_worker()
    running = "SELECT count(*) FROM errand_spans WHERE state = 5"
    wait_until(
        lambda: errand.worker("backup", "copy.db") and sql(errand.dir / "copy.db", running) != [0],
        "a backup with running jobs",
    )
    worker.kill()
    errand.worker("restore", "copy.db")
    assert errand.status()["h"].items() >= {"running": 0, "workers": 0}.items()
    blamed = "SELECT count(*) FROM errand_spans WHERE state < 5 AND (suspicions OR attempts)"
    assert sql(errand.db, blamed) == [0]


def test_in_a_shared_database_the_applications_tables_are_left_alone(errand):
    errand.configure({"share-db": True})
    with closing(sqlite3.connect(errand.db, isolation_level=None)) as shop:
        shop.create_collation("own", lambda a, b: (a > b) - (a < b))
        shop.execute("CREATE TABLE orders (item COLLATE own UNIQUE)")
        shop.execute("INSERT INTO orders VALUES ('soap')")
        ids = back_up(errand)
        schema = sorted(shop.execute("SELECT name, ifnull(sql, '') FROM sqlite_schema"))
        shop.execute("INSERT INTO orders VALUES ('tea')")
        assert "left as they are" in errand.worker("restore", "copy.db").stdout
        shop.execute("INSERT INTO orders VALUES ('jam')")
        assert stored_ids(errand) == ids
        assert sorted(shop.execute("SELECT name, ifnull(sql, '') FROM sqlite_schema")) == schema
        assert sql(errand.db, "SELECT rowid FROM orders NOT INDEXED") == [1, 2, 3]

        shop.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        errand.run(
            "dd", "if=/dev/zero", "of=errand.db", "bs=4096", "seek=4", "count=60", "conv=notrunc"
        )
        assert "stop every program" in errand.worker("restore", "copy.db", expect=1).stderr
    assert "1 of the application's tables" in errand.worker("restore", "copy.db").stdout
    assert sql(errand.db, "SELECT rowid FROM orders NOT INDEXED") == [1]
    assert stored_ids(errand) == ids
