"""The settings that decide what is learnt. The daemon's configuration extends them."""

from typing import Annotated, Literal

from msgspec import Meta

from termsieve.models.methods.registry import STOPLISTS, WEIGHTS
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.vectors.settings import SkipGramSettings, VectorSettings
from termsieve.models.window.settings import LabelSettings, RefreshSettings, WindowSettings
from termsieve.schema import Section


class StoplistSettings(Section):
    method: Annotated[
        str,
        Meta(description="How terms are ranked.", extra_json_schema={"enum": list(STOPLISTS)}),
    ] = "fused"
    fraction: Annotated[
        Annotated[float, Meta(ge=0, lt=1)] | None,
        Meta(description="Share of the vocabulary to stop; by default 0.9, but `fused` tunes it."),
    ] = None
    file: Annotated[
        str | None,
        Meta(description="Words to stop, one a line. # or a vertical bar starts a comment."),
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


class TuningSettings(Section):
    classifier: Annotated[
        Literal["any", "naive-bayes", "softmax", "logistic", "passive-aggressive", "none"],
        Meta(description="The classifier that the default method tunes for. `none` stops tuning."),
    ] = "any"


class ModelSettings(Section):
    tokenizer: TokenizerSettings = TokenizerSettings()
    window: WindowSettings = WindowSettings()
    refresh: RefreshSettings = RefreshSettings()
    stoplist: StoplistSettings = StoplistSettings()
    weights: WeightSettings = WeightSettings()
    tuning: TuningSettings = TuningSettings()
    labels: LabelSettings = LabelSettings()
    skipgram: SkipGramSettings = SkipGramSettings()
    vectors: VectorSettings = VectorSettings()

    def __post_init__(self) -> None:
        stoplist = self.stoplist
        if stoplist.method == "fixed" and not (stoplist.file or stoplist.always_stop):
            raise ValueError("stoplist.file: the method `fixed` needs a list of words")

    @property
    def is_default(self) -> bool:
        """Whether the user has left the methods to us. Only then is the recipe tuned."""
        methods = self.stoplist.method, self.weights.method
        return methods == ("fused", "fused") and self.stoplist.fraction is None

    @property
    def needs_labels(self) -> bool:
        methods = STOPLISTS[self.stoplist.method], WEIGHTS[self.weights.method]
        return any(method.needs_labels for method in methods)
