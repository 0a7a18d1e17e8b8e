import hashlib
import sys
import textwrap

import pytest

from support import lines, wait_until

pytestmark = pytest.mark.tsan


def child(body, **settings):
    """A handler that runs `body` for each line, which it gets as `job`."""
    head = textwrap.dedent("""
        import base64, hashlib, json, os, sys, time
        def say(job, **reply): print(json.dumps({"id": job["id"], **reply}), flush=True)
        for job in map(json.loads, sys.stdin.buffer):
    """)
    source = head + textwrap.indent(textwrap.dedent(body), "    ")
    retries = {"backoff": {"initial": "1ms"}}
    return {"process": [sys.executable, "-IS", "-c", source], **retries, **settings}


@pytest.mark.parametrize(
    "payload",
    [b"", '{"price": 19.99, "n": 1e400} 한\u2028\x7f\x01\r\n'.encode(), bytes(range(256)) * 3900],
    ids=["empty", "text", "binary"],
)
def test_payloads_arrive_byte_for_byte(run_one, payload):
    body = """
        if "payload" in job: sent = job["payload"].encode()
        else: sent = base64.b64decode(job["payload_base64"])
        say(job, result=hashlib.sha256(sent).hexdigest())
    """
    assert run_one(child(body), payload)["result"] == hashlib.sha256(payload).hexdigest()


def test_one_child_serves_many_jobs(results):
    pids = results(child("say(job, result=str(os.getpid()))", concurrency=1), range(50))
    assert len(pids) == 50 and len(set(pids)) == 1


def test_a_child_may_exit_between_jobs(results):
    handler = child("say(job, result=str(job['attempt'])); break", concurrency=1)
    assert results(handler, range(5)) == ["1"] * 5


def test_a_batch_gets_an_outcome_for_each_job_in_any_order(errand):
    body = """
        open("sizes", "a").write(f"{len(job)}\\n")
        for one in reversed(job):
            say(one, give_up="odd") if int(one["payload"]) % 2 else say(one)
    """
    errand.configure(handlers={"h": child(body, batch=10, concurrency=1)})
    ids = errand.submit_many("h", range(100))
    errand.drain()
    assert {job["id"] for job in errand.jobs("--state", "dead")} == set(ids[1::2])
    assert 1 < max(map(int, lines(errand.dir / "sizes"))) <= 10


def test_retry_after_spends_no_attempt(run_one):
    body = """
        if os.path.exists("seen"): say(job, result=str(job["attempt"]))
        else: open("seen", "w"); say(job, retry_after=0.01)
    """
    assert run_one(child(body))["result"] == "1"


def test_a_child_that_times_out_is_replaced(run_one):
    body = """
        if job["attempt"] == 1: time.sleep(1000)
        say(job)
    """
    job = run_one({**child(body, timeout="1s", concurrency=1), "max-attempts": 10})
    assert job["state"] == "done" and job["attempts"] > 1


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("print('debugging', flush=True); say(job)", "not a JSON object: debugging"),
        ("say({'id': 'another'})", "no id of a job"),
        ("while True: sys.stdout.write('x' * 65536)", "over the limit of 6001000 bytes"),
        ("say(job, result='x' * 1000001)", "over the limit of 1000000 bytes"),
    ],
)
def test_a_broken_child_fails_the_job_with_the_cause(run_one, body, error):
    job = run_one(child(body))
    assert job["state"] == "dead" and error in job["error"]


def test_progress_is_shown_while_the_job_runs(errand):
    errand.configure(handlers={"h": child("say(job, progress=40, note='page 2'); input()")})
    job_id = errand.submit("h", "x")
    worker = errand.start_worker()
    wait_until(lambda: errand.worker("show", job_id, "--json").json()["progress"] == 40)
    worker.kill()


def test_progress_is_refused_where_the_mode_has_none(errand):
    errand.configure(mode="memory", handlers={"h": child("say(job, progress=1); say(job)")})
    assert "sqlite" in errand.producer("h", "x", "--wait", expect=1).stderr


def test_an_endless_line_does_not_kill_a_whole_batch(errand):
    body = """
        if len(job) > 1 and not os.path.exists("flooded"):
            open("flooded", "w")
            while True: sys.stdout.write("x" * 65536)
        for one in job: say(one)
    """
    errand.configure(handlers={"h": child(body, batch=10, concurrency=1)})
    errand.submit_many("h", range(10))
    errand.drain()
    assert (errand.dir / "flooded").exists()
    assert len(errand.jobs("--state", "done")) == 10
