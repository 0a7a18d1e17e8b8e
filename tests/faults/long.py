"""The long fault run. Start it with scripts/faults."""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

from faults import campaign, decks
from faults.record import Fault
from faults.rig import Plan, Rig
from faults.workspace import cluster, side_by_side, workspace

SIZES = {"sqlite": (1000, 2_000_000), "kafka": (200, 500_000)}
NAMES = {f: f.__name__.replace("_", "-") for deck in decks.DECKS.values() for f in deck}
# The record has these too, but they follow from the faults that were injected.
CONSEQUENCES = ("refused-commit", "locked-out", "abort", "halt")


def overlapping(faults: list[Fault]) -> int:
    """How many began during another."""
    return sum(any(o.begin_us < f.begin_us < o.end_us for o in faults) for f in faults)


def run(mode: str, options: argparse.Namespace) -> bool:
    count, jobs = (round(size * options.scale) for size in SIZES[mode])
    hand = decks.deal(mode, count, options.seed)
    dealt = len(hand)
    chosen = set(options.only or NAMES.values()).difference(options.without)
    hand = [fault for fault in hand if NAMES[fault] in chosen]
    if not hand:
        print(f"{mode} has none of those faults")
        return False
    began = time.monotonic()
    with (
        cluster(mode, options.dir, nodes=3) as broker,
        workspace(mode, options.dir / mode, broker) as errand,
    ):
        rig = Rig(errand, Plan(jobs * len(hand) // dealt), options.seed, broker)
        verdict = campaign.run(rig, hand, patience_s=300)
    faults = [fault for fault in rig.record.faults() if not fault.kind.startswith(CONSEQUENCES)]
    kinds = Counter(fault.kind for fault in faults)
    print(
        f"{mode}, seed {options.seed}, {time.monotonic() - began:.0f} s, recorded in {errand.dir}",
        f"{len(faults)} faults, of which {overlapping(faults)} began during another: "
        + ", ".join(f"{n} {kind}" for kind, n in kinds.most_common()),
        *(f"{name}: {figure}" for name, figure in verdict.figures.items()),
        f"broken promises: {dict(verdict.breaches) or 'none'}",
        *verdict.examples,
        sep="\n  ",
        flush=True,
    )
    return not verdict.breaches


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/faults")
    parser.add_argument("--mode", choices=list(SIZES), action="append")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1)
    for flag in ("--only", "--without"):
        parser.add_argument(flag, choices=sorted(NAMES.values()), action="append", default=[])
    parser.add_argument("--dir", type=lambda name: Path(name).resolve(), required=True)
    options = parser.parse_args()
    modes = options.mode or list(SIZES)
    return side_by_side(run, modes, options)


if __name__ == "__main__":
    sys.exit(main())
