"""What each fault may cost, and how much of it. An excuse is used up as runs are charged to it."""

from collections import Counter, defaultdict

from faults.cuts import DEATHS, Cuts, Store, Tally
from faults.handlers import AWAIT_TERMINATION_US, HANDLERS, SLOTS, WORKERS
from faults.record import Fault, Job, Run


def take(used: Tally, job: Job, run: Run, most: int) -> bool:
    if used[run.pid, job.handler] >= most:
        return False
    used[run.pid, job.handler] += 1
    return True


class Excuses:
    def __init__(self, faults: list[Fault], store: Store) -> None:
        self.store = store
        self.cuts = Cuts(faults, store)
        self.faults: defaultdict[str, list[Fault]] = defaultdict(list)
        for fault in faults:
            self.faults[fault.kind].append(fault)
        self.restores = self.faults["restore"] + self.faults["old-copy"]
        self.strays: set[Run] = set()
        self.resets: Counter[Fault] = Counter()

    def lose(self, job: Job, run: Run, again_us: int) -> bool:
        """Whether a fault can have lost this run's outcome before the job ran again."""
        rewinds = [cut for cut in self.cuts.rewinds if cut.reaches(run, again_us)]
        cuts = [cut for cut in self.cuts.of_worker(run.pid) if cut.reaches(run, again_us)]
        if any(cut.unrecorded_us <= run.end_us for cut in rewinds + cuts):
            return True
        # A run that a later fault found unrecorded was so at the rewind too: one excuse, not two.
        most = HANDLERS[job.handler].holding
        return any(take(cut.lost, job, run, most) for cut in rewinds[:1] or cuts)

    def might_lose(self, run: Run, again_us: int) -> bool:
        """As lose(), but with no limit on how many."""
        cuts = self.cuts.rewinds + self.cuts.of_worker(run.pid)
        return any(cut.reaches(run, again_us) for cut in cuts)

    def was_cut_off(self, run: Run) -> bool:
        return any(cut.reaches(run) for cut in self.cuts.of_worker(run.pid))

    def outlasted_shutdown(self, run: Run) -> bool:
        for fault in self.faults["restart-worker"]:
            deadline_us = fault.begin_us + AWAIT_TERMINATION_US
            if fault.pid == run.pid and run.start_us <= deadline_us <= fault.end_us:
                return run.end_us >= deadline_us - self.store.slack_us
        return False

    def stray(self, job: Job, run: Run) -> bool:
        """Whether this can be a call that its worker was in when its jobs went to another."""
        if run in self.strays or self.outlasted_shutdown(run):
            return True
        is_isolated = HANDLERS[job.handler].is_isolated
        for cut in self.cuts.of_worker(run.pid):
            # A dead worker runs nothing. Its children and its requests end a moment after it.
            if cut.fault.kind in DEATHS and not (is_isolated and run.end_us <= cut.until_us):
                continue
            if cut.reaches(run, before_us=run.end_us) and take(cut.strays, job, run, SLOTS):
                self.strays.add(run)
                return True
        return False

    def amid_restore(self, run: Run) -> bool:
        """Workers run on with what they hold until they find the store changed under them."""
        return any(cut.reaches(run, before_us=run.end_us) for cut in self.cuts.live_restores)

    def may_be_gone(self, job: Job) -> bool:
        return any(
            fault.back_to_us <= job.answered_us and job.submitted_us <= fault.end_us
            for fault in self.restores
        )

    def copies(self, job: Job, last: Run) -> int:
        """How many there can be of a job that waited: each worker that is cut off may double it."""
        wait = last._replace(start_us=job.submitted_us)
        return 2 ** sum(cut.reaches(wait) for cuts in self.cuts.by_pid.values() for cut in cuts)

    def commit_refused(self, job: Job, run: Run) -> bool:
        refusals = self.faults[f"refused-commit:{job.handler}"]
        return any(f.pid == run.pid and f.begin_us <= run.end_us <= f.end_us for f in refusals)

    def reset(self, job: Job, run: Run) -> bool:
        """A listener that closes resets the connections that it was just accepting, and nothing
        tells a worker that those requests were not read. That is at most a call for each slot."""
        for fault in self.faults["refusing-url"] if job.handler == "url" else []:
            fits = job.submitted_us <= fault.end_us and fault.begin_us <= run.start_us
            if fits and self.resets[fault] < SLOTS * WORKERS:
                self.resets[fault] += 1
                return True
        return False

    def clock_stepped(self, job: Job, run: Run) -> bool:
        steps = self.faults["clock-step"]
        return any(s.end_us >= job.submitted_us and s.begin_us <= run.start_us for s in steps)
