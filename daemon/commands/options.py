"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

ConfigFile = Annotated[Path | None, Option("--config", help="A YAML configuration.")]
Overrides = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override a key; may be repeated.")
]
