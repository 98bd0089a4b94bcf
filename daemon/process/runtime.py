"""What the Kafka loops still take in one piece."""

from collections.abc import Callable

from termsieve.daemon.config import Config
from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.process.health import REFRESH_SECONDS, Health
from termsieve.daemon.process.settings import Role
from termsieve.models.snapshot.snapshot import Snapshot

__all__ = ["REFRESH_SECONDS", "Runtime"]


class Runtime(Health):
    def __init__(
        self,
        current: Callable[[], Config],
        role: Role = "all",
        filter: Filter | None = None,
    ) -> None:
        super().__init__()
        self.current, self.role = current, role
        self.filter = filter or Filter(current())
        self.pinned = self.filter.pinned
        self.latest: Snapshot | None = None

    @property
    def config(self) -> Config:
        return self.current()
