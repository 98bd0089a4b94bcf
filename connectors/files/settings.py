"""The `files` section of the configuration: what a file's name cannot say about it."""

from typing import Annotated

from msgspec import Meta

from termsieve.connectors.formats import FORMATS
from termsieve.schema import Section

_SPELT = {"tab": "\t", "\\t": "\t", "space": " ", "none": ""}


class FileSettings(Section, frozen=True):
    format: Annotated[
        str | None,
        Meta(
            description="Format of the input; by default its extension's, or else `jsonl`.",
            extra_json_schema={"enum": list(FORMATS)},
        ),
    ] = None
    encoding: Annotated[
        str, Meta(description="Encoding of the input, such as `cp1252` or `utf-16`.")
    ] = "utf-8"
    columns: Annotated[
        tuple[str, ...], Meta(description="Names of the columns of a table that has no header.")
    ] = ()
    separator: Annotated[
        str | None, Meta(description="A character, or `tab`; by default the header shows it.")
    ] = None
    quote: Annotated[str, Meta(description="The character around a cell, or `none`.")] = '"'
    escape: Annotated[
        str | None, Meta(description="The character before a quote in a cell, such as `\\`.")
    ] = None

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding)
        except (LookupError, ValueError):
            raise ValueError(
                f"files.encoding: {self.encoding!r} is not an encoding; try cp1252 or utf-16"
            ) from None
        marks = self.marks()
        for name, mark in zip(("separator", "quote", "escape"), marks, strict=True):
            if mark and (len(mark) > 1 or mark in "\r\n" or marks.count(mark) > 1):
                raise ValueError(f"files.{name}: expected one character, with no other use")

    def marks(self) -> tuple[str, ...]:
        """A table's separator, quote and escape character, each "" if it is not set."""
        given = self.separator or "", self.quote, self.escape or ""
        separator, quote, escape = (_SPELT.get(mark.lower(), mark) for mark in given)
        return separator, quote, "" if escape == quote else escape  # Doubling always works.
