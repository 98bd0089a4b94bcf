"""What the status page shows. The templates escape every value."""

import math
import time
from functools import lru_cache
from statistics import fmean

from jinja2 import Environment, PackageLoader, StrictUndefined
from prometheus_client import REGISTRY

from termsieve.daemon.commands import explain
from termsieve.daemon.config import CurrentConfig
from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.http.status.plane import plane
from termsieve.daemon.http.status.throughput import Throughput, reading
from termsieve.daemon.process import metrics
from termsieve.daemon.process.health import Health
from termsieve.daemon.process.settings import Role
from termsieve.models.learner import REASONS
from termsieve.models.snapshot.snapshot import Snapshot

CLASSES, CHANGED_TERMS = 10, 24
TOP_TERMS = 72  # Shared among the classes, so that their card is as tall as the plane's.
LONGEST_TRIAL = 2000  # Characters.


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
    "percent": explain.percent,
    "duration": _duration,
}


class Page:
    def __init__(
        self,
        current: CurrentConfig,
        health: Health,
        filter: Filter,
        role: Role,
        throughput: Throughput,
    ) -> None:
        self._current, self._health, self._filter = current, health, filter
        self._role, self._throughput = role, throughput

    def whole(self) -> str:
        return _render("page", health=self.health(), model=self.model(), longest=LONGEST_TRIAL)

    def health(self) -> str:
        rates, blocked = self._throughput.rates(), metrics.REFRESH_BLOCKED.collect()[0].samples
        terms, age = reading(metrics.TERMS_IN) or math.inf, reading(metrics.MODEL_AGE)
        return _render(
            "health",
            state=self._health.state,
            role=self._role,
            pinned=self._filter.pinned,
            config=self._current(),
            window=bool(blocked),
            obstacle=next((REASONS[s.labels["reason"]] for s in blocked if s.value), None),
            held_classes=reading(metrics.WINDOW_CLASSES),
            model=self._filter.model,
            age=0 if math.isnan(age) else age,
            uptime=time.monotonic() - self._health.started,
            rate=fmean(rates[-5:] or [0]),
            curve=_curve(rates),
            emitted=reading(metrics.RECORDS_OUT),
            rejected=reading(metrics.RECORDS_REJECTED),
            removed=reading(metrics.TERMS_REMOVED) / terms,
            unknown=reading(metrics.TERMS_UNKNOWN) / terms,
            held=reading(metrics.WINDOW_DOCUMENTS),
            lag=REGISTRY.get_sample_value("termsieve_lag_records"),
            reload_refused=not reading(metrics.RELOAD_OK),
            restart_needed=reading(metrics.RESTART_NEEDED),
        )

    def model(self) -> str:
        model = self._filter.model
        return _model(model, self._filter.previous) if model else ""

    def trial(self, text: str) -> str:
        """Goes round the filter, so the sentence reaches no counter, log or window."""
        if len(text) > LONGEST_TRIAL:
            return _render("trial", refusal=f"The limit is {LONGEST_TRIAL:,} characters.")
        verdicts = explain.explain(
            self._filter.model or self._filter.snapshot, self._current().stoplist, text
        )
        return _render("trial", refusal=None, verdicts=verdicts)


@lru_cache(maxsize=1)
def _model(snapshot: Snapshot, earlier: Snapshot | None) -> str:
    shown = min(len(snapshot.origin.classes), CLASSES) or 1
    return _render(
        "model",
        model=snapshot,
        kept=int((snapshot.weights > 0).sum()),
        categories=sorted(explain.categories(snapshot, shown, TOP_TERMS // shown)),
        plane=plane(snapshot),
        earlier=earlier,
        changes=explain.changes(snapshot, earlier, CHANGED_TERMS) if earlier else [],
    )


def _curve(rates: list[float]) -> str:
    """SVG points in a box of 100 by 20."""
    rates = rates if len(rates) > 1 else 2 * (rates or [0])
    top, last = max(rates) or 1, len(rates) - 1
    return " ".join(f"{100 * i / last:.1f},{20 - 19 * r / top:.1f}" for i, r in enumerate(rates))


def _render(name: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{name}.html").render(values)
