"""One seeded run: bursts of jobs amid overlapping faults, a calm in which to finish, the check."""

import asyncio
import contextlib
import sqlite3
import time

from faults.checker import check
from faults.cuts import STORES
from faults.decks import Injection, clash
from faults.record import Leftover, now_us
from faults.rig import PATIENCE_S, Rig
from faults.verdict import Verdict

PRODUCERS = 10  # the next burst waits while this many are at work
UNFINISHED = ("ready", "delayed", "running")


class Dealer:
    """Begins each fault without waiting for those before it to end."""

    def __init__(self, rig: Rig, hand: list[Injection], tasks: asyncio.TaskGroup) -> None:
        self.rig = rig
        self.hand = list(hand)
        self.count = len(hand)
        self.tasks = tasks
        self.under_way: list[Injection] = []
        self.forgiven = 0  # jobs that were waited for in vain

    def playable(self) -> list[Injection]:
        if len(self.under_way) >= self.rig.plan.at_once:
            return []
        return [f for f in self.hand if not any(clash(f, other) for other in self.under_way)]

    def draw(self) -> Injection:
        """Those that must wait are shuffled back in, or they would all come in a row afterwards."""
        fault = self.playable()[0]
        place = self.hand.index(fault)
        passed, self.hand = self.hand[:place], self.hand[place + 1 :]
        for other in passed:
            self.hand.insert(self.rig.random.randint(0, len(self.hand)), other)
        return fault

    async def play(self, fault: Injection) -> None:
        await fault(self.rig)
        self.under_way.remove(fault)

    async def let_work_catch_up(self, burst: int) -> None:
        """Faults that pile onto a stalled system would hit no work."""
        rig = self.rig

        def backlog() -> int:
            return rig.acknowledged - rig.record.run_count() - self.forgiven

        await rig.until(lambda: len(rig.submissions) < PRODUCERS)
        if not await rig.until(lambda: backlog() <= 10 * burst, 3):
            self.forgiven += backlog() - 5 * burst

    async def play_all(self) -> None:
        rig = self.rig
        while self.hand:
            await rig.until(self.playable, 10 * PATIENCE_S)
            size = max((rig.plan.jobs - rig.acknowledged) // len(self.hand), 100)
            size = min(size, 3 * rig.plan.jobs // self.count)
            rig.burst(size)
            await rig.pause(0, 0.3)
            self.under_way.append(fault := self.draw())
            self.tasks.create_task(self.play(fault))
            await self.let_work_catch_up(size)
        await rig.until(lambda: not self.under_way, 10 * PATIENCE_S)


async def top_up(rig: Rig) -> None:
    for _ in range(20):
        await rig.until(lambda: not rig.submissions)
        if rig.acknowledged >= rig.plan.jobs:
            return
        rig.burst(min(max(rig.plan.jobs - rig.acknowledged, 100), 100_000))


async def calm(rig: Rig, patience_s: float) -> None:
    deadline = time.monotonic() + patience_s
    while True:
        await rig.pause(0.3, 0.3)
        status = await asyncio.to_thread(rig.errand.status)
        counts = [row.get(name) for row in status.values() for name in (*UNFINISHED, "lag")]
        if now_us() > rig.last_due_us and not any(counts) and not rig.submissions:
            return
        if time.monotonic() > deadline:
            rig.record.add(Leftover("work did not finish", str(status)))
            return


async def conduct(rig: Rig, hand: list[Injection], patience_s: float) -> None:
    async with asyncio.TaskGroup() as tasks:
        tending = tasks.create_task(rig.tend())
        await Dealer(rig, hand, tasks).play_all()
        await top_up(rig)
        await calm(rig, patience_s)
        tending.cancel()
    rig.crew.disband()


def take_stock(rig: Rig) -> None:
    on_sqlite = rig.errand.mode == "sqlite"
    for state in ("dead", *UNFINISHED * on_sqlite):
        rig.record.add(*(Leftover(state, job["id"]) for job in rig.errand.jobs("--state", state)))
    if on_sqlite:
        with contextlib.closing(sqlite3.connect(rig.errand.db)) as db:
            found = [text for (text,) in db.execute("PRAGMA integrity_check") if text != "ok"]
        rig.record.add(*(Leftover("damage", repr(text)) for text in found))
    if not rig.endpoint.running:
        rig.record.add(Leftover("a program failed", repr(rig.endpoint)))


def run(rig: Rig, hand: list[Injection], patience_s: float) -> Verdict:
    asyncio.run(conduct(rig, hand, patience_s))
    take_stock(rig)
    return check(rig.record, STORES[rig.errand.mode])
