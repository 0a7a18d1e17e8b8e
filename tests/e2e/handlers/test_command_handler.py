import hashlib
import os
import signal
import sys
from pathlib import Path

import pytest

from support import built, lines, wait_until

pytestmark = pytest.mark.tsan

# Leaves processes in its own group, in another session, and orphaned and deaf to SIGTERM.
SCATTER = """#!/bin/sh
sleep 1000 & echo $! >>pids
setsid sleep 1000 & echo $! >>pids
(trap '' TERM; setsid sleep 1000 & echo $! >>pids)
echo $$ >>pids
[ "${1-}" = leave ] || wait
"""


def sh(script, *arguments):
    return {"command": ["sh", "-c", script, "sh", *arguments]}


def scattered(errand):
    wait_until(lambda: len(lines(errand.dir / "pids")) >= 4, "the processes to start")
    return [Path("/proc", pid) for pid in lines(errand.dir / "pids")[:4]]


def all_gone(processes):
    return not any(process.exists() for process in processes)


def test_any_bytes_reach_standard_input_while_both_outputs_fill(run_one):
    payload = bytes(range(256)) * 3900
    job = run_one(sh("head -c 300000 /dev/zero >&2; tee /dev/stderr | sha256sum"), payload)
    assert job["result"].split()[0] == hashlib.sha256(payload).hexdigest()


def test_the_payload_is_one_argument_and_never_shell_code(run_one, errand):
    payload = "a b; touch hacked $(touch hacked) '{}\n*"
    job = run_one({"command": ["printf", "%s|", "{}", "{}.bak", "a={},b={}", "{{}}"]}, payload)
    assert job["result"] == f"{payload}|{payload}.bak|a={payload},b={payload}|{{}}|"
    assert not (errand.dir / "hacked").exists()


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        (["sh", "-c", "cp {} {}.bak"], '"$1"'),
        (["/bin/bash", "-eo", "pipefail", "-c", "{}"], '"$1"'),
        (["env", "A=1", "timeout", "5", "sh", "-ec", "echo x{}"], '"$1"'),
        (["python3", "-I", "-c", "print('{}')"], "sys.argv[1]"),
        (["perl", "-le", "print q({})"], "first argument"),
        (["awk", "-v", "n=1", "/{}/"], "standard input"),
        (["perl", "-I", "lib", "-e", "use strict;", "-0777ne", "print {}"], "first argument"),
        (["node", "--input-type", "module", "-e", "f('{}')"], "process.argv[1]"),
        (["psql", "-c", "begin", "shop", "-c", "select {}"], "standard input"),
        (["flock", "lock", "-c", "echo {}"], "without -c"),
        (["timeout", "5", "ssh", "-p", "22", "host", "ls", "-l", "{}"], "standard input"),
        (["sqlite3", "shop.db", "select {}"], "standard input"),
        (["sed", "-n", "s/a/{}/"], "standard input"),
        (["./{}"], "cannot name the program"),
        (["env", "A=b", "timeout", "5", "{}"], "cannot name the program"),
        (["cp", "{}", "{.}.png"], "GNU parallel"),
        (["sh", "-c", 'echo "$1"', "{}"], "$1 would be empty"),
    ],
)
def test_a_payload_never_becomes_code(errand, command, advice):
    errand.configure(handlers={"h": {"command": command}})
    assert advice in errand.drain(expect=2).stderr


@pytest.mark.parametrize(
    ("command", "result"),
    [
        (["sh", "-c", 'echo {{}} "$1"', "sh", "{}.bak"], "{} x.bak"),
        (["sh", "script", "-c", "{}"], "-c x"),
        (["echo", "awk", "{}", "{{.}}"], "awk x {{.}}"),
        (["flock", "lock", "sh", "script", "-c", "{}"], "-c x"),
        (["env", "N={}", "printenv", "N"], "x"),
        (["awk", "-v", "name={}", "BEGIN { print name }"], "x"),
    ],
)
def test_a_script_may_take_the_payload_as_an_argument(run_one, errand, command, result):
    errand.write("script", 'echo "$@"')
    assert run_one({"command": command})["result"].strip() == result


@pytest.mark.parametrize("kind", ["command", "process"])
def test_a_sigterm_for_every_process_costs_no_attempt_and_finishes_nothing(errand, kind):
    script = "read job; trap 'exit 0' TERM; echo $PPID $$ >pids; sleep 1000 & wait"
    errand.configure(handlers={"h": {kind: ["sh", "-c", script], "max-attempts": 1}})
    errand.submit("h", "x")
    worker = errand.start_worker()
    [pids] = wait_until(lambda: lines(errand.dir / "pids"), "the job to start")
    worker.popen.terminate()
    worker.wait_for_log("stopping")
    for pid in pids.split():
        os.kill(int(pid), signal.SIGTERM)
    worker.popen.wait(90)
    errand.wait_for("h", ready=1, done=0, dead=0)


