"""The weight-surface paper's classifier as a river classifier, over the sliding window."""

from typing import Any

from river import base

from termsieve.errors import ConfigError
from termsieve.models.estimators.inputs import Document, Names, text_of
from termsieve.models.estimators.parameters import settings_from
from termsieve.models.estimators.stream import Stream
from termsieve.models.learner import Learner
from termsieve.models.methods.categories import WEIGHTINGS, Categories, Weighting, categories
from termsieve.models.settings import ModelSettings
from termsieve.models.window.labels import class_of


class _CategoryLearner(Learner):
    """Refreshes category vectors where the daemon's learner refreshes a snapshot."""

    def __init__(self, settings: ModelSettings, weighting: Weighting) -> None:
        super().__init__(settings)
        self.fitted: Categories | None = None
        self.labels: list[Any] = []  # Of the fitted classes, as the caller first spelt them.
        self.spellings: dict[str, Any] = {}
        self._weighting = weighting

    def refresh(self, retrain: bool = False) -> None:
        evidence = self.evidence()
        # Nothing is held back at a refresh, so a class outside the window has left for good.
        self.spellings = {name: self.spellings[name] for name in self.window.classes}
        if not self.reason:
            self.fitted = categories(evidence, self._weighting)
            self.labels = [self.spellings[name] for name in self.fitted.classes]


class CosineClassifier(base.Classifier):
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

    def __init__(
        self,
        *,
        on: Names = "text",
        weighting: Weighting = "surface",
        phrases: bool | None = None,
        window: int | None = None,
        refresh: int | None = None,
    ) -> None:
        if weighting not in WEIGHTINGS:
            raise ConfigError(f"weighting: expected one of {', '.join(WEIGHTINGS)}")
        self.on = on
        self.weighting = weighting
        self.phrases = phrases
        self.window = window
        self.refresh = refresh
        settings = settings_from({"phrases": phrases, "window": window, "refresh": refresh})
        self._learner = _CategoryLearner(settings, weighting)
        self._stream = Stream(self._learner)

    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: Document, y: object) -> None:
        text = text_of(x, self.on)
        if (name := class_of(y)) is not None:
            self._learner.spellings.setdefault(name, y)
        self._stream.learn_one(text, y)

    def refresh_now(self) -> None:
        """Recompute the vectors from every document learnt so far."""
        self._stream.refresh()

    def predict_one(self, x: Document, **_: Any) -> Any:
        fitted = self._learner.fitted
        return self._learner.labels[fitted.predict([text_of(x, self.on)])[0]] if fitted else None

    def predict_proba_one(self, x: Document, **_: Any) -> dict[Any, float]:
        if not (fitted := self._learner.fitted):
            return {}
        cosines = fitted.similarities([text_of(x, self.on)])[0]
        scores = cosines if cosines.any() else fitted.sizes
        return dict(zip(self._learner.labels, (scores / scores.sum()).tolist(), strict=True))
