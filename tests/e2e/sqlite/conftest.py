import subprocess
from contextlib import ExitStack

import pytest


@pytest.fixture
def mount():
    """Mounts something until the test ends: mount("-t", "tmpfs", "none", folder)."""
    with ExitStack() as cleanup:

        def do(*arguments, **options):
            done = subprocess.run(["mount", *arguments], capture_output=True, text=True, **options)
            if done.returncode:
                pytest.skip(f"cannot mount here: {done.stderr.strip()}")
            cleanup.callback(subprocess.run, ["umount", "-icl", arguments[-1]], check=True)

        yield do
