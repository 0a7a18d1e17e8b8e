"""The faults that can part a worker from its jobs, or the store from its latest outcomes, and the
runs that each of them can reach."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from faults.record import Fault, Run
from faults.working_time import WorkingTime

FOR_EVER = 2**63
DEATHS = {"kill-worker", "crash", "halt"}
STOPS = {"stop-worker", "suspend-worker", "freeze-job"}
BROKER_FAULTS = {"broker-restart", "leader-loss"}  # these may cut off any worker
# During these, outcomes may wait to be recorded. A stopped program can be holding a lock.
STALLS = {"full-disk", "io-error", "held-lock", "locked-out", "restore", "rebalance-storm"}
STALLS |= {"stop-producer", "suspend-producer", "cut-connection", *STOPS, *BROKER_FAULTS}


@dataclass(frozen=True)
class Store:
    slack_us: int  # how long recording an outcome may take, while the store works
    patience_us: int  # no worker is given up for a shorter stop
    commit_us: int = 0  # outcomes are recorded up to this long after the round that settled them
    recovery_us: int = 0  # how long after a stall, or a death, the store may still be out
    relays: bool = False  # any worker may copy a waiting job onwards


STORES = {
    # It gives a worker up after 40 rounds of half a second, which may begin before the last beat.
    "sqlite": Store(slack_us=2_000_000, patience_us=19_000_000),
    "kafka": Store(
        slack_us=5_000_000,
        patience_us=4_500_000,  # a worker doubts itself after three quarters of its session
        commit_us=1_100_000,  # it commits every 100 ms, and calls a commit slow after a second
        recovery_us=6_000_000,  # a rebalance takes no commits while it waits out a dead member
        relays=True,
    ),
}

Tally = Counter[tuple[int, str]]  # by worker and handler


@dataclass
class Cut:
    fault: Fault
    since_us: int  # a run that ended before this had been recorded,
    unrecorded_us: int  # and one that ended after this need not have been, however many did
    until_us: int  # a run that began after this was not affected
    lost: Tally = field(default_factory=Counter)
    strays: Tally = field(default_factory=Counter)

    def reaches(self, run: Run, before_us: int = FOR_EVER) -> bool:
        is_near = self.since_us <= run.end_us and run.start_us <= self.until_us
        return is_near and self.fault.begin_us <= before_us


class Cuts:
    def __init__(self, faults: list[Fault], store: Store) -> None:
        self.store = store
        stalling = STALLS | DEATHS if store.recovery_us else STALLS
        self.time = WorkingTime(
            [(f.begin_us, f.end_us + store.recovery_us) for f in faults if f.kind in stalling]
        )
        self.rewinds = [self.cut(fault) for fault in faults if fault.back_to_us]
        self.rewinds.sort(key=lambda cut: cut.fault.back_to_us)
        self.live_restores = [cut for cut in self.rewinds if cut.fault.kind == "restore"]
        self.by_pid: defaultdict[int, list[Cut]] = defaultdict(list)
        for fault in sorted(filter(self.cuts_off, faults), key=lambda fault: fault.begin_us):
            self.by_pid[fault.pid].append(self.cut(fault))

    def of_worker(self, pid: int) -> list[Cut]:
        return self.by_pid[pid] + self.by_pid[0]

    def cuts_off(self, fault: Fault) -> bool:
        if fault.kind in STOPS:
            return fault.end_us - fault.begin_us >= self.store.patience_us
        return fault.kind in {*DEATHS, *BROKER_FAULTS, "cut-connection"}

    def cut(self, fault: Fault) -> Cut:
        slack_us, commit_us = self.store.slack_us, self.store.commit_us
        at_us = fault.back_to_us or fault.begin_us
        unrecorded_us = fault.back_to_us or FOR_EVER
        if commit_us:
            unrecorded_us = self.time.before(at_us, commit_us)
        if fault.kind in DEATHS:
            until_us = fault.end_us + slack_us  # for what it had sent to a child or a URL
        elif fault.kind in ("power-loss", "old-copy"):
            until_us = fault.end_us  # nothing was running
        else:
            until_us = self.time.after(fault.end_us, slack_us)  # for the worker to learn of it
        return Cut(fault, self.time.before(at_us, slack_us), unrecorded_us, until_us)
