"""The settings that decide a text's terms. Snapshots carry them."""

from typing import Annotated

from msgspec import Meta

from termsieve.models.text.redaction import redactors
from termsieve.schema import Section


class TokenizerSettings(Section):
    phrases: Annotated[bool, Meta(description="Also weigh pairs of adjacent words.")] = False
    stems: Annotated[
        bool, Meta(description="Also weigh each word's first five letters, in any language.")
    ] = False
    html: Annotated[bool, Meta(description="Drop HTML tags and decode entities.")] = False
    redact: Annotated[
        tuple[str, ...],
        Meta(description="Replace each `email`, `url`, `phone`, `card` or regex with one term."),
    ] = ()

    def __post_init__(self) -> None:
        redactors(self.redact)
