import base64
import json
import socket
import threading
import time
from pathlib import Path
from urllib.parse import unquote

import pytest
from standardwebhooks import Webhook

from support import wait_until

pytestmark = pytest.mark.tsan

TWICE = {"max-attempts": 2, "backoff": {"initial": "1ms"}}


def test_the_payload_is_the_body_and_a_key_adds_no_header(server, run_one):
    payload, key = bytes(range(256)) * 3900, "한 100%\r\nX-Evil: 1"
    job = run_one({"url": server.url}, payload, "--key", key)
    [request] = server.requests
    assert (request.body, job["result"]) == (payload, "thanks")
    facts = [request.headers[f"Errand-{name}"] for name in ("Job-Id", "Queue", "Attempt", "Key")]
    assert list(map(unquote, facts)) == [job["id"], "h", "1", key]
    assert "X-Evil" not in request.headers


def test_connections_are_reused(server, results):
    assert results({"url": server.url, "concurrency": 1}, range(20)) == ["thanks"] * 20
    assert len({request.peer for request in server.requests}) == 1


@pytest.mark.parametrize(
    ("status", "tries"),
    [(status, 2) for status in (301, 307, 401, 403, 404, 405, 408, 429, 503)]
    + [(400, 1), (410, 1), (422, 1)],
)
def test_statuses_retry_or_give_up(server, run_one, status, tries):
    server.answer = lambda request: (status, {"Location": "/elsewhere"}, b"no\x1b[2J")
    job = run_one({"url": server.url, **TWICE})
    assert (job["state"], len(server.requests)) == ("dead", tries)
    assert job["error"] == f"HTTP {status}: no\\x1b[2J"


@pytest.mark.parametrize(("status", "next_attempt"), [(429, "1"), (503, "2")])
def test_retry_after_is_honoured(server, run_one, status, next_attempt):
    statuses = iter([status, 200])
    server.answer = lambda request: (next(statuses), {"Retry-After": "1"}, b"")
    assert run_one({"url": server.url, **TWICE})["state"] == "done"
    first, second = server.requests
    assert second.at - first.at >= 0.999
    assert second.headers["Errand-Attempt"] == next_attempt


@pytest.mark.parametrize(
    "url", ["{}/hook/s3cret", "{}/?token=s3cret", "http://me:s3cret@127.0.0.1:{port}/"]
)
def test_secrets_in_the_url_stay_out_of_errors(server, run_one, errand, url):
    server.answer = lambda request: (404, {}, f"Cannot POST {request.raw.path}".encode())
    job = run_one({"url": url.format(server.url, port=server.port)})
    assert job["state"] == "dead"
    assert "s3cret" not in json.dumps(job) + "".join(run.stderr for run in errand.processes)


@pytest.mark.parametrize("url", ["file:///s3cret", "localhost/s3cret", "http://a b/s3cret"])
def test_only_web_addresses_are_accepted(errand, url):
    errand.configure(handlers={"h": {"url": url}})
    error = errand.drain(expect=2).stderr
    assert "http" in error and "s3cret" not in error


def test_a_cancelled_request_is_aborted(server, errand):
    hung_up = threading.Event()

    def hang(request):
        if request.raw.rfile.read(1) == b"":
            hung_up.set()
        return 200, {}, b""

    server.answer = hang
    errand.configure(handlers={"h": {"url": server.url}})
    job_id = errand.submit("h", "x")
    errand.start_worker()
    wait_until(lambda: server.requests)
    errand.worker("cancel", job_id)
    wait_until(hung_up.is_set, "the connection to close")


def test_a_response_past_the_limit_is_a_success_whose_result_is_not_kept(server, run_one):
    server.answer = lambda request: (200, {}, bytes(1000001))
    job = run_one({"url": server.url, **TWICE})
    assert (job["state"], job["result"], len(server.requests)) == ("done", None, 1)


@pytest.mark.parametrize("as_array", [False, True])
def test_a_batch_names_only_the_jobs_that_failed(server, errand, as_array):
    def refuse_odd(request):
        odd = [job for job in json.loads(request.body) if int(job["payload"]) % 2]
        replies = [json.dumps({"id": job["id"], "give_up": "odd"}) for job in odd]
        return 200, {}, (f"[{', '.join(replies)}]" if as_array else "\n".join(replies)).encode()

    server.answer = refuse_odd
    errand.configure(handlers={"h": {"url": server.url, "batch": 10}})
    ids = errand.submit_many("h", range(100))
    errand.drain()
    assert {job["id"] for job in errand.jobs("--state", "dead")} == set(ids[1::2])
    assert errand.status()["h"]["done"] == 50 and len(server.requests) < 100


