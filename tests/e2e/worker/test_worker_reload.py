"""SIGHUP takes in a new config, and costs no job anything."""

import re
import signal

import pytest

from support import lines, wait_until
from support.api import Api
from support.commands import gated, shell
from support.scripted import scripted


def reload(worker):
    """Returns what the worker says of it."""
    before = len(re.findall(" reload: ", worker.stderr))
    worker.signal(signal.SIGHUP)
    return wait_until(lambda: re.findall(" reload: (.*)", worker.stderr)[before:], "a reload")[0]


def done(api):
    return {row["name"]: row["done"] for row in api.get("/v1/status")["handlers"]}


def submit(api, queue, *payloads, **options):
    return [api.submit(queue, p, **options) for p in payloads]


def test_running_jobs_end_as_they_began_and_waiting_ones_get_the_new_code(errand, mode):
    errand.configure(handlers={"h": gated(concurrency=1), "c": scripted()})
    api = Api(errand)
    submit(api, "h", "1", "2", "3", key="k")
    submit(api, "c", "hang")
    wait_until(lambda: lines(errand.dir / "started") and lines(errand.dir / "c"), "both to start")
    errand.configure(handlers={"h": shell('echo "$1" >>new', concurrency=1), "c": scripted()})
    for _ in range(6):
        assert reload(api.worker) == "running on the new config"
    assert not lines(errand.dir / "new")
    errand.write("go", "")
    wait_until(lambda: done(api) == {"h": 3, "c": 1}, "the jobs")
    assert (lines(errand.dir / "started"), lines(errand.dir / "new")) == (["1"], ["2", "3"])
    assert len(lines(errand.dir / "c")) == 1
    assert api.worker.stop() == 0


def test_handlers_and_schedules_come_and_go(errand, mode):
    errand.configure(handlers={"old": gated(concurrency=1)})
    api = Api(errand)
    submit(api, "old", "1", "2")
    wait_until(lambda: lines(errand.dir / "started"), "a job to start")
    errand.configure(handlers={"new": shell("echo x >>ticks")}, schedules={"new": {"every": "1s"}})
    reload(api.worker)
    wait_until(lambda: lines(errand.dir / "ticks"), "the new handler to run")
    errand.write("go", "")
    if mode == "memory":  # nobody else could run the second job
        wait_until(lambda: "old" not in done(api), "the old handler to go")
        assert lines(errand.dir / "started") == ["1", "2"]
        api.post("/v1/queues/old/jobs", b"3", expect=404)
    else:
        errand.wait_for("old", done=1, ready=1, workers=0)

    errand.configure(handlers={"old": gated()})
    reload(api.worker)
    submit(api, "old", "3")
    wait_until(lambda: sorted(lines(errand.dir / "started")) == ["1", "2", "3"], "its return")
    assert api.worker.stop() == 0


@pytest.mark.tsan
def test_limits_change_under_running_jobs(errand):
    errand.configure(executors={"default": {"max-pool-size": 1}}, handlers={"work": scripted()})
    errand.submit_many("work", ["hang"] * 10)
    worker = errand.start_worker()
    errand.wait_for("work", running=1)
    errand.configure(
        executors={"wide": {"max-pool-size": 5}}, handlers={"work": scripted(executor="wide")}
    )
    reload(worker)
    wait_until(lambda: len(lines(errand.dir / "work")) == 5, "five at once")
    errand.write("go", "")
    errand.wait_for("work", done=10)
    assert len(lines(errand.dir / "work")) == 10


@pytest.mark.tsan
@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("handlers: [", "errand.yaml:"),
        ("", "nothing to run"),
        ("handlers: {a: {command: [cat]}, h: {command: [no-such-program]}}", "no such program"),
        ("handlers: {h: {command: [cat], queue: other, start: now}}", "belongs to queue h"),
        ("db: other.db\nhandlers: {h: {command: [cat]}}", "needs a restart"),
    ],
)
def test_a_bad_config_leaves_the_old_one_running(errand, config, cause):
    errand.configure(handlers={"h": shell("echo x >>ran")})
    worker = errand.start_worker()
    worker.wait_for_log("started")
    errand.write("errand.yaml", config)
    assert re.search(f"{cause}.*going on with the old config", reload(worker))
    errand.configure()
    errand.submit("h", "x")
    wait_until(lambda: lines(errand.dir / "ran"), "the old handler to run")
    assert worker.stop() == 0


def test_the_signals_of_log_rotation_end_nothing(errand):
    errand.configure(handlers={"h": shell("true")})
    worker = errand.start_worker()
    worker.wait_for_log("started")
    worker.signal(signal.SIGUSR1)
    worker.signal(signal.SIGUSR2)
    assert worker.stop() == 0
