"""The default: a smooth surface over the reference plane."""

import numpy as np

from termsieve.models.evidence import Evidence
from termsieve.models.jit import Array
from termsieve.models.methods import Ranking, Weights


def _heights(evidence: Evidence) -> Array:
    df, sizes = evidence.df, evidence.sizes[evidence.rows]
    total = evidence.sizes.sum()
    others = evidence.sum_by_term(df.data)[df.indices] - df.data
    prior = len(evidence.classes) / total
    x, y = df.data / sizes + prior, others / (total - sizes) + prior
    return evidence.max_by_term(np.log(x / y))


def ranking(evidence: Evidence) -> Ranking:
    return Ranking(evidence.once(_heights), cut=np.log(len(evidence.classes)) / 2)


def weights(evidence: Evidence) -> Weights:
    return Weights(evidence.once(_heights), np.log(len(evidence.classes)) / 2, sublinear=True)
