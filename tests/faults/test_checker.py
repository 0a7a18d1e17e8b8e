"""The checker passes a sound record, and finds each broken promise that is planted in it."""

from dataclasses import replace

import pytest

from faults.checker import check
from faults.cuts import Store
from faults.handlers import AWAIT_TERMINATION_US, HANDLERS, SLOTS, WORKERS
from faults.record import Fault, Job, Leftover, Record, Run

STORE = Store(slack_us=10, patience_us=50)
NO_FAULT, TOO_MANY = "repeated with no fault", "more repeats than a worker holds"
AT_ONCE, OUT_OF_ORDER = "two of a key at once", "out of order"
FOR_NOTHING, INTERRUPTED = "attempt spent for nothing", "interrupted with no fault"


def job(serial, key="-", handler="plugin", behaviour="quick", at=1, due=0, id=""):
    return Job(serial, id or f"j{serial}", handler, key, behaviour, at, due or at, at + 1)


def run(serial, start, pid=1, end=0, outcome="done", attempt=1, id=""):
    return Run(serial, id or f"j{serial}", pid, attempt, start, end or start + 2, outcome)


def kill(at, pid=1):
    return Fault("kill-worker", at, at + 1, pid)


@pytest.fixture
def broken(tmp_path):
    def run_checker(*entries, store=STORE):
        record = Record(tmp_path)
        for kind in (Job, Run, Fault, Leftover):
            record.add(*(entry for entry in entries if isinstance(entry, kind)))
        return list(check(record, store).breaches)

    return run_checker


def cases(**named):
    """Each is the breach to be found, or None, and then the record."""
    values = [([breach] * bool(breach), entries) for breach, *entries in named.values()]
    return pytest.mark.parametrize(("expected", "entries"), values, ids=list(named))


FAILED = run(0, 100, outcome="retry")
CRASHED = job(0, behaviour="crash"), run(0, 100, outcome="crash"), Fault("abort", 1, 103, 1)
OVERTAKEN = job(0), run(0, 100, end=300, outcome="stale"), run(0, 200, 2)
OVERTAKEN += (Fault("freeze-job", 100, 299, 1),)
DEAD = Leftover("dead", "j0")
KILLED_THRICE = [run(0, 100 * n, n, outcome="running") for n in (1, 2, 3)]
KILLED_THRICE += [kill(100 * n + 3, n) for n in (1, 2, 3)]


@cases(
    done=(None, job(0), run(0, 100)),
    lost=("lost", job(0)),
    lost_after_a_failure=("lost", job(0), FAILED),
    never_acknowledged=(None, job(0, id="-")),
    another_id=("another id", job(0), run(0, 100, id="z")),
    early=("early", job(0, due=101), run(0, 100)),
    early_by_the_clock=(None, job(0, due=101), run(0, 100), Fault("clock-step", 50, 51)),
    dead=("left dead", job(0), run(0, 100), DEAD),
    crasher=(None, *CRASHED, DEAD),
    crasher_alive=("crashing job not dead", *CRASHED),
    abort=("worker aborted by itself", *CRASHED, DEAD, Fault("abort", 1, 103, 2)),
    overtaken=(None, *OVERTAKEN),
    stale_outcome=("stale outcome accepted", *OVERTAKEN, DEAD),
    taken_for_a_crasher=(None, job(0), *KILLED_THRICE, DEAD),
    command_taken_for_a_crasher=("left dead", job(0, handler="command"), *KILLED_THRICE, DEAD),
    seen_by_the_harness=("healthy jobs were held up", Leftover("healthy jobs were held up", "url")),
)
def test_how_a_job_ends(broken, expected, entries):
    assert broken(*entries) == expected


def second_attempts(count, attempt=2):
    jobs = [job(n, handler="url") for n in range(count)]
    return *jobs, *(run(n, 100, attempt=attempt) for n in range(count))


HUNG = run(0, 100, outcome="running")
REFUSING = Fault("refusing-url", 10, 90)


@cases(
    after_a_failure=(None, job(0), FAILED, run(0, 200, attempt=2)),
    with_no_failure=(FOR_NOTHING, job(0), run(0, 100, attempt=2)),
    two_for_one_failure=(FOR_NOTHING, job(0), FAILED, run(0, 200, attempt=3)),
    failure_not_counted=(NO_FAULT, job(0), FAILED, run(0, 200)),
    failure_lost_in_a_crash=(None, job(0), FAILED, kill(103), run(0, 200, 2)),
    timed_out=(None, job(0, handler="timed-url"), HUNG, run(0, 200, attempt=2)),
    timeout_not_counted=(INTERRUPTED, job(0, handler="timed-url"), HUNG, run(0, 200)),
    reset_as_the_url_closes=(None, *second_attempts(SLOTS * WORKERS), REFUSING),
    more_than_were_in_flight=(FOR_NOTHING, *second_attempts(SLOTS * WORKERS + 1), REFUSING),
    while_the_url_refuses=(FOR_NOTHING, *second_attempts(1, attempt=3), REFUSING),
)
def test_only_a_failure_spends_an_attempt(broken, expected, entries):
    assert broken(*entries) == expected


