import fcntl
import os
import re
import shutil
import signal
import socket
import subprocess
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from numba.core.caching import UserProvidedCacheLocator

from termsieve import models
from termsieve.errors import ConfigError
from tests.support.command import termsieve
from tests.support.kafka_pipeline import TERMSIEVE
from tests.support.piped import Piped
from tests.support.tools import DEPLOY, call, tool

UNIT = DEPLOY / "systemd/termsieve.service"
NOBODY = 65534
WATCHDOG_SECONDS = 2


def test_the_unit_verifies(tmp_path):
    unit = tmp_path / UNIT.name  # `verify` wants the program to exist.
    unit.write_text(UNIT.read_text().replace("/opt/termsieve/bin/termsieve", TERMSIEVE))
    assert UNIT.name not in call("systemd-analyze", "verify", unit)


def test_the_unit_is_hardened():
    report = call("systemd-analyze", "security", "--offline=true", UNIT)
    assert float(re.search(r"exposure level for .*: ([0-9.]+)", report)[1]) <= 2.5


def test_a_bad_configuration_is_neither_restarted_nor_reloaded(tmp_path):
    final = re.search(r"^RestartPreventExitStatus=(.*)", UNIT.read_text(), re.M)[1].split()
    start, check = re.findall(r"^Exec\w+=\S+/termsieve (.*) \S+$", UNIT.read_text(), re.M)
    assert termsieve(*check.split(), DEPLOY / "systemd/termsieve.yaml").returncode == 0
    (bad := tmp_path / "bad.yaml").write_text("http: {listen: 9731}")
    for command in (start, check):
        assert termsieve(*command.split(), bad).returncode == ConfigError.exit_code
    assert str(ConfigError.exit_code) in final


class Manager:
    """systemd's end of the notification socket."""

    def __init__(self, channel):
        self._channel = channel

    def hears(self, line, within=60):
        """Whether the line comes before a silence of that many seconds."""
        self._channel.settimeout(within)
        with suppress(TimeoutError):
            for _ in range(300):
                if line in self._channel.recv(4096).decode().splitlines():
                    return True
        return False

    def falls_silent(self):
        return any(not self.hears("WATCHDOG=1", WATCHDOG_SECONDS) for _ in range(100))


@pytest.fixture
def unprivileged(tmp_path):
    """A command prefix, and variables for a user who may write only to a cache directory."""
    if os.geteuid():
        return [], {}
    # Compiled kernels are lent to it, as compiling them again would only take time.
    cache = tmp_path / "cache"
    for source in Path(models.__file__).parent.rglob("__init__.py"):
        folder = cache / UserProvidedCacheLocator.get_suitable_cache_subpath(source)
        folder.mkdir(parents=True)
        for compiled in source.parent.glob("__pycache__/*.nb?"):
            shutil.copy(compiled, folder)
        os.chown(folder, NOBODY, NOBODY)
    # The one capability is to read, since root's Python may lie in root's home.
    become = f"--reuid={NOBODY} --regid={NOBODY} --clear-groups --no-new-privs"
    reading = "--inh-caps=-all,+dac_read_search --ambient-caps=+dac_read_search"
    variables = {"NUMBA_CACHE_DIR": str(cache)}
    return [tool("setpriv"), *become.split(), *reading.split()], variables


def test_readiness_watchdog_reload_and_stopping(tmp_path, unprivileged):
    prefix, env = unprivileged
    name = uuid.uuid4().hex
    env |= {"NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": str(WATCHDOG_SECONDS * 10**6)}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.bind(f"\0{name}")
        manager = Manager(channel)
        with Piped(tmp_path, env=env, prefix=prefix, stdout=subprocess.PIPE) as daemon:
            process = daemon.process
            assert psutil.Process(process.pid).uids().effective != 0
            assert manager.hears("READY=1")
            assert all(manager.hears("WATCHDOG=1") for _ in range(3))  # Idle is not stuck.

            process.send_signal(signal.SIGHUP)
            assert manager.hears("STATUS=reloaded: nothing changed")

            # One record that its pipe cannot hold blocks the loop, while other threads live on.
            size = 2 * fcntl.fcntl(process.stdout, fcntl.F_GETPIPE_SZ)
            daemon.write([{"text": "word", "padding": "x" * size}])
            assert process.stdout.read(1)
            assert manager.falls_silent()
            assert process.stdout.readline()
            assert manager.hears("WATCHDOG=1")

            process.terminate()
            assert manager.hears("STOPPING=1")
            assert process.wait(60) == 0, daemon.log
