"""--from: files, pipes, and what is said when they stop part of the way."""

import contextlib
import os
import pty
import re
import signal
import subprocess

import pytest

from support import ROOT, built, wait_until

PRODUCER = "producer/errand-producer"


def rows_of(errand, name, content, *flags):
    errand.write(name, content)
    waited = errand.producer("q", "--from", name, *flags, "--mode=memory", "--wait", "--", "cat")
    return waited.json_lines()


def stored(errand):
    return sum(row["ready"] for row in errand.worker("status", "--json").json()["handlers"])


def feed(process, text):
    process.popen.stdin.write(text.encode())
    process.popen.stdin.flush()


@pytest.mark.parametrize(
    ("encoding", "flags"),
    [("utf-8-sig", []), ("cp949", ["--encoding", "cp949"]), ("utf-16", ["--encoding", "UTF-16"])],
)
def test_a_spreadsheet_is_read_as_it_was_saved(errand, encoding, flags):
    sheet = '고객 명단;\r\n;\r\n번호;주소\r\n007;"서울\n중구; 1"\r\n;\r\n008;부산\r\n'
    assert rows_of(errand, "고객.CSV", sheet.encode(encoding), *flags) == [
        {"번호": "007", "주소": "서울\n중구; 1"},
        {"번호": "008", "주소": "부산"},
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "cp949"])
def test_characters_survive_the_ends_of_chunks(errand, encoding):
    text = "가" * 200_000
    flags = ["--encoding", encoding] if encoding != "utf-8" else []
    assert rows_of(errand, "a.jsonl", f'"{text}"\n'.encode(encoding), *flags) == [text]


@pytest.mark.parametrize(
    ("name", "tail", "text"),
    [
        ("a.csv", b"1,2,3\n", "the row has 3 cells"),
        ("a.csv", "1,서울\n".encode("cp949"), "this is not UTF-8 text; name the file's encoding"),
        ("a.csv", b"1,\xec\x84", "this is not UTF-8 text"),
        ("a.csv", b"1,a\0\n", "text cannot hold a NUL"),
        ("a.csv", b"1," + b"\x01" * 200_000, "the payload is over the limit"),
        ("a.txt", b"x" * 1_000_001 + b"\n", "the payload is over the limit"),
    ],
    ids=["cells", "encoding", "cut", "nul", "escaped", "long"],
)
def test_a_file_with_a_bad_row_submits_nothing(errand, name, tail, text):
    errand.write(name, b"a,b\n" * 20_000 + tail)
    refused = errand.producer("q", "--from", name, "--then", "report", expect=1)
    assert f"{name}: line 20001: {text}" in refused.stderr
    assert "nothing was submitted" in refused.stderr
    assert (refused.stdout, stored(errand)) == ("", 0)


def test_a_workbook_is_refused_with_advice(errand):
    errand.write("a.xlsx", b"PK\x03\x04\x14\x00")
    assert "CSV UTF-8" in errand.producer("q", "--from", "a.xlsx", expect=2).stderr


def test_a_pipe_with_a_bad_row_says_how_to_go_on(errand):
    def pipe(text, *flags, **options):
        script = 'cat | "$0" q --from - --format jsonl "$@"'
        return errand.run("sh", "-c", script, built(PRODUCER), *flags, input=text, **options)

    broken = pipe("1\n\n2\n{\n4\n", expect=1)
    assert len(broken.stdout.split()) == 2
    assert "line 4: bad JSON" in broken.stderr
    assert "2 rows were submitted, the last from line 3" in broken.stderr
    pipe("1\n\n2\n3\n4\n", *re.search(r"--skip \d+", broken.stderr)[0].split())

    errand.drain("--queue", "q", "-j1", "--", "sh", "-c", "cat >>ran")
    assert (errand.dir / "ran").read_text() == "1234"


@pytest.mark.parametrize(("form", "header"), [("lines", ""), ("csv", "Title\na,b\n")])
def test_a_slow_pipe_is_submitted_as_it_comes(errand, form, header):
    producer = errand.start_producer("q", "--from", "-", "--format", form, input=None)
    feed(producer, header + "1,2\n")
    wait_until(lambda: producer.stdout.count("\n") == 1)
    feed(producer, "3,4\n5,")
    wait_until(lambda: producer.stdout.count("\n") == 2)
    producer.signal(signal.SIGINT)
    assert producer.wait() == 1
    assert "--skip 2" in producer.stderr
    assert stored(errand) == 2


def test_a_reader_that_leaves_is_told_what_was_stored(errand):
    errand.write("a.txt", "x\n" * 100_000)
    script = '{ "$0" q --from a.txt; echo "exit $?" >&2; } | head -1'
    text = errand.run("sh", "-c", script, built(PRODUCER)).stderr
    assert "exit 1" in text
    assert int(re.search(r"Broken pipe.*--skip (\d+)", text)[1]) == stored(errand) < 100_000


def test_unique_field_makes_a_second_import_harmless(errand):
    errand.write("a.csv", "id,name\n1,Kim\n2,Lee\n")
    first = errand.producer("q", "--from", "a.csv", "--unique-field", "id")
    second = errand.producer("q", "--from", "a.csv", "--unique-field", "id")
    assert (first.stderr, first.stdout) == ("", second.stdout)
    assert "2 of 2 rows made no new job" in second.stderr
    assert stored(errand) == 2


def test_a_terminal_gets_progress_and_harmless_results(errand):
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    argv = [built(PRODUCER), "q", "--from", "-", "--mode=memory", "--wait", "--", "cat"]
    screen = bytearray()

    def has_progress():
        producer.stdin.write(b"\x1b[2J\n")
        with contextlib.suppress(BlockingIOError):
            screen.extend(os.read(ours, 65536))
        return b"submitting" in screen and b"\\x1b[2J" in screen

    terminal = {"stdin": subprocess.PIPE, "stdout": theirs, "stderr": theirs, "bufsize": 0}
    with subprocess.Popen(argv, cwd=errand.dir, env=errand.env, **terminal) as producer:
        wait_until(has_progress)
    os.close(ours)
    os.close(theirs)
    assert producer.returncode == 0
    assert b"\x1b[2J" not in screen


def test_the_import_example_inserts_every_row_both_ways(errand):
    shown = errand.run(ROOT / "examples/import/run", 60, env={"ERRAND_BUILD": str(built())}).stdout
    assert re.findall(r"(\S+) +(\d+) rows", shown) == [("by-row", "60"), ("by-batch", "60")]