LOCKED = Fault("held-lock", 105, 195)


@cases(
    no_fault=(NO_FAULT,),
    killed=(None, kill(105)),
    another_killed=(NO_FAULT, kill(105, pid=9)),
    killed_much_later=(NO_FAULT, kill(200)),
    killed_after_the_repeat=(NO_FAULT, kill(305, pid=2)),
    killed_after_a_stall=(None, LOCKED, kill(200)),
    killed_well_after_a_stall=(NO_FAULT, LOCKED, kill(205)),
    killed_while_locked_out=(None, Fault("locked-out", 105, 201, 1), kill(200)),
    stall=(NO_FAULT, LOCKED),
    given_up=(None, Fault("stop-worker", 105, 200, 1)),
    stopped_too_briefly=(NO_FAULT, Fault("stop-worker", 105, 150, 1)),
    suspended_too_briefly=(NO_FAULT, Fault("suspend-worker", 105, 150, 1)),
    reload=(NO_FAULT, Fault("reload-worker", 105, 106, 1)),
    shutdown=(NO_FAULT, Fault("restart-worker", 101, 106, 1)),
    not_synced=(None, Fault("power-loss", 200, 201, back_to_us=90)),
    synced=(NO_FAULT, Fault("power-loss", 200, 201, back_to_us=150)),
    power_loss_before=(NO_FAULT, Fault("power-loss", 95, 96, back_to_us=90)),
    refused_commit=(None, Fault("refused-commit:plugin", 100, 200, 1)),
    refused_for_another_handler=(NO_FAULT, Fault("refused-commit:url", 100, 200, 1)),
    anothers_refused_commit=(NO_FAULT, Fault("refused-commit:plugin", 100, 200, 2)),
)
def test_only_a_job_whose_outcome_a_fault_can_lose_may_repeat(broken, expected, entries):
    assert broken(job(0), run(0, 100), run(0, 300, 2), *entries) == expected


def repeats(handler, count):
    jobs = [job(n, handler=handler) for n in range(count)]
    return *jobs, *(run(n, start, pid) for n in range(count) for start, pid in [(100, 1), (300, 2)])


@pytest.mark.parametrize("handler", ["plugin", "url"])
@pytest.mark.parametrize(("extra", "expected"), [(0, []), (1, [TOO_MANY])])
@pytest.mark.parametrize(
    "faults",
    [
        [kill(105)],
        [Fault("stop-worker", 105, 200, 1)],
        [Fault("halt", 106, 107, 1), Fault("power-loss", 106, 108, back_to_us=105)],
    ],
    ids=["killed", "given up", "power loss"],
)
def test_a_fault_repeats_no_more_than_a_worker_holds(broken, handler, extra, expected, faults):
    assert broken(*repeats(handler, HANDLERS[handler].holding + extra), *faults) == expected


@pytest.mark.parametrize(("commit_us", "expected"), [(5, []), (2, [TOO_MANY])])
def test_a_late_commit_adds_only_the_last_moments(broken, commit_us, expected):
    store = replace(STORE, commit_us=commit_us)
    assert broken(*repeats("url", 1000), kill(105), store=store) == expected


@pytest.mark.parametrize(("copies", "expected"), [(2, []), (3, [NO_FAULT])])
def test_a_crash_in_a_relay_makes_one_more_copy(broken, copies, expected):
    runs = [run(0, 200 + 10 * n) for n in range(copies)]
    store = replace(STORE, relays=True)
    assert broken(job(0, due=200), kill(50, pid=9), *runs, store=store) == expected


DEADLINE = 105 + AWAIT_TERMINATION_US
SHUTDOWN = Fault("restart-worker", 105, DEADLINE + 5, 1)


@cases(
    no_fault=(INTERRUPTED, run(0, 100, end=200, outcome="running")),
    killed=(None, run(0, 100, end=200, outcome="running"), kill(201)),
    outlasted_a_shutdown=(None, run(0, 100, end=DEADLINE, outcome="running"), SHUTDOWN),
    not_waited_for=(INTERRUPTED, run(0, 100, end=200, outcome="running"), SHUTDOWN),
    rebalance=(
        INTERRUPTED,
        run(0, 100, end=200, outcome="running"),
        Fault("rebalance-storm", 150, 250),
    ),
)
def test_a_long_job_is_left_to_finish(broken, expected, entries):
    began = run(0, 100, end=100, outcome="running")
    assert broken(job(0), began, *entries, run(0, 2 * DEADLINE, 2)) == expected


def in_turn(serials, start, pid):
    return [run(serial, start + 3 * place, pid) for place, serial in enumerate(serials)]


FIRST_PASS = *in_turn([0, 1, 2], 100, 1), kill(108)
FROZEN = Fault("stop-worker", 101, 300, 1)


