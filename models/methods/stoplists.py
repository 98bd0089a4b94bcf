"""Stoplist methods that need only counts."""

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.methods.registry import Ranking
from termsieve.models.window.evidence import Evidence


def keep_all(evidence: Evidence) -> Ranking:
    return Ranking(np.zeros(len(evidence.terms.keys)), cut=-np.inf)


def chi2(evidence: Evidence) -> Ranking:
    """χ² of a term's occurrences by class against the classes' sizes, as in scikit-learn."""
    observed = evidence.tf.data.astype(float)
    totals = evidence.sum_by_term(observed)
    shares = evidence.sizes / evidence.sizes.sum()
    # Σ (O − E)² / E = Σ O² / E − N, which leaves the empty cells out of the sum.
    squares = evidence.sum_by_term(observed**2 / shares[evidence.rows])
    return Ranking(squares / np.maximum(totals, 1) - totals)


def mutual_information(evidence: Evidence) -> Ranking:
    """The information, in nats, that a term's presence gives about the class."""
    present, sizes = evidence.df.data, evidence.sizes[evidence.rows]
    documents = evidence.sizes.sum()
    within = evidence.sum_by_term(_split_entropy(present, sizes))
    overall = _split_entropy(evidence.sum_by_term(present), documents)
    return Ranking((overall - within) / documents)


def _split_entropy(part: Array, whole: Array) -> Array:
    """`whole` times the entropy of the share `part / whole`."""
    whole, part, rest = (n * np.log(np.maximum(n, 1)) for n in (whole, part, whole - part))
    entropy: Array = whole - part - rest
    return entropy
