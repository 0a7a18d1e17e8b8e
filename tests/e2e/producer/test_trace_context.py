"""W3C Trace Context, from each way of submitting to what `show` says of the job."""

import contextlib
import json

import pytest

from support import free_port, wait_until
from support.api import Api
from support.commands import picky, shell

TRACE, SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
PARENT = f"00-{TRACE}-{SPAN}-01"
INVALID = {
    f"ff-{TRACE}-{SPAN}-01": "version ff",
    f"00-{'0' * 32}-{SPAN}-01": "trace id of all zeros",
    f"00-{TRACE}-{'0' * 16}-01": "parent id of all zeros",
    f"00-{TRACE.upper()}-{SPAN}-01": "lower-case",
    f"{PARENT}-later": "four fields",
    f"cc-{TRACE}-{SPAN}-01.later": "four fields",
    f"cc-{TRACE}-{SPAN}-1": "four fields",
}


def member(key, size):
    return f"{key}=".ljust(size, "v")


def trace_of(job):
    return job["traceparent"], job["tracestate"]


def send(api, *headers):
    """Submits a job that dies, so that every mode keeps it, and gives its trace context."""
    with contextlib.closing(api.connect()) as connection:
        connection.putrequest("POST", "/v1/queues/q/jobs?wait=80s")
        for header in [("Authorization", f"Bearer {api.token}"), *headers]:
            connection.putheader(*header)
        connection.endheaders()
        job = json.load(connection.getresponse())["id"]
    return trace_of(api.get(f"/v1/jobs/{job}")["jobs"][0])


@pytest.fixture
def api(errand):
    errand.configure(handlers={"q": picky()})
    return Api(errand)


def test_a_later_version_is_handed_on_as_00_with_its_state(mode, api):
    later = ("TraceParent", f"cc-{TRACE}-{SPAN}-09-what-comes-later")
    states = [("tracestate", "a=1 ,\tb= 2"), ("tracestate", ""), ("TRACESTATE", "t@s=3")]
    assert send(api, later, *states) == (PARENT, "a=1,b= 2,t@s=3")
    assert send(api, ("traceparent", f"{PARENT[:-2]}03 ")) == (f"{PARENT[:-2]}03", None)


def test_http_ignores_a_bad_traceparent_and_its_state(api):
    state = ("tracestate", "a=1")
    for parent in INVALID:
        assert send(api, ("traceparent", parent), state) == (None, None)
    later = ("traceparent", f"cc-{TRACE}-{SPAN}-01-later")
    assert send(api, later, later, state) == (None, None)
    assert send(api, state) == (None, None)


def test_a_flag_with_a_bad_traceparent_is_refused_with_the_cause(errand):
    for parent, cause in INVALID.items():
        assert cause in errand.producer("q", "x", "--traceparent", parent, expect=2).stderr


def test_a_tracestate_is_cleaned_and_cut_by_whole_members(errand):
    short = [member(key, 100) for key in "abcdef"]
    many = [f"k{n}=v" for n in range(40)]
    full = f"{member('a', 256)},{member('b', 255)}"
    cases = {
        "a=1\r\nInjected: x,b=2,c=\x1b,d=é,e=": "b=2",
        "A=1,@a=1,a b=1,a=1=2,novalue,a=ok,a=again": "a=ok",
        f"{member('a', 259)},{'k' * 257}=v": None,
        " , ": None,
        full: full,
        full + "v": member("a", 256),
        ",".join(short): ",".join(short[:5]),
        ",".join([member("z", 129), *short[:4]]): ",".join(short[:4]),
        ",".join(many): ",".join(many[:32]),
    }
    for given, kept in cases.items():
        job = errand.submit("q", "x", "--traceparent", PARENT, "--tracestate", given)
        assert trace_of(errand.worker("show", job, "--json").json()) == (PARENT, kept)


def test_the_producer_continues_the_trace_in_its_environment(errand):
    def submitted(parent, *flags):
        environment = {"TRACEPARENT": parent, "TRACESTATE": "a=1"}
        job = errand.producer("q", "x", *flags, env=environment).stdout.strip()
        return trace_of(errand.worker("show", job, "--json").json())

    other = PARENT.replace("4b", "5c")
    assert submitted(PARENT) == submitted(PARENT, "--traceparent", PARENT) == (PARENT, "a=1")
    assert submitted(PARENT, "--traceparent", other) == (other, None)
    assert submitted("nonsense") == (None, None)


@pytest.mark.once
def test_the_outbox_carries_the_whole_context(kafka):
    kafka.configure(handlers={"q": picky()})
    away = ["--outbox", "--brokers", f"127.0.0.1:{free_port()}"]
    kafka.submit("q", "x", *away, "--traceparent", PARENT, "--tracestate", "a=1")
    kafka.drain("--set", "kafka.outbox=true")
    (job,) = wait_until(lambda: kafka.jobs("--state", "dead"))
    assert trace_of(job) == (PARENT, "a=1")
    assert "tracestate   a=1" in kafka.worker("show", job["id"]).stdout


def test_a_handler_gets_its_jobs_context_and_never_the_workers(errand, mode):
    errand.configure(handlers={"q": shell('echo "$TRACEPARENT|$TRACESTATE"')})
    errand.env |= {"TRACEPARENT": PARENT.replace("4b", "5c"), "TRACESTATE": "own=1"}
    api = Api(errand)
    headers = {"traceparent": PARENT, "tracestate": "a=1"}
    assert api.call("q", "x", headers=headers)["result"] == f"{PARENT}|a=1\n"
    assert api.call("q", "x", headers={"traceparent": PARENT})["result"] == f"{PARENT}|\n"
    assert api.call("q", "x")["result"] == "|\n"
