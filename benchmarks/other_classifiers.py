"""Two online classifiers that the tuner knows nothing of, each with its own defaults."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sklearn.linear_model import SGDClassifier
from sklearn.preprocessing import normalize

from benchmarks.streams import Stream
from termsieve.models.jit import Array

BATCH = 50


def _classes(stream: Stream) -> Array:
    return stream.members.indices[stream.members.indptr[:-1]]


def vowpal_wabbit(stream: Stream, features: csr_array) -> float:
    """`--oaa`, with a table so large that few features collide."""
    from vowpalwabbit import Workspace

    classes, right = _classes(stream) + 1, 0
    learner = Workspace(f"--oaa {stream.members.shape[1]} -b 22 --quiet")
    pairs = list(map("{}:{:.4g}".format, features.indices.tolist(), features.data.tolist()))
    for label, (start, end) in zip(classes, pairwise(features.indptr), strict=True):
        example = learner.parse(f"{label} | {' '.join(pairs[start:end])}")
        right += learner.predict(example) == label
        learner.learn(example)
        learner.finish_example(example)
    return right / len(classes)


def sgd(stream: Stream, features: csr_array) -> float:
    """It predicts a batch and then learns it, since a call for each document is too slow."""
    classes, model, right = _classes(stream), SGDClassifier(shuffle=False), 0
    rows = csr_matrix((features.data, features.indices, features.indptr), features.shape)
    for start in range(0, len(classes), BATCH):
        x, y = rows[start : start + BATCH], classes[start : start + BATCH]
        right += start and (model.predict(x) == y).sum()
        model.partial_fit(x, y, classes=np.arange(stream.members.shape[1]))
    return right / len(classes)


OTHERS = {
    "Vowpal Wabbit": vowpal_wabbit,
    "scikit-learn SGD": sgd,
    "SGD, all at length 1": lambda stream, features: sgd(stream, normalize(features)),
}
