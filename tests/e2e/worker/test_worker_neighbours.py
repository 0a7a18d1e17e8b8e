"""No handler stops the others, and no log stops any."""

import contextlib
import os
import signal
import sqlite3
import subprocess

import pytest

from support import built, lines, wait_until
from support.api import Api
from support.commands import gated, shell
from support.scripted import scripted

IMPATIENT = {"properties": {"session.timeout.ms": 2000, "heartbeat.interval.ms": 300}}


@pytest.mark.parametrize("hung", ["command", "plugin"])
def test_hung_jobs_stop_no_other_handler(errand, mode, hung):
    slow = gated() if hung == "command" else scripted()
    errand.configure(handlers={"slow": slow, "mail": shell("true"), "points": scripted()})
    api = Api(errand)
    for _ in range(10):
        api.submit("slow", "hang")
    started = errand.dir / ("started" if hung == "command" else "slow")
    wait_until(lambda: len(lines(started)) == 8, "the pool to fill")
    for queue in ["mail", "points"] * 5:
        api.submit(queue, "x")
    wait_until(
        lambda: api.handler("mail")["done"] == api.handler("points")["done"] == 5, "the others"
    )
    assert len(lines(started)) == 8
    errand.write("go", "")
    wait_until(lambda: api.handler("slow")["done"] == 10, "the hung jobs")


def test_an_unusually_long_job_is_logged_and_shown(errand, mode):
    errand.configure(handlers={"work": scripted()})
    api = Api(errand)
    api.submit("work", "quick")
    wait_until(lambda: api.handler("work")["done"] == 1, "a usual job")
    job = api.submit("work", "hang")
    api.worker.wait_for_log(f"long handler=work id={job} .*still running after")
    wait_until(lambda: job in str(api.handler("work")["long_job"]), "status to show it")
    errand.write("go", "")
    wait_until(lambda: not api.handler("work")["long_job"], "status to forget it")


@pytest.mark.once
def test_commands_are_never_blamed_for_their_workers_death(errand, durable_mode):
    errand.configure(handlers={"slow": gated()}, **({"kafka": IMPATIENT} if errand.brokers else {}))
    errand.submit_many("slow", range(8))
    for lives in range(1, 7):
        worker = errand.start_worker()
        wait_until(lambda n=lives: len(lines(errand.dir / "started")) == 8 * n, "all eight at once")
        if durable_mode == "kafka":
            errand.wait_for("slow", running=8)
        worker.kill()
    errand.write("go", "")
    errand.drain()
    errand.wait_for("slow", done=8, dead=0)


def test_a_suspects_trial_does_not_hold_up_the_others_to_its_end(errand):
    errand.configure(handlers={"slow": scripted(), "points": scripted()})
    errand.submit_many("slow", ["hang"] * 3)
    for lives in (1, 2):
        worker = errand.start_worker()
        wait_until(lambda n=lives: len(lines(errand.dir / "slow")) == 3 * n, "the jobs to start")
        worker.kill()
    errand.submit_many("points", range(5))
    errand.start_worker()
    wait_until(lambda: len(lines(errand.dir / "slow")) == 9, "all three trials at once")
    errand.wait_for("points", done=5)
    errand.write("go", "")
    errand.wait_for("slow", done=3)


def test_a_log_that_nobody_reads_holds_up_no_job_timeout_or_exit(errand):
    noisy = shell("seq -f 'line %01000g' 3000 >&2")
    errand.configure(
        handlers={"noisy": noisy, "slow": gated(timeout="100ms", **{"max-attempts": 1})}
    )
    reader, writer = os.pipe()
    argv = [built("worker/errand-worker")]
    with subprocess.Popen(argv, cwd=errand.dir, env=errand.env, stderr=writer) as worker:
        try:
            errand.submit_many("noisy", range(3))
            errand.wait_for("noisy", done=3)
            errand.submit("slow", "x")
            errand.wait_for("slow", dead=1)
            worker.send_signal(signal.SIGTERM)
            assert worker.wait(90) == 0
        finally:
            worker.kill()
            os.close(reader)
            os.close(writer)


def test_a_locked_store_holds_up_no_timeout(errand):
    script = "trap 'touch stopped; exit' TERM; touch started; sleep 1000 & wait"
    errand.configure(handlers={"slow": shell(script, timeout="3s")})
    errand.submit("slow", "x")
    errand.start_worker()
    wait_until((errand.dir / "started").exists, "the job to start")
    with contextlib.closing(sqlite3.connect(errand.db, timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        wait_until((errand.dir / "stopped").exists, "the timeout")
