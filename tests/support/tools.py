"""Outside programs that some tests need, which `.ci/tools` installs."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

TOP = Path(__file__).parents[2]
DEPLOY = TOP / "deploy"
_INSTALLED = Path.home() / ".cache" / "termsieve-tools" / "bin"


def tool(name):
    """Its path. Without it the test is skipped; in CI it fails."""
    if path := shutil.which(name, path=_INSTALLED) or shutil.which(name):
        return path
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return give_up(f"No {name}: put it on the PATH, or on Debian run .ci/tools")


def call(name, *arguments, **options):
    """What the program printed. It must succeed."""
    done = subprocess.run([tool(name), *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@contextmanager
def server(name, folder, *arguments):
    with (folder / f"{name}.log").open("w") as log:
        process = subprocess.Popen([tool(name), *arguments], cwd=folder, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()
