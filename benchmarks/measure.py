"""Run a command and measure all of it: CPU time and memory with its children, and wall time."""

import contextlib
import os
import signal
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

TERMSIEVE = str(Path(sysconfig.get_path("scripts")) / "termsieve")
POLL_SECONDS = 0.05
SAMPLE_SECONDS = 0.25  # Finding a process's children reads all of /proc.


@dataclass(frozen=True)
class Measurement:
    name: str
    documents: int
    cpu_seconds: float
    wall_seconds: float
    peak_mb: float

    @property
    def per_cpu_second(self) -> float:
        return self.documents / self.cpu_seconds


def measure(
    name: str,
    documents: int,
    command: Sequence[str | Path],
    *,
    until: Callable[[], bool] | None = None,
    stdout: IO[bytes] | int = subprocess.DEVNULL,
    env: Mapping[str, str] | None = None,
    timeout: float = 1800,
) -> Measurement:
    """Run `command` to its end or, if given, until `until()` holds and SIGTERM has stopped it.

    CPU time is the kernel's account of the process and the children that it waited for, start-up
    and shutdown included. Memory is the largest sampled sum of the process tree's resident sizes.
    """
    with tempfile.TemporaryFile("w+") as log:
        started = time.monotonic()
        process = subprocess.Popen(
            command, stdout=stdout, stderr=log, env={**os.environ, **(env or {})}
        )
        try:
            peak = sampled = 0.0
            while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
                if time.monotonic() - sampled > SAMPLE_SECONDS:
                    peak, sampled = max(peak, resident_mb(process.pid)), time.monotonic()
                if time.monotonic() - started > timeout:
                    raise TimeoutError(f"{name} took over {timeout} s:\n{_tail(log)}")
                if until and until():
                    os.kill(process.pid, signal.SIGTERM)
                    until = None
                time.sleep(POLL_SECONDS)
        except BaseException:
            process.kill()
            process.wait()
            raise
        wall = time.monotonic() - started
        _, status, usage = ended
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode or until:
            raise RuntimeError(f"{name} ended early, with {process.returncode}:\n{_tail(log)}")
    return Measurement(name, documents, usage.ru_utime + usage.ru_stime, wall, peak)


def family(pid: int) -> list[psutil.Process]:
    """A process and its descendants."""
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def resident_mb(pid: int) -> float:
    """The resident memory of a process and its descendants, now."""
    total = 0
    for member in family(pid):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total / 1e6


def table(measurements: Iterable[Measurement]) -> str:
    """The measurements in Markdown."""
    rows = [
        "| | Documents | Per CPU-second | CPU-seconds | Wall seconds | Peak MB |",
        "|---|--:|--:|--:|--:|--:|",
    ]
    rows += [
        f"| {each.name} | {each.documents:,} | {each.per_cpu_second:,.0f} | {each.cpu_seconds:.1f}"
        f" | {each.wall_seconds:.1f} | {each.peak_mb:.0f} |"
        for each in measurements
    ]
    return "\n".join(rows)


def _tail(log: IO[str]) -> str:
    log.seek(0)
    return log.read()[-3000:]
