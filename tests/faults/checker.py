"""Checks a record against the promises."""

import gc
from collections import defaultdict

from faults.cuts import Store
from faults.excuses import Excuses
from faults.handlers import HANDLERS
from faults.key_order import Lane, check_lane
from faults.record import NONE, Fault, Job, Record, Run
from faults.verdict import Verdict

CRASHES_MAX = 3
STATES = ("dead", "ready", "delayed", "running")


def runs_by_serial(record: Record) -> dict[int, list[Run]]:
    """Each job's in the order in which they began, and of each run only its last line."""
    found: dict[int, list[Run]] = {}
    for run in record.runs():
        if runs := found.get(run.serial):
            runs[:] = [old for old in runs if (old.start_us, old.pid) != (run.start_us, run.pid)]
            runs.append(run)
            runs.sort(key=lambda run: run.start_us)
        else:
            found[run.serial] = [run]
    return found


class Checker:
    def __init__(self, record: Record, store: Store) -> None:
        self.store = store
        self.verdict = Verdict()
        self.runs = runs_by_serial(record)
        self.states = {what: state for state, what in record.leftovers() if state in STATES}
        self.owners: dict[str, int | str] = {}  # what each id names: a serial, or a unique key
        self.lanes: defaultdict[tuple[str, str], Lane] = defaultdict(Lane)
        self.unique: defaultdict[str, list[Job]] = defaultdict(list)
        self.buried: set[int] = set()  # jobs that can have been taken for crashers
        faults = record.faults()
        crashes = [run for runs in self.runs.values() for run in runs if run.outcome == "crash"]
        faults += [Fault("crash", run.end_us, run.end_us, run.pid) for run in crashes]
        self.excuses = Excuses(faults, store)
        for fault in self.excuses.faults["abort"]:
            if not any(run.pid == fault.pid and run.end_us >= fault.begin_us for run in crashes):
                self.verdict.blame("worker aborted by itself", fault)
        for state, what in record.leftovers():
            if state not in STATES:
                self.verdict.blame(state, what)

    def check_job(self, job: Job) -> None:
        runs = self.runs.get(job.serial, [])
        self.verdict.figures["acknowledged"] += job.id != NONE
        self.check_ids(job, runs)
        for run in runs:
            self.check_run(job, run, runs)
        if len(runs) > 1:
            self.check_repeats(job, runs)
        if job.behaviour == "unique":
            self.unique[job.id].append(job)
        elif job.id != NONE:
            self.check_end(job, runs)
        if job.key != NONE:
            is_ordered = job.id != NONE and job.behaviour != "unique"
            self.lanes[job.handler, job.key].add(job, runs, is_ordered)

    def check_ids(self, job: Job, runs: list[Run]) -> None:
        ids = {job.id, *[run.id for run in runs]} - {NONE}
        if len(ids) > 1:
            self.verdict.blame("another id", (job, runs))
        owner = job.key if job.behaviour == "unique" else job.serial
        for job_id in ids:
            if self.owners.setdefault(job_id, owner) != owner:
                self.verdict.blame("an id names two jobs", (job, self.owners[job_id], runs))

    def check_run(self, job: Job, run: Run, runs: list[Run]) -> None:
        if run.start_us < job.due_us and not self.excuses.clock_stepped(job, run):
            self.verdict.blame("early", (job, run))
        if run.attempt == 1 or HANDLERS[job.handler].times_out_unseen:
            return
        spent = {0} | {old.attempt for old in runs if old.outcome == "retry"}
        spent |= {old.attempt - 1 for old in runs if old.start_us < run.start_us}
        if run.attempt - 1 in spent:
            return
        if run.attempt - 2 in spent and self.excuses.reset(job, run):
            self.verdict.figures["attempts spent on a reset connection"] += 1
        else:
            self.verdict.blame("attempt spent for nothing", (job, run, runs[:5]))

    def check_repeats(self, job: Job, runs: list[Run]) -> None:
        """Each run but the first follows a failure that was recorded, or else needs an excuse."""
        done = [run for run in runs if run.outcome == "done"]
        self.verdict.figures["ran more than once"] += len(done) > 1
        waited = job.due_us > job.submitted_us or runs[-1].attempt > 1
        if self.store.relays and waited and job.key == NONE:
            copies = self.excuses.copies(job, runs[-1])
            if copies > 1 and len(done) <= copies:
                return
        last = runs[0]
        for run in runs[1:]:
            failed = last.outcome == "retry" or HANDLERS[job.handler].times_out_unseen
            follows = failed and run.attempt > last.attempt
            if not follows and not self.was_lost(job, last, run):
                if self.excuses.stray(job, run) or self.excuses.amid_restore(run):
                    continue
                self.blame_repeat(job, last, run)
            last = run

    def was_lost(self, job: Job, run: Run, again: Run) -> bool:
        if self.excuses.outlasted_shutdown(run):
            return True
        if run.outcome == "running":
            return self.excuses.was_cut_off(run) or self.excuses.amid_restore(run)
        return self.excuses.lose(job, run, again.start_us)

    def blame_repeat(self, job: Job, run: Run, again: Run) -> None:
        if self.excuses.commit_refused(job, run):
            self.verdict.figures["repeats after a refused commit"] += 1
        elif run.outcome == "running":
            self.verdict.blame("interrupted with no fault", (job, run, again))
        elif self.excuses.might_lose(run, again.start_us):
            self.verdict.blame("more repeats than a worker holds", (job, run, again))
        else:
            self.verdict.blame("repeated with no fault", (job, run, again))

    def check_end(self, job: Job, runs: list[Run]) -> None:
        state = self.states.get(job.id, "done")
        outcomes = [run.outcome for run in runs]
        self.verdict.figures["stale outcomes offered"] += "stale" in outcomes
        if len(runs) >= CRASHES_MAX and self.looks_like_a_crasher(job, runs):
            self.buried.add(job.serial)
        if job.behaviour == "crash":
            if state != "dead" and not (state == "done" and self.excuses.may_be_gone(job)):
                self.verdict.blame("crashing job not dead", (job, state))
        elif state == "dead" and "stale" in outcomes:
            self.verdict.blame("stale outcome accepted", (job, runs))
        elif state == "dead" and job.serial in self.buried:
            self.verdict.figures["taken for crashers"] += 1
        elif state != "done":
            self.verdict.blame(f"left {state}", (job, runs))
        elif "done" not in outcomes:
            self.check_absent(job, "lost", runs)

    def check_absent(self, job: Job, breach: str, runs: list[Run]) -> None:
        if self.excuses.may_be_gone(job):
            self.verdict.figures["gone with a restore"] += 1
        else:
            self.verdict.blame(breach, (job, runs))

    def looks_like_a_crasher(self, job: Job, runs: list[Run]) -> bool:
        """Its worker died under it so often that nothing can tell it from the cause."""
        deaths = sum(map(self.excuses.was_cut_off, runs))
        return deaths >= CRASHES_MAX and not HANDLERS[job.handler].is_isolated

    def check_unique(self) -> None:
        """The job that absorbs a submit starts after it, so that it sees what the submitter saw."""
        by_id: defaultdict[str, list[Run]] = defaultdict(list)
        for jobs in self.unique.values():
            for run in (run for job in jobs for run in self.runs.get(job.serial, [])):
                by_id[run.id].append(run)
        self.unique.pop(NONE, None)
        for job_id, jobs in self.unique.items():
            runs = by_id[job_id]
            self.verdict.figures["submits absorbed"] += len(jobs) - 1
            if len({run.serial for run in runs}) > 1:
                self.verdict.blame("an id names two jobs", runs)
            for job in jobs:
                if job_id in self.states:
                    self.check_end(job, runs)
                elif not any(r.outcome == "done" and r.start_us >= job.submitted_us for r in runs):
                    self.check_absent(job, "absorbed too late" if runs else "lost", runs)

    def check_keys(self) -> None:
        def may_be_passed(job: Job) -> bool:
            return job.serial in self.buried or self.excuses.may_be_gone(job)

        for lane in self.lanes.values():
            check_lane(lane, self.excuses, may_be_passed, self.verdict)
        self.verdict.figures["calls that outlived their claim"] = len(self.excuses.strays)


def check(record: Record, store: Store) -> Verdict:
    gc.disable()  # millions of tuples, and no cycles
    try:
        checker = Checker(record, store)
        for job in record.jobs():
            checker.check_job(job)
        checker.check_unique()
        checker.check_keys()
        return checker.verdict
    finally:
        gc.enable()
