"""All that an evaluation finds, as `--json` writes it."""

from msgspec import Struct

from termsieve.daemon.evaluate.papers.stoplist_study import StoplistStudy
from termsieve.daemon.evaluate.papers.surface_study import SurfaceStudy
from termsieve.daemon.evaluate.stream import Result, StreamStudy
from termsieve.daemon.evaluate.verdict import Verdict
from termsieve.models.tuning.classifiers import Classifier


class Results(Struct):
    corpus: str
    documents: int
    labelled: int
    classes: dict[str, int]  # With their documents, the largest first.
    notes: list[str]
    suggestions: list[str]  # Cleaning that the texts seem to need.
    stream: StreamStudy
    verdict: Verdict
    group: str | None = None  # The field whose values no fold splits.
    stoplist: StoplistStudy | None = None
    surface: SurfaceStudy | None = None

    def gain(self, result: Result, classifier: Classifier) -> float | None:
        """In accuracy, over the classifier's reference. None for the reference itself."""
        name = self.verdict.classifiers[classifier].reference
        reference = next(each for each in self.stream.variants if each.name == name)
        if result is reference:
            return None
        return result.classifiers[classifier].accuracy - reference.classifiers[classifier].accuracy

    @property
    def summary(self) -> str:
        share = "" if self.labelled == self.documents else f", {self.labelled:,} of them labelled,"
        return f"{self.documents:,} documents{share} in {len(self.classes):,} classes"
