"""Plays the same seeded scripts on Spring's ThreadPoolTaskExecutor and on errand's executor.

Every task blocks until a step releases it. After each step, each side waits until its pool has
settled and prints the pool's size, its counts, and a letter for the state of every task so far.
Equal transcripts mean that the same tasks ran, in the same order, and the same ones were refused.
"""

import random
import subprocess

from support import built

SCRIPTS = 300
ABORT, CALLER_RUNS, DISCARD, DISCARD_OLDEST = range(4)


def sizes(dice):
    core = dice.randint(0, 4)
    return f"{core} {max(1, core + dice.randint(0, 3))}"


def script(seed):
    dice = random.Random(seed)
    queue = dice.choice([0, 1, 2, 5, -1])
    # Without a queue, the JDK's discard-oldest recurses until the stack overflows.
    policy = dice.choice([ABORT, CALLER_RUNS, DISCARD] + [DISCARD_OLDEST] * (queue != 0))
    keep_alive_seconds = dice.choice([0, 3600])
    steps = [f"pool {sizes(dice)} {queue} {policy} {keep_alive_seconds} {dice.randint(0, 1)}"]
    for step in range(40):
        choices = {
            "submit": 12 if step % 20 < 12 else 3,
            f"release {dice.randrange(100)}": 5,
            f"resize {sizes(dice)}": 1.5,
            f"shutdown {dice.randint(0, 1)}": 0.6 if step > 20 else 0,
        }
        steps += dice.choices(list(choices), list(choices.values()))
    return steps


def play(command, steps):
    done = subprocess.run(command, input="\n".join(steps), stdout=subprocess.PIPE, text=True)
    assert done.returncode == 0
    return [f"{step}: {state}" for step, state in zip(steps, done.stdout.splitlines(), strict=True)]


def test_the_same_tasks_run_in_the_same_order_as_in_spring(spring):
    scripts = [script(seed) for seed in range(SCRIPTS)]
    steps = [step for one in scripts for step in one]
    theirs = play(spring("Replay.java"), steps)
    ours = play([built("tests/spring/replay")], steps)

    length = len(scripts[0])
    for seed in range(SCRIPTS):
        part = slice(seed * length, (seed + 1) * length)
        assert ours[part] == theirs[part], f"seed {seed}"
    fates = {fate for line in theirs for fate in line.split("tasks=")[1]}
    assert fates == set("qR.cdx"), "the scripts must reach every fate"
