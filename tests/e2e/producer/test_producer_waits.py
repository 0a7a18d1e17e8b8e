"""What --wait says while it waits, and what a submitter is told of its job's fate."""

import re

import pytest

from support.commands import shell

FLAKY = '[ "$1" = ok ] || [ "$ERRAND_ATTEMPT" -gt 2 ] || { echo "no $ERRAND_ATTEMPT" >&2; exit 1; }'
QUICKLY = {"backoff": {"initial": "20ms"}}


def serve(errand, **handlers):
    errand.configure(handlers=handlers)
    if errand.mode != "memory":
        errand.start_worker()


@pytest.mark.parametrize("flags", [[], ["--key", "k"]], ids=["keyless", "keyed"])
def test_a_retry_is_told_while_the_job_waits_for_it(errand, mode, flags):
    serve(errand, q=shell(FLAKY, backoff={"initial": "10m"}))
    producer = errand.start_producer("q", "--from", "-", "--wait", *flags, input="ok\nbad\n")
    told = producer.wait_for_log(r"retry handler=q id=\S+ attempt=1: in (.*)\n")
    error = "worker's log has the error" if mode == "kafka" and flags else "no 1"
    assert re.fullmatch(rf"(\d+m(\d+s)?|\d{{3}}\.\d s): .*{error}", told[1])
    assert producer.stderr.count(" retry ") == 1
    producer.kill()


@pytest.mark.parametrize("mode", ["memory", "sqlite"])
def test_each_retry_is_told_once_however_quick(errand, mode):
    serve(errand, q=shell(FLAKY, **QUICKLY))
    told = errand.producer("q", "bad", "--wait").stderr
    assert re.findall(r"retry .* attempt=(\d): in .*no (\d)", told) == [("1", "1"), ("2", "2")]


def test_a_paused_handler_is_told(errand):
    serve(errand, q={"command": ["cat"]})
    errand.wait_for("q", workers=1)
    errand.worker("pause", "q")
    producer = errand.start_producer("q", "x", "--wait")
    producer.wait_for_log("handler q is paused; still waiting")
    errand.worker("resume", "q")
    assert (producer.wait(), producer.stdout) == (0, "x")


def test_results_do_not_pile_up_behind_a_slow_first_job(errand):
    slow = "until [ $(wc -l <ran) -ge 255 ]; do sleep 0.05; done; sleep 1; wc -l <ran"
    errand.write("ran", "")
    errand.configure(
        mode="memory", handlers={"h": shell(f'if [ "$1" = 0 ]; then {slow}; else echo >>ran; fi')}
    )
    rows = errand.write("rows.txt", "".join(f"{n}\n" for n in range(400)))
    assert int(errand.producer("h", "--from", rows, "--wait").stdout) <= 256
