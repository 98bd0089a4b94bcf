"""The `fields` section of the configuration: where a record keeps its text, label and time."""

from typing import Annotated

from msgspec import Meta

from termsieve.schema import Section


class Fields(Section):
    text: Annotated[
        tuple[str, ...], Meta(min_length=1, description="Dotted path of the text, or several.")
    ] = ("text",)
    label: Annotated[str, Meta(description="Dotted path of the label.")] = "label"
    time: Annotated[
        str | None,
        Meta(description="Dotted path of the event time; by default Kafka's timestamp."),
    ] = None
    time_format: Annotated[
        str | None,
        Meta(description="`strptime` format, for times such as 01/02/2024 that are ambiguous."),
    ] = None
    keep_text: Annotated[bool, Meta(description="Keep the original text in the output.")] = False
