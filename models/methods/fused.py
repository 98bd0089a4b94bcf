"""The default: a smooth surface over the reference plane, with the hyperplanes as its prior.

Weights are in units of ln(classes), so 1 means a term that is `classes` times as common in its
best class as elsewhere. docs/accuracy.md measures what each constant adds.
"""

import numpy as np
from scipy.sparse import csr_array

from termsieve.models.jit import Array
from termsieve.models.methods.caution import caution
from termsieve.models.methods.prior import votes
from termsieve.models.methods.registry import Ranking, Weights
from termsieve.models.window.evidence import Evidence

SMOOTHING = 2.2
ANECDOTE = 2  # A count this small is balanced only half-way.
WHOLE_CLASS = 20  # Documents.
CUT = 0.3
PATIENCE = 10  # A word is stopped only once so many labelled documents hold it.
DOUBT, LEAST_WORTH = 1.0, 0.18
SUPPORT = 2  # Where rare terms are noise, a term in one labelled document has half its weight.
BURST_POWER, RARITY_POWER = 0.4, 0.32
LEAST_RARITY = 0.01  # Or, under a negative power, a term in every document would outweigh all.
MOST_BURST = 8  # One document that repeats a term without end must not make it heavy.
TRIM = 78.0  # A document of this many terms keeps those above 0.7 of their root mean square.
# A phrase partly repeats what its two words have said, and phrases make a document twice as long.
PHRASE_CUT, PHRASE_WEIGHT, PHRASE_TRIM = 0.4, 0.65, 165.0


def ranking(evidence: Evidence) -> Ranking:
    heights = evidence.once(_heights)
    if evidence.settings.stoplist.fraction is not None:
        # Most of a vocabulary is rare terms, whose heights are chance. They must go first.
        return Ranking(heights * (1 + evidence.labelled) ** 0.25)
    # Where no term stands out, what signal there is lies in slight differences of common words.
    best = (heights**2 * evidence.labelled).max() / evidence.sizes.sum()
    cut = CUT * max(evidence.once(caution).clarity, min(best, 1) ** 2)
    # An even spread over a handful of documents is no reason to stop a term.
    patience = np.where(evidence.phrases, PHRASE_CUT * PATIENCE / 2, cut * PATIENCE)
    scores = np.maximum(heights, patience / (1 + evidence.labelled))
    return Ranking(scores, np.where(evidence.phrases, PHRASE_CUT, cut))


def weights(evidence: Evidence) -> Weights:
    settings = evidence.settings
    noise, _, mean = evidence.once(caution)
    values = _worth(evidence) * _topicality(evidence, noise) * _support(evidence.labelled, noise)
    values *= np.where(evidence.phrases, PHRASE_WEIGHT, 1)
    # Trimming stops terms too, so it gives way to a stoplist that the user has chosen.
    chosen = settings.stoplist.method != "fused" or settings.stoplist.fraction is not None
    trim = 0.0 if chosen else PHRASE_TRIM if settings.tokenizer.phrases else TRIM
    unknown = float(DOUBT * _support(np.zeros(()), noise))
    return Weights(values, unknown, sublinear=True, rescale=mean, trim=trim)


def _worth(evidence: Evidence) -> Array:
    """A term's height, and the benefit of the doubt, which fades as labelled documents hold it."""
    doubt = DOUBT**2 / (1 + evidence.labelled)
    worth: Array = np.sqrt(evidence.once(_heights) ** 2 + doubt + LEAST_WORTH**2)
    return worth


def _support(labelled: Array, noise: float) -> Array:
    support: Array = (1 + labelled) / (1 + labelled + SUPPORT * noise)
    return support


def _topicality(evidence: Evidence, noise: float) -> Array:
    """A topic's terms are in few documents, and recur within them.

    Where rare terms are noise the classes are not topics, and rarity counts against a term.
    """
    documents, size = evidence.documents, evidence.size + 1
    burst = np.minimum((evidence.occurrences + 1) / (documents + 1), MOST_BURST)
    rarity = np.maximum(np.log(size / documents) / np.log(size / 2), LEAST_RARITY)
    topicality: Array = burst**BURST_POWER * rarity ** (RARITY_POWER * (1 - 2 * noise))
    return topicality


def _heights(evidence: Evidence) -> Array:
    """The log of smoothed x over smoothed y, at each term's best class."""
    (x, y), classes = _plane(evidence), len(evidence.classes)
    # Chance puts a few documents in one class of two far more often than in one of twenty,
    # and the larger the classes, the less a term in a few of their documents matters.
    smoothing = SMOOTHING * evidence.sizes.mean() ** 0.4 / classes**2
    heights: Array = np.log((np.maximum(x, y) + smoothing) / (y + smoothing)) / np.log(classes)
    return heights


def _plane(evidence: Evidence) -> tuple[Array, Array]:
    """Each term's count in its best class, and the mean of the others.

    A tiny class counts only in part, or a label mistyped twice would make every common word look
    like its own, or like the others'.
    """
    cells, sizes = _balanced(evidence), evidence.sizes
    part = np.minimum(sizes / min(WHOLE_CLASS, sizes.sum() / 100, sizes.mean() / 2), 1)
    cells.data *= part[evidence.rows]
    if (prior := votes(evidence)) is not None:
        cells = cells + prior
    terms, parts = cells.indices, np.repeat(part, np.diff(cells.indptr))
    filled = cells.data + (1 - parts) * evidence.labelled[terms] / len(sizes)
    x, others = np.zeros(cells.shape[1]), np.full(cells.shape[1], part.sum())
    np.maximum.at(x, terms, filled)
    best = np.flatnonzero(filled == x[terms])
    rest = np.bincount(terms, cells.data, len(x))
    rest[terms[best]] -= cells.data[best]
    others[terms[best]] -= parts[best]
    return x, np.maximum(rest, 0) / others


def _balanced(evidence: Evidence) -> csr_array:
    """Document frequencies as if every class had as much text as the average one.

    A count that may be chance stays near itself, or a small class's stray words would be decisive.
    """
    df = evidence.df
    text = 1 + df @ (evidence.labelled > 1).astype(np.int32)  # One class's unique ids are not text.
    chance = ANECDOTE * (1 - df.data / evidence.sizes[evidence.rows])
    factors = (text.mean() / text)[evidence.rows] ** (df.data / (df.data + chance))
    return csr_array((df.data * factors, df.indices, df.indptr), df.shape)
