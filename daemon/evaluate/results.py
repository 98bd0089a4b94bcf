"""All that an evaluation finds, as `--json` writes it, and what people call its parts."""

from msgspec import Struct

from termsieve.daemon.evaluate.papers.stoplist_study import StoplistStudy
from termsieve.daemon.evaluate.papers.surface_study import SurfaceStudy
from termsieve.daemon.evaluate.stream import StreamStudy
from termsieve.daemon.evaluate.verdict import Verdict

TITLES = {
    "naive_bayes": "naive Bayes",
    "softmax": "softmax",
    "nb": "naive Bayes",
    "lr": "logistic regression",
    "svm": "SVM",
    "forest": "random forest",
    "cart": "CART",
    "hyperplane": "hyperplane",
    "chi2": "χ²",
    "mi": "mutual information",
    "fused": "fused",
    "random": "random",
    "farthest": "farthest first",
    "counts": "counts",
    "tfidf": "(a) TF-IDF, log",
    "tfidf-sqrt": "(a) TF-IDF, square root",
    "tfidf-boosted": "(b) boosted TF-IDF",
    "surface-tf": "(c) surface, term frequencies",
    "surface": "(d) surface, document frequencies",
}


class Results(Struct):
    corpus: str
    documents: int
    classes: dict[str, int]  # With their documents, the largest first.
    notes: list[str]
    stream: StreamStudy
    verdict: Verdict
    group: str | None = None  # The field whose values no fold splits.
    stoplist: StoplistStudy | None = None
    surface: SurfaceStudy | None = None

    @property
    def summary(self) -> str:
        labelled = sum(self.classes.values())
        share = "" if labelled == self.documents else f", {labelled:,} of them labelled,"
        return f"{self.documents:,} documents{share} in {len(self.classes):,} classes"
