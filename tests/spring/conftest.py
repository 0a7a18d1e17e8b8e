import subprocess
from pathlib import Path

import pytest

from support import need
from support.basics import ROOT

SPRING = "org.springframework:spring-context:6.2.1"


@pytest.fixture
def spring():
    """Gives the command that runs one of this folder's Java programs with Spring."""
    java = need("java")
    jars = subprocess.run([ROOT / "scripts/jars", "spring", SPRING], capture_output=True, text=True)
    if jars.returncode != 0:
        pytest.skip(f"Spring is unavailable: {jars.stderr.strip().splitlines()[-1]}")
    command = [java, "-XX:TieredStopAtLevel=1", "-cp", f"{jars.stdout.strip()}/*"]
    return lambda source: [*command, Path(__file__).with_name(source)]
