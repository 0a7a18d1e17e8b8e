"""The job API. The client checks every answer against docs/openapi.yaml."""

import base64
import json
import re
import select
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import ROOT, lines, need, wait_until
from support.api import SPEC, Api, resolve
from support.commands import gated, picky, shell

ECHO = {"echo": {"command": ["cat"]}}


def test_any_bytes_come_back_as_they_were_sent(errand, mode):
    errand.configure(handlers=ECHO)
    api = Api(errand)
    assert api.call("echo", b'{"price": 19.990}')["result"] == '{"price": 19.990}'
    binary = bytes(range(250)) * 4000
    outcome = api.call("echo", binary)
    assert (outcome["result_encoding"], outcome["result_size"]) == ("base64", 1_000_000)
    assert base64.b64decode(outcome["result"]) == binary
    assert "1000000" in api.post("/v1/queues/echo/jobs", binary + b"x", expect=413)["error"]


def test_a_job_is_accepted_before_it_ends_and_can_be_waited_for(errand, mode):
    errand.configure(handlers={"slow": gated()})
    api = Api(errand)
    job = api.post("/v1/queues/slow/jobs", "x", expect=202, wait="50ms")["id"]
    assert api.get(f"/v1/jobs/{job}/result", expect=202, wait="50ms") == {"id": job}
    errand.write("go", "")
    assert api.get(f"/v1/jobs/{job}/result", wait="80s")["result"] == "ok\n"


def test_a_bad_request_among_concurrent_ones_fails_alone(errand, mode):
    errand.configure(handlers={"note": shell('echo "$1" >>ran')})
    api = Api(errand)

    def submit(number):
        key = "k" * (2000 if number % 3 == 0 else 1)
        return api.request("POST", "/v1/queues/note/jobs", str(number), key=key).status

    with ThreadPoolExecutor(24) as pool:
        statuses = list(pool.map(submit, range(72)))
    assert statuses == [413, 202, 202] * 24
    wait_until(lambda: len(lines(errand.dir / "ran")) >= 48, "the good jobs to run")
    assert sorted(map(int, lines(errand.dir / "ran"))) == [n for n in range(72) if n % 3]


def test_a_batch_is_a_job_per_line_and_one_bad_line_refuses_all(errand, mode):
    errand.configure(handlers={"note": shell('echo "$1" >>ran')})
    api = Api(errand)
    path = "/v1/queues/note/batch"
    assert "line 2" in api.post(path, "no\n" + "x" * 1_000_001, expect=413)["error"]
    assert "10000" in api.post(path, "no\n" * 10_001, expect=413)["error"]
    api.post(path, "\n", expect=400)
    assert len(set(api.post(path, "a\r\n\n \t\nb\nc", expect=202, key="k")["ids"])) == 3
    wait_until(lambda: len(lines(errand.dir / "ran")) >= 3, "the jobs to run")
    assert (errand.dir / "ran").read_bytes() == b"a\nb\nc\n"


def test_a_batch_can_have_a_follow_up(errand):
    errand.configure(handlers={**ECHO, "report": shell('echo "$1" >>report')})
    Api(errand).post("/v1/queues/echo/batch", "a\nb\n", expect=202, then="report")
    assert re.search(r'"done": ?2', wait_until(lambda: lines(errand.dir / "report"))[0])


@pytest.mark.tsan
def test_a_full_executor_asks_the_client_to_come_back(make_errand):
    errand = make_errand("memory")
    errand.configure(
        executors={"tiny": {"core-pool-size": 1, "max-pool-size": 1, "queue-capacity": 1}},
        handlers={"slow": gated(executor="tiny"), **ECHO},
    )
    api = Api(errand)
    api.submit("slow", "runs")
    wait_until(lambda: lines(errand.dir / "started"), "the job to start")
    partial = api.post("/v1/queues/slow/batch", "waits\nrefused", expect=503)
    assert [job is not None for job in partial["ids"]] == [True, False]
    assert api.request("POST", "/v1/queues/slow/jobs", "x", expect=503).headers["Retry-After"]
    assert api.call("echo", "unaffected")["result"] == "unaffected"
    assert "sqlite" in api.post("/v1/queues/echo/jobs", "x", expect=422, priority=1)["error"]
    assert "nobody" in api.post("/v1/queues/nobody/jobs", "x", expect=404)["error"]
    errand.write("go", "")