@cases(
    in_order=(None, *in_turn([0, 1, 2], 100, 1)),
    swapped=(OUT_OF_ORDER, *in_turn([1, 0, 2], 100, 1)),
    overlapping=(AT_ONCE, run(0, 100, end=111), *in_turn([1, 2], 110, 2)),
    past_a_failure=(OUT_OF_ORDER, FAILED, *in_turn([1, 2], 110, 1), run(0, 200, attempt=2)),
    repeated_in_order=(None, *FIRST_PASS, *in_turn([1, 2], 200, 2)),
    repeated_out_of_order=(OUT_OF_ORDER, *FIRST_PASS, *in_turn([0, 2, 1], 200, 2)),
    repeated_after_its_successors=(OUT_OF_ORDER, *FIRST_PASS, run(0, 200, 2)),
    repeats_at_once=(AT_ONCE, *FIRST_PASS, run(1, 200, 2), run(2, 201, 3)),
    frozen_in_its_handler=(None, FROZEN, run(0, 100, end=305), *in_turn([0, 1, 2], 200, 2)),
    frozen_as_it_began=(None, FROZEN, *in_turn([0, 1, 2], 200, 2), run(0, 301)),
    beside_a_live_worker=(AT_ONCE, run(0, 100, end=305), *in_turn([1, 2], 200, 2)),
)
def test_every_run_keeps_its_keys_order(broken, expected, entries):
    assert broken(job(0, "k"), job(1, "k"), job(2, "k"), *entries) == expected


@pytest.mark.parametrize(("calls", "expected"), [(SLOTS, []), (SLOTS + 1, [NO_FAULT])])
def test_a_worker_that_was_given_up_starts_nothing_more(broken, calls, expected):
    runs = [run(n, start, pid) for n in range(calls) for start, pid in [(200, 2), (301, 1)]]
    assert broken(*map(job, range(calls)), *runs, FROZEN) == expected


def test_a_worker_that_has_rejoined_may_pass_a_job_that_a_restore_took(broken):
    restore = Fault("old-copy", 10, 11, back_to_us=0)
    jobs = job(0, "k"), job(1, "k", at=20), job(2, "k", at=20)
    assert broken(*jobs, run(1, 302, 1), run(2, 400, 2), restore, FROZEN) == []


def test_what_a_worker_repeats_once_it_has_rejoined_leaves_its_frozen_calls_their_excuse(broken):
    keys = range(0, 2 * SLOTS, 2)
    jobs = [job(n + turn, f"k{n}") for n in keys for turn in (0, 1)]
    lost = [entry for n in keys for entry in in_turn([n, n + 1], 95, 1)]
    again = [entry for n in keys for entry in in_turn([n, n + 1], 302, 1)]
    frozen = job(99, "k"), run(99, 100, end=301), run(99, 200, 2)
    assert broken(*jobs, *lost, *again, *frozen, FROZEN) == []


@pytest.mark.parametrize(
    ("handler", "end", "expected"),
    [("command", 115, []), ("command", 150, [AT_ONCE]), ("plugin", 115, [AT_ONCE])],
)
def test_only_a_child_outlives_its_worker_and_only_just(broken, handler, end, expected):
    runs = run(0, 100, end=end, outcome="running"), run(0, 110, 2)
    assert broken(job(0, "k", handler), kill(105), *runs) == expected


BEFORE, BETWEEN, AFTER = job(0, "k"), job(1, "k", at=160), job(2, "k", at=400)


@pytest.mark.parametrize("kind", ["restore", "old-copy"])
@cases(
    later_jobs_are_gone=(None, run(0, 100), run(2, 500)),
    earlier_jobs_are_not=("lost", job(3), run(0, 100), run(2, 500)),
    nor_those_after=("lost", run(0, 100)),
    unfinished_in_the_copy=(None, run(0, 170), run(1, 180), run(0, 400, 2), run(2, 500)),
    finished_in_the_copy=(NO_FAULT, run(0, 100), run(0, 400, 2), run(2, 500)),
    id_given_again=(
        "an id names two jobs",
        *(run(0, 100), run(2, 500), job(3, at=400, id="j1"), run(3, 500, id="j1")),
    ),
    id_that_only_a_handler_saw=(
        "an id names two jobs",
        *(run(0, 100), run(2, 500), job(3, id="-"), run(3, 180, id="j2")),
    ),
)
def test_a_restore_takes_back_only_what_followed_the_backup(broken, kind, expected, entries):
    restore = Fault(kind, 300, 310, back_to_us=150)
    assert broken(BEFORE, BETWEEN, AFTER, restore, *entries) == expected


def unique(serial, at, id):
    return job(serial, "u", behaviour="unique", at=at, id=id)


@cases(
    absorbed_while_waiting=(None, unique(1, 50, "j0")),
    absorbed_while_running=("absorbed too late", unique(1, 150, "j0")),
    runs_after_its_twin=(None, unique(1, 150, "j1"), run(1, 200, 2)),
    runs_beside_its_twin=(AT_ONCE, unique(1, 150, "j1"), run(1, 160, 2)),
    absorbed_by_another_key=("an id names two jobs", unique(1, 50, "j0")._replace(key="v")),
    lost=("lost", unique(1, 150, "j1")),
)
def test_a_unique_job_absorbs_only_what_it_can_stand_for(broken, expected, entries):
    assert broken(unique(0, 1, "j0"), run(0, 100, end=200), *entries) == expected
