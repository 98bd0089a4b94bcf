"""Cross-validation: which documents are held out, and the evidence of the others."""

import warnings

import numpy as np
from msgspec.structs import replace
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from termsieve.daemon.evaluate.corpus import Corpus
from termsieve.errors import InputError
from termsieve.models.jit import Array
from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.window.evidence import Evidence
from termsieve.models.window.observations import Observations
from termsieve.models.window.settings import WindowSettings


def assign(corpus: Corpus, folds: int, group: str | None = None) -> Array:
    """The fold in which each document is tested. Classes are spread evenly; groups stay whole."""
    if folds > np.bincount(corpus.y).max():
        raise InputError(f"--folds: no class has as many as {folds} documents")
    splitter, groups = StratifiedKFold(folds, shuffle=True, random_state=0), None
    if group:
        members = [document.group for document in corpus.documents]
        if not any(members):
            raise InputError(f"--group: no labelled document has a single value in `{group}`")
        # Documents with no group may well share one, so they stay together too.
        names, groups = np.unique([member or "" for member in members], return_inverse=True)
        if len(names) < folds:
            raise InputError(
                f"--group: `{group}` makes only {len(names)} groups, too few for {folds} folds"
            )
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=0)
    assigned = np.empty(len(corpus.y), int)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        for fold, (_, tested) in enumerate(splitter.split(corpus.y, corpus.y, groups)):
            assigned[tested] = fold
    renumbered: Array = np.unique(assigned, return_inverse=True)[1]  # Groups can leave one empty.
    return renumbered


def evidence_of(corpus: Corpus, settings: ModelSettings) -> Evidence:
    """All of these documents as one window, of single words as in both papers."""
    settings = ModelSettings(
        window=WindowSettings(documents=10_000_000),
        tokenizer=TokenizerSettings(),
        # Any method that needs labels, and any fraction: the studies cut the rankings themselves.
        stoplist=replace(settings.stoplist, method="chi2", fraction=0.9),
        skipgram=settings.skipgram,
    )
    learner, texts, labels = Learner(settings), corpus.texts, corpus.labels
    for start in range(0, len(texts), 1000):
        part = slice(start, start + 1000)
        learner.add(Observations.of(texts[part], labels[part], settings.tokenizer))
    evidence = learner.evidence()
    if learner.reason:
        raise InputError(
            f"a training fold is unusable: {learner.obstacle}; see --folds and --group"
        )
    return evidence
