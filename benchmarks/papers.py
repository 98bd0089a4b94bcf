"""What docs/papers.md needs besides `termsieve evaluate`.

python -m benchmarks.papers readings CORPUS   other readings of the weight-surface paper
python -m benchmarks.papers timing CORPUS     our rankings beside scikit-learn's, in CPU time
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_selection import chi2, mutual_info_classif

from termsieve.daemon.config import Config
from termsieve.daemon.evaluate.corpus import Corpus, read_corpus
from termsieve.daemon.evaluate.papers import folds
from termsieve.models.jit import Array
from termsieve.models.methods import surface
from termsieve.models.methods.categories import Categories, categories, count_matrix, unit_rows
from termsieve.models.methods.registry import STOPLISTS
from termsieve.models.window.evidence import Evidence


class Rays(surface.Surface):
    """Past the last knot, the curves go on as rays from the origin."""

    def curves(self, x: Array) -> tuple[Array, Array]:
        low, high = super().curves(x)
        stretch = np.maximum(1, x / self.knots[-1])
        return low * stretch, high * stretch


def _readings(evidence: Evidence) -> Iterator[tuple[str, Categories]]:
    def cells(values: Array) -> csr_array:
        return csr_array(
            (values, evidence.df.indices, evidence.df.indptr), evidence.df.shape
        ).copy()

    plain, ours = categories(evidence, "tfidf-sqrt"), categories(evidence, "surface")
    yield "(b) share of the total, cosine (ours)", categories(evidence, "tfidf-boosted")
    x, y = evidence.plane(evidence.tf)
    ratio = plain.vectors * cells(x / (1 + y * (len(evidence.classes) - 1)))
    plain = plain._replace(vectors=ratio)
    yield "(b) ratio to the rest + 1, cosine", plain._replace(directions=unit_rows(ratio).T)
    yield "(b) ratio to the rest + 1, dot product", plain._replace(directions=ratio.T)
    yield "(d) flat curves (ours)", ours
    x, y = evidence.plane(evidence.df)
    rays = cells(Rays(*surface.fit(x, y, evidence.df.indptr, evidence.sizes)).weight(x, y))
    yield "(d) rays", ours._replace(vectors=rays, directions=unit_rows(rays).T)


def readings(corpus: Corpus) -> None:
    assigned, right, angles = folds.assign(corpus, 10), defaultdict(int), defaultdict(list)
    for fold in range(10):
        train, test = (corpus.take(np.flatnonzero(m)) for m in (assigned != fold, assigned == fold))
        for name, model in _readings(folds.evidence_of(train, Config())):
            numbers = np.array([corpus.classes.index(each) for each in model.classes])
            right[name] += (numbers[model.predict(test.texts)] == test.y).sum()
            units = unit_rows(model.vectors)
            cosines = (units @ units.T).toarray()[np.triu_indices(len(model.classes), 1)]
            angles[name].append(np.degrees(np.arccos(cosines)).mean())
    for name, count in right.items():
        print(f"{name:42}{count / len(corpus.y):7.1%}  mean angle {np.mean(angles[name]):.1f}°")


def timing(corpus: Corpus) -> None:
    import_module("gensim.models")
    evidence = folds.evidence_of(corpus, Config())
    counts = count_matrix(evidence.tokens, evidence.offsets, len(evidence.terms.keys))
    print(
        f"{evidence.size:,} documents, {len(evidence.tokens):,} tokens, {counts.shape[1]:,} words"
    )
    y = evidence.members.indices  # Each document has one class.
    jobs: dict[str, Callable[[], object]] = {
        **{name: partial(STOPLISTS[name], evidence) for name in ("hyperplane", "chi2", "mi")},
        "scikit-learn's chi2": partial(chi2, counts, y),
        "scikit-learn's mutual_info_classif": partial(mutual_info_classif, counts.astype(int), y),
    }
    for name, job in jobs.items():
        start = time.process_time()
        job()
        print(f"{name:42}{time.process_time() - start:9.4f} CPU-s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=["readings", "timing"])
    parser.add_argument("corpus", type=Path)
    arguments = parser.parse_args()
    job = readings if arguments.job == "readings" else timing
    job(read_corpus(arguments.corpus, Config()).single())
