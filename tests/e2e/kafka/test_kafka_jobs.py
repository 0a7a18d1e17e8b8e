"""Jobs that block, hang, wait, fail and crash, on one worker at a time."""

import time
from collections import Counter

import pytest
from confluent_kafka import Producer

from support import wait_until
from support.scripted import (
    Topics,
    assert_keys_kept_order,
    configure,
    resident_mb,
    runs,
    scripted,
    show,
    submit_keyed,
    wait_for_runs,
)

AT_ONCE = {"initial": "1ms", "max": "1ms"}
AN_HOUR = {"initial": "1h", "max": "1h"}
PADDING = " " + "x" * 1000
# Freed memory is otherwise held back by AddressSanitizer, and looks like growth.
NO_QUARANTINE = {"ASAN_OPTIONS": "quarantine_size_mb=1:malloc_context_size=0"}


def start_and_wait(kafka, **options):
    worker = kafka.start_worker(**options)
    worker.wait_for_log("takes on")
    return worker


def test_one_failing_key_holds_up_no_other_and_its_attempts_survive_a_restart(kafka):
    configure(kafka, partitions=1, backoff=AN_HOUR)
    worker = start_and_wait(kafka)
    submit_keyed(kafka, ((n % 5, "ok" if n % 5 else "fail 99") for n in range(10000)))
    kafka.wait_for("work", done=8000, delayed=1, ready=1999)
    assert worker.stop() == 0

    start_and_wait(kafka)
    submit_keyed(kafka, [(0, "ok"), (1, "ok")])
    kafka.wait_for("work", done=8001, delayed=1, ready=2000)
    assert Counter(run.key for run in runs(kafka)) == {
        "0": 1,
        "1": 2001,
        **dict.fromkeys("234", 2000),
    }
    assert_keys_kept_order(runs(kafka))
    assert "attempt 2 is delayed until" in show(kafka, "work-0-0")["waiting_for"]
    assert "its key" in show(kafka, "work-0-5")["waiting_for"]


def test_more_blocked_keys_than_a_commit_can_list_repeat_nothing_after_a_restart(kafka):
    configure(kafka, partitions=1, backoff=AN_HOUR)
    worker = start_and_wait(kafka)
    ids = submit_keyed(kafka, ((n, "ok" if n % 2 else "fail 99") for n in range(2000)))
    kafka.wait_for("work", done=1000, running=0)
    wait_for_runs(kafka, 2000)
    row = kafka.status()["work"]
    assert row["ready"] + row["delayed"] + row["running"] == 1000
    assert worker.stop() == 0

    start_and_wait(kafka)
    ids += submit_keyed(kafka, [("last", "ok")])
    wait_until(lambda: ids[-1] in {run.id for run in runs(kafka)}, "the last job")
    assert sorted(run.id for run in runs(kafka)) == sorted(ids)


def test_a_hung_job_neither_stalls_its_partition_nor_grows_memory(kafka):
    configure(kafka, partitions=1, sections={"await-termination": "100ms"})
    worker = start_and_wait(kafka, env=NO_QUARANTINE)
    hung = kafka.submit("work", "hang")
    kafka.submit_many("work", ["quiet"] * 200_000)
    kafka.wait_for("work", done=200_000, running=1)
    before = resident_mb(worker)
    kafka.submit_many("work", ["quiet"] * 800_000 + ["last"])
    kafka.wait_for("work", done=1_000_001, running=1, ready=0, lag=1_000_002)
    # The buffers may fill only now, which is some 35 MB under ASan. Keeping the jobs would be 300.
    assert resident_mb(worker) - before < 64
    worker.stop()

    kafka.write("go", "")
    kafka.drain()
    assert [(run.id, run.attempt) for run in runs(kafka) if run.payload != "last"] == [
        (hung, 1)
    ] * 2
    assert len(runs(kafka)) == 3
    assert kafka.status()["work"]["done"] == 1_000_002


def test_the_backlog_of_a_blocked_key_stays_in_kafka_and_then_runs_in_order(kafka):
    configure(kafka, partitions=1)
    worker = start_and_wait(kafka, env=NO_QUARANTINE)
    blocked = [("blocked", "ok" + PADDING)]
    ids = submit_keyed(kafka, [("blocked", "hang"), *blocked * 20_000, ("free", "ok")])
    wait_for_runs(kafka, 2)
    before = resident_mb(worker)
    ids += submit_keyed(kafka, [*blocked * 60_000, ("free", "ok")])
    wait_for_runs(kafka, 3)
    assert resident_mb(worker) - before < 30

    kafka.write("go", "")
    kafka.wait_for("work", done=len(ids), ready=0)
    assert sorted(run.id for run in runs(kafka)) == sorted(ids)
    assert_keys_kept_order(runs(kafka))


def test_far_more_jobs_run_at_once_than_there_are_partitions(kafka):
    configure(kafka, partitions=1)
    kafka.submit_many("work", ["hang"] * 100)
    kafka.start_worker("-j", 100)
    kafka.wait_for("work", running=100)


