"""The methods that settings can name. To add one, write its function and list it here.

They are named by path, so that a run imports only the libraries that its own methods need.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from termsieve.models.jit import Array


class Ranking(NamedTuple):
    """What a stoplist method returns, given the window's `Evidence`."""

    scores: Array  # One a term; the higher, the more worth keeping.
    cut: float | Array | None = None  # Stop below this, unless `stoplist.fraction` is set.


class Weights(NamedTuple):
    """What a weighting returns, given the window's `Evidence`."""

    values: Array  # One a term, finite and not negative.
    unknown: float | None = None  # By default, that of a typical term seen once.
    sublinear: bool = False
    rescale: float = 1.0  # The mean value of a document's terms; 0 leaves them as they are.
    trim: float = 0.0


class Method(NamedTuple):
    path: str
    needs_labels: bool = True

    def __call__(self, evidence: object) -> Any:
        return resolve_name(f"termsieve.models.methods.{self.path}")(evidence)


STOPLISTS = {
    "fused": Method("fused:ranking"),
    "hyperplane": Method("hyperplane:ranking"),
    "chi2": Method("stoplists:chi2"),
    "mi": Method("stoplists:mutual_information"),
    "fixed": Method("stoplists:keep_all", needs_labels=False),
    "none": Method("stoplists:keep_all", needs_labels=False),
}
WEIGHTS = {
    "fused": Method("fused:weights"),
    "surface": Method("surface:over_documents"),
    "surface-tf": Method("surface:over_terms"),
    "tfidf": Method("weights:log_idf", needs_labels=False),
    "tfidf-sqrt": Method("weights:sqrt_idf", needs_labels=False),
    "tfidf-boosted": Method("weights:boosted_idf"),
    "counts": Method("weights:counts", needs_labels=False),
}
