"""The operator's commands."""

import base64
import re

import pytest

from support import ROOT, lines, need, wait_until
from support.commands import gated, picky, shell

STORE_COMMANDS = [
    *(["status"], ["list"], ["show", "1"], ["retry", "1"], ["cancel", "1"], ["delete", "1"]),
    *(["pause", "a"], ["resume", "a"], ["replay", "a", "--since", "1h"], ["forget", "a"]),
]


@pytest.fixture
def dead(errand):
    """The ids of three dead jobs of the handler "mail"; the first two have the same error."""
    errand.configure(handlers={"mail": picky()})
    ids = errand.submit_many("mail", ["full", "full", "unknown"])
    errand.drain()
    return ids


def test_dead_jobs_are_listed_shown_retried_and_deleted(errand, durable_mode, dead):
    status = errand.status()["mail"]
    assert (status["queue"], status["ready"], status["dead"]) == ("mail", 0, 3)
    jobs = {job["id"]: job for job in errand.jobs("--handler", "mail", "--state", "dead")}
    assert set(jobs) == set(dead)
    job = jobs[dead[2]]
    assert (job["handler"], job["state"], job["attempts"]) == ("mail", "dead", 1)
    assert "unknown" in job["error"]
    assert errand.worker("show", dead[2], "--json").json()["payload"] == "unknown"
    groups = errand.worker("list", "--by-error", "--json").json_lines()
    assert [group["count"] for group in groups] == [2, 1]

    assert errand.worker("delete", dead[2]).stdout == "deleted 1 job\n"
    assert errand.worker("retry", "--all", "--dry-run").stdout == "would retry 2 jobs\n"
    assert errand.worker("retry", "--all", "--handler", "mail", "--json").json()["count"] == 2
    errand.write("fixed", "")
    errand.drain()
    status = errand.status()["mail"]
    assert (status["ready"], status["dead"]) == (0, 0)


def test_filters_narrow_an_action(errand, dead):
    error = errand.worker("show", dead[0], "--json").json()["error"]
    assert errand.worker("delete", "--all", "--error", error).stdout == "deleted 2 jobs\n"
    assert errand.worker("delete", "--all", "--contains", "full").stdout == "deleted 0 jobs\n"
    assert [job["id"] for job in errand.jobs()] == dead[2:]


def test_retrying_all_leaves_delayed_jobs_to_their_time(errand, dead):
    errand.submit("mail", "later", "--delay", "1h")
    assert errand.worker("retry", "--all").stdout == "retried 3 jobs\n"
    assert errand.status()["mail"]["delayed"] == 1


def test_an_id_that_changes_nothing_is_a_failure(errand, dead):
    assert "1 of the 2 ids" in errand.worker("retry", dead[0], "999999", expect=1).stderr
    assert "no job" in errand.worker("show", "999999", expect=1).stderr
    assert "nobody" in errand.worker("pause", "nobody", expect=1).stderr


def test_a_listing_says_where_to_go_on(errand, dead):
    first = errand.worker("list", "--json", "--limit", "2")
    rest = errand.jobs("--after", re.search(r"--after (\S+)", first.stderr)[1])
    assert sorted(job["id"] for job in first.json_lines() + rest) == sorted(dead)
    assert "looked at 3 jobs" in errand.worker("list", "--contains", "unknown").stderr


def test_replay_runs_finished_jobs_again_and_forget_drops_the_handler(errand, durable_mode):
    errand.configure(handlers={"mail": shell('echo "$1" >>ran')})
    errand.submit("mail", "x")
    errand.drain()
    errand.worker("replay", "--handler", "mail", "--since", "1h")
    errand.drain()
    assert lines(errand.dir / "ran") == ["x", "x"]
    assert errand.worker("forget", "mail").stdout == "forgot 1 handler\n"
    assert "mail" not in errand.status()


