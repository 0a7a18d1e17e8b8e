"""Time that leaves out the stretches for which the store was out."""

Stretch = tuple[int, int]


def advance(at_us: int, span_us: int, stalls: list[Stretch]) -> int:
    """The stalls are in the order in which they began, and may overlap."""
    for begin_us, end_us in stalls:
        if begin_us - at_us >= span_us:
            break
        if end_us > at_us:
            span_us -= max(begin_us - at_us, 0)
            at_us = end_us
    return at_us + span_us


class WorkingTime:
    def __init__(self, stalls: list[Stretch]) -> None:
        self._stalls = sorted(stalls)
        self._mirrored = sorted((-end_us, -begin_us) for begin_us, end_us in stalls)

    def after(self, at_us: int, span_us: int) -> int:
        return advance(at_us, span_us, self._stalls)

    def before(self, at_us: int, span_us: int) -> int:
        return -advance(-at_us, span_us, self._mirrored)
