"""The weight-surface paper's classifier as a river classifier, over the sliding window."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from river import base

from termsieve.errors import ConfigError
from termsieve.models.estimators.inputs import Document, Names, label_of, text_of
from termsieve.models.estimators.locking import Locked
from termsieve.models.estimators.parameters import KEYS, settings_from
from termsieve.models.estimators.stream import Stream
from termsieve.models.learner import Learner
from termsieve.models.methods.categories import WEIGHTINGS, Categories, Weighting, categories
from termsieve.models.settings import ModelSettings
from termsieve.models.window.labels import class_of


class _CategoryLearner(Learner):
    """Refreshes category vectors where the daemon's learner refreshes a snapshot."""

    def __init__(self, settings: ModelSettings, weighting: Weighting) -> None:
        super().__init__(settings)
        # With each class as the caller first spelt it; one value, so that threads see a pair.
        self.fitted: tuple[Categories | None, list[Any]] = None, []
        self.spellings: dict[str, Any] = {}
        self._weighting = weighting

    def refresh(self, retrain: bool = False) -> None:
        evidence = self.evidence()
        # Nothing is held back at a refresh, so a class outside the window has left for good.
        self.spellings = {name: self.spellings[name] for name in self.window.class_sizes()}
        if not self.reason:
            fitted = categories(evidence, self._weighting)
            self.fitted = fitted, [self.spellings[name] for name in fitted.classes]


@dataclass(kw_only=True, eq=False, repr=False)
class CosineClassifier(Locked, base.Classifier):
    """Predicts the class whose vector is nearest to a text by cosine.

    It reads text itself, so it needs no transformer before it. It predicts nothing until its first
    refresh. `predict_proba_one` gives the cosines scaled to sum to 1: a ranking, not calibrated.

    >>> classifier = CosineClassifier()
    >>> for _ in range(10):
    ...     classifier.learn_one("the film was great", "pos")
    ...     classifier.learn_one("the film was a waste", "neg")
    >>> classifier.predict_one("Great!")
    'pos'
    """

    on: Names = None
    weighting: Weighting = "surface"
    phrases: bool | None = None
    stems: bool | None = None
    html: bool | None = None
    redact: Sequence[str] | None = None
    window: int | None = None
    refresh: int | None = None

    def __post_init__(self) -> None:
        if self.weighting not in WEIGHTINGS:
            raise ConfigError(f"weighting: expected one of {', '.join(WEIGHTINGS)}")
        settings = settings_from({k: v for k, v in vars(self).items() if k in KEYS})
        self._learner = _CategoryLearner(settings, self.weighting)
        self._stream = Stream(self._learner)

    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: Document, y: object) -> None:
        text, label = text_of(x, self.on), label_of(y)
        with self._lock:
            for tag in label if isinstance(label, tuple) else [label]:
                if (name := class_of(tag)) is not None:
                    self._learner.spellings.setdefault(name, tag)
            self._stream.learn_one(text, label)

    def refresh_now(self) -> None:
        """Recompute the vectors from every document learnt so far."""
        with self._lock:
            self._stream.refresh()

    def predict_one(self, x: Document, **_: Any) -> Any:
        fitted, labels = self._learner.fitted
        return labels[fitted.predict([text_of(x, self.on)])[0]] if fitted else None

    def predict_proba_one(self, x: Document, **_: Any) -> dict[Any, float]:
        fitted, labels = self._learner.fitted
        if not fitted:
            return {}
        cosines = fitted.similarities([text_of(x, self.on)])[0]
        scores = cosines if cosines.any() else fitted.sizes
        return dict(zip(labels, (scores / scores.sum()).tolist(), strict=True))
