"""Clear input is read however it is spelt. Doubtful input needs a flag to settle it."""

import csv
import io
import itertools
import json
import re

import pytest

from support import built, wait_until
from support.api import Api

PRODUCER = "producer/errand-producer"
CAT = {"q": {"command": ["cat"]}}
TOTALLED = "sku,units\nA1,4\nB2,3\nTotal,7\n"
UNTOTALLED = [{"sku": "A1", "units": "4"}, {"sku": "B2", "units": "3"}]

# The file, the flags that settle it, and its jobs then.
DOUBTS = [
    ("a.csv", TOTALLED, "--odd-rows skip", UNTOTALLED),
    ("a.csv", "A1,4\nB2,3\n", "--columns sku,units", UNTOTALLED),
    ("a.csv", "n,n\nA1,4\nB2,3\n", "--header-line 1 --columns sku,units", UNTOTALLED),
    ("a.csv", "sku,,\nA1,4,x\nB2,3,y\n", "--header-line 1 --columns sku,units,", UNTOTALLED),
    ("a.csv", "sku~units\nA1~4\nB2~3\n", "--delimiter ~", UNTOTALLED),
    ("a.csv", 'a,b\n1,"x\n', "--quotes none", [{"a": "1", "b": '"x'}]),
    ("a.txt", "id,name\n1,Kim\n", "--format csv", [{"id": "1", "name": "Kim"}]),
    ("a.txt", '[{"a": 1}, 2]\n', "--format json", [{"a": 1}, 2]),
    ("a.json", '{"page": 1, "rows": [{"a": 1}]}', "--rows-in rows", [{"a": 1}]),
]


def payloads(errand):
    return [json.loads(job["payload"]) for job in sorted(errand.jobs(), key=position)]


def position(job):
    return int(job["id"].rpartition("-")[2])


def pipe(errand, text, *flags, **options):
    script = 'cat | "$0" q --from - "$@"'
    return errand.run("sh", "-c", script, built(PRODUCER), *flags, input=text, **options)


@pytest.mark.parametrize(("name", "text", "flags", "jobs"), DOUBTS, ids=[d[2] for d in DOUBTS])
def test_a_doubt_names_the_flags_that_settle_it(errand, name, text, flags, jobs):
    errand.write(name, text)
    refused = errand.producer("q", "--from", name, expect=1)
    assert all(flag in refused.stderr for flag in re.findall(r"--[a-z-]+", flags))
    assert "nothing was submitted" in refused.stderr
    errand.producer("q", "--from", name, *flags.split())
    assert payloads(errand) == jobs


def test_every_mode_runs_the_same_jobs_and_none_of_a_doubtful_file(errand, mode):
    errand.configure(handlers=CAT)
    if mode != "memory":
        errand.start_worker()
    errand.write("a.csv", TOTALLED)
    assert errand.producer("q", "--from", "a.csv", "--wait", expect=1).stdout == ""
    skipped = errand.producer("q", "--from", "a.csv", "--wait", "--odd-rows", "skip")
    assert skipped.json_lines() == UNTOTALLED
    assert skipped.stderr.count("a.csv: line 4: left out, as it looks like a total") == 1


def test_quotes_and_short_rows_are_read_as_python_reads_them(errand):
    """Every row of up to six such characters that closes its quotes."""
    tails = ("".join(t) for n in range(7) for t in itertools.product('x," ', repeat=n))
    rows = [f"r,{tail}" for tail in tails if len(list(csv.reader([tail + "\n", "x"]))) == 2]
    rows += ['r,"two\r\nlines ""here""",x', 'r,"\n",\r', 'r,5" disk,"a"\rr,b']
    text = "name,b,c,d,e,f,g,h\n" + "\n".join(rows) + "\n"
    errand.write("a.csv", text)
    errand.producer("q", "--from", "a.csv")
    assert payloads(errand) == list(csv.DictReader(io.StringIO(text, newline=""), restval=""))


@pytest.mark.parametrize(
    ("form", "text", "cause"),
    [
        (
            "csv",
            "id,n\n" + "1,2\n" * 100_000 + "Total,200000\n",
            "line 100002: this row looks like",
        ),
        ("json", "[" + '{"n": 1},\n' * 40_000, "the input ends before its array"),
    ],
    ids=["csv", "json"],
)
def test_trouble_at_the_end_of_a_long_file_or_pipe_submits_nothing(errand, form, text, cause):
    errand.write(f"a.{form}", text)
    assert cause in errand.producer("q", "--from", f"a.{form}", expect=1).stderr
    assert cause in pipe(errand, text, "--format", form, expect=1).stderr
    assert errand.jobs() == []


def test_an_array_on_one_line_may_be_larger_than_a_payload(errand):
    jobs = [{"n": n, "text": "서울" * 20_000} for n in range(10)]
    text = json.dumps(jobs, ensure_ascii=False)
    assert "--format json" in pipe(errand, text, expect=1).stderr
    pipe(errand, text.encode("utf-16"), "--format", "json", "--encoding", "UTF-16")
    assert payloads(errand) == jobs


def test_a_pipe_that_stays_open_stops_before_a_doubtful_row(errand):
    producer = errand.start_producer("q", "--from", "-", "--format", "csv", input=None)
    producer.popen.stdin.write(TOTALLED.replace("Total,7", "Total,").encode().removesuffix(b"\n"))
    producer.popen.stdin.flush()
    wait_until(lambda: producer.stdout.count("\n") == 2)
    producer.popen.stdin.close()
    assert producer.wait() == 1
    assert re.search("looks like a total.*--skip 2", producer.stderr)
    assert payloads(errand) == UNTOTALLED


def test_a_batch_over_http_is_read_as_a_file_is(errand):
    api = Api(errand)

    def post(body, kind="text/plain", expect=202, **query):
        headers = {"Content-Type": kind}
        return api.post("/v1/queues/q/batch", body.encode(), expect, headers=headers, **query)

    assert "--format json" in post('[\n {"a": 1}\n]', expect=400)["error"]
    assert "--format json" in post('{"a": 1}{"a": 2}', expect=400)["error"]
    assert "format=csv" in post(TOTALLED, "text/csv", 400)["error"]
    assert "line 4" in post(TOTALLED, "text/csv", 400, format="csv")["error"]
    assert "--data-binary" in post("--x\r\n", "multipart/form-data; boundary=x", 400)["error"]
    assert "line 1: bad JSON" in post('[{"a": 1}', "application/json", 400)["error"]
    wide = "n" * 900_000 + "\n" + "1\n" * 20
    assert "16000000" in post(wide, expect=413, format="csv")["error"]
    assert errand.jobs() == []

    post('[\n {"a": 1},\n 2\n]', "application/json; charset=utf-8")
    post("\ufeff3\r\n")
    assert "line 4" in post(TOTALLED, format="csv", odd_rows="skip")["notes"][0]
    assert payloads(errand) == [{"a": 1}, 2, 3, *UNTOTALLED]