@pytest.mark.tsan
def test_waiting_holds_no_thread_and_ends_with_the_worker(errand):
    api = Api(errand)
    job = api.submit("nobody", "x")
    connections = [api.connect() for _ in range(385)]
    for connection in connections:
        headers = {"Authorization": f"Bearer {api.token}"}
        connection.request("GET", f"/v1/jobs/{job}/result?wait=5m", headers=headers)
    (refused,) = wait_until(lambda: select.select([c.sock for c in connections], [], [], 0)[0])
    with open(f"/proc/{api.worker.pid}/status") as status:
        assert int(re.search(r"Threads:\s+(\d+)", status.read())[1]) < 50
    api.worker.signal(signal.SIGTERM)
    for connection in connections:
        assert connection.getresponse().status == (503 if connection.sock is refused else 202)
        connection.close()
    assert api.worker.wait() == 0


def test_the_api_answers_as_the_command_line_does(errand, durable_mode):
    errand.configure(handlers={"mail": picky()})
    api = Api(errand)
    ids = [api.call("mail", payload)["id"] for payload in ("full", "full", "unknown")]
    wait_until(lambda: api.handler("mail").get("dead") == 3, "three dead jobs")
    assert api.get("/v1/jobs", state="dead")["jobs"] == errand.jobs("--state", "dead")
    assert api.get(f"/v1/jobs/{ids[0]}")["jobs"] == [errand.worker("show", ids[0], "--json").json()]
    assert [group["count"] for group in api.get("/v1/errors")["errors"]] == [2, 1]

    assert api.post("/v1/actions/delete", id=ids[:2], dry_run="true")["count"] == 2
    assert api.post("/v1/actions/delete", id=ids[:2])["count"] == 2
    errand.write("fixed", "")
    assert api.post("/v1/actions/retry", all="true", handler="mail")["count"] == 1
    assert api.get("/v1/errors")["errors"] == []


def test_listings_are_paged_and_payloads_cut_between_characters(errand):
    api = Api(errand)
    ids = api.post("/v1/queues/q/batch", ("한" * 100 + "\n").encode() * 70, expect=202)["ids"]
    first = api.get("/v1/jobs")
    second = api.get("/v1/jobs", after=first["next"])
    assert (len(first["jobs"]), second["next"]) == (50, None)
    assert sorted(job["id"] for job in first["jobs"] + second["jobs"]) == sorted(ids)
    assert (first["jobs"][0]["payload"], first["jobs"][0]["payload_size"]) == ("한" * 66, 300)
    assert api.get("/v1/jobs", contains="absent") == {"jobs": [], "examined": 70, "next": None}


def test_bad_requests_say_what_is_wrong(errand):
    errand.configure(handlers=ECHO)
    api = Api(errand)
    for method, target, status, message in [
        ("POST", "/v1/queues/a%20b/jobs", 400, "queue name"),
        ("POST", "/v1/queues/q/jobs?dealy=1s", 400, 'did you mean "delay"'),
        ("POST", "/v1/queues/q/jobs?delay=soon", 400, "soon"),
        ("POST", "/v1/queues/q/jobs?key=a%00b", 400, "NUL"),
        ("POST", "/v1/queues/q/jobs?wait=6m", 400, "5m"),
        ("POST", "/v1/queues/q/jobs?handler=h", 400, "wait"),
        ("POST", "/v1/actions/delete", 400, "all"),
        ("POST", "/v1/actions/delete?all=true&handler", 400, "empty"),
        ("POST", "/v1/actions/delete?all=true&state=done&state=dead", 400, "once"),
        ("POST", "/v1/actions/pause?handler=echo&state=dead", 400, "whole handler"),
        ("POST", "/v1/actions/forget?handler=echo", 409, "worker"),
        ("POST", "/v1/actions/retyr", 404, "retry"),
        ("GET", "/v1/actions/delete?all=true", 405, "POST"),
        ("GET", "/v1/jobs?limit=1001", 400, "1000"),
        ("GET", "/v1/jobs/999999", 404, "no job"),
        ("GET", "/v1/jobs/999999/result", 404, "job"),
        ("GET", "/v1/nothing", 404, "path"),
        ("POST", "/v1/queue/q/jobs", 404, 'did you mean "/v1/queues/q/jobs"'),
        ("POST", "/queues/q/jobs", 404, 'did you mean "/v1/queues/q/jobs"'),
        ("GET", "/v1/jobs/", 404, 'did you mean "/v1/jobs"'),
        ("GET", "/v1/status?handler=echo", 400, "takes none"),
        ("POST", "/v1/queues/q/jobs?then=r", 400, "takes key, delay"),
        ("POST", "/v1/queues/q/jobs?at=10m", 400, 'the option is "delay"'),
        ("POST", "/v1/queues/q/jobs?delay=2090-01-31T09:00:00Z", 400, 'the option is "at"'),
        ("POST", "/v1/actions/delete?all=true&dry-run=perhaps", 400, "dry-run: "),
        ("POST", "/v1/actions/pause?handler=echo&all=true", 400, "no --all"),
    ]:
        assert message in api.request(method, target, expect=status).json()["error"]
    assert "in the URL" in api.post("/v1/actions/delete", "all=true", expect=400)["error"]
    assert api.get("/v1/jobs")["jobs"] == []


