"""A database as each format version wrote it opens whole. The dumps never change."""

import sqlite3
from contextlib import closing
from pathlib import Path

from support import lines

RECORD = ["sh", "-c", 'echo "$ERRAND_ATTEMPT $0" >> ran', "{}"]


def restore(errand, dump):
    with closing(sqlite3.connect(errand.db)) as db:
        db.executescript((Path(__file__).parent / dump).read_text())


def test_format_1_shows_every_job_as_it_was_left(errand):
    restore(errand, "sqlite-1.sql")
    jobs = {job["id"]: job for job in errand.jobs()}
    assert [jobs[id]["state"] for id in ("1-1", "1-2", "1-6", "1-7", "1-8")] == [
        "done",
        "dead",
        "delayed",
        "cancelled",
        "ready",
    ]
    assert jobs["1-2"]["error"] == "exit status 65: no such address"
    assert "sent ada" in errand.worker("show", "1-1").stdout
    assert errand.submit("mail", "twin", "--unique", "u") == "1-6"
    assert errand.submit("mail", "new").endswith("-1-11")


def test_format_1_goes_on_where_its_worker_was_killed(errand):
    restore(errand, "sqlite-1.sql")
    errand.configure(
        handlers={"mail": {"command": RECORD, "concurrency": 1}, "report": {"command": RECORD}}
    )
    errand.worker("retry", "1-3", expect=None)  # in case this machine's clock is behind the dump's
    errand.drain()
    ran = lines(errand.dir / "ran")
    assert ran.index("2 flaky") < ran.index("1 after-flaky")
    ran.remove("1 after-flaky")
    assert ran == [
        "1 urgent",
        "2 flaky",
        "1 hang",
        "1 x",
        "1 y",
        '1 {"done":2,"dead":0,"cancelled":0}',
    ]
