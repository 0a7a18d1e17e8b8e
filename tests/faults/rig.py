"""The programs of a fault run, and the record of what they were given and what they answered.

Faults are coroutines on one thread, so nothing else in the harness moves between two awaits."""

import asyncio
import contextlib
import itertools
import random
import signal
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from faults import handlers
from faults.crew import Crew
from faults.record import NONE, Fault, Job, Leftover, Record, Watch, now_us
from faults.saboteur import Saboteur
from support import Broker, Errand, Process, built, free_port

KEYS = 200
MIX = {"quick": 975, "slow": 20, "flaky": 5}
PATIENCE_S = 120
T = TypeVar("T")


@dataclass(frozen=True)
class Plan:
    jobs: int
    long_ms: int = 60_000
    failing_keys: int = 80_000  # in the largest outage
    outage_s: float = 8  # the longest
    at_once: int = 8  # faults


@dataclass
class Submission:
    producer: Process
    jobs: list[Job]
    family: str  # of keys
    is_answered: bool = False


class Rig:
    def __init__(self, errand: Errand, plan: Plan, seed: int, broker: Broker | None = None) -> None:
        self.errand = errand
        self.plan = plan
        self.broker = broker
        self.random = random.Random(seed)
        self.record = Record(errand.dir)
        self.submissions: list[Submission] = []
        self.tools: list[Process] = []  # other programs that have the store open
        self.turns: dict[int, Iterator[Any]] = {}
        self.serial = self.acknowledged = self.last_due_us = 0
        self.port = free_port()
        self.endpoint = errand.spawn(built("tests/faults/recorder-endpoint"), self.port)
        self.endpoint.wait_for_log("listening")
        errand.env["no_proxy"] = "*"
        errand.as_shell_jobs = errand.mode == "sqlite"  # only it has SIGTSTP among its faults
        errand.expect_crashes()
        errand.configure(handlers.settings(errand.mode, self.port))
        self.saboteur = Saboteur(errand)
        errand.drain()
        self.crew = Crew(errand, self.record)

    @contextlib.contextmanager
    def noted(self, kind: str, pid: int = 0) -> Iterator[None]:
        begin_us = now_us()
        yield
        self.record.add(Fault(kind, begin_us, now_us(), pid))

    @contextlib.contextmanager
    def flag(self, name: str) -> Iterator[None]:
        """Makes a file that the handlers look for."""
        path = self.errand.write(name, "")
        yield
        path.unlink(missing_ok=True)

    def in_turn(self, choices: list[T]) -> T:
        """The next each time, so that even a few faults have their variety."""
        return next(self.turns.setdefault(id(choices), itertools.cycle(choices)))

    def free_family(self, name: str) -> str:
        """No two producers at a time have the same keys, or those would have no one order."""
        busy = {submission.family for submission in self.submissions}
        return next(f"{name}{n}" for n in itertools.count() if f"{name}{n}" not in busy)

    def submit(
        self, handler: str, behaviours: list[str], keys: int = 0, delay_ms: int = 0, ms: int = 0
    ) -> Submission:
        """Starts a producer. The jobs share that many keys, and the first ones last `ms`."""
        now = now_us()
        due = now + delay_ms * 1000
        self.last_due_us = max(self.last_due_us, due)
        is_unique = "unique" in behaviours
        family = "u" if is_unique else self.free_family(handler) if keys else ""
        names = [f"{family}.{n}" for n in range(keys)] or [NONE]
        rows = zip(self.random.choices(names, k=len(behaviours)), behaviours, strict=True)
        jobs = [Job(n, NONE, handler, *row, now, due, 0) for n, row in enumerate(rows, self.serial)]
        self.serial += len(jobs)
        more = {behaviours[0]: f',"ms":{ms}'} if ms else {"needy": f',"of":{jobs[0].serial}'}
        text = "".join(
            f'{{"n":{j.serial},"do":"{j.behaviour}","key":"{j.key}"{more.get(j.behaviour, "")}}}\n'
            for j in jobs
        )
        options = ["--unique-field" if is_unique else "--key-field", "key"] * bool(keys)
        options += ["--priority", "1"] * (behaviours == ["urgent"])
        options += ["--delay", f"{delay_ms}ms"] * bool(delay_ms)
        path = self.errand.write(f"input-{jobs[0].serial}.jsonl", text)
        producer = self.errand.start_producer(handler, "--from", path, *options)
        self.submissions.append(Submission(producer, jobs, family))
        return self.submissions[-1]

    async def submit_and_watch(self, handler: str, behaviours: list[str], **options: int) -> Watch:
        """Tries until the first job has an id, and watches the first of each try."""
        watch = Watch(self.record)

        async def is_accepted() -> bool:
            submission = self.submit(handler, behaviours, **options)
            watch.add(submission.jobs[:1])
            await self.until(lambda: submission.is_answered)
            return submission.jobs[0].id != NONE

        for _ in range(100):
            if await is_accepted():
                return watch
            await asyncio.sleep(0.5)
        raise TimeoutError("the store accepts no job")

    def mix(self, count: int) -> list[str]:
        return self.random.choices(list(MIX), list(MIX.values()), k=max(count, 1))

    def burst(self, count: int) -> None:
        """The plugin gets each sort of job in every burst, and the others one sort each."""
        for name, share in handlers.SHARES.items():
            delay_ms = self.random.randint(50, 3000)
            sorts = [(0.5, {"keys": KEYS}), (0.4, {}), (0.1, {"delay_ms": delay_ms})]
            if name != "plugin":
                sorts = [(1, self.random.choices(sorts, [part for part, _ in sorts])[0][1])]
            for part, options in sorts:
                self.submit(name, self.mix(round(count * share * part)), **options)

    def collect(self, submission: Submission) -> None:
        """Records the jobs, with each id that the producer printed in full."""
        producer, now = submission.producer, now_us()
        if producer.returncode not in (0, 1, -signal.SIGKILL) or producer.sanitizer_report():
            self.record.add(Leftover("a program failed", repr(producer)))
        ids = itertools.chain(producer.stdout.split("\n")[:-1], itertools.repeat(NONE))
        pairs = zip(submission.jobs, ids, strict=False)
        submission.jobs = [Job(job[0], job_id or NONE, *job[2:-1], now) for job, job_id in pairs]
        submission.is_answered = True
        self.record.add(*submission.jobs)
        self.acknowledged += sum(job.id != NONE for job in submission.jobs)
        self.submissions.remove(submission)
        (self.errand.dir / f"input-{submission.jobs[0].serial}.jsonl").unlink()

    async def tend(self) -> None:
        while True:
            self.crew.tend()
            for submission in [s for s in self.submissions if not s.producer.running]:
                self.collect(submission)
            await asyncio.sleep(0.005)

    async def run_tool(self, *arguments: object) -> Process:
        """Runs one of errand-worker's commands to its end, which a fault may bring about."""
        tool = self.errand.start_worker(*arguments)
        self.tools.append(tool)
        if not await self.until(lambda: not tool.running) or tool.sanitizer_report():
            self.record.add(Leftover("a program failed", repr(tool)))
            tool.kill()
        self.tools.remove(tool)
        return tool

    def halt(self) -> None:
        """Kills every program. None starts again before the caller's next await."""
        others = [*self.tools, *(submission.producer for submission in self.submissions)]
        for program in others:
            program.signal(signal.SIGKILL)
        self.crew.kill(list(self.crew.born_us), "halt")
        for program in others:
            program.wait()

    async def until(self, condition: Callable[[], object], patience_s: float = PATIENCE_S) -> bool:
        deadline = time.monotonic() + patience_s
        while not condition():
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(0.01)
        return True

    async def pause(self, shortest_s: float, longest_s: float) -> None:
        await asyncio.sleep(self.random.uniform(shortest_s, longest_s))

    async def submit_meanwhile(self, longest_s: float) -> None:
        self.submit("plugin", self.mix(100))
        await self.pause(0.05, longest_s)
