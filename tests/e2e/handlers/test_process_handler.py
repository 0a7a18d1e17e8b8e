import hashlib
import re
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


def test_a_child_that_reads_ahead_may_exit_between_jobs(results):
    body = "say(job, result=str(job['attempt'])); sys.stdin.buffer.readline(); break"
    assert results(child(body, concurrency=1), range(5)) == ["1"] * 5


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
    "body",
    [
        "raise KeyError('x' * 5000 + 'sku')",
        "say(job, error='Traceback\\n' + '  frame\\n' * 700 + \"KeyError: 'sku'\")",
    ],
)
def test_a_long_error_keeps_both_ends_and_its_lines(run_one, body):
    error = run_one(child(body))["error"]
    assert len(error) <= 2000 and error.endswith("sku'")
    assert re.match(r"(no reply; exit status 1: )?Traceback.*\n  ", error)


@pytest.mark.parametrize(
    ("chatter", "logged"),
    [
        ("print('mail sent')", "mail sent"),
        ("print('sending... ', end='')", "sending... "),
        ("print(json.dumps({'id': 7}))", '{"id": 7}'),
        (
            "print(json.dumps({'id': job['id'], 'level': 'error', 'error': 'x'}))",
            '"level": "error"',
        ),
        ("print('x' * 7_000_000 + 'end')", "xend"),
        ("sys.stdout.buffer.write(b'\\xff\\0\\n')", r"\xff"),
    ],
)
def test_what_a_child_prints_is_logged_and_its_job_runs_once(run_one, errand, chatter, logged):
    body = f"open('mails', 'a').write('sent\\n'); {chatter}; say(job, result='ok'); print('after')"
    job = run_one({**child(body), "max-attempts": 5})
    assert (job["result"], lines(errand.dir / "mails")) == ("ok", ["sent"])
    log = errand.processes[-2].stderr
    assert logged in log and "stdout handler=h" in log and ": after" in log


def test_a_line_written_in_pieces_is_one_log_entry(run_one, errand):
    body = "os.write(2, b'first '); time.sleep(0.2); os.write(2, b'half\\nno end'); say(job)"
    run_one(child(body))
    assert re.findall(r" stderr handler=h.*?: (.*)", errand.processes[-2].stderr) == [
        "first half",
        "no end",
    ]


@pytest.mark.parametrize("size", [1_000_001, 7_000_000])
def test_a_result_past_the_limit_is_an_error_only_for_whoever_asks(errand, mode, size):
    body = f"open('mails', 'a').write('sent\\n'); say(job, result='x' * {size})"
    errand.configure(handlers={"h": child(body)})
    if mode != "memory":
        errand.start_worker()
    assert "over the limit" in errand.producer("h", "x", "--wait", expect=1).stderr
    assert lines(errand.dir / "mails") == ["sent"]
    if mode != "memory":
        errand.wait_for("h", done=1, dead=0)


def test_progress_is_shown_while_the_job_runs(errand):
    errand.configure(handlers={"h": child("say(job, progress=40, note='page 2'); input()")})
    job_id = errand.submit("h", "x")
    worker = errand.start_worker()
    wait_until(lambda: errand.worker("show", job_id, "--json").json()["progress"] == 40)
    worker.kill()


def test_progress_costs_a_job_nothing_where_the_mode_has_none(errand):
    errand.configure(
        mode="memory", handlers={"h": child("say(job, progress=1); say(job, result='ok')")}
    )
    run = errand.producer("h", "x", "--wait")
    assert run.stdout.strip() == "ok" and "needs sqlite mode" in run.stderr


def test_the_time_that_a_child_takes_to_start_is_not_its_jobs(run_one):
    handler = child("say(job, result=str(job['attempt']))", timeout="2s")
    handler["process"] = ["sh", "-c", 'sleep 3; exec "$@"', "sh", *handler["process"]]
    assert run_one(handler)["result"] == "1"
