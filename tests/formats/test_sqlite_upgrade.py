"""Files that the last release wrote, or still has open, meet this one."""

import signal
import sqlite3
from contextlib import closing

import pytest

from support import ROOT, lines, wait_until

SCRIPT = """#!/bin/sh
echo "$ERRAND_JOB_ID $1" >> ran
case $1 in
bad) echo "no such address" >&2; exit 65 ;;
hold) until [ -e go ]; do sleep 0.02; done ;;
esac
echo "sent $1"
"""
WAL_HEADER, FRAME_HEADER = 32, 24


@pytest.fixture(autouse=True)
def handlers(errand):
    command = {"command": [errand.write("handle", SCRIPT), "{}"]}
    errand.configure(handlers={"mail": command, "report": command})


def version(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("SELECT version FROM errand_format").fetchone()[0]


def old_submit(errand, released, *arguments):
    return errand.run(released.producer, "mail", *arguments).stdout.strip()


def test_every_job_keeps_its_id_and_its_story(errand, released):
    old_submit(errand, released, "ada")
    dead = old_submit(errand, released, "bad")
    errand.run(released.worker, "--until-empty", expect=None)
    later = old_submit(errand, released, "later", "--delay", "1d", "--key", "k", "--unique", "u")
    behind = old_submit(errand, released, "behind", "--key", "k")
    grouped = old_submit(errand, released, "grouped", "--then", "report", "--priority", "3")
    before = errand.run(released.worker, "list", "--json").json_lines()
    assert (len(before), version(errand.db)) == (5, 1)

    after = errand.jobs()
    assert version(errand.db) == 2
    assert [{name: job[name] for name in before[0]} for job in after] == before
    assert errand.submit("mail", "twin", "--unique", "u", "--delay", "2d") == later
    errand.worker("retry", later, dead)
    errand.drain(expect=None)
    ran = [line.split(" ", 1) for line in lines(errand.dir / "ran")[2:]]
    assert ran.index([later, "later"]) < ran.index([behind, "behind"])
    assert [grouped, "grouped"] in ran
    assert [dead, "bad"] in ran
    assert '{"done":1,"dead":0,"cancelled":0}' in [payload for _, payload in ran]
    assert len(ran) == 5


def test_an_upgraded_file_is_the_same_as_a_new_one(errand, released):
    def schema(path):
        with closing(sqlite3.connect(path)) as db:
            return db.execute("SELECT name, sql FROM sqlite_schema ORDER BY name").fetchall()

    old_submit(errand, released, "old")
    errand.submit("mail", "new")
    errand.submit("mail", "new", "--db", "new.db")
    assert schema(errand.db) == schema(errand.dir / "new.db")
    assert "newer errand" in errand.run(released.producer, "mail", "x", expect=2).stderr


def test_a_kill_after_any_write_of_the_upgrade_leaves_a_whole_file(errand, released):
    """The upgrade only appends to the log, so a kill leaves some beginning of that log."""
    job = old_submit(errand, released, "ada")
    original = errand.db.read_bytes()
    with closing(sqlite3.connect(errand.db)) as keeps_the_log:
        frame = FRAME_HEADER + keeps_the_log.execute("PRAGMA page_size").fetchone()[0]
        keeps_the_log.execute("SELECT * FROM errand_format").fetchall()
        errand.status()
        log = (errand.dir / "errand.db-wal").read_bytes()
    assert len(log) > 2 * frame

    for size in [*range(WAL_HEADER, len(log), frame), len(log) - 1, len(log)]:
        copy = errand.write(f"cut{size}.db", original)
        errand.write(f"cut{size}.db-wal", log[:size])
        assert version(copy) == (2 if size == len(log) else 1)
        assert [shown["id"] for shown in errand.jobs("--db", copy)] == [job]


def test_an_upgrade_that_fails_half_way_changes_nothing(errand, released):
    job = old_submit(errand, released, "ada")
    with closing(sqlite3.connect(errand.db)) as db:
        db.execute("CREATE TABLE errand_health (in_the_way)")
        before = list(db.iterdump())
    assert "errand_health" in errand.producer("mail", "x", expect=1).stderr
    with closing(sqlite3.connect(errand.db)) as db:
        assert list(db.iterdump()) == before
    errand.run(released.worker, "--until-empty")
    assert lines(errand.dir / "ran") == [f"{job} ada"]


def test_many_processes_may_upgrade_at_once(errand, released):
    old_submit(errand, released, "old")
    producers = [errand.start_producer("mail", f"new{n}") for n in range(6)]
    assert [producer.wait() for producer in producers] == [0] * 6
    assert len({job["id"] for job in errand.jobs()}) == 7


def test_the_file_is_left_alone_while_an_old_worker_lives(errand, released):
    held = old_submit(errand, released, "hold")
    worker = errand.spawn(released.worker)
    wait_until(lambda: lines(errand.dir / "ran"))
    refused = errand.producer("mail", "refused", expect=1)
    assert "stop the old workers" in refused.stderr
    assert f":{worker.pid}" in refused.stderr
    assert (refused.stdout, version(errand.db)) == ("", 1)

    worker.signal(signal.SIGTERM)
    errand.write("go", "")
    assert worker.wait() == 0
    errand.drain()
    assert lines(errand.dir / "ran") == [f"{held} hold"]
    assert errand.status()["mail"]["done"] == 1


def test_the_jobs_of_an_old_worker_that_was_killed_carry_over(errand, released):
    held = old_submit(errand, released, "hold")
    worker = errand.spawn(released.worker)
    wait_until(lambda: lines(errand.dir / "ran"))
    worker.kill()
    errand.write("go", "")
    errand.drain()
    assert lines(errand.dir / "ran") == [f"{held} hold"] * 2


def test_an_old_program_may_go_on_submitting_but_not_start_working(errand, released):
    source = ROOT / "tests/formats/old_program.c"
    errand.run(
        "cc", source, f"-I{released.headers}", *released.link_flags, "-lsqlite3", "-o", "old"
    )
    program = errand.spawn(errand.dir / "old", input=None, env={"LD_LIBRARY_PATH": ""})
    wait_until(lambda: program.stdout)
    between = errand.submit("mail", "between", "--key", "k")
    assert version(errand.db) == 2
    program.popen.stdin.close()
    assert program.wait() == 0

    before, plain, in_transaction, refusal = program.stdout.splitlines()
    assert "a newer errand has upgraded this file" in refusal
    errand.drain()
    assert lines(errand.dir / "ran") == [
        f"{before} before",
        f"{between} between",
        f"{plain} plain",
        f"{in_transaction} in-transaction",
    ]
