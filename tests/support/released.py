"""The last release, built from git history. A conftest.py imports the fixture from here."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.basics import ROOT

NOT_IN_HISTORY = 77


@dataclass(frozen=True)
class Release:
    source: Path

    @property
    def headers(self) -> Path:
        return self.source / "common/include"

    @property
    def link_flags(self) -> list[str]:
        folders = [self.source / "build/common", self.source / "build/common/executor"]
        paths = [f"{flag}{folder}" for folder in folders for flag in ("-L", "-Wl,-rpath,")]
        return [*paths, "-lerrand", "-lerrand-executor"]

    @property
    def producer(self) -> Path:
        return self.source / "build/producer/errand-producer"

    @property
    def worker(self) -> Path:
        return self.source / "build/worker/errand-worker"


@pytest.fixture(scope="session")
def released() -> Release:
    """errand 1.0.0: errand.run(released.producer, "mail", "hello")."""
    script = subprocess.run([ROOT / "scripts/released"], capture_output=True, text=True)
    if script.returncode == NOT_IN_HISTORY:
        pytest.skip(script.stderr.strip())
    assert script.returncode == 0, script.stderr
    return Release(Path(script.stdout.strip()))
