"""What the checker found."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Verdict:
    figures: Counter[str] = field(default_factory=Counter)  # what happened, within the promises
    breaches: Counter[str] = field(default_factory=Counter)
    examples: list[str] = field(default_factory=list)

    def blame(self, kind: str, detail: object) -> None:
        self.breaches[kind] += 1
        if self.breaches[kind] <= 5:
            self.examples.append(f"{kind}: {detail}")
