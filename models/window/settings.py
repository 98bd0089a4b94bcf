"""The settings of the window and of its refreshes."""

from typing import Annotated

from msgspec import Meta

from termsieve.schema import Seconds, Section


class WindowSettings(Section):
    documents: Annotated[
        int, Meta(ge=1, le=10_000_000, description="The most documents that the window holds.")
    ] = 50_000
    age: Annotated[
        Seconds | None, Meta(description="The oldest that a document may be, by event time.")
    ] = None


class RefreshSettings(Section):
    documents: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(description="Documents between refreshes; by default a fifth of the window."),
    ] = None
    interval: Annotated[
        Seconds | None,
        Meta(
            description="The longest that new documents wait for a refresh. On Kafka, by the "
            "clock and a minute by default; in files, by event time."
        ),
    ] = None
    on_drift: Annotated[
        bool, Meta(description="Refresh early when the share of new terms jumps.")
    ] = True


class LabelSettings(Section):
    wait: Annotated[
        Seconds, Meta(description="How long a document waits for its label, and the reverse.")
    ] = Seconds(86400)
