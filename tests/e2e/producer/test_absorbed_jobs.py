"""A submitter is told when a unique job's twin took its place."""

from support import wait_until
from support.api import Api
from support.commands import shell


def test_the_producer_says_that_a_job_was_absorbed(errand):
    first = errand.producer("q", "x", "--unique", "u", "--json")
    job = first.json()["id"]
    assert (first.json(), first.stderr) == ({"id": job, "absorbed": False}, "")
    second = errand.producer("q", "y", "--unique", "u")
    assert second.stdout == f"{job}\n"
    assert f"no new job was made: job {job}" in second.stderr
    assert errand.producer("q", "z", "--unique", "u", "--json").json()["absorbed"]


def test_each_row_of_a_wait_says_whether_it_was_absorbed(errand):
    errand.configure(handlers={"q": {"command": ["cat"]}})
    errand.write("a.csv", "k\n" + "a\n" * 1100 + "b\n")  # more than are watched at a time
    flags = ["--unique-field", "k", "--wait", "--json"]
    producer = errand.start_producer("q", "--from", "a.csv", *flags)
    producer.wait_for_log("1099 of 1101 rows made no new job")
    errand.drain()
    assert producer.wait() == 0
    assert [row["absorbed"] for row in producer.json_lines()] == [False, *[True] * 1099, False]


def test_http_says_which_jobs_were_absorbed(errand):
    errand.configure(handlers={"q": shell("echo ok")})
    api = Api(errand)
    wait_until(lambda: api.handler("q"), "the handler to be known")
    api.post("/v1/actions/pause", handler="q")
    first = api.post("/v1/queues/q/jobs", "x", 202, unique="u")
    assert first["absorbed"] is False
    absorbed = {"id": first["id"], "absorbed": True}
    assert api.post("/v1/queues/q/jobs", "x", 202, unique="u") == absorbed
    assert api.post("/v1/queues/q/jobs", "x", 202, unique="u", wait="1ms") == absorbed
    batch = api.post("/v1/queues/q/batch", '{"k":"v"}\n{"k":"u"}', 202, unique_field="k")
    assert (batch["absorbed"], batch["ids"][1]) == ([False, True], first["id"])
