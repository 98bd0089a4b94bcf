"""docs/configuration.md, made from the schema: `python -m tools.config_page`."""

from typing import get_origin

import msgspec

from termsieve.daemon.config import Config
from termsieve.schema import Key, Seconds, keys

_INTRODUCTION = """\
# Configuration

Settings come from the defaults, then the YAML file given to `--config`, then each
`--set KEY=VALUE`. A mistake stops the start with exit status 78, and names the key.

Files and pipes need no configuration, and [Kafka](kafka.md) needs three keys.

- Keys may be nested or dotted. A key given twice in the file is an error.
- A list may be written `[a, b]`, `a,b` or, with one item, `a`.
- A duration is in seconds, or has a unit: `500ms`, `30s`, `5m`, `12h`, `7d`, `2w`.
- `--set KEY=null` restores a default, and `--set kafka=null` drops that whole section.
- Relative paths start at the working directory.

[How it learns](learning.md) explains the window and the methods.

| Key | Type | Default | Meaning |
|---|---|---|---|
"""
_TYPES = {str: "text", int: "integer", float: "number", bool: "boolean", Seconds: "duration"}
_CONTAINERS = {tuple: "list", dict: "mapping"}


def page() -> str:
    rows = (
        f"| `{name}` | {_type(key)} | {_default(key.default)} | {key.description} |\n"
        for name, key in keys(Config).items()
        if not key.is_section
    )
    return _INTRODUCTION + "".join(rows)


def _type(key: Key) -> str:
    if key.choices:
        return ", ".join(f"`{choice}`" for choice in key.choices)
    return _TYPES.get(key.base) or _CONTAINERS[get_origin(key.base)]


def _default(value: object) -> str:
    if value is msgspec.NODEFAULT:
        return "required"
    if value in (None, (), {}):
        return ""
    if isinstance(value, Seconds):
        return f"`{value / 3600:g}h`" if value >= 3600 else f"`{value:g}s`"
    if isinstance(value, tuple):
        return f"`{', '.join(value)}`"
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


if __name__ == "__main__":
    print(page(), end="")
