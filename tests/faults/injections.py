"""The faults. Each is injected while a burst of jobs is being submitted and run."""

import contextlib
import signal
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path

from confluent_kafka.admin import AdminClient

from faults import saboteur
from faults.record import Fault, now_us
from faults.rig import Rig
from faults.saboteur import write_lock
from support import lines

DAY_S = 86400
Injection = Callable[[Rig], None]


@contextlib.contextmanager
def noted(rig: Rig, kind: str, pid: int = 0) -> Iterator[None]:
    begin_us = now_us()
    yield
    rig.note(kind, begin_us, pid)


def submit_meanwhile(rig: Rig, longest_s: float) -> None:
    rig.submit(rig.mix(100))
    rig.pause(0.05, longest_s)


def kill_worker(rig: Rig) -> None:
    worker = rig.pick_worker()
    with noted(rig, "kill-worker", worker.pid):
        worker.kill()


def restart_worker(rig: Rig) -> None:
    worker = rig.pick_worker()
    with noted(rig, "restart-worker", worker.pid):
        worker.signal(signal.SIGTERM)
        rig.wait_until(lambda: not worker.running, 60)


def stop_worker(rig: Rig) -> None:
    worker = rig.pick_worker()
    with noted(rig, "stop-worker", worker.pid):
        worker.signal(signal.SIGSTOP)
        submit_meanwhile(rig, 8 if rig.errand.mode == "kafka" else 0.6)
        worker.signal(signal.SIGCONT)


def kill_producer(rig: Rig) -> None:
    producer = rig.submit(rig.mix(5000))
    with noted(rig, "kill-producer"):
        rig.pause(0, 0.03)
        producer.kill()


def stop_producer(rig: Rig) -> None:
    producer = rig.submit(rig.mix(5000))
    rig.pause(0, 0.03)
    with noted(rig, "stop-producer"):
        producer.signal(signal.SIGSTOP)
        submit_meanwhile(rig, 0.6)
        producer.signal(signal.SIGCONT)


def crash_job(rig: Rig) -> None:
    with noted(rig, "crash-job"):
        rig.submit(["crash"])


def hang_job(rig: Rig) -> None:
    with noted(rig, "hang-job"):
        rig.collect()
        rig.submit(["hang", *rig.mix(200)], keyed=True)


def can_write(db: Path) -> bool:
    with contextlib.closing(sqlite3.connect(db, timeout=1)) as connection:
        with contextlib.suppress(sqlite3.OperationalError):
            connection.execute("BEGIN IMMEDIATE")
        return connection.in_transaction


def freeze_job(rig: Rig) -> None:
    """A job stops its own worker, which is woken once another has run the job in its place."""
    frozen, overtaken = (
        rig.errand.dir / f"{name}-{rig.serial}" for name in ("frozen", "overtaken")
    )
    begin_us = now_us()
    rig.submit(["freeze"])
    rig.wait_until(lambda: lines(frozen), 300)
    victims = [worker for worker in rig.workers if [str(worker.pid)] == lines(frozen)]
    # Frozen with the write lock, it holds everyone up, and nobody can overtake it.
    if victims and (rig.errand.mode != "sqlite" or can_write(rig.errand.db)):
        rig.wait_until(overtaken.exists, 120)
    for victim in victims:
        victim.signal(signal.SIGCONT)
    rig.note("freeze-job", begin_us, victims[0].pid if victims else -1)


def full_disk(rig: Rig) -> None:
    with noted(rig, "full-disk"), rig.saboteur.turned("write_error", saboteur.SQLITE_FULL):
        submit_meanwhile(rig, 0.5)


def io_error(rig: Rig) -> None:
    errors = {
        "read_error": saboteur.SQLITE_IOERR_READ,
        "write_error": saboteur.SQLITE_IOERR_WRITE,
        "sync_error": saboteur.SQLITE_IOERR_FSYNC,
    }
    with noted(rig, "io-error"), rig.saboteur.turned(*rig.random.choice(list(errors.items()))):
        submit_meanwhile(rig, 0.5)


def power_loss(rig: Rig) -> None:
    victims = [*rig.workers, *(submission.producer for submission in rig.submissions)]
    for victim in victims:
        victim.signal(signal.SIGKILL)
    for victim in victims:
        victim.wait()
    oldest_us = rig.saboteur.cut_power(rig.random)
    rig.record.add(Fault("power-loss", oldest_us, now_us(), 0))


def held_lock(rig: Rig) -> None:
    with noted(rig, "held-lock"), write_lock(rig.errand.db):
        submit_meanwhile(rig, 1)


def clock_step(rig: Rig) -> None:
    """A day forward for good, or a day back and then forward again."""
    with noted(rig, "clock-step"):
        if rig.random.random() < 0.5:
            rig.saboteur.turn("clock_offset_s", -DAY_S)
            submit_meanwhile(rig, 0.5)
        rig.saboteur.turn("clock_offset_s", DAY_S)


def cut_connection(rig: Rig) -> None:
    victim = rig.random.choice([rig.pick_worker(), rig.pick_worker(), rig.submit(rig.mix(5000))])
    with noted(rig, "cut-connection", victim.pid), rig.saboteur.turned("cut_pid", victim.pid):
        submit_meanwhile(rig, 8)


def rebalance_storm(rig: Rig) -> None:
    with noted(rig, "rebalance-storm"):
        guests = []
        for _ in range(6):
            guests.append(rig.errand.start_worker())
            submit_meanwhile(rig, 0.7)
            rig.random.choice(guests).signal(signal.SIGTERM)
        for guest in guests:
            guest.signal(signal.SIGTERM)
        rig.wait_until(lambda: not any(guest.running for guest in guests), 60)


def broker_restart(rig: Rig) -> None:
    assert rig.broker
    node = rig.random.randint(1, rig.broker.address.count(",") + 1)
    with noted(rig, "broker-restart"):
        rig.broker.stop(node)
        submit_meanwhile(rig, 1)
        rig.broker.start(node)


def leader_loss(rig: Rig) -> None:
    assert rig.broker
    admin = AdminClient({"bootstrap.servers": rig.broker.address, "log_level": 0})
    topic = f"{rig.errand.prefix}work"
    partitions = admin.list_topics(topic, timeout=60).topics[topic].partitions.values()
    node = rig.random.choice([partition.leader for partition in partitions if partition.leader > 0])
    with noted(rig, "leader-loss"):
        rig.broker.kill(node)
        submit_meanwhile(rig, 3)
        rig.broker.start(node)


# How often each comes, in a hundred.
DECKS: dict[str, dict[Injection, int]] = {
    "sqlite": {
        kill_worker: 26,
        restart_worker: 6,
        stop_worker: 8,
        kill_producer: 8,
        stop_producer: 4,
        crash_job: 2,
        hang_job: 4,
        freeze_job: 1,
        full_disk: 8,
        io_error: 9,
        power_loss: 12,
        held_lock: 6,
        clock_step: 6,
    },
    "kafka": {
        kill_worker: 18,
        restart_worker: 16,
        stop_worker: 8,
        kill_producer: 16,
        stop_producer: 10,
        crash_job: 1,
        hang_job: 8,
        freeze_job: 3,
        cut_connection: 10,
        rebalance_storm: 5,
        broker_restart: 2,
        leader_loss: 3,
    },
}
