"""SIGHUP: read the configuration again, and take what can change under a running daemon."""

import logging
from typing import Any

from msgspec.structs import replace

from termsieve.daemon.config import Config
from termsieve.daemon.process import logs, metrics
from termsieve.daemon.process.runtime import Runtime
from termsieve.errors import ConfigError
from termsieve.schema import keys

log = logging.getLogger(__name__)

# The rest shape the window, the records or a connection.
LIVE = ("stoplist", "weights", "refresh", "skipgram", "log")


def reload(runtime: Runtime) -> str:
    """Returns what came of it, in a line. Keys are named; their values may be secret."""
    try:
        wanted = runtime.load()
    except ConfigError as error:
        metrics.RELOAD_OK.set(0)
        log.error("reload refused, so the old configuration stays: %s", error)
        return "reload refused; see the log"
    config = replace(runtime.config, **{name: getattr(wanted, name) for name in LIVE})
    applied, waiting = differences(runtime.config, config), differences(config, wanted)
    if config.log != runtime.config.log:
        logs.configure(config.log)
    runtime.config = config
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
