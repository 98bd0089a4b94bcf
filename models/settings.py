"""The settings that decide what is learnt. The daemon's configuration extends them."""

from typing import Annotated

from msgspec import Meta

from termsieve.models.methods import STOPLISTS, WEIGHTS
from termsieve.schema import Seconds, Section


class TokenizerSettings(Section):
    phrases: Annotated[bool, Meta(description="Also weigh pairs of adjacent words.")] = False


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


class StoplistSettings(Section):
    method: Annotated[
        str,
        Meta(description="How terms are ranked.", extra_json_schema={"enum": list(STOPLISTS)}),
    ] = "fused"
    fraction: Annotated[
        Annotated[float, Meta(ge=0, lt=1)] | None,
        Meta(description="Share of the vocabulary to stop: 0.9, or `fused` chooses its own cut."),
    ] = None
    file: Annotated[
        str | None,
        Meta(description="Words to stop, one a line, as for `fixed`. # or a bar starts a comment."),
    ] = None
    always_stop: Annotated[
        tuple[str, ...], Meta(description="Terms to stop, whatever the model says.")
    ] = ()
    always_keep: Annotated[
        tuple[str, ...], Meta(description="Terms to keep, whatever the model or a list says.")
    ] = ()
    min_documents: Annotated[
        int, Meta(ge=1, description="A term in fewer documents is left out of snapshots.")
    ] = 2


class WeightSettings(Section):
    method: Annotated[
        str, Meta(description="How terms are weighted.", extra_json_schema={"enum": list(WEIGHTS)})
    ] = "fused"


class SkipGramSettings(Section):
    tokens: Annotated[
        int, Meta(ge=1000, description="`hyperplane` trains on this many of the newest words.")
    ] = 2_000_000
    dimensions: Annotated[int, Meta(ge=2, le=1000, description="Length of a word vector.")] = 100
    epochs: Annotated[int, Meta(ge=1, le=100, description="Passes over those words.")] = 5


class ModelSettings(Section):
    tokenizer: TokenizerSettings = TokenizerSettings()
    window: WindowSettings = WindowSettings()
    refresh: RefreshSettings = RefreshSettings()
    stoplist: StoplistSettings = StoplistSettings()
    weights: WeightSettings = WeightSettings()
    skipgram: SkipGramSettings = SkipGramSettings()

    def __post_init__(self) -> None:
        stoplist = self.stoplist
        if stoplist.method == "fixed" and not (stoplist.file or stoplist.always_stop):
            raise ValueError("stoplist.file: the method `fixed` needs a list of words")

    @property
    def needs_labels(self) -> bool:
        methods = STOPLISTS[self.stoplist.method], WEIGHTS[self.weights.method]
        return any(method.needs_labels for method in methods)
