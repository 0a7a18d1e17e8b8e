"""Every row of bench/run, in the order they run. A row's docstring is its help."""

from collections.abc import Callable, Iterable

from harness.results import Line
from harness.rows import backlog, executor, features, handlers, inputs, kafka, matrix, queues
from harness.session import Session

ROWS: dict[str, Callable[[Session], Iterable[Line]]] = {
    "executor": executor.pools,
    "drain": queues.drain,
    "drain-process": queues.drain_without_sync,
    "submit-threads": queues.submit_from_threads,
    "submit-bulk": queues.submit_in_bulk,
    "submit-single": queues.submit_singly,
    "submit-processes": queues.submit_from_processes,
    "latency": queues.latency,
    "memory-mode": queues.memory_mode,
    "backlog": backlog.ready,
    "blocked": backlog.blocked,
    "command": handlers.command,
    "process": handlers.process,
    "url": handlers.url,
    "files": inputs.files,
    "http": inputs.http,
    "features": features.of_jobs,
    "handler-features": features.of_handlers,
    "schedules": features.schedules,
    "actions": features.actions,
    "matrix-size": matrix.sizes,
    "matrix-time": matrix.handler_times,
    "matrix-keys": matrix.keys,
    "matrix-shape": matrix.shapes,
    "kafka-submit": kafka.submit,
    "kafka-drain": kafka.drain,
    "kafka-keyed": kafka.drain_keyed,
    "kafka-slow": kafka.slow_jobs,
    "kafka-memory": kafka.memory,
    "kafka-matrix": kafka.matrix,
    "kafka-shape": kafka.shapes,
}
