"""From evidence to a snapshot: rank, cut, weigh, and leave out what is too rare to publish."""

from collections.abc import Mapping

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.methods.cards import publishable
from termsieve.models.methods.registry import STOPLISTS, WEIGHTS, Ranking, Weights
from termsieve.models.snapshot.lists import Lists
from termsieve.models.snapshot.snapshot import ROW, Origin, Rule, Snapshot, Span
from termsieve.models.tuning.recipe import Tuning
from termsieve.models.window.cells import Cells, best_by_term
from termsieve.models.window.evidence import Evidence

DEFAULT_FRACTION = 0.9
MIN_PHRASE_DOCUMENTS = 3
_LEAST_WEIGHT = 1e-6


def stopped(ranking: Ranking, fraction: float | None) -> Array:
    """A mask of the lowest-ranked fraction, or of the terms under the method's own cut."""
    scores, cut = ranking
    if cut is not None and (fraction is None or np.all(cut == -np.inf)):
        return scores < cut
    mask = np.zeros(len(scores), bool)
    count = int(len(scores) * (DEFAULT_FRACTION if fraction is None else fraction))
    mask[np.argsort(scores, kind="stable")[:count]] = True
    return mask


def candidates(evidence: Evidence) -> Array:
    """A mask of the terms that enough documents hold for a snapshot to list them."""
    least = evidence.settings.stoplist.min_documents
    needed = np.where(evidence.phrases, max(least, MIN_PHRASE_DOCUMENTS), least)
    enough: Array = evidence.originals >= needed
    return enough


def select(
    evidence: Evidence,
    tuning: Tuning | None = None,
    spans: Mapping[str, Span] | None = None,
    event_time: float | None = None,
) -> Snapshot:
    """The terms and weights depend on the evidence and on the tuning's recipe alone."""
    settings, choice = evidence.settings, evidence.settings.stoplist
    recipe = tuning.recipe if tuning else None
    ranking: Ranking = STOPLISTS[choice.method](evidence, recipe)
    weights: Weights = WEIGHTS[settings.weights.method](evidence, recipe)

    # A phrase is no candidate until it has been seen often enough, so a fraction ignores it.
    ranked = ~evidence.phrases | (evidence.originals >= MIN_PHRASE_DOCUMENTS)
    cut = ranking.cut[ranked] if isinstance(ranking.cut, np.ndarray) else ranking.cut
    kept = ranked.copy()
    kept[ranked] = ~stopped(Ranking(ranking.scores[ranked], cut), choice.fraction)
    values = np.where(kept & (weights.values >= _LEAST_WEIGHT), weights.values, 0)

    # An unknown phrase is dropped, so a stopped one needs no row.
    common = candidates(evidence) & publishable(evidence)
    listed = np.flatnonzero(common & (~evidence.phrases | (values > 0)))
    rows = np.zeros(len(listed), ROW)
    rows["weight"], rows["score"] = values[listed], ranking.scores[listed]
    rows["documents"] = evidence.documents[listed]
    rows["category"], rows["x"], rows["y"] = _places(evidence, listed)

    words = kept & ~evidence.phrases
    origin = Origin(
        choice.method,
        settings.weights.method,
        float(ranking.scores[words].min()) if words.any() else None,
        evidence.size,
        dict(zip(evidence.classes, evidence.sizes.tolist(), strict=True)),
        event_time,
        evidence.embeddings.checksum,
        tuning,
    )
    unknown = _unknown(evidence, weights, values)
    rule = Rule(unknown, *weights[2:])
    terms = evidence.terms.take(listed)
    snapshot = Snapshot(settings.tokenizer, terms, rows, rule, origin, dict(spans or {}))
    return Lists(choice, settings.tokenizer).apply(snapshot)


def _unknown(evidence: Evidence, weights: Weights, values: Array) -> float:
    """The method's own choice, or else what became of a typical word among the rarest."""
    if weights.unknown is not None:
        return float(weights.unknown)
    words = ~evidence.phrases
    rarest = values[words & (evidence.documents == evidence.documents[words].min())]
    return float(np.quantile(rarest, 0.5, method="higher"))


def _places(evidence: Evidence, terms: Array) -> Array:
    """The strongest class of each of these terms, and its x and y there."""
    df, sizes = evidence.df, evidence.sizes
    # Shrunk, or a class of two documents would own every word that both of them hold.
    _, classes, counts = best_by_term(df, lambda cells: cells.counts / (sizes[cells.classes] + 20))
    held, places = classes[terms] >= 0, np.zeros((3, len(terms)))
    places[0], terms = classes[terms], terms[held]
    places[1:, held] = evidence.placer(df)(Cells(classes[terms], terms, counts[terms]))
    return places
