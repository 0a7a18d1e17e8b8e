"""For each handler, a schedule has at most one job running and one waiting."""

import signal
import time

from support import lines, wait_until
from support.api import Api
from support.commands import gated, shell

EVERY = "200ms"


def configure(errand, handlers, executors=None, **options):
    """The schedule "clock" shows that ticks are passing."""
    errand.configure(
        handlers={**handlers, "clock": shell("echo x >>clock")},
        executors=executors or {},
        schedules={"work": {"every": EVERY, "payload": "x", **options}, "clock": {"every": EVERY}},
        kafka={"partitions": 2},
    )


def count(errand, name):
    return len(lines(errand.dir / name))


def wait_for_more(errand, name, more):
    enough = count(errand, name) + more
    wait_until(lambda: count(errand, name) >= enough, f"{more} more lines in {name}")


def unfinished(api, handler):
    row = api.handler(handler)
    return row["ready"] + row["delayed"] + row["running"]


def test_a_slow_job_has_one_waiting_behind_it_across_workers(errand, mode):
    configure(errand, {"work": gated()})
    api = Api(errand)
    if mode != "memory":
        errand.start_worker()
        errand.wait_for("work", workers=2)
    wait_for_more(errand, "clock", 6)
    wait_until(lambda: api.handler("work")["running"] and unfinished(api, "work") == 2, "two jobs")
    started = count(errand, "started")
    wait_for_more(errand, "clock", 6)
    assert (count(errand, "started"), unfinished(api, "work")) == (started, 2)
    errand.write("go", "")
    wait_for_more(errand, "started", 4)


def test_with_overlap_every_tick_runs(errand, mode):
    configure(errand, {"work": gated()}, overlap=True)
    errand.start_worker()
    wait_for_more(errand, "started", 4)
    errand.write("go", "")


def test_a_slow_handler_keeps_no_tick_from_another_of_its_queue(errand, mode):
    quick = shell("echo x >>quick", queue="work", start="oldest")
    configure(errand, {"work": gated(), "quick": quick})
    api = Api(errand)
    wait_until(lambda: count(errand, "started"), "the slow job to start")
    wait_for_more(errand, "quick", 8)
    assert count(errand, "started") == 1
    wait_until(lambda: unfinished(api, "work") <= 2, "one job running and one waiting")
    errand.write("go", "")
    wait_for_more(errand, "started", 3)


def test_a_failing_job_neither_silences_its_schedule_nor_piles_up(errand, mode):
    """The job fails slowly enough for the next one to be waiting behind it."""
    script = "[ -e fixed ] && exec echo x >>succeeded; sleep 0.5; echo x >>failed; exit 1"
    configure(errand, {"work": shell(script, backoff={"initial": "1h"})})
    api = Api(errand)
    wait_for_more(errand, "failed", 3)
    wait_until(lambda: unfinished(api, "work") <= 2, "at most two unfinished jobs")
    errand.write("fixed", "")
    wait_for_more(errand, "succeeded", 4)


def test_a_reload_adds_no_second_waiting_job(errand, mode):
    configure(errand, {"work": gated()})
    api = Api(errand)
    wait_until(lambda: count(errand, "started") and unfinished(api, "work") == 2, "two jobs")
    configure(errand, {"work": gated()}, every="100ms")
    api.worker.signal(signal.SIGHUP)
    wait_until(lambda: api.get("/v1/activity")["schedules"][0]["every"] == "100ms", "the reload")
    wait_for_more(errand, "clock", 5)
    assert (count(errand, "started"), unfinished(api, "work")) == (1, 2)
    errand.write("go", "")
    wait_for_more(errand, "started", 3)


def test_a_full_executor_holds_up_neither_other_schedules_nor_the_shutdown(make_errand):
    for rejection in ("caller-runs", "block"):
        errand = make_errand("memory")
        full = {"max-pool-size": 1, "queue-capacity": 1, "rejection": rejection}
        configure(errand, {"work": gated(executor="full")}, {"full": full}, overlap=True)
        worker = errand.start_worker("--set", "await-termination=0s")
        wait_for_more(errand, "clock", 6)
        assert count(errand, "started") == 1
        worker.signal(signal.SIGTERM)
        assert worker.wait() == 1


def test_a_reload_that_edits_or_restores_a_schedule_fires_nothing_at_once(errand, mode):
    """Each new rule names a second that has just passed."""

    def write(**rule):
        clock = {"every": EVERY, "payload": "x"}
        schedules = {"clock": clock} | ({"work": rule} if rule else {})
        handlers = {"work": shell("echo x >>ran"), "clock": shell("echo x >>clock")}
        errand.configure(handlers=handlers, schedules=schedules, kafka={"partitions": 2})

    write(cron="0 0 29 2 *")
    api = Api(errand)
    for is_edit in True, False:
        if not is_edit:
            write()
            api.worker.signal(signal.SIGHUP)
            wait_until(lambda: len(api.get("/v1/activity")["schedules"]) == 1, "the removal")
        wait_for_more(errand, "clock", 2)
        passed = int(time.time()) + 1
        wait_until(lambda passed=passed: time.time() > passed + 0.1, "the second to pass")
        cron = time.strftime("%S %M %H * * *", time.gmtime(passed))
        write(cron=cron)
        api.worker.signal(signal.SIGHUP)
        wait_until(lambda cron=cron: cron in str(api.get("/v1/activity")), "the reload")
        wait_for_more(errand, "clock", 3)
    assert count(errand, "ran") == 0
