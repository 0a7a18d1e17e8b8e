"""The limits of docs/limits.md, with each program's memory capped."""

import contextlib
import itertools
import json
import re
import socket

import pytest

from support import built, wait_until
from support.api import TOKEN, Api

CAP_MB = 200
PRODUCER, WORKER = "producer/errand-producer", "worker/errand-worker"


@pytest.fixture
def capped(errand):
    """Runs a shell line, in which $0 is the program. A sanitizer keeps the cap where there is one,
    since it maps far more than it uses."""

    def run(program, line, expect):
        sanitized = b"san_init" in built(program).read_bytes()
        errand.env["ASAN_OPTIONS"] = f"hard_rss_limit_mb={CAP_MB}:quarantine_size_mb=1"
        cap = "" if sanitized else f"ulimit -s 1024; ulimit -d {CAP_MB * 1024}; "
        return errand.run("sh", "-c", cap + line, built(program), expect=expect)

    return run


ENDLESS = "yes | tr -d '\\n'"


@pytest.mark.parametrize(
    ("line", "limit"),
    [
        ("$0 q - </dev/zero", "1000000"),
        (f"{ENDLESS} | $0 q --from -", "1000000"),
        ("(echo a,b; echo '1,\"'; yes) | $0 q --from - --format csv", "1000000"),
        ("yes [ | head -n 400000 | tr -d '\\n' | $0 q --from - --format jsonl", "512"),
        (f"$0 q x --key {'k' * 1025}", "1024"),
        (f"$0 q x --unique {'k' * 1025}", "1024"),
        (f"$0 {'q' * 101} x", "100"),
    ],
    ids=["payload", "line", "cell", "nesting", "key", "unique", "name"],
)
def test_a_submit_past_a_limit_is_refused(errand, capped, line, limit):
    refused = capped(PRODUCER, line, expect=None)
    assert refused.returncode in (1, 2) and limit in refused.stderr
    assert not refused.stdout and not errand.jobs()


def test_a_job_at_every_limit_at_once_runs(errand, mode):
    name, payload = "q" * 100, "x" * 1000000
    errand.configure(handlers={name: {"command": ["cat"]}})
    if mode != "memory":
        errand.start_worker()
    result = errand.producer(name, "-", "--key", "k" * 1024, "--wait", input=payload)
    assert result.stdout.strip() == payload


def laughs():
    levels = ["handlers:", "  h0: &h0 {command: [cat]}"]
    levels += [f"  h{n}: &h{n} {{<<: [{f'*h{n - 1}, ' * 50}]}}" for n in range(1, 7)]
    return "\n".join(levels)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("#" * 2**21, "limit"), ("a: " + "[" * 500000, "16"), (laughs(), "too large")],
    ids=["size", "nesting", "aliases"],
)
def test_a_config_past_a_limit_is_refused(errand, capped, text, cause):
    errand.write("errand.yaml", text)
    assert cause in capped(WORKER, "$0 check", expect=2).stderr


FLOOD = "head -c 300000000"
REPLY = """echo; echo "$job" | sed 's/,.*/}/'"""


@pytest.mark.parametrize(
    ("kind", "script"),
    [
        ("command", f"yes | {FLOOD}"),
        ("command", f"yes {'y' * 30} | {FLOOD} >&2"),
        ("process", f"read job; {FLOOD} /dev/zero; {REPLY}"),
        ("process", f"read job; yes '{{\"id\":[' | head -n 500000 | tr -d '\\n'; {REPLY}"),
    ],
    ids=["result", "log", "line", "nesting"],
)
def test_a_handlers_flood_neither_undoes_its_job_nor_fills_the_log(errand, capped, kind, script):
    errand.configure(handlers={"h": {kind: ["sh", "-c", script], "max-attempts": 1}})
    job = errand.submit("h", "x")
    log = capped(WORKER, "$0 --until-empty", expect=0).stderr
    assert [done["id"] for done in errand.jobs("--state", "done")] == [job]
    if ">&2" in script:
        left_out = sum(map(int, re.findall(r"(\d+) lines were not logged", log)))
        assert log.count("y" * 30) + left_out == 300000000 // 31 + 1 and left_out > 9000000


def test_the_error_of_a_flood_is_bounded(errand, capped):
    script = f"{FLOOD} /dev/zero >&2; echo why >&2; exit 65"
    errand.configure(handlers={"h": {"command": ["sh", "-c", script]}})
    errand.submit("h", "x")
    capped(WORKER, "$0 --until-empty", expect=0)
    [job] = errand.jobs("--state", "dead")
    assert job["error"].endswith("why") and len(job["error"]) <= 2000


def peak_kb(process):
    with open(f"/proc/{process.pid}/status") as status:
        return int(status.read().split("VmHWM:")[1].split()[0])


def test_an_endless_request_body_is_cut_off(errand):
    errand.env["ASAN_OPTIONS"] = "quarantine_size_mb=1"
    api = Api(errand)
    head = f"POST /v1/queues/q/jobs HTTP/1.1\r\nHost: localhost:{api.port}\r\n"
    head += f"Authorization: Bearer {TOKEN}\r\nTransfer-Encoding: chunked\r\n\r\n"
    with socket.create_connection(("127.0.0.1", api.port)) as client, pytest.raises(OSError):
        client.sendall(head.encode())
        for _ in range(2 * CAP_MB):
            client.sendall(b"100000\r\n" + bytes(2**20) + b"\r\n")
    assert peak_kb(api.worker) < CAP_MB * 1024 and not errand.jobs()


def test_connections_past_the_limit_cost_nothing_and_service_goes_on(errand):
    api = Api(errand)
    with contextlib.ExitStack() as clients:
        for _ in range(600):
            clients.enter_context(socket.create_connection(("127.0.0.1", api.port)))
        assert peak_kb(api.worker) < CAP_MB * 1024

    def is_healthy():
        with contextlib.suppress(OSError):
            return api.request("GET", "/healthz").status == 200

    wait_until(is_healthy)


def test_ten_times_the_jobs_take_no_more_memory(errand):
    errand.env["ASAN_OPTIONS"] = "quarantine_size_mb=1"
    errand.configure(handlers={"h": {"plugin": built("tests/e2e/handlers/echo.so")}})
    peaks, done = [], 0
    for count in (50000, 500000):
        producer = errand.start_producer("h", "--from", "-", input=None)
        line = (json.dumps({"text": "x" * 88}) + "\n").encode()
        producer.popen.stdin.writelines(itertools.repeat(line, count))
        producer.popen.stdin.flush()
        errand.wait_for("h" if done else None, ready=count)
        worker = errand.start_worker()
        errand.wait_for("h", done=(done := done + count))
        peaks.append((peak_kb(producer), peak_kb(worker)))
        worker.stop()
    for small, large in zip(*peaks, strict=True):
        assert large < small * 1.25 + 8192  # the caches fill
