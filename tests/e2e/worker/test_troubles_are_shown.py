"""What a submitter and an operator see of a handler that is down, a long job, a result that was too
large to keep, and an error of many lines."""

import re

import pytest

from support import free_port, wait_until
from support.api import Api
from support.commands import gated, shell

CHATTY = shell('if [ "$1" = big ]; then head -c 1000001 /dev/zero; else echo "$1"; fi')


def metric(api, name):
    text = api.request("GET", "/metrics", expect=200).body.decode()
    return float(re.search(rf'^{name}{{handler="h",queue="h"}} (.*)$', text, re.MULTILINE)[1])


def test_a_handler_that_is_down_is_shown_with_the_cause(errand, mode):
    errand.configure(handlers={"h": {"url": f"http://127.0.0.1:{free_port()}/"}})
    api = Api(errand)
    api.submit("h", "x")
    cause = wait_until(lambda: api.handler("h").get("down"), "the handler to be down")
    assert "connect" in cause.lower()
    assert api.handler("h")["note"] == "down"
    assert metric(api, "errand_handler_down") == 1
    assert api.get("/readyz") == {"ok": True, "handlers_down": 1, "handlers_with_long_jobs": 0}
    if mode != "memory":
        assert re.search(r"\nh is down: .*onnect", errand.worker("status").stdout)
        errand.start_producer("h", "x", "--wait").wait_for_log("handler h is down: .*onnect")
    api.worker.kill()


def test_a_long_job_is_shown_until_it_ends(errand, mode):
    errand.configure(handlers={"h": gated()})
    api = Api(errand)
    gate = errand.write("go", "")
    api.call("h", "a quick one, so that ten seconds are unusual")
    gate.unlink()
    job = api.submit("h", "x")
    wait_until(lambda: api.handler("h").get("long_job") == job, "the job to be long")
    assert metric(api, "errand_long_job_age_seconds") > 0
    assert metric(api, "errand_handler_down") == 0
    assert api.get("/readyz")["handlers_with_long_jobs"] == 1
    if mode != "memory":
        assert f"h has been running job {job} for " in errand.worker("status").stdout
    errand.write("go", "")
    wait_until(lambda: api.handler("h")["note"] is None, "the note to go")


def test_a_result_that_is_too_large_fails_only_its_own_line_of_a_wait(errand, mode):
    errand.configure(handlers={"h": CHATTY})
    if mode != "memory":
        errand.start_worker()
    waited = errand.producer("h", "--from", "-", "--wait", input="a\nbig\nc\n", expect=1)
    assert waited.stdout == "a\n\nc\n"
    assert "the job is done, but its result was over the limit" in waited.stderr
    assert "did not succeed" not in waited.stderr
    outcome = errand.producer("h", "big", "--wait", "--json", expect=1).json()
    assert (outcome["state"], outcome["result_dropped"]) == ("done", True)
    if mode != "memory":
        assert "result       (not kept" in errand.worker("show", outcome["id"]).stdout


def test_http_says_that_such_a_job_is_done_and_why_it_has_no_result(errand, mode):
    errand.configure(handlers={"h": CHATTY})
    api = Api(errand)
    outcome = api.call("h", "big")
    assert (outcome["state"], outcome["result"], outcome["result_dropped"]) == ("done", None, True)
    assert "over the limit" in outcome["error"]
    assert api.get(f"/v1/jobs/{outcome['id']}/result") == outcome


@pytest.mark.once
def test_show_prints_an_errors_lines_and_tables_keep_both_its_ends(errand, durable_mode):
    script = r"{ printf 'Traceback:\n'; seq 100; printf 'id  \033[2J\nKeyError\n'; } >&2; exit 65"
    errand.configure(handlers={"h": shell(script)})
    job = errand.submit("h", "x")
    errand.drain()
    indent = "\n" + " " * 13
    shown = errand.worker("show", job).stdout
    assert f"Traceback:{indent}1{indent}2" in shown
    assert f"{indent}id  \\x1b[2J{indent}KeyError\npayload" in shown
    for flags in (["--state", "dead"], ["--by-error"]):
        _, row = errand.worker("list", *flags).stdout.splitlines()
        assert re.search(r"exit status.*\.\.\..*KeyError", row)
