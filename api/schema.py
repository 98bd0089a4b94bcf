"""What every group of settings is declared with."""

import msgspec


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A group of settings. Each field's `Meta.description` goes into the reference page."""


class Seconds(float):
    """A positive duration, which the configuration spells as `90`, `30s`, `5m`, `12h` or `7d`."""
