"""Jobs on their way through errand-worker."""

import json
import signal
from pathlib import Path

import pytest

from support import built, lines, wait_until
from support.api import Api
from support.commands import gated, picky, shell

TRACEPARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
QUICKLY = {"initial": "10ms", "max": "20ms"}


def test_a_command_after_the_dashes_handles_a_queue(errand, durable_mode):
    errand.configure(handlers={"other": {"command": ["true"]}})
    errand.submit_many("touch", ["a b", "$c", "d"])
    errand.submit("other", "x")
    errand.drain("--queue", "touch", "-j", "2", "--", "touch", "{}")
    assert all((errand.dir / name).exists() for name in ("a b", "$c", "d"))
    assert "other" not in errand.status()


def test_only_the_named_handlers_run(errand):
    errand.configure(handlers={name: shell('echo "$1" >>ran') for name in "abc"})
    for name in "abc":
        errand.submit(name, name)
    errand.drain("--handler", "a", "--handler", "c")
    assert sorted(lines(errand.dir / "ran")) == ["a", "c"]


def test_each_handler_of_a_queue_has_its_own_copy_and_retries(errand, mode):
    order = {"queue": "order", "start": "oldest", "backoff": QUICKLY}
    errand.configure(
        handlers={
            "steady": shell('echo "$1" >>steady', **order),
            "flaky": shell("echo $ERRAND_ATTEMPT >>flaky; [ $ERRAND_ATTEMPT = 3 ]", **order),
            "broken": shell("echo x >>broken; echo no >&2; exit 1", max_attempts=2, **order),
        }
    )
    api = Api(errand)
    job = api.submit("order", "seven", awaited="true")
    outcomes = {
        name: api.get(f"/v1/jobs/{job}/result", handler=name, wait="80s")
        for name in ("steady", "flaky", "broken")
    }
    assert [outcome["state"] for outcome in outcomes.values()] == ["done", "done", "dead"]
    assert "no" in outcomes["broken"]["error"]
    assert lines(errand.dir / "steady") == ["seven"]
    assert lines(errand.dir / "flaky") == ["1", "2", "3"]
    assert lines(errand.dir / "broken") == ["x", "x"]


def test_a_job_that_outlasts_its_timeout_is_stopped(errand, mode):
    errand.configure(handlers={"slow": shell("sleep 600", timeout="100ms", max_attempts=1)})
    outcome = Api(errand).call("slow", "x")
    assert outcome["state"] == "dead"
    assert "timed out" in outcome["error"]


def test_trace_context_reaches_the_handler(errand, mode):
    errand.configure(handlers={"trace": shell('printf %s "$TRACEPARENT"')})
    api = Api(errand)
    assert api.call("trace", "x", headers={"traceparent": TRACEPARENT})["result"] == TRACEPARENT
    assert not api.call("trace", "x", headers={"traceparent": "nonsense"})["result"]


def test_the_log_names_failures_but_no_success_or_payload(errand):
    errand.configure(handlers={"mail": shell('[ "$1" = secret-1 ] || exit 65')})
    _, bad = errand.submit_many("mail", ["secret-1", "secret-2"])
    log = errand.drain("--log-format", "json").stderr
    about_jobs = [event for event in map(json.loads, log.splitlines()) if event.get("id")]
    assert [(e["id"], e["handler"], e["attempt"]) for e in about_jobs] == [(bad, "mail", 1)]
    assert "secret" not in log


def start_gated_job(errand, *arguments):
    errand.configure(handlers={"slow": gated()})
    api = Api(errand, *arguments)
    job = api.submit("slow", "x")
    wait_until(lambda: lines(errand.dir / "started"), "the job to start")
    api.worker.signal(signal.SIGTERM)
    api.worker.wait_for_log("second signal")
    return api, job


