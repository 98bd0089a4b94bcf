"""Stoplist methods that need only counts."""

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.methods.registry import Ranking
from termsieve.models.window.cells import sum_by_term
from termsieve.models.window.evidence import Evidence


def keep_all(evidence: Evidence) -> Ranking:
    return Ranking(np.zeros(len(evidence.terms.keys)), cut=-np.inf)


def chi2(evidence: Evidence) -> Ranking:
    """χ² of a term's occurrences by class against the classes' sizes, as in scikit-learn."""
    totals = sum_by_term(evidence.tf, lambda cells: cells.counts)
    shares = evidence.sizes / evidence.sizes.sum()
    # Σ (O − E)² / E = Σ O² / E − N, which leaves the empty cells out of the sum.
    squares = sum_by_term(evidence.tf, lambda cells: cells.counts**2.0 / shares[cells.classes])
    return Ranking(squares / np.maximum(totals, 1) - totals)


def mutual_information(evidence: Evidence) -> Ranking:
    """The information, in nats, that a term's presence gives about the class."""
    df, sizes = evidence.df, evidence.sizes
    within = sum_by_term(df, lambda cells: _split_entropy(cells.counts, sizes[cells.classes]))
    overall = _split_entropy(sum_by_term(df, lambda cells: cells.counts), sizes.sum())
    return Ranking((overall - within) / sizes.sum())


def _split_entropy(part: Array, whole: Array) -> Array:
    """`whole` times the entropy of the share `part / whole`."""
    whole, part, rest = (n * np.log(np.maximum(n, 1)) for n in (whole, part, whole - part))
    entropy: Array = whole - part - rest
    return entropy