def test_show_says_why_a_job_is_not_running(errand):
    def reason(job):
        return re.search(r"not running +(.*)", errand.worker("show", job).stdout)[1]

    errand.configure(handlers={"slow": gated()})
    first = errand.submit("slow", "first", "--key", "k")
    assert "ever handled" in reason(first)
    worker = errand.start_worker()
    errand.wait_for("slow", running=1)
    assert first in reason(errand.submit("slow", "second", "--key", "k"))
    assert "2099-01-31" in reason(errand.submit("slow", "x", "--at", "2099-01-31T09:00:00Z"))
    errand.worker("pause", "slow")
    held = errand.submit("slow", "held")
    assert "paused" in reason(held)
    errand.write("go", "")
    assert worker.stop() == 0
    errand.worker("resume", "slow")
    assert "no worker" in reason(held)


def test_pause_resume_and_cancel_reach_a_running_worker(errand):
    errand.configure(handlers={"slow": gated()})
    errand.start_worker()
    errand.wait_for("slow", workers=1)
    errand.worker("pause", "--queue", "slow")
    job = errand.submit("slow", "x")
    errand.wait_for("slow", paused=True, ready=1)
    errand.worker("forget", "slow", expect=1)
    errand.worker("resume", "slow")
    errand.wait_for("slow", running=1)
    errand.worker("cancel", job)
    errand.wait_for("slow", running=0, cancelled=1)


def test_kafka_refuses_what_it_cannot_do_and_names_the_mode_that_can(kafka):
    for command in ("cancel", "pause"):
        assert "sqlite" in kafka.worker(command, "x", expect=2).stderr


def test_payloads_and_errors_cannot_control_the_terminal(errand):
    errand.configure(handlers={"echo": {"command": ["sh", "-c", "cat >&2; exit 65"]}})
    text, binary = "\x1b[2J\u009b\u202e한글\nnext", b"\x00\xff\x1b]0;title\x07"
    ids = [errand.producer("echo", "-", input=data).stdout.strip() for data in (text, binary)]
    shown = errand.drain().stderr
    for arguments in (["list"], ["list", "--by-error"], ["show", ids[0]], ["show", ids[1]]):
        shown += errand.worker(*arguments).stdout + errand.worker(*arguments, "--json").stdout
    assert shown.replace("\n", "").isprintable()
    assert "한글" in shown
    jobs = {job["id"]: job for job in errand.jobs()}
    assert (jobs[ids[0]]["payload"], jobs[ids[0]]["payload_encoding"]) == (text, "utf-8")
    assert base64.b64decode(jobs[ids[1]]["payload"]) == binary


def test_columns_line_up_under_wide_characters(errand):
    errand.configure(handlers={"mail": {"command": ["sh", "-c", "exit 65"]}})
    errand.submit_many("mail", ["한글", "abcd"])
    errand.drain()
    rows = errand.worker("list").stdout.replace("한글", "abcd").splitlines()
    assert {row.index("abcd") for row in rows[1:]} == {rows[0].index("PAYLOAD")}
    assert len(rows[1]) == len(rows[2])


def test_status_can_be_watched(errand):
    errand.submit("mail", "x")
    watch = errand.start_worker("status", "--watch", "--json")
    wait_until(lambda: '"ready":1' in watch.stdout, "the first report")
    errand.submit("mail", "y")
    wait_until(lambda: '"ready":2' in watch.stdout, "a later report")


def test_commands_leave_a_missing_database_missing(errand):
    for arguments in STORE_COMMANDS:
        assert "errand.db" in errand.worker(*arguments, expect=1).stderr
    errand.worker("check")
    assert "nothing to run" in errand.worker(expect=2).stderr
    assert not errand.db.exists()


def test_memory_mode_has_no_store_to_ask(errand):
    for arguments in STORE_COMMANDS:
        assert "sqlite or kafka" in errand.worker("--mode", "memory", *arguments, expect=2).stderr