def test_a_command_that_prints_too_much_finishes_and_is_done(run_one, errand):
    job = run_one(sh("head -c 1300000 /dev/zero; echo sent >>mails; echo careful >&2"))
    assert (job["state"], job["result"], lines(errand.dir / "mails")) == ("done", None, ["sent"])
    assert f"id={job['id']} attempt=1: careful" in errand.processes[-2].stderr


def test_each_job_gets_its_own_argument(results):
    words = ["long-word", "{}", "a", "bb"]
    assert results({"command": ["echo", "{}"], "concurrency": 1}, words) == words


def test_job_facts_are_in_the_environment_and_a_key_adds_none(run_one, errand):
    errand.env["ERRAND_KEY"] = "inherited"
    script = 'printf "%s|" "$ERRAND_JOB_ID" "$ERRAND_QUEUE" "$ERRAND_ATTEMPT" "$ERRAND_KEY" "${X-}"'
    job = run_one(sh(script), "x", "--key", "k\nX=1")
    assert job["result"] == f"{job['id']}|h|1|k\nX=1||"


@pytest.mark.parametrize(
    ("script", "attempts", "error"),
    [
        ("echo bad input >&2; exit 65", 1, "exit status 65: bad input"),
        ("seq 100000 >&2; echo the end >&2; exit 1", 2, "the end"),
        ("kill -KILL $$", 2, "killed by signal 9"),
        ("echo Fatal; exit 1", 2, "exit status 1: Fatal"),
        ("echo Fatal; echo deprecated >&2; exit 1", 2, "deprecated\nstandard output: Fatal"),
    ],
)
def test_failures_retry_or_give_up(run_one, script, attempts, error):
    job = run_one({**sh(script), "max-attempts": 2, "backoff": {"initial": "1ms"}})
    assert (job["state"], job["attempts"]) == ("dead", attempts)
    assert error in job["error"]


def test_the_longest_argument_fits(run_one):
    assert run_one(sh('printf %s "${#1}"', "{}"), "x" * 131071)["result"] == "131071"


@pytest.mark.parametrize(
    ("payload", "error"), [(b"a\0b", "NUL"), (b"x" * 131072, "at most 131071")], ids=["NUL", "long"]
)
def test_a_payload_that_cannot_be_an_argument_is_dead_at_once(run_one, payload, error):
    job = run_one({"command": ["echo", "{}"], "max-attempts": 5}, payload)
    assert (job["state"], job["attempts"]) == ("dead", 1)
    assert error in job["error"]


@pytest.mark.parametrize(
    ("handler", "error"),
    [
        ({"command": ["no-such-program"]}, "no such program"),
        ({"process": ["./errand.yaml"]}, "not executable"),
        ({"command": ["cat"], "directory": "nowhere"}, "no directory"),
        ({"command": ["cat"], "batch": 2}, "batch"),
    ],
)
def test_what_cannot_run_is_refused_at_the_start(errand, handler, error):
    errand.configure(handlers={"h": handler})
    assert error in errand.drain(expect=2).stderr


def test_a_command_cannot_reach_the_workers_terminal(errand):
    errand.configure(handlers={"h": {**sh("read answer </dev/tty"), "max-attempts": 1}})
    errand.submit("h", "x")
    on_terminal = "import pty, sys; pty.spawn(sys.argv[1:])"
    errand.run(sys.executable, "-c", on_terminal, built("worker/errand-worker"), "--until-empty")
    assert "/dev/tty" in errand.jobs()[0]["error"]


def test_output_written_just_after_the_exit_is_kept(run_one):
    script = "(while kill -0 $$; do :; done; printf late) & printf early-"
    assert run_one(sh(script))["result"] == "early-late"


def test_a_command_that_exits_0_when_stopped_is_not_done(run_one):
    job = run_one({**sh("trap 'exit 0' TERM; sleep 1000 & wait"), "timeout": "200ms"})
    assert job["state"] == "dead"


def test_nothing_outlives_the_end_of_its_job(run_one, errand):
    assert run_one({"command": [errand.write("s", SCATTER), "leave"]})["state"] == "done"
    assert all_gone(scattered(errand))


def test_nothing_outlives_a_cancelled_job(errand):
    errand.configure(handlers={"h": {"command": [errand.write("s", SCATTER)]}})
    job_id = errand.submit("h", "x")
    errand.start_worker()
    processes = scattered(errand)
    errand.worker("cancel", job_id)
    wait_until(lambda: all_gone(processes), "the processes to end")


@pytest.mark.parametrize("kind", ["command", "process"])
def test_nothing_outlives_a_killed_worker(errand, kind):
    errand.configure(handlers={"h": {kind: [errand.write("s", SCATTER)]}})
    errand.submit("h", "x")
    worker = errand.start_worker()
    processes = scattered(errand)
    worker.signal(signal.SIGKILL)
    wait_until(lambda: all_gone(processes), "the processes to end")


def test_a_killed_keeper_costs_one_attempt(run_one):
    script = '[ "$ERRAND_ATTEMPT" = 2 ] || { kill -KILL $PPID; exec sleep 1000; }'
    job = run_one({**sh(script), "max-attempts": 2, "backoff": {"initial": "1ms"}})
    assert (job["state"], job["attempts"]) == ("done", 2)
