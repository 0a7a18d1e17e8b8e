"""Faults that befall a worker or a producer."""

import signal

import yaml

from faults.crew import has_started, is_stopped
from faults.record import Leftover
from faults.rig import Rig
from faults.saboteur import holds_write_lock
from support import Process


async def kill_worker(rig: Rig) -> None:
    rig.crew.kill([rig.crew.pick(rig.random, to_end=True)], "kill-worker")


async def restart_worker(rig: Rig) -> None:
    rig.crew.dismiss(rig.crew.pick(rig.random, to_end=True))


async def hold_still(rig: Rig, program: Process, number: int, longest_s: float) -> None:
    program.signal(number)
    await rig.submit_meanwhile(longest_s)
    is_frozen_too = rig.crew.held.count(program) > 1
    is_suspended = number == signal.SIGTSTP and is_stopped(program) and not is_frozen_too
    if is_suspended and holds_write_lock(program.pid):
        rig.record.add(Leftover("suspended with the write lock", repr(program)))
    program.signal(signal.SIGCONT)


async def hold_worker(rig: Rig, kind: str, number: int) -> None:
    worker = rig.crew.pick(rig.random)
    if worker in rig.crew.held:
        return
    with rig.noted(kind, worker.pid), rig.crew.holding(worker):
        await hold_still(rig, worker, number, 8 if rig.errand.mode == "kafka" else 1)


async def stop_worker(rig: Rig) -> None:
    await hold_worker(rig, "stop-worker", signal.SIGSTOP)


async def suspend_worker(rig: Rig) -> None:
    await hold_worker(rig, "suspend-worker", signal.SIGTSTP)


async def reload_worker(rig: Rig) -> None:
    """One handler's settings change, so that its jobs pass from the old ones to the new."""
    path = rig.errand.dir / "errand.yaml"
    config = yaml.safe_load(path.read_text())
    name = rig.random.choice(list(config["handlers"]))
    changes = {"concurrency": rig.random.randint(4, 8), "max-attempts": rig.random.randint(25, 99)}
    config["handlers"][name] = {**config["handlers"][name], **changes}
    rig.errand.write("draft.yaml", yaml.safe_dump(config)).replace(path)  # programs start any time
    worker = rig.crew.pick(rig.random)
    await rig.until(lambda: has_started(worker) or not worker.running)
    with rig.noted("reload-worker", worker.pid):
        worker.signal(signal.SIGHUP)


async def busy_producer(rig: Rig) -> Process:
    producer = rig.submit("plugin", rig.mix(5000)).producer
    await rig.pause(0, 0.03)
    return producer


async def kill_producer(rig: Rig) -> None:
    producer = await busy_producer(rig)
    with rig.noted("kill-producer"):
        producer.kill()


async def stop_producer(rig: Rig) -> None:
    producer = await busy_producer(rig)
    with rig.noted("stop-producer"):
        await hold_still(rig, producer, signal.SIGSTOP, 1)


async def suspend_producer(rig: Rig) -> None:
    producer = await busy_producer(rig)
    with rig.noted("suspend-producer"):
        await hold_still(rig, producer, signal.SIGTSTP, 1)
