"""The `files` section of the configuration: what a file's name cannot say about it."""

from typing import Annotated, Literal

from msgspec import Meta

from termsieve.schema import Section

Format = Literal["jsonl", "json", "csv", "tsv"]


class FileSettings(Section, frozen=True):
    format: Annotated[
        Format | None,
        Meta(description="Format of the input; by default its extension's, or else `jsonl`."),
    ] = None
    encoding: Annotated[
        str, Meta(description="Encoding of the input, such as `cp1252` or `utf-16`.")
    ] = "utf-8"

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding)
        except (LookupError, ValueError):
            raise ValueError(
                f"files.encoding: {self.encoding!r} is not an encoding; try cp1252 or utf-16"
            ) from None
