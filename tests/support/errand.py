"""The two programs, run in a folder of one test's own."""

import os
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest
import yaml

from support.basics import PATIENCE, built, wait_until
from support.process import Process

yaml.SafeDumper.add_multi_representer(Path, lambda dumper, path: dumper.represent_str(str(path)))


def merged(base: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in extra.items():
        both = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both else value
    return result


class Errand:
    """The mode, the brokers and a topic prefix of its own reach the programs in errand.yaml."""

    def __init__(self, folder: Path, logs: Path, mode: str, brokers: str = "") -> None:
        self.dir = folder
        self.db = folder / "errand.db"
        self.mode = mode
        self.brokers = brokers
        self.prefix = f"t{uuid.uuid4().hex[:10]}."
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("ERRAND_")}
        self.processes: list[Process] = []
        self.as_shell_jobs = False  # the kernel ignores SIGTSTP for the leader of a session
        self._logs = logs
        self.configure()

    def configure(self, config: Mapping[str, Any] | str = "", **sections: Any) -> Path:
        """Writes errand.yaml afresh, from a mapping, YAML text or keywords."""
        settings: dict[str, Any] = {"mode": self.mode}
        if self.mode == "kafka":
            settings["kafka"] = {"brokers": self.brokers, "prefix": self.prefix}
        given = yaml.safe_load(config) or {} if isinstance(config, str) else config
        settings = merged(merged(settings, given), sections)
        return self.write("errand.yaml", yaml.safe_dump(settings, sort_keys=False))

    def write(self, name: str, content: str | bytes) -> Path:
        """Writes a file in the folder. One that begins with #! is made executable."""
        data = content.encode() if isinstance(content, str) else content
        path = self.dir / name
        path.write_bytes(data)
        path.chmod(0o755 if data.startswith(b"#!") else 0o644)
        return path

    def expect_crashes(self) -> None:
        """Lets a handler's SIGSEGV or SIGABRT end the process with no sanitizer report."""
        for name in ("ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"):
            self.env[name] = self.env.get(name, "") + ":handle_segv=0:handle_abort=0"

    def spawn(
        self, *argv: object, input: str | bytes | None = b"", env: Mapping[str, str] | None = None
    ) -> Process:
        """Starts any program. It is ended, and checked for sanitizer reports, after the test."""
        logs = self._logs / uuid.uuid4().hex
        environment = {**self.env, **(env or {})}
        process = Process(
            argv,
            cwd=self.dir,
            env=environment,
            logs=logs,
            input=input,
            as_shell_job=self.as_shell_jobs,
        )
        self.processes.append(process)
        return process

    def run(
        self, *argv: object, expect: int | None = 0, timeout: float = PATIENCE, **options: Any
    ) -> Process:
        """Runs any program to its end, which must be exit status `expect` unless that is None."""
        __tracebackhide__ = True
        process = self.spawn(*argv, **options)
        if process.wait(timeout) != expect and expect is not None:
            pytest.fail(f"expected exit {expect} of {process!r}")
        return process

    def producer(self, *arguments: object, **options: Any) -> Process:
        return self.run(built("producer/errand-producer"), *arguments, **options)

    def worker(self, *arguments: object, **options: Any) -> Process:
        return self.run(built("worker/errand-worker"), *arguments, **options)

    def start_producer(self, *arguments: object, **options: Any) -> Process:
        return self.spawn(built("producer/errand-producer"), *arguments, **options)

    def start_worker(self, *arguments: object, **options: Any) -> Process:
        return self.spawn(built("worker/errand-worker"), *arguments, **options)

    def submit(self, queue: str, payload: str, *arguments: object) -> str:
        """Submits one job, and returns its id."""
        return self.producer(queue, "-", *arguments, input=payload).stdout.strip()

    def submit_many(self, queue: str, payloads: Sequence[object], *arguments: object) -> list[str]:
        """Submits a job for each payload, and returns their ids."""
        path = self.write(f"{uuid.uuid4().hex}.txt", "".join(f"{line}\n" for line in payloads))
        return self.producer(queue, "--from", path, *arguments).stdout.split()

    def drain(self, *arguments: object, **options: Any) -> Process:
        return self.worker("--until-empty", *arguments, **options)

    def status(self) -> dict[str, dict[str, Any]]:
        """The rows of `status --json`, by handler name."""
        return {row["name"]: row for row in self.worker("status", "--json").json()["handlers"]}

    def jobs(self, *filters: object) -> list[dict[str, Any]]:
        """What `list --json` prints."""
        return self.worker("list", "--json", *filters).json_lines()

    def wait_for(self, handler: str, timeout: float = PATIENCE, **counts: int) -> None:
        """Waits until the handler's status has these counts: wait_for("mail", dead=1)."""
        wait_until(lambda: self.mode != "sqlite" or self.db.exists(), "the database", timeout)
        wait_until(
            lambda: counts.items() <= self.status().get(handler, {}).items(),
            f"{handler} to have {counts}",
            timeout,
        )

    def finish(self) -> None:
        for process in self.processes:
            process.finish()
            if process.stderr:
                print(f"$ {' '.join(process.argv)[:300]}\n{process.stderr[-3000:]}")
        for process in self.processes:
            if report := process.sanitizer_report():
                pytest.fail(f"{' '.join(process.argv)[:300]}\n{report}", pytrace=False)
