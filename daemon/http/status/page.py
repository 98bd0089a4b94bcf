"""What the status page shows. The templates escape every value."""

import time
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from prometheus_client import REGISTRY

from termsieve.daemon.commands import explain
from termsieve.daemon.config import CurrentConfig
from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.http.status.history import TELLING_DOCUMENTS, History, Score
from termsieve.daemon.http.status.plane import plane
from termsieve.daemon.process.health import Health
from termsieve.daemon.process.settings import Role
from termsieve.models.learner import REASONS
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.tuning.recipe import Tuning

CLASSES, CLASS_NAMES, CHANGED_TERMS, STOPPED_TERMS = 6, 100, 24, 1000
TOP_TERMS = 48  # Shared among the classes, so that their card is as tall as the plane's.
LONGEST_SENTENCE = 5000  # Characters. Percent-encoded, they fit the listener's limit.
STILL_SECONDS = 3  # A healthy loop turns twice a second, even when it is idle.
REJECTED_IN_A_ROW = 10


class Comparison(NamedTuple):
    """One classifier's accuracy, now and as two curves on one scale."""

    classifier: str
    emitted: float
    baseline: float
    curves: list[str]
    low: float
    high: float


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit}"
    return f"{seconds:.0f} s"


_TEMPLATES = Environment(
    loader=PackageLoader("termsieve.daemon.http.status", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "number": "{:,.0f}".format,
    "rate": lambda rate: f"{rate:,.0f}" if rate >= 9.5 else f"{rate:.{1 + (rate >= 1)}g}",
    "percent": explain.percent,
    "duration": _duration,
}


class Page:
    """`part` gives any one part. Some are the answer to what the reader has typed."""

    def __init__(
        self, current: CurrentConfig, health: Health, filter: Filter, role: Role, history: History
    ) -> None:
        self._current, self._health, self._filter = current, health, filter
        self._role, self._history = role, history

    def whole(self) -> str:
        return _TEMPLATES.get_template("page.html").render(part=self.part, longest=LONGEST_SENTENCE)

    def part(self, name: str, text: str = "") -> str | None:
        model, wanted = self._filter.model, text.strip().casefold()
        match name:
            case "health":
                return self._figures()
            case "try":
                return self._sentence(text)
            case "classes":
                return _classes(model, wanted) if model else ""
            case "stopped":
                return _stopped(model, wanted) if model else ""
            case "plane":
                return _plane(model) if model else ""
            case "changes":
                earlier = self._filter.previous
                changes = (
                    explain.changes(model, earlier, CHANGED_TERMS) if model and earlier else []
                )
                return _macro("changes", changes, earlier)
        return None

    def _figures(self) -> str:
        health, history, model = self._health, self._history, self._filter.model
        now, recent, rates = time.monotonic(), history.recent(), history.rates()
        samples = [sample for family in REGISTRY.collect() for sample in family.samples]
        totals = Counter[str]()
        for sample in samples:
            totals[sample.name.removeprefix("termsieve_")] += sample.value  # type: ignore[assignment]
        blocked = [s for s in samples if s.name == "termsieve_refresh_blocked" and s.value]
        state: str = health.state
        if state == "ready" and not health.moved_since(now - STILL_SECONDS):
            state = "blocked"
        elif state == "ready" and self._filter.rejected_in_a_row >= REJECTED_IN_A_ROW:
            state = "rejecting"
        config, tuning = self._current(), (model and model.origin.tuning) or Tuning()
        comparisons = _comparisons(history.scores, tuning)
        named = [c for c in comparisons if c.classifier == config.tuning.classifier]
        gains = [100 * (c.emitted - c.baseline) for c in named or comparisons]
        return _TEMPLATES.get_template("health.html").render(
            state=state,
            still=now - health.last_beat,
            writing=health.writing,
            role=self._role,
            filter=self._filter,
            config=config,
            model=model,
            metric=totals,
            obstacle=REASONS[blocked[0].labels["reason"]] if blocked else None,
            uptime=now - health.started,
            recent=recent,
            rate=recent.emitted / (recent.time or 1),
            curve=_curve(rates or [0], 0, max(rates, default=0) or 1),
            comparisons=comparisons,
            scored=tuning.documents,
            early=tuning.documents < TELLING_DOCUMENTS,
            named=named,
            gain=round(fmean(gains or [0]), 1),
            worst=min(gains, default=0),
            span=now - history.scores[0].time if history.scores else 0,
        )

    def _sentence(self, text: str) -> str:
        """Goes round the filter, so the sentence reaches no counter, log or window."""
        if len(text) > LONGEST_SENTENCE:
            return _macro("refusal", f"The limit is {LONGEST_SENTENCE:,} characters.")
        snapshot = self._filter.model or self._filter.snapshot
        return _macro("sentence", explain.explain(snapshot, self._current().stoplist, text))


def _comparisons(scores: list[Score], tuning: Tuning) -> list[Comparison]:
    found = []
    for classifier, latest in tuning.accuracy.items():
        past = [s.accuracy[classifier] for s in scores if classifier in s.accuracy]
        shares = np.array([*past, latest])
        # At least five points from bottom to top, so that noise does not look like news.
        low = max(np.floor(100 * shares.min() - 2), 0) / 100
        high = min(np.ceil(100 * shares.max() + 2), 100) / 100
        curves = [_curve(column, low, high) for column in shares.T.tolist()]
        found.append(Comparison(classifier, *latest, curves, low, high))
    return found


def _classes(model: Snapshot, wanted: str) -> str:
    sizes = model.origin.classes
    names = [name for name in sizes if wanted in name.casefold()]
    names.sort(key=lambda name: (name.casefold() != wanted, -sizes[name]))
    opened, rest = names[:CLASSES], names[CLASSES:]
    categories = explain.categories(model, opened, TOP_TERMS // (len(opened) or 1))
    return _macro("classes", categories, rest[:CLASS_NAMES], len(rest), bool(sizes))


def _stopped(model: Snapshot, wanted: str) -> str:
    terms = [term for term in model.stoplist() if wanted in term]
    return _macro("stopped", terms[:STOPPED_TERMS], len(terms), bool(wanted), model.rule.trim)


@lru_cache(maxsize=1)
def _plane(model: Snapshot) -> str:
    kept = int((model.weights > 0).sum())
    return _macro("plane", plane(model), kept, len(model.rows) - kept)


def _curve(values: Sequence[float], low: float, high: float) -> str:
    """SVG points in a box of 100 by 20."""
    heights = [20 - 19 * (value - low) / (high - low) for value in values]
    heights *= 2 if len(heights) == 1 else 1
    return " ".join(f"{100 * i / (len(heights) - 1):.1f},{y:.2f}" for i, y in enumerate(heights))


def _macro(name: str, *values: Any) -> str:
    return str(getattr(_TEMPLATES.get_template("model.html").module, name)(*values))
