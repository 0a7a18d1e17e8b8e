"""Flags, settings and bad input: one clear line, the right exit status, and never an id."""

import re

import pytest

from support import built, free_port
from support.commands import shell

LIMIT = 1_000_000


def assert_refused(process, text):
    assert process.stdout == ""
    assert text in process.stderr
    assert process.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ("", "name a queue"),
        ("q", "give a payload"),
        ("q a b", "give one payload"),
        ("q -hello", 'unknown flag "-hello"'),
        ("q x --prioirty 1", 'did you mean "--priority"'),
        ("q x --key", "--key needs a value"),
        ("q x --mode sqlight", 'did you mean "sqlite"'),
        ("q x --set kep=1d", 'nearest known key is "keep"'),
        ("q x --config absent.yaml", "absent.yaml: No such file"),
        ("../q x", "bad queue name"),
        ("q x --then a/b", "bad queue name"),
        ("q x --delay 10", "--delay"),
        ("q x --at 2030-01-31T09:00:00", "with a zone"),
        ("q x --delay 1s --at 2030-01-31T09:00:00Z", "not both"),
        ("q x --traceparent 00-bad", "traceparent"),
        ("q x --tracestate a=1", "needs --traceparent"),
        ("q x --at 10m", 'the option is "delay"'),
        ("q x --wait mail", "--wait=HANDLER"),
        ("q x --wait=30s", "a handler's name"),
        ("q --from a.csv b.csv", "--from takes one file"),
        ("q x --outbox", "needs kafka mode"),
        ("q x -- cat", "need memory mode"),
        ("q --from absent.csv", "absent.csv: No such file"),
        ("q --from - --unique u", "--unique-field"),
        ("q --from - --encoding klingon", "unknown encoding"),
        ("q x --mode memory", "nothing handles"),
        ("q x --mode memory -- ./absent.sh", "absent.sh"),
        ("q x --mode memory --set handlers.q.plugin=absent.so", "absent.so"),
        ("q x --mode memory --priority 1 -- cat", "needs sqlite mode"),
        ("q x --mode memory --unique u -- cat", "needs sqlite mode"),
        ("q x --mode memory --then r -- cat", "needs sqlite mode"),
        ("q x --mode memory --wait=other -- cat", 'no handler "other"'),
    ],
)
def test_wrong_usage_exits_with_2(errand, arguments, text):
    assert_refused(errand.producer(*arguments.split(), expect=2), text)


def test_the_payload_limit_is_the_same_in_every_mode(errand, mode):
    errand.configure(handlers={"q": {"command": ["true"]}})
    assert_refused(errand.producer("q", "-", input=b"x" * (LIMIT + 1), expect=1), str(LIMIT))
    assert errand.submit("q", "x" * LIMIT)


@pytest.mark.parametrize("source", ["- </dev/zero", "--from /dev/zero --encoding binary"])
def test_an_endless_payload_is_refused(errand, source):
    script = f'"$0" q {source}'
    assert_refused(
        errand.run("sh", "-c", script, built("producer/errand-producer"), expect=1), "limit"
    )


@pytest.mark.once
def test_an_unreachable_broker_gives_no_id(kafka):
    address = f"127.0.0.1:{free_port()}"
    assert_refused(kafka.producer("q", "x", "--brokers", address, expect=1), address)


@pytest.mark.once
@pytest.mark.parametrize("flags", ["--priority 1", "--key-field k --delay 1s", "--then r"])
def test_kafka_refuses_what_it_cannot_honour_before_reading(kafka, flags):
    assert_refused(kafka.producer("q", "--from", "-", *flags.split(), expect=2), "sqlite mode")


def test_a_flag_beats_the_environment_which_beats_the_file(errand):
    errand.configure(db="file.db")
    errand.producer("q", "x", "--db", "flag.db", env={"ERRAND_DB": "lost.db"})
    errand.producer("q", "x", env={"ERRAND_DB": "environment.db", "ERRAND_QUEUE": "no setting"})
    assert {path.name for path in errand.dir.glob("*.db")} == {"flag.db", "environment.db"}
    errand.producer("q", "x")
    assert (errand.dir / "file.db").exists()


def test_a_config_elsewhere_runs_its_commands_in_its_own_folder(errand):
    (errand.dir / "app").mkdir()
    errand.write("app/show.sh", '#!/bin/sh\ncat "$1"\n')
    errand.write("app/note", "found")
    errand.write(
        "app/e.yaml", "mode: memory\nhandlers: {q: {command: [./show.sh, note], max-attempts: 1}}"
    )
    assert errand.producer("q", "x", "--wait", "--config", "app/e.yaml").stdout == "found"


@pytest.mark.parametrize(
    ("redirection", "text", "stored"),
    [(">&-", "is closed", 0), (">/dev/full", "the job was submitted", 1)],
)
def test_an_id_that_cannot_be_printed_is_a_failure(errand, redirection, text, stored):
    script = f'"$0" q x {redirection}'
    assert (
        text in errand.run("sh", "-c", script, built("producer/errand-producer"), expect=1).stderr
    )
    errand.submit("q", "another")
    assert len(errand.jobs()) == stored + 1


def test_a_queue_that_is_nearly_a_configured_one_is_pointed_out(errand):
    errand.configure(handlers={"mail": {"command": ["cat"]}, "report": {"command": ["cat"]}})
    assert 'did you mean "mail"' in errand.producer("mial", "x").stderr
    assert 'did you mean "report"' in errand.producer("mail", "x", "--then", "reports").stderr
    assert errand.producer("elsewhere", "x").stderr == ""


def test_help_has_examples_and_version_names_the_program(errand):
    assert "errand-producer resize" in errand.producer("--help").stdout
    assert errand.producer("--version").stdout.startswith("errand-producer ")


def test_logs_are_quiet_for_successes_and_safe_for_failures(errand):
    errand.configure(mode="memory", handlers={"q": shell('[ "$1" = ok ] || { cat >&2; exit 65; }')})
    assert errand.producer("q", "ok").stderr == ""
    assert "done handler=q" in errand.producer("q", "ok", "--log-level", "debug").stderr

    text = errand.producer("q", "\x1b[2J\nforged", expect=1).stderr
    assert re.search(r"dead handler=q id=\S+ attempt=1", text)
    assert "\\x1b[2J\\nforged" in text

    script = '"$0" q "$1" --log-format json 2>&1 >/dev/null'
    logged = errand.run("sh", "-c", script, built("producer/errand-producer"), "a\nb", expect=1)
    *_, dead, failure = logged.json_lines()
    assert (dead["event"], dead["handler"], dead["attempt"]) == ("dead", "q", 1)
    assert dead["id"].endswith("-1")
    assert dead["message"].endswith("a\nb")
    assert failure["level"] == "error"
