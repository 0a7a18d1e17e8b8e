"""Checks every run of one key's jobs, in the order in which they started.

They come one at a time. After a job that is done comes the next, and after one that is not, the
same again. When outcomes are lost the key goes back to the first of them, and on from there with
none left out. Whether it was right to go back is a question of repeats, which checker.py asks."""

from collections.abc import Callable
from dataclasses import dataclass, field

from faults.excuses import Excuses
from faults.record import Job, Run
from faults.verdict import Verdict

UNORDERED = -1


@dataclass
class Lane:
    jobs: list[Job] = field(default_factory=list)  # those that have a place in the order
    runs: list[tuple[int, int, Run, Job]] = field(default_factory=list)

    def add(self, job: Job, runs: list[Run], is_ordered: bool) -> None:
        place = len(self.jobs) if is_ordered else UNORDERED
        if is_ordered:
            self.jobs.append(job)
        self.runs += [(run.start_us, place, run, job) for run in runs]


def check_lane(
    lane: Lane, excuses: Excuses, may_be_passed: Callable[[Job], bool], verdict: Verdict
) -> None:
    turn = furthest = 0  # the place of the job that is to run next, and the most that it has been
    holder = None  # the run that has the key

    def is_amid_restore(run: Run) -> bool:
        return excuses.amid_restore(run) or bool(holder and excuses.amid_restore(holder))

    def passed_over(place: int, run: Run) -> list[Job]:
        first = furthest if is_amid_restore(run) else turn
        return [job for job in lane.jobs[first:place] if not may_be_passed(job)]

    def check_skip(place: int, run: Run) -> None:
        if passed := passed_over(place, run):
            verdict.blame("out of order", (passed[0], "was passed over", holder, run))

    def goes_back_in_order(index: int) -> bool:
        """Such a run needs no excuse here, and must not use up one that another run does need."""
        _, place, run, _ = runs[index]
        next_places = [later[1] for later in runs[index + 1 : index + 2]] or [turn]
        return place < turn and next_places[0] <= place + (run.outcome == "done")

    runs = sorted(lane.runs)
    for index, (start_us, place, run, job) in enumerate(runs):
        if holder and start_us < holder.end_us and not excuses.stray(job, holder):
            if excuses.stray(job, run):
                continue
            if not is_amid_restore(run):
                verdict.blame("two of a key at once", (job, holder, run))
        if place not in (turn, UNORDERED) and not goes_back_in_order(index):
            # A run that passes only jobs which may be passed is in its turn, and so no stray.
            if (place < turn or passed_over(place, run)) and excuses.stray(job, run):
                continue
            check_skip(place, run)
        holder = run
        if place != UNORDERED:
            turn = place + (run.outcome == "done")
            furthest = max(furthest, turn)
    if holder:
        check_skip(furthest, holder)  # a key that went back has come all the way again
