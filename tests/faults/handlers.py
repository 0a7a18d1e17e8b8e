"""The handlers of a fault run, and how much of each one's work a worker can hold."""

from dataclasses import dataclass
from typing import Any

from support import built

WORKERS = 3
SLOTS = 8  # calls at once: the default pool
AWAIT_TERMINATION_US = 30_000_000
# A worker claims what it expects to start within the horizon: common/engine/window.c.
AHEAD_MAX, HORIZON_US = 4096, 10_000
ISOLATED_CALL_US = 1000  # the least that a call outside the worker takes: recorder.h


@dataclass(frozen=True)
class Handler:
    kind: str
    share: float = 0  # of the ordinary jobs
    has_timeout: bool = False

    @property
    def is_isolated(self) -> bool:
        """Its code runs outside the worker."""
        return self.kind != "plugin"

    @property
    def times_out_unseen(self) -> bool:
        """Its worker can count a call as timed out, and the handler's record not show it."""
        return self.has_timeout and self.is_isolated

    @property
    def holding(self) -> int:
        """The most jobs that one worker has claimed and not settled. It claims only in a round
        that also settles all that it has finished, so an outage adds nothing to this."""
        return SLOTS + (SLOTS * HORIZON_US // ISOLATED_CALL_US if self.is_isolated else AHEAD_MAX)


SHARES = {"plugin": 0.957, "process": 0.02, "url": 0.02, "command": 0.003}
HANDLERS = {kind: Handler(kind, share) for kind, share in SHARES.items()}
HANDLERS |= {f"timed-{kind}": Handler(kind, has_timeout=True) for kind in SHARES}


def timed(mode: str) -> list[str]:
    """On Kafka each handler costs every worker a consumer group, so one has to do."""
    names = [name for name, handler in HANDLERS.items() if handler.has_timeout]
    return names[:1] if mode == "kafka" else names


def settings(mode: str, port: int) -> dict[str, Any]:
    child = built("tests/faults/recorder-child")
    code = {
        "plugin": built("tests/faults/recorder.so"),
        "process": [child],
        "url": f"http://127.0.0.1:{port}/${{WORKER_PID:0}}",
        "command": [child, "{}"],
    }
    handlers = {kind: {kind: code[kind]} for kind in SHARES}
    handlers |= {name: {**handlers[HANDLERS[name].kind], "timeout": "1s"} for name in timed(mode)}
    # A dead worker is noticed sooner than by default, so that more faults fit in a run.
    session = {"session.timeout.ms": 6000, "heartbeat.interval.ms": 500}
    kafka = {"kafka": {"properties": session}} if mode == "kafka" else {}
    return {"handlers": handlers, "keep": "1m", **kafka}
