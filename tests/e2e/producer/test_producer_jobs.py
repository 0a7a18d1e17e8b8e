"""Job options and --wait."""

import json
import signal

import pytest

from support import free_port, lines
from support.commands import picky, shell

RECORD = shell('echo "$1" >>ran')
TRACEPARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


def serve(errand, **handlers):
    errand.configure(handlers=handlers)
    if errand.mode != "memory":
        errand.start_worker()


def test_wait_gives_results_in_input_order(errand, mode):
    script = 'case $1 in 1) sleep 0.2;; 3) exit 65;; esac; echo "r$1"'
    serve(errand, q=shell(script), raw={"command": ["cat"]})
    waited = errand.producer("--wait", "q", "--from", "-", input="1\n2\n3\n4\n", expect=1)
    assert waited.stdout == "r1\nr2\n\nr4\n"
    assert "1 of 4 jobs" in waited.stderr

    payload = bytes(range(256))
    assert errand.producer("raw", "-", "--wait", input=payload).stdout_bytes == payload


def test_json_describes_ids_and_outcomes(errand):
    serve(errand, q=picky(), echo={"command": ["cat"]}, raw={"command": ["printf", r"\377"]})
    assert errand.producer("idle", "-5", "--json").json()["id"] == errand.jobs()[0]["id"]
    done = errand.producer("echo", "서울\n", "--wait", "--json").json()
    assert (done["state"], done["result"]) == ("done", "서울\n")
    assert errand.producer("raw", "x", "--wait", "--json").json()["result_base64"] == "/w=="
    dead = errand.producer("q", "why", "--wait", "--json", expect=1).json()
    assert dead["state"] == "dead"
    assert dead["error"].endswith("why")


def test_wait_on_a_shared_queue_needs_the_handler(errand):
    handlers = {name: shell(f"echo {name}", queue="q", start="oldest") for name in "ab"}
    errand.configure(mode="memory", handlers=handlers)
    assert "--wait=HANDLER" in errand.producer("q", "x", "--wait", expect=2).stderr
    assert errand.producer("q", "x", "--wait=b").stdout == "b\n"


def test_wait_submits_everything_before_any_worker_runs(errand):
    rows = [str(n) for n in range(1100)]  # more than are watched at a time
    errand.configure(handlers={"q": {"command": ["cat"]}})
    errand.drain()
    producer = errand.start_producer("q", "--from", "-", "--wait", input="\n".join(rows))
    errand.wait_for("q", ready=len(rows))
    errand.drain()
    assert producer.wait() == 0
    assert producer.stdout.split() == rows


def test_an_interrupted_wait_leaves_the_job(errand):
    producer = errand.start_producer("q", "x", "--wait")
    producer.wait_for_log("no errand-worker is running")
    producer.signal(signal.SIGINT)
    assert producer.wait() == 1
    assert "stopped waiting" in producer.stderr
    assert [job["state"] for job in errand.jobs()] == ["ready"]


def test_priority_delay_and_unique_reach_the_store(errand):
    errand.configure(handlers={"q": RECORD})
    first = errand.submit("q", "low", "--unique", "u")
    assert errand.submit("q", "repeat", "--unique", "u") == first
    errand.submit("q", "high", "--priority", "5")
    errand.submit("q", "lowest", "--priority", "-5")
    errand.submit("q", "later", "--delay", "1h")
    errand.submit("q", "much later", "--at", "2090-01-31T09:00:00+09:00")
    errand.drain("-j1")
    assert lines(errand.dir / "ran") == ["high", "low", "lowest"]
    assert errand.status()["q"]["delayed"] == 2


def test_then_follows_the_whole_submission(errand):
    errand.configure(handlers={"q": shell('exit "$1"'), "report": RECORD})
    errand.submit_many("q", [0, 65, 0], "--then", "report")
    errand.start_worker()
    errand.wait_for("report", done=1)
    assert json.loads(*lines(errand.dir / "ran")) == {"done": 2, "dead": 1, "cancelled": 0}


def test_key_field_and_traceparent_reach_the_handler(errand):
    errand.configure(mode="memory", handlers={"q": shell('echo "$ERRAND_KEY $TRACEPARENT $1"')})
    payload = '{"price": 19.99,\n "id": 123456789012345678901234567890}'
    waited = errand.producer("q", payload, "--key-field=id", "--traceparent", TRACEPARENT, "--wait")
    assert waited.stdout == f"123456789012345678901234567890 {TRACEPARENT} {payload}\n"


@pytest.mark.once
def test_the_outbox_takes_jobs_while_the_broker_is_away(kafka):
    kafka.configure(handlers={"q": RECORD})
    kafka.submit_many("q", "abc", "--key", "k", "--outbox", "--brokers", f"127.0.0.1:{free_port()}")
    kafka.drain("--set", "kafka.outbox=true")
    assert lines(kafka.dir / "ran") == ["a", "b", "c"]
