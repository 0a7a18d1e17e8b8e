"""How often each fault comes, and which ones cannot be under way together."""

import itertools
import random
from collections.abc import Awaitable, Callable

from faults import job_faults as job
from faults import kafka_faults as kafka
from faults import outage_faults as outage
from faults import program_faults as program
from faults import sqlite_faults as sqlite
from faults.rig import Rig

Injection = Callable[[Rig], Awaitable[None]]

# In a thousand.
DECKS: dict[str, dict[Injection, int]] = {
    "sqlite": {
        program.kill_worker: 210,
        program.restart_worker: 60,
        program.stop_worker: 60,
        program.suspend_worker: 30,
        program.reload_worker: 60,
        program.kill_producer: 60,
        program.stop_producer: 25,
        program.suspend_producer: 25,
        job.crash_job: 15,
        job.hang_job: 35,
        job.freeze_job: 5,
        job.long_jobs: 3,
        outage.failing_downstream: 20,
        outage.refusing_url: 17,
        job.unique_jobs: 40,
        sqlite.full_disk: 60,
        sqlite.io_error: 70,
        sqlite.power_loss: 80,
        sqlite.held_lock: 45,
        sqlite.clock_step: 50,
        sqlite.restore: 15,
        sqlite.old_copy: 15,
    },
    "kafka": {
        program.kill_worker: 160,
        program.restart_worker: 140,
        program.stop_worker: 70,
        program.reload_worker: 60,
        program.kill_producer: 120,
        program.stop_producer: 80,
        job.crash_job: 10,
        job.hang_job: 70,
        job.freeze_job: 30,
        job.long_jobs: 10,
        outage.failing_downstream: 30,
        outage.refusing_url: 30,
        kafka.cut_connection: 90,
        kafka.rebalance_storm: 50,
        kafka.broker_restart: 20,
        kafka.leader_loss: 30,
    },
}

HALTS = [sqlite.power_loss, sqlite.old_copy]
CLASHES = [
    (sqlite.full_disk, sqlite.io_error),  # they turn the same switch
    (sqlite.restore, sqlite.old_copy),
    (kafka.broker_restart, kafka.leader_loss),  # two nodes of three are needed
    # The harness's own connection would outlive the halt, or follow the file that was replaced.
    *itertools.product([sqlite.held_lock], [*HALTS, sqlite.restore]),
    # These would hardly ever get to their end.
    *itertools.product([job.long_jobs, job.freeze_job], [*HALTS, sqlite.restore]),
    (job.long_jobs, job.crash_job),
]


def clash(one: Injection, other: Injection) -> bool:
    return one is other or (one, other) in CLASHES or (other, one) in CLASHES


def deal(mode: str, count: int, seed: int) -> list[Injection]:
    """Every fault in proportion, but at least once."""
    shares = DECKS[mode].items()
    hand = [fault for fault, share in shares for _ in range(max(round(count * share / 1000), 1))]
    random.Random(seed).shuffle(hand)
    return hand
