"""systemd's notification protocol: readiness, the watchdog, and stopping."""

import logging
import os
import socket
import time

from termsieve.daemon.process.health import Health

log = logging.getLogger(__name__)


class Notifier:
    """Does nothing unless a service manager has set `NOTIFY_SOCKET`."""

    def __init__(self, health: Health) -> None:
        self._health = health
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        ours = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        self._watchdog = int(os.environ.get("WATCHDOG_USEC") or 0) / 1e6 if ours else 0
        self._pinged = 0.0
        self._state = ""

    def tick(self) -> None:
        """Report any change of state, and feed the watchdog only if the main loop has moved."""
        state, now = self._health.state, time.monotonic()
        if state != self._state:
            self._state = state
            news = {"ready": ["READY=1"], "stopping": ["STOPPING=1"]}.get(state, [])
            self.send(*news, f"STATUS={state}")
        due = self._watchdog and now - self._pinged >= self._watchdog / 10
        if due and self._health.moved_since(self._pinged):
            self._pinged = now
            self.send("WATCHDOG=1")

    def send(self, *lines: str) -> None:
        if not self._address:
            return
        try:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.settimeout(1)
                channel.sendto("\n".join(lines).encode(), self._address)
        except OSError as error:
            log.warning("cannot notify systemd: %s", error)
