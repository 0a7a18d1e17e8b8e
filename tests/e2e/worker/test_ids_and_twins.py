"""What an id names after a restore, and what a unique job stands for, through the programs."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from support import lines, wait_until


def copy_the_file(source, target):
    shutil.copy(source, target)


def copy_with_sqlite(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def start_afresh(source, target):
    target.unlink(missing_ok=True)


@pytest.mark.parametrize("put_back", [copy_the_file, copy_with_sqlite, start_afresh])
def test_an_id_that_was_lost_names_no_other_job(errand, put_back):
    first = errand.submit("orders", "first")
    copy_with_sqlite(errand.db, errand.dir / "old.db")
    lost = errand.submit("orders", "lost", "--delay", "1d")
    put_back(errand.dir / "old.db", errand.db)
    later = [errand.submit("orders", f"later {n}", "--delay", "1d") for n in range(2)]
    assert len({first, lost, *later}) == 4
    for command in ("show", "retry", "cancel", "delete"):
        assert "later" not in errand.worker(command, lost, expect=1).stdout
    assert [job["id"] for job in errand.jobs("--state", "delayed")] == later


def test_an_update_made_while_its_twin_runs_is_indexed_after_it(errand):
    script = """#!/bin/sh
text=$(cat doc7)
echo "start $text" >> log
until [ -e go ]; do sleep 0.02; done
echo "end $text" >> log
"""
    errand.configure(handlers={"index": {"command": [errand.write("index", script)]}})
    errand.start_worker()
    errand.start_worker()
    errand.wait_for("index", workers=2)
    errand.write("doc7", "old")
    first = errand.submit("index", "doc7", "--unique", "doc7", "--delay", "1d")
    assert errand.submit("index", "doc7", "--unique", "doc7") == first
    wait_until(lambda: lines(errand.dir / "log"))

    errand.write("doc7", "new")
    second = errand.submit("index", "doc7", "--unique", "doc7")
    assert second != first
    assert errand.submit("index", "doc7", "--unique", "doc7") == second
    assert first in errand.worker("show", second).stdout
    errand.write("go", "")
    errand.wait_for("index", done=2)
    assert lines(errand.dir / "log") == ["start old", "end old", "start new", "end new"]


def test_the_follow_up_of_a_repeated_import_awaits_the_first_imports_jobs(errand):
    errand.configure(handlers={"rows": {"command": ["true"]}, "report": {"command": ["cat"]}})
    for rows in ("1\n2\n", "1\n2\n3\n"):
        path = errand.write("rows.csv", "id\n" + rows)
        errand.producer("rows", "--from", path, "--unique-field", "id", "--then", "report")
    assert errand.jobs("--queue", "report") == []
    errand.drain()
    assert sorted(job["payload"] for job in errand.jobs("--queue", "report")) == [
        '{"done":2,"dead":0,"cancelled":0}',
        '{"done":3,"dead":0,"cancelled":0}',
    ]
