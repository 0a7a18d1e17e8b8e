"""A handler that is away costs its jobs nothing."""

import re
import sys

import pytest

from support import lines, wait_until
from support.api import Api
from support.commands import shell

ECHO = """#!{python}
import json, os, sys
if not os.path.exists("deployed"): sys.exit("ImportError: no module named shop")
for job in map(json.loads, sys.stdin):
    open("ran", "a").write(f"{{job['attempt']}}\\n")
    print(json.dumps({{"id": job["id"]}}), flush=True)
"""


def submit_some(api):
    return [api.submit("h", "x", **({"key": n % 3} if n % 2 else {})) for n in range(20)]


def assert_waits_out(api, cause, mend):
    ids = submit_some(api)
    wait_until(lambda: cause in (api.handler("h")["down"] or ""), "the handler to show as down")
    assert cause in api.worker.wait_for_log(r"down handler=h: .*")[0]
    wait_until(lambda: "is down" in str(api.get(f"/v1/jobs/{ids[-2]}")), "the reason")
    mend()
    wait_until(
        lambda: (api.handler("h")["done"], api.handler("h")["down"]) == (20, None),
        "the backlog to run",
    )
    api.worker.wait_for_log("up handler=h")
    assert not re.search(r" (retry|dead) ", api.worker.stderr)


def test_a_url_that_refuses_connections(errand, mode, server):
    server.stop()
    errand.configure(handlers={"h": {"url": server.url, "max-attempts": 1}})
    assert_waits_out(Api(errand), "Connection refused", server.start)
    assert [request.headers["Errand-Attempt"] for request in server.requests] == ["1"] * 20


def test_a_process_that_dies_as_it_starts(errand, mode):
    program = errand.write("child", ECHO.format(python=sys.executable))
    errand.configure(handlers={"h": {"process": [program], "max-attempts": 1}})
    assert_waits_out(Api(errand), "ImportError", lambda: errand.write("deployed", ""))
    assert lines(errand.dir / "ran") == ["1"] * 20


def test_a_command_that_a_deploy_has_taken_away(errand, mode):
    program = errand.write("send", "#!/bin/sh\necho $ERRAND_ATTEMPT >>ran\n")
    errand.configure(handlers={"h": {"command": [program], "max-attempts": 1}})
    api = Api(errand)
    away = program.rename(errand.dir / "away")
    assert_waits_out(api, "No such file", lambda: away.rename(program))
    assert lines(errand.dir / "ran") == ["1"] * 20


def test_a_server_that_restarts_under_open_connections(errand, server):
    errand.configure(handlers={"h": {"url": server.url, "max-attempts": 1}})
    worker = errand.start_worker()
    errand.submit_many("h", range(20))
    errand.wait_for("h", done=20)
    server.stop()
    errand.submit_many("h", range(20))
    worker.wait_for_log("down handler=h")
    server.start()
    errand.wait_for("h", done=40, dead=0)


def test_a_handler_that_is_down_is_probed_gently(errand):
    errand.configure(handlers={"h": {"process": ["sh", "-c", "date +%s.%N >>starts; exit 1"]}})
    errand.submit_many("h", range(100))
    errand.start_worker("-j", 4)
    wait_until(lambda: len(lines(errand.dir / "starts")) >= 4 + 4, "four probes")
    times = sorted(map(float, lines(errand.dir / "starts")))
    assert times[7] - times[6] >= 1.99


@pytest.mark.once
def test_until_empty_leaves_a_handler_that_stays_down(errand, server):
    server.stop()
    errand.configure(handlers={"h": {"url": server.url}, "other": shell("true")})
    errand.submit_many("h", range(3))
    errand.submit("other", "x")
    assert "3 jobs are left" in errand.drain(timeout=200).stderr
    assert (errand.status()["h"]["ready"], errand.status()["other"]["done"]) == (3, 1)


def test_jobs_outlast_more_failures_than_a_short_outage_has(errand, durable_mode):
    script = '[ "$ERRAND_ATTEMPT" = 25 ]'
    errand.configure(handlers={"h": shell(script, backoff={"initial": "1ms", "max": "1ms"})})
    errand.submit("h", "x")
    errand.drain()
    errand.wait_for("h", done=1, dead=0)


def test_until_empty_does_not_wait_for_a_distant_retry(errand, durable_mode):
    errand.configure(handlers={"h": shell('[ "$1" = good ]', backoff={"initial": "5m"})})
    errand.submit_many("h", ["bad", "good", "bad"])
    errand.submit_many("h", ["bad", "good"], "--key", "k")
    assert "4 jobs are left" in errand.drain().stderr
    assert (errand.status()["h"]["done"], errand.status()["h"]["dead"]) == (1, 0)