def test_wrong_usage_gets_one_line_and_changes_nothing(errand, dead):
    for arguments, message in [
        (["stauts"], 'did you mean "status"'),
        (["list", "--state", "daed"], "dead"),
        (["list", "--handlr", "x"], "handlr"),
        (["list", "extra"], "unexpected argument"),
        (["list", "--since", "yesterday"], "yesterday"),
        (["show"], "one job id"),
        (["delete"], "--all"),
        (["delete", "--handler", "mail"], "--all"),
        (["delete", "--all", "--handler", ""], "handler is empty"),
        (["delete", "--all", "--state", "done", "--state", "dead"], "only once"),
        (["delete", "--all", dead[0]], "not both"),
        (["pause"], "needs a handler"),
        (["replay", "mail"], "--since"),
        (["--handler", "nobody"], "nobody"),
        (["--queue", "mail"], "command after --"),
        (["--", "true"], "--queue"),
        (["--http", "eighty"], "HOST:PORT"),
        (["--mode", "memory"], "--http"),
    ]:
        process = errand.worker(*arguments, expect=2)
        (line,) = process.stderr.splitlines()
        assert message in line
        assert not process.stdout
    assert errand.status()["mail"]["dead"] == 3


def test_every_command_has_help_with_examples(errand):
    overview = errand.worker("--help").stdout
    for name in [arguments[0] for arguments in STORE_COMMANDS] + ["check"]:
        assert f"\n  {name} " in overview
        assert f"  errand-worker {name} " in errand.worker(name, "--help").stdout


def test_check_reports_next_runs_and_settings_without_effect(errand):
    errand.configure(
        executors={
            "wide": {"core-pool-size": 2, "max-pool-size": 9, "queue-capacity": "unbounded"}
        },
        handlers={"report": {"command": ["true"], "executor": "wide"}},
        schedules={"nightly": {"cron": "0 3 * * *", "zone": "Asia/Seoul", "queue": "report"}},
        mode="memory",
    )
    report = errand.worker("check", "--json").json()
    assert all("T18:00:00" in time for time in report["schedules"][0]["next"])
    assert any("wide" in warning for warning in report["warnings"])
    assert re.search(r"warning: .*wide(.|\n)*nightly", errand.worker("check").stdout)
    errand.configure(executors={"wide": {"core-pool-size": 9, "max-pool-size": 2}})
    errand.worker("check", expect=2)


def test_systemd_accepts_the_example_unit(errand):
    unit = (ROOT / "examples/systemd/errand-worker.service").read_text()
    path = errand.write("errand.service", unit.replace("/usr/bin/errand-worker", "/bin/true"))
    assert "errand.service" not in errand.run(need("systemd-analyze"), "verify", path).stderr


def test_commands_find_the_database_beside_a_config_elsewhere(errand):
    (errand.dir / "app").mkdir()
    errand.write("app/e.yaml", "db: jobs.db")
    job = errand.submit("mail", "x", "--config", "app/e.yaml")
    assert [found["id"] for found in errand.jobs("--config", "app/e.yaml")] == [job]


def test_an_id_given_twice_counts_once(errand, dead):
    assert errand.worker("retry", dead[0], dead[0], "--dry-run").stdout == "would retry 1 job\n"
    assert errand.worker("delete", dead[0], dead[1], dead[0]).stdout == "deleted 2 jobs\n"


@pytest.mark.parametrize(
    ("handler", "cause"),
    [
        ({"command": ["./nope.sh"]}, "nope.sh"),
        ({"command": ["cat"], "batch": 5}, "batch"),
        ({"plugin": "./nope.so"}, "nope.so"),
        ({"url": "mailto:x"}, "http://"),
    ],
)
def test_check_refuses_a_handler_that_the_worker_would(errand, handler, cause):
    errand.configure(handlers={"h": handler})
    assert cause in errand.worker("check", expect=2).stderr


def test_check_refuses_a_kafka_property_that_the_worker_would(errand):
    errand.configure(mode="kafka", kafka={"properties": {"acks": "1"}})
    assert "acks is refused" in errand.worker("check", expect=2).stderr
