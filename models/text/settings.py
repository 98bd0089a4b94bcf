"""The settings that decide a text's terms. Snapshots carry them."""

from typing import Annotated

from msgspec import Meta

from termsieve.schema import Section


class TokenizerSettings(Section):
    phrases: Annotated[bool, Meta(description="Also weigh pairs of adjacent words.")] = False
