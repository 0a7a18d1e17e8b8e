"""Outages of what the handlers depend on."""

from faults.program_faults import kill_worker
from faults.record import Leftover, Watch
from faults.rig import Rig

# The handler that fails, and the part of the plan's keys that it has.
OUTAGES = [("plugin", 1)]
OUTAGES += 2 * [("url", 0.01), ("plugin", 0.04), ("process", 0.01), ("command", 0.001)]


async def expect_progress(rig: Rig, handler: str, cause: str) -> None:
    """Healthy jobs must run meanwhile. There are several, as other faults may lose some."""
    # A job that only waits its turn in a backlog is not held up. Kafka mode has no priorities.
    behaviour = "urgent" if rig.errand.mode == "sqlite" else "quick"
    watch = Watch(rig.record)
    for _ in range(30):
        watch.add(rig.submit(handler, [behaviour]).jobs)
        if await rig.until(watch.runs, 2):
            return
    rig.record.add(Leftover("healthy jobs were held up", f"{handler} for a minute, by {cause}"))


async def failing_downstream(rig: Rig) -> None:
    """Jobs of many keys fail for a while, and each holds up its own key and nothing else. Then a
    worker dies, with the outcomes of all the healthy jobs long recorded."""
    handler, part = rig.in_turn(OUTAGES)
    keys = max(round(rig.plan.failing_keys * part), 10)
    with rig.noted("failing-downstream"), rig.flag(f"outage-{rig.serial}"):
        failing = rig.submit(handler, rig.random.choices(["needy", "quick"], k=2 * keys), keys=keys)
        await rig.until(lambda: failing.is_answered)
        rig.submit(handler, rig.mix(keys))
        await expect_progress(rig, handler, f"{keys} keys, of which most fail")
        await rig.pause(rig.plan.outage_s / 2, rig.plan.outage_s)
        await kill_worker(rig)


async def refusing_url(rig: Rig) -> None:
    with rig.noted("refusing-url"), rig.flag("refuse"):
        rig.submit("url", rig.mix(200), keys=100)
        await rig.pause(0.5, rig.plan.outage_s)
        await expect_progress(rig, "plugin", "a URL that is down")
