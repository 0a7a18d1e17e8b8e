"""Programs and plugins that were built against the last release run on today's libraries."""

import os
import re

import pytest

from support import built, lines


@pytest.fixture
def run_on_today(errand):
    """Runs a program of the release with today's libraries in place of its own."""
    folders = f"{built('common')}:{built('common/executor')}"
    needed = errand.run("ldd", built("common/liberrand.so")).stdout
    sanitizers = " ".join(re.findall(r"=> (\S*lib(?:a|ub)san\S*)", needed))
    environment = {"LD_LIBRARY_PATH": folders, "LD_PRELOAD": sanitizers}

    def run(program, *arguments):
        loaded = errand.run("ldd", program, env={"LD_LIBRARY_PATH": folders}).stdout
        assert len(re.findall(f"liberrand.* => {built()}{os.sep}", loaded)) == 2
        return errand.run(program, *arguments, env=environment)

    return run


def test_its_two_programs_submit_run_and_list(errand, released, run_on_today):
    """They use nearly all of the public API, with every struct at its old size."""
    errand.configure(handlers={"h": {"command": ["sh", "-c", "cat >>ran; echo >>ran; echo ok"]}})
    errand.write("rows.txt", "a\nb\nc\n")
    ids = run_on_today(
        released.producer, "h", "--from", "rows.txt", "--key", "k", "--then", "next"
    ).stdout.split()
    run_on_today(released.worker, "--until-empty")
    assert lines(errand.dir / "ran") == ["a", "b", "c"]
    shown = run_on_today(released.worker, "show", ids[0], "--json").json()
    assert (shown["state"], shown["key"], shown["result"]) == ("done", "k", "ok\n")
    rows = run_on_today(released.worker, "status", "--json").json()["handlers"]
    assert [(row["queue"], row["done"], row["ready"]) for row in rows] == [
        ("h", 3, 0),
        ("next", 0, 1),
    ]


def test_its_producer_waits_for_a_job_in_memory(errand, released, run_on_today):
    assert (
        run_on_today(
            released.producer, "q", "hello", "--mode", "memory", "--wait", "--", "rev"
        ).stdout.strip()
        == "olleh"
    )


def test_its_plugin_loads(errand, released):
    source = released.source / "tests/e2e/handlers/echo_plugin.c"
    errand.run("cc", "-shared", "-fPIC", "-I", released.headers, source, "-o", "echo.so")
    errand.configure(mode="memory", handlers={"echo": {"plugin": "./echo.so"}})
    assert "hello" in errand.producer("echo", "hello", "--wait").stdout
