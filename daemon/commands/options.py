"""Options that several commands take."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

# Each command finds out for itself whether a path can be used, and says why not.
PATH = click.Path(readable=False, path_type=Path)
option = partial(click.option, show_default=True)
path_option = partial(click.option, type=PATH)


def configurable(command: Callable[..., None]) -> Any:
    text = "Override a key; may be repeated."
    overrides = option("--set", "overrides", multiple=True, metavar="KEY=VALUE", help=text)
    return path_option("--config", help="A YAML configuration.")(overrides(command))