def test_a_plus_that_was_not_escaped_is_still_a_plus(errand):
    api = Api(errand)
    for time in ("2090-01-31T09:00:00+09:00", "2090-01-31+09:00:00+09:00", "20900131T090000+0900"):
        job = api.post(f"/v1/queues/q/jobs?at={time}&priority=+5&key=a+1", "x", expect=202)["id"]
        (shown,) = api.get(f"/v1/jobs/{job}")["jobs"]
        assert (shown["due"], shown["priority"]) == ("2090-01-31T00:00:00.000Z", 5)
        assert shown["key"] == "a 1"
    assert len(api.get("/v1/jobs?since=2001-01-31T09:00:00+09:00")["jobs"]) == 3
    assert len(api.get("/v1/jobs?since=1h+30m")["jobs"]) == 3


def test_the_file_and_the_server_have_the_same_paths_and_parameters(errand):
    errand.configure(handlers={"mail": {"command": ["cat"]}})
    api = Api(errand)
    names = {"queue": "mail", "id": api.call("mail", "x")["id"], "action": "retry"}
    routes = re.findall(r'{"(\w+)", "(/[^"]+)"', (ROOT / "worker/http/routes.c").read_text())
    described = [(m, path, op) for path, ops in SPEC["paths"].items() for m, op in ops.items()]
    assert {(m.upper(), re.sub(r"{\w+}", "*", path)) for m, path, _ in described} == {
        route for route in routes if not route[1].startswith("/dashboard")
    }
    queries = {
        path: [p for p in map(resolve, operation.get("parameters", [])) if p["in"] == "query"]
        for _, path, operation in described
    }
    every_name = {parameter["name"] for query in queries.values() for parameter in query}
    for method, path, operation in described:
        target = (method.upper(), path.format(**names), "x" if "requestBody" in operation else None)
        unsigned = api.request(*target, headers={"Authorization": None})
        assert unsigned.status == (200 if operation.get("security") == [] else 401)
        required = {"all": "true"} if "action" in path else {}
        assert api.request(*target, **required).status < 300
        for parameter in queries[path]:
            if "example" in parameter:
                query = {**required, parameter["name"]: json.dumps(parameter["example"]).strip('"')}
                assert api.request(*target, **query).status < 300
        for name in every_name if queries[path] else []:
            unknown = b"unknown parameter" in api.request(*target, **{name: "?"}).body
            assert unknown == all(parameter["name"] != name for parameter in queries[path])


def test_metrics_count_outcomes_and_satisfy_promtool(errand, mode):
    errand.configure(handlers={"mail": shell('[ "$1" = good ] || exit 65')})
    api = Api(errand)
    for payload in ("good", "good", "bad"):
        api.call("mail", payload)

    def scrape():
        text = api.request("GET", "/metrics", expect=200).body.decode()
        return text if 'errand_job_run_seconds_count{handler="mail"} 3\n' in text else None

    text = wait_until(scrape, "three runs to be counted")
    for line in [
        "errand_store_up 1",
        'errand_outcomes_total{handler="mail",outcome="done"} 2',
        'errand_outcomes_total{handler="mail",outcome="dead"} 1',
        'errand_job_wait_seconds_bucket{handler="mail",le="+Inf"} 3',
        'errand_executor_rejections_total{executor="default"} 0',
    ]:
        assert line in text.splitlines()
    assert 'errand_jobs{handler="mail",queue="mail",state="ready"}' in text
    assert ("errand_kafka_lag_records{" in text) == (mode == "kafka")
    api.get("/readyz")
    errand.run(need("promtool"), "check", "metrics", input=text)