def test_sigterm_lets_a_running_job_finish(errand, mode):
    api, _ = start_gated_job(errand)
    wait_until(lambda: api.request("GET", "/readyz").status == 503, "readiness to end")
    api.get("/healthz")
    api.post("/v1/queues/slow/jobs", "late", expect=503)
    errand.write("go", "")
    assert api.worker.wait() == 0
    if mode != "memory":
        errand.drain()
    assert lines(errand.dir / "started") == ["x"]


def test_a_job_that_outlasts_the_grace_goes_back_without_spending_an_attempt(errand, durable_mode):
    api, _ = start_gated_job(errand, "--set", "await-termination=100ms")
    assert api.worker.wait() == 0
    errand.configure(handlers={"slow": shell("echo $ERRAND_ATTEMPT >>attempts")})
    errand.drain()
    assert lines(errand.dir / "attempts") == ["1"]


def test_losing_jobs_at_shutdown_is_a_failure_in_memory_mode(make_errand):
    api, _ = start_gated_job(make_errand("memory"), "--set", "await-termination=100ms")
    assert api.worker.wait() == 1


def test_a_second_signal_stops_at_once(errand):
    api, _ = start_gated_job(errand, "--set", "await-termination=1h")
    assert api.worker.stop() == -signal.SIGTERM


@pytest.mark.parametrize("ending", ["dies", "cancel", "delete"])
def test_a_unique_key_is_free_once_its_job_has_ended(errand, ending):
    errand.configure(handlers={"mail": picky()})
    errand.drain()
    first = errand.submit("mail", "x", "--unique", "k")
    assert errand.submit("mail", "y", "--unique", "k") == first
    if ending == "dies":
        errand.drain()
    else:
        errand.worker(ending, first)
    assert errand.submit("mail", "z", "--unique", "k") != first


def test_a_follow_up_runs_once_though_members_die_or_are_deleted(errand):
    errand.configure(
        handlers={
            "part": shell('[ "$1" = good ] || exit 65'),
            "report": shell('echo "$1" >>report'),
        }
    )
    errand.drain()
    *_, doomed = errand.submit_many("part", ["good", "good", "bad", "good"], "--then", "report")
    errand.worker("delete", doomed)
    errand.drain()
    reports = [json.loads(line) for line in lines(errand.dir / "report")]
    assert reports == [{"done": 2, "dead": 1, "cancelled": 1}]


def test_schedules_feed_a_worker_in_every_mode(errand, mode):
    errand.configure(
        handlers={"tick": shell("echo x >>ticks")},
        schedules={"often": {"every": "1s", "queue": "tick"}},
    )
    worker = errand.start_worker()
    wait_until(lambda: lines(errand.dir / "ticks"), "a tick")
    assert worker.stop() == 0


def test_a_worker_whose_handlers_name_no_code_does_not_start(errand):
    errand.configure(handlers={"mail": {"max-attempts": 3}})
    assert "nothing to run" in errand.drain(expect=2).stderr
    assert not errand.db.exists()


def test_handlers_do_not_inherit_the_token_where_nothing_serves_http(errand):
    errand.configure(handlers={"q": shell('echo "${ERRAND_HTTP_TOKEN-unset}" >>seen')})
    environment = {"ERRAND_HTTP_TOKEN": "for-another-worker"}
    errand.submit("q", "x")
    errand.drain(env=environment)
    errand.producer("q", "x", "--mode", "memory", env=environment)
    assert lines(errand.dir / "seen") == ["unset", "unset"]


def test_nothing_takes_the_place_of_a_closed_standard_descriptor(errand):
    ticking = {"tick": {"every": "100ms"}}
    errand.configure(mode="memory", handlers={"tick": shell("touch ran")}, schedules=ticking)
    worker = errand.spawn(
        "sh", "-c", 'exec "$0" --http 0 <&- >&- 2>&-', built("worker/errand-worker")
    )
    wait_until((errand.dir / "ran").exists, "a job to run")
    assert {Path(f"/proc/{worker.pid}/fd/{fd}").readlink() for fd in range(3)} == {
        Path("/dev/null")
    }
