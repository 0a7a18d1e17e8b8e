"""Faults that come from the jobs themselves."""

import signal

from faults.crew import is_stopped
from faults.handlers import SHARES, timed
from faults.record import Fault, now_us
from faults.rig import Rig
from faults.saboteur import holds_write_lock

CRASHES_TO_BURY = 5  # two to become a suspect, and three on trial
FATES = ["killed", "restarted", "left alone"]


async def crash_job(rig: Rig) -> None:
    with rig.noted("crash-job"):
        watch = await rig.submit_and_watch("plugin", ["crash"])
        await rig.until(lambda: len(watch.runs()) >= CRASHES_TO_BURY, 15)


async def hang_job(rig: Rig) -> None:
    with rig.noted("hang-job"):
        rig.submit(rig.random.choice(timed(rig.errand.mode)), ["hang", *rig.mix(50)], keys=5)
        await rig.pause(1, 1)


async def freeze_job(rig: Rig) -> None:
    """A job stops its own worker, which is woken once another has run the job in its place."""
    with rig.flag("freeze"):
        watch = await rig.submit_and_watch("plugin", ["freeze"])
        await rig.until(watch.runs)
        # One that is still in the backlog must not take a later fault's flag, unwatched.
        for serial in watch.serials:
            rig.errand.write(f"too-late-{serial}", "")
    frozen = next(iter(watch.runs("running")), None)
    if not frozen or not (victim := rig.crew.find(frozen.pid)):
        return

    def is_overtaken() -> bool:
        return any(run.serial == frozen.serial for run in watch.runs("done"))

    rig.crew.frozen = victim.pid
    with rig.crew.holding(victim):
        await rig.until(lambda: is_stopped(victim), 5)
        # Frozen with the write lock, it holds everyone up, and nobody can overtake it.
        if not holds_write_lock(victim.pid):
            await rig.until(lambda: is_overtaken() or not is_stopped(victim), 60)
        if is_overtaken():
            rig.errand.write(f"overtaken-{frozen.serial}", "")
        victim.signal(signal.SIGCONT)
    rig.crew.frozen = 0
    rig.record.add(Fault("freeze-job", frozen.start_us, now_us(), victim.pid))


async def long_jobs(rig: Rig) -> None:
    """One for each kind of handler, with others of its key behind it, while more workers join.
    One of their workers may be ended on purpose. The rest are spared, or none would finish."""
    watches = []

    def all_have(outcome: str) -> bool:
        latest = [run for watch in watches for run in watch.runs()[-1:]]
        rig.crew.spared = {run.pid for run in latest if run.outcome == "running"}
        return all(watch.runs(outcome) for watch in watches)

    with rig.noted("long-jobs"):
        for handler in SHARES:
            jobs = [rig.random.choice(["long", "stubborn"]), *rig.mix(5)]
            watches.append(await rig.submit_and_watch(handler, jobs, keys=1, ms=rig.plan.long_ms))
        await rig.until(lambda: all_have(""))
        fate = rig.in_turn(FATES)
        for victim in [w for w in rig.crew.workers if w.pid in rig.crew.spared][:1]:
            if fate == "killed":
                rig.crew.kill([victim], "kill-worker")
            if fate == "restarted":
                rig.crew.dismiss(victim)
        with rig.crew.enlarged(len(SHARES)):
            await rig.until(lambda: all_have("done"), 60 + 3 * rig.plan.long_ms / 1000)
        rig.crew.spared = set()


async def unique_jobs(rig: Rig) -> None:
    """The same few again and again, so that some come while their twins wait, and some while
    they run."""
    with rig.noted("unique-jobs"):
        for _ in range(6):
            rig.submit("plugin", ["unique"] * 4, keys=3, ms=200)
            await rig.pause(0, 0.25)
