"""Where the programs take their settings from, and what they say of one that they pass over."""

import signal

from support import built, wait_until
from support.api import TOKEN, Api
from support.commands import shell


def test_errand_yml_is_read_too_and_other_names_are_pointed_out(errand):
    (errand.dir / "errand.yaml").unlink()
    errand.write("errand.toml", "")
    assert "errand.toml is not read" in errand.worker("check").stderr
    errand.write("errand.yml", "mode: memory")
    checked = errand.worker("check")
    assert (checked.stdout, checked.stderr) == ("errand.yml is valid for memory mode.\n", "")
    errand.configure()
    checked = errand.worker("check")
    assert "sqlite mode" in checked.stdout and "errand.yml is not read" in checked.stderr
    assert errand.worker("check", "--config", "errand.yaml").stderr == ""


def test_a_job_does_not_go_to_sqlite_unnoticed_when_kafka_was_meant(errand):
    assert "ERRAND_MODE?" in errand.producer("q", "x", env={"ERRAND_MOD": "kafka"}).stderr
    assert "add --mode kafka" in errand.producer("q", "x", "--brokers", "127.0.0.1:1").stderr


def test_a_flag_with_two_values_is_refused(errand):
    refused = errand.producer("q", "x", "--key", "a", "--key", "b", expect=2)
    assert "--key is given twice" in refused.stderr
    errand.producer("q", "x", "--key", "a", "--key=a", "--mode", "kafka", "--mode", "sqlite")


def test_a_schedule_for_a_misspelt_queue_is_named(errand, mode):
    errand.configure(
        handlers={"report": shell("true")}, schedules={"s": {"every": "1h", "queue": "reprot"}}
    )
    status = 2 if mode == "memory" else 0
    for said in errand.worker("check", expect=status), errand.drain(expect=status):
        assert '"reprot" (did you mean "report"?)' in said.stdout + said.stderr


def test_a_command_after_the_dashes_gets_five_attempts_unless_told_otherwise(errand):
    for queue, settings, attempts in ("a", {}, 5), ("b", {"max-attempts": 2}, 2):
        errand.configure(handlers={queue: {"backoff": {"max": "1ms"}, **settings}})
        errand.submit(queue, "x")
        errand.drain("--queue", queue, "--", "false")
        [job] = errand.jobs("--queue", queue, "--state", "dead")
        assert job["attempts"] == attempts


def test_secrets_survive_a_reload_and_reach_no_command(errand):
    hook = {"url": "http://127.0.0.1:1", "headers": {"Authorization": "Bearer ${HOOK_TOKEN}"}}
    errand.env |= {"HOOK_TOKEN": "hunter2", "PLAIN": "seen"}
    errand.configure(handlers={"hook": hook, "before": {"command": ["env"]}})
    api = Api(errand)
    seen = [api.call("before", "x")["result"]]
    errand.configure(handlers={"hook": hook, "after": {"command": ["env"]}})
    api.worker.signal(signal.SIGHUP)
    wait_until(lambda: api.handler("after"), "the reload")
    seen.append(api.call("after", "x")["result"])
    assert all("PLAIN=seen" in text for text in seen)
    seen += [errand.worker("check", "--json").stdout, api.worker.stderr]
    assert not any("hunter2" in text or TOKEN in text for text in seen)


def test_a_config_from_a_pipe_is_not_reloaded_as_an_empty_one(errand):
    script = 'exec "$0" --config <(echo "handlers: {q: {command: [cat]}}")'
    worker = errand.spawn("bash", "-c", script, built("worker/errand-worker"))
    errand.wait_for("q", workers=1)
    worker.signal(signal.SIGHUP)
    worker.wait_for_log("cannot be read again")
    assert errand.producer("q", "x", "--wait").stdout.strip() == "x"
