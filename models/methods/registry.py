"""The methods that settings can name. To add one, write its function and list it here.

They are named by path, so that a run imports only the libraries that its own methods need.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from termsieve.models.jit import Array
from termsieve.models.tuning.recipe import Recipe


class Ranking(NamedTuple):
    """What a stoplist method returns, given the window's `Evidence`."""

    scores: Array  # One a term; the higher, the more worth keeping.
    cut: float | Array | None = None  # Stop below this, unless `stoplist.fraction` is set.


class Weights(NamedTuple):
    """What a weighting returns, given the window's `Evidence`. `Rule` explains the fields."""

    values: Array  # One a term, finite and not negative.
    unknown: float | None = None  # By default, that of a typical term seen once.
    sublinear: bool = False
    rescale: float = 1.0
    trim: float = 0.0
    taper: float = 0.0
    lead: float = 0.0


class Method(NamedTuple):
    path: str
    needs_labels: bool = True
    takes_recipe: bool = False

    def __call__(self, evidence: object, recipe: Recipe | None = None) -> Any:
        function = resolve_name(f"termsieve.models.methods.{self.path}")
        return function(evidence, recipe or Recipe()) if self.takes_recipe else function(evidence)


STOPLISTS = {
    "fused": Method("fused:ranking", takes_recipe=True),
    "hyperplane": Method("hyperplane:ranking"),
    "chi2": Method("stoplists:chi2"),
    "mi": Method("stoplists:mutual_information"),
    "fixed": Method("stoplists:keep_all", needs_labels=False),
    "none": Method("stoplists:keep_all", needs_labels=False),
}
WEIGHTS = {
    "fused": Method("fused:weights", takes_recipe=True),
    "surface": Method("surface:over_documents"),
    "surface-tf": Method("surface:over_terms"),
    "tfidf": Method("weights:log_idf", needs_labels=False),
    "tfidf-sqrt": Method("weights:sqrt_idf", needs_labels=False),
    "tfidf-boosted": Method("weights:boosted_idf"),
    "counts": Method("weights:counts", needs_labels=False),
}
