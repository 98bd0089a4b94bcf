"""SIGHUP: read the configuration again, and take what can change under a running daemon."""

import logging
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from termsieve.daemon.config import Config
from termsieve.daemon.process import logs, metrics
from termsieve.errors import ConfigError
from termsieve.schema import keys

log = logging.getLogger(__name__)

# The rest shape the window, the records or a connection.
LIVE = ("stoplist", "weights", "tuning", "refresh", "skipgram", "log")


class Reloadable:
    """Call it for the current configuration. A reload replaces that whole, from another thread."""

    def __init__(self, load: Callable[[], Config]) -> None:
        self._load, self._config = load, load()
        self.listeners: list[Callable[[Config], None]] = []

    def __call__(self) -> Config:
        return self._config

    def reload(self) -> str:
        """Returns what came of it, in a line. Keys are named; their values may be secret."""
        try:
            wanted = self._load()
        except ConfigError as error:
            metrics.RELOAD_OK.set(0)
            log.error("reload refused, so the old configuration stays: %s", error)
            return "reload refused; see the log"
        config = replace(self._config, **{name: getattr(wanted, name) for name in LIVE})
        applied, waiting = differences(self._config, config), differences(config, wanted)
        if config.log != self._config.log:
            logs.configure(config.log)
        self._config = config
        for listener in self.listeners:
            listener(config)
        metrics.RELOAD_OK.set(1)
        metrics.RESTART_NEEDED.set(bool(waiting))
        outcome = f"reloaded: {', '.join(applied) or 'nothing'} changed"
        log.info("%s", outcome)
        if waiting:
            log.warning("%s", note := f"a restart is needed for {', '.join(waiting)}")
            outcome += f"; {note}"
        return outcome


def differences(old: Config, new: Config) -> list[str]:
    settings = (name for name, key in keys(Config).items() if not key.is_section)
    return [name for name in settings if _value(old, name) != _value(new, name)]


def _value(section: Any, name: str) -> Any:
    for part in name.split("."):
        section = getattr(section, part, None)
    return section