def test_a_delay_is_never_early_nor_behind_a_longer_one_and_outlives_its_worker(kafka):
    configure(kafka, properties={"session.timeout.ms": 3000})
    worker = start_and_wait(kafka)
    far = kafka.submit("work", "in two months", "--delay", "60d")
    due = {}
    for delay_ms in (6000, 1300, 40):
        earliest_ms = time.time() * 1000 + delay_ms
        due[kafka.submit("work", "soon", "--delay", f"{delay_ms}ms")] = earliest_ms
    wait_for_runs(kafka, 2)
    assert worker.stop() == 0
    kafka.start_worker()
    kafka.wait_for("work", done=3, delayed=1, ready=0)
    assert sorted(run.id for run in runs(kafka)) == sorted(due)
    assert all(run.at_ms >= due[run.id] for run in runs(kafka))
    assert "delayed until" in show(kafka, far)["waiting_for"]


def test_a_retry_is_a_new_record_whatever_the_age_of_the_first(kafka):
    topics = Topics(kafka)
    topics.create("theirs", config={"retention.ms": "3600000"})
    configure(kafka, topic=f"{kafka.prefix}theirs", start="oldest", backoff={"initial": "3s"})
    producer = Producer(topics.settings)
    last_year_ms = int(time.time() - 365 * 86400) * 1000
    producer.produce(f"{kafka.prefix}theirs", "fail 1", timestamp=last_year_ms)
    assert producer.flush(30) == 0
    worker = kafka.start_worker()
    wait_until(lambda: kafka.status().get("work", {}).get("lag") == 0, "the record to be finished")
    worker.stop()

    topics.delete_before("theirs", 1)
    kafka.drain()
    first, second = runs(kafka)
    assert (second.id, second.attempt) == (first.id, 2)
    assert topics.config("_delay.work")["retention.ms"] == "-1"
    assert topics.config("theirs")["retention.ms"] == "3600000"


def test_the_largest_job_reaches_the_dead_topic_whole_after_fifty_failures(kafka):
    configure(kafka, backoff=AT_ONCE, **{"max-attempts": 50})
    payload = "fail 99 ".ljust(1_000_000, "x")
    ids = [kafka.submit("work", payload), kafka.submit("work", payload, "--key", "k" * 1024)]
    kafka.drain()
    for job in ids:
        dead = show(kafka, job)
        assert (dead["state"], dead["attempts"], dead["payload"]) == ("dead", 50, payload)
        assert dead["error"].startswith("attempt 50 failed")
        assert [attempt["number"] for attempt in dead["history"]] == list(range(41, 51))


def test_a_handler_that_fails_or_is_absent_leaves_the_others_alone(kafka):
    shared = {"queue": "work", "start": "oldest", "backoff": AT_ONCE}
    handlers = {
        "strict": scripted(**shared, **{"max-attempts": 1}),
        "absent": scripted(**shared),
    }
    configure(kafka, sections={"handlers": handlers}, backoff=AT_ONCE)
    kafka.submit_many("work", ["fail 2", "ok"] * 10)
    kafka.drain("--handler", "work", "--handler", "strict")
    kafka.drain("--handler", "absent")
    assert [len(runs(kafka, name)) for name in ("work", "strict", "absent")] == [40, 20, 40]
    assert {name: (row["done"], row["dead"]) for name, row in kafka.status().items()} == {
        "work": (20, 0),
        "strict": (10, 10),
        "absent": (20, 0),
    }


@pytest.mark.parametrize("keyed", [False, pytest.param(True, marks=pytest.mark.once)])
def test_a_job_that_crashes_workers_ends_dead_and_costs_its_neighbours_nothing(kafka, keyed):
    properties = {"session.timeout.ms": 1500, "heartbeat.interval.ms": 200}
    configure(kafka, partitions=1, properties=properties)
    kafka.drain()
    payloads = ["ok"] * 20 + ["crash"] + ["ok"] * 200
    if keyed:
        submit_keyed(kafka, ((n % 3, payload) for n, payload in enumerate(payloads)))
    else:
        kafka.submit_many("work", payloads)
    kafka.expect_crashes()
    assert any(kafka.drain(expect=None).returncode == 0 for _ in range(10))

    (dead,) = kafka.jobs("--state", "dead")
    assert dead["id"] == "work-0-20"
    assert len({run.id for run in runs(kafka)}) == len(payloads)
    assert {run.attempt for run in runs(kafka) if run.payload == "ok"} == {1}
    assert_keys_kept_order(runs(kafka))


def test_a_stopped_worker_finishes_a_short_job_and_hands_back_a_long_one(kafka):
    configure(kafka, sections={"await-termination": "3s"})
    worker = kafka.start_worker()
    long, short = kafka.submit_many("work", ["hang", "nap 500"])
    wait_for_runs(kafka, 2)
    worker.stop()
    kafka.write("go", "")
    kafka.drain()
    assert Counter((run.id, run.attempt) for run in runs(kafka)) == {(long, 1): 2, (short, 1): 1}


def test_deleted_records_are_reported_with_their_range_and_the_worker_goes_on(kafka):
    configure(kafka, partitions=1)
    kafka.submit_many("work", range(10))
    kafka.drain()
    kafka.submit_many("work", range(10, 30))
    Topics(kafka).delete_before("work", 25)
    worker = kafka.drain()
    assert f"offsets 10 to 24 of {kafka.prefix}work partition 0 were deleted" in worker.stderr
    assert sorted(int(run.payload) for run in runs(kafka)) == [*range(10), *range(25, 30)]
