"""A child process whose output is kept in files."""

import contextlib
import json
import os
import re
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

from support.basics import PATIENCE, wait_until

SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|:\d+:\d+: runtime error: ")


class Process:
    """Runs in a session of its own. Its standard input is `input`, or a pipe if that is None."""

    def __init__(
        self,
        argv: Sequence[object],
        *,
        cwd: Path,
        env: Mapping[str, str],
        logs: Path,
        input: str | bytes | None = b"",
        as_shell_job: bool = False,
    ) -> None:
        self.argv = [str(argument) for argument in argv]
        self._in, self._out, self._err = (logs.with_suffix(s) for s in (".in", ".out", ".err"))
        self._in.write_bytes(input.encode() if isinstance(input, str) else input or b"")
        with self._in.open("rb") as stdin, self._out.open("wb") as out, self._err.open("wb") as err:
            self.popen = subprocess.Popen(
                self.argv,
                cwd=cwd,
                env=env,
                stdin=subprocess.PIPE if input is None else stdin,
                stdout=out,
                stderr=err,
                start_new_session=not as_shell_job,
                process_group=0 if as_shell_job else None,
            )
        self.pid = self.popen.pid

    def __repr__(self) -> str:
        return f"<{' '.join(self.argv)[:300]}: exit {self.returncode}, {self.stderr[-600:]!r}>"

    @property
    def returncode(self) -> int | None:
        return self.popen.poll()

    @property
    def running(self) -> bool:
        return self.returncode is None

    @property
    def stdout_bytes(self) -> bytes:
        return self._out.read_bytes()

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self._err.read_bytes().decode(errors="replace")

    def json(self) -> Any:
        return json.loads(self.stdout_bytes)

    def json_lines(self) -> list[Any]:
        return [json.loads(line) for line in self.stdout_bytes.splitlines()]

    def wait(self, timeout: float = PATIENCE) -> int:
        __tracebackhide__ = True
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.popen.wait(timeout)
        pytest.fail(f"still running after {timeout:g} s: {self!r}")

    def wait_for_log(self, pattern: str, timeout: float = PATIENCE) -> re.Match[str]:
        return wait_until(lambda: re.search(pattern, self.stderr), f"/{pattern}/", timeout)

    def signal(self, number: int) -> None:
        self.popen.send_signal(number)

    def stop(self, timeout: float = PATIENCE) -> int:
        """Sends SIGTERM, and returns the exit status."""
        self.signal(signal.SIGTERM)
        return self.wait(timeout)

    def kill(self) -> None:
        """Sends SIGKILL to this process alone, as a crash would end it."""
        self.signal(signal.SIGKILL)
        self.wait()

    def finish(self) -> None:
        """Ends it and its group, politely at first, so that the leak checker gets its turn."""
        self.signal(signal.SIGTERM)
        self.signal(signal.SIGCONT)
        try:
            self.popen.wait(3)
        except subprocess.TimeoutExpired:
            os.killpg(self.pid, signal.SIGKILL)
            self.popen.wait()
        if self.popen.stdin:
            with contextlib.suppress(BrokenPipeError):
                self.popen.stdin.close()

    def sanitizer_report(self) -> str:
        found = SANITIZER_REPORT.search(text := self.stderr)
        return text[text.rfind("\n", 0, found.start()) + 1 :][:8000] if found else ""
