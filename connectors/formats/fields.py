"""The `fields` section of the configuration: where a record keeps its text, label, id and time."""

from typing import Annotated

from msgspec import Meta

from termsieve.errors import ConfigError
from termsieve.schema import Section

MODEL_FIELD, VECTOR_FIELD = "termsieve_model", "vector"


class Fields(Section):
    text: Annotated[
        tuple[str, ...], Meta(min_length=1, description="Dotted path of the text, or several.")
    ] = ("text",)
    label: Annotated[str, Meta(description="Dotted path of the label, or of a list of tags.")] = (
        "label"
    )
    no_label: Annotated[
        tuple[str | int | float, ...],
        Meta(description="Values that mean no label, besides an empty one, `NULL` and `\\N`."),
    ] = ()
    id: Annotated[str | None, Meta(description="Dotted path of a document's identity.")] = None
    time: Annotated[
        str | None,
        Meta(description="Dotted path of the event time; by default Kafka's timestamp."),
    ] = None
    time_format: Annotated[
        str | None,
        Meta(description="`strptime` format, for times such as 01/02/2024 that are ambiguous."),
    ] = None
    keep_text: Annotated[bool, Meta(description="Keep the original text in the output.")] = False
    output: Annotated[
        str | None, Meta(description="Name of the result's field; by default that of `emit`.")
    ] = None

    def __post_init__(self) -> None:
        if self.output in ("", MODEL_FIELD):
            raise ValueError(f"fields.output: the result cannot be named {self.output!r}")

    def paths(self) -> dict[str, str]:
        """Each configured path, and the setting that names it."""
        named = {self.id: "id", self.time: "time", self.label: "label"}
        return dict.fromkeys(self.text, "text") | {p: name for p, name in named.items() if p}

    def added(self, emit: str | None) -> tuple[str, ...]:
        """The fields that an output record gains, the result's first."""
        if emit in (None, "vw"):
            return ()
        if emit == "vector":
            if self.output == VECTOR_FIELD:
                raise ConfigError("fields.output: it names the features, and `vector` is taken")
            return self.output or "features", VECTOR_FIELD, MODEL_FIELD
        usual = "filtered_text" if emit == "text" and self.keep_text else str(emit)
        return self.output or usual, MODEL_FIELD