@pytest.mark.parametrize(
    ("body", "state"),
    [(b"OK", "done"), (b'{"ok": true}', "done"), (b'[{"id": "x", "error": "no"}]', "dead")],
)
def test_a_batch_that_the_server_took_is_never_sent_again(server, run_one, body, state):
    server.answer = lambda request: (200, {}, body)
    assert run_one({"url": server.url, "batch": 10, **TWICE})["state"] == state
    assert len(server.requests) == 1


def test_a_request_that_the_server_hangs_up_on_is_not_sent_again_unseen(server, errand):
    together = threading.Barrier(4)

    def answer(request):
        if request.body == b"fatal":
            time.sleep(0.3)
            request.raw.request.shutdown(socket.SHUT_RDWR)
        else:
            together.wait(60)  # so that the worker keeps four connections
        return 200, {}, b""

    server.answer = answer
    errand.configure(handlers={"h": {"url": server.url, "max-attempts": 1}})
    errand.submit_many("h", range(4))
    errand.start_worker()
    errand.wait_for("h", done=4)
    errand.submit("h", "fatal")
    errand.wait_for("h", dead=1)
    assert [request.body for request in server.requests].count(b"fatal") == 1
    assert "without an answer" in errand.jobs("--state", "dead")[0]["error"]


def test_json_is_labelled_as_json(server, errand):
    as_json = [b'{"n": 123456789012345678901234567890}', b" [1, 2]\n", '"한"'.encode(), b"42"]
    as_json += [b'\xef\xbb\xbf{"a": 1}', b'{"a": NaN}']
    as_bytes = [b"", b"hello", b'{"cut": ', b'{"a": 1} {"b": 2}', b'"\xff"']
    errand.configure(handlers={"h": {"url": server.url}})
    for payload in as_json + as_bytes:
        errand.submit("h", payload)
    errand.drain()
    assert {request.body: request.headers["Content-Type"] for request in server.requests} == {
        **dict.fromkeys(as_json, "application/json"),
        **dict.fromkeys(as_bytes, "application/octet-stream"),
    }


def test_headers_are_sent_and_kept_out_of_errors(server, run_one, errand):
    errand.env["TOKEN"] = "s3cret-token"
    server.answer = lambda request: (401, {}, f"bad {request.headers['Authorization']}".encode())
    headers = {"Authorization": "Bearer ${TOKEN}", "content-type": "text/csv", "User-Agent": "shop"}
    job = run_one({"url": server.url, "headers": headers}, "[1]")
    [request] = server.requests
    assert [request.headers.get_all(name) for name in headers] == [
        ["Bearer s3cret-token"],
        ["text/csv"],
        ["shop"],
    ]
    assert job["error"].startswith("HTTP 401: bad")
    assert "s3cret" not in json.dumps(job) + "".join(run.stderr for run in errand.processes)


@pytest.mark.parametrize("batch", [1, 10])
def test_the_standard_webhooks_library_accepts_the_signature(server, run_one, batch):
    secret = "whsec_" + base64.b64encode(bytes(range(32))).decode()
    statuses = iter([503, 200])
    server.answer = lambda request: (next(statuses), {}, b"")
    run_one({"url": server.url, "signing-secret": secret, "batch": batch, **TWICE}, '{"a": "한"}')
    first, second = server.requests
    for request in (first, second):
        assert Webhook(secret).verify(request.body, dict(request.headers)) == json.loads(
            request.body
        )
    assert first.headers["webhook-id"] == second.headers["webhook-id"]


def test_an_error_page_keeps_both_ends_and_its_lines(server, run_one):
    page = "Traceback:\r\n" + "\tat a frame\r\n" * 500 + "KeyError: 'sku'\r\n"
    server.answer = lambda request: (500, {}, page.encode())
    error = run_one({"url": server.url})["error"]
    assert error.startswith("HTTP 500: Traceback:\n at a frame\n")
    assert error.endswith("\nKeyError: 'sku'")


def test_the_trace_context_is_handed_on(server, run_one):
    parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
    run_one({"url": server.url}, "x", "--traceparent", parent, "--tracestate", "a=1,b=2")
    [request] = server.requests
    assert (request.headers["traceparent"], request.headers["tracestate"]) == (parent, "a=1,b=2")


def test_requests_hold_no_thread_and_keep_to_their_executors_size(server, errand):
    go = threading.Event()
    server.answer = lambda request: (200 if go.wait(90) else 500, {}, b"")
    errand.configure(handlers={"h": {"url": server.url}})
    errand.submit_many("h", range(250))
    worker = errand.start_worker("-j", 200)
    wait_until(lambda: len(server.requests) >= 200, "200 requests at once")
    errand.wait_for("h", running=200, ready=50)
    assert len(server.requests) == 200
    assert len(list(Path(f"/proc/{worker.pid}/task").iterdir())) < 20
    go.set()
    errand.wait_for("h", done=250)
