"""`termsieve inspect`: models from files or the model topic, as lines of text."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict
from rich.cells import cell_len

from termsieve import storage
from termsieve.connectors.files.writer import refuse_overlap
from termsieve.daemon.commands import explain
from termsieve.daemon.config import Config
from termsieve.daemon.filter.survey import counted
from termsieve.daemon.process.logs import printable
from termsieve.errors import ConfigError, TermsieveError
from termsieve.models.snapshot.lists import Lists
from termsieve.models.snapshot.snapshot import Origin, Snapshot

_TERMS_A_CLASS = 8
_SURE_PREFIX = 6


class Query(NamedTuple):
    model: str | None
    explain: str | None
    diff: str | None
    save: Path | None
    limit: int
    config: Path | None


def answer(query: Query, config: Config) -> Iterator[str]:
    if not query.model and not config.kafka:
        raise ConfigError("name a saved model, or give a --config with a `kafka` section")
    shelf = _Shelf(config)
    plain = query.explain is None and not query.diff and not query.save
    if plain and not query.model:
        yield from _listing(shelf.published(), query.limit)
        return
    snapshot = shelf.find(query.model or "latest")
    if query.explain is not None:
        yield from _explanation(snapshot, config, query.explain)
    if query.diff:
        yield from _difference(snapshot, shelf.find(query.diff), query.limit)
    if query.save:
        refuse_overlap([*shelf.files, *filter(None, [query.config])], [query.save])
        storage.save(snapshot, query.save)
        yield f"saved {snapshot.version} as {query.save}"
    if plain:
        yield from _summary(snapshot, query.limit)


class _Shelf:
    """Finds models by name. The topic is read only if a name is not a file's."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.files: list[Path] = []

    def published(self, recent: bool = False) -> Iterator[Snapshot]:
        """All, the oldest first; or the last few, the newest first. A version may come twice."""
        from termsieve.daemon.learner.history import snapshots

        snapshot = None
        for snapshot in snapshots(self._config, recent=recent):
            yield snapshot
        if not snapshot:
            raise TermsieveError("the model topic holds no model yet")

    def find(self, name: str) -> Snapshot:
        if not self._config.kafka or not name.isalnum() or Path(name).is_file():
            self.files.append(Path(name))
            return storage.load(name)
        recent = list({each.version: each for each in self.published(recent=True)}.values())
        matches = {"latest": recent[:1], "previous": recent[1:2]}.get(name)
        if matches is None:
            # Reading the whole topic is slow, but an older version may share a short prefix.
            matches = _starting(name, recent) if len(name) >= _SURE_PREFIX else []
            matches = matches or _starting(name, self.published())
        if len(matches) != 1:
            versions = ", ".join(snapshot.version for snapshot in recent)
            fault = "more than one version" if matches else "no file and no version"
            raise TermsieveError(f"{name} names {fault}; the model topic ends with {versions}")
        return matches[0]


def _starting(prefix: str, snapshots: Iterable[Snapshot]) -> list[Snapshot]:
    """Two at most, which shows that a prefix is ambiguous."""
    found: dict[str, Snapshot] = {}
    for snapshot in snapshots:
        if snapshot.version.startswith(prefix):
            found[snapshot.version] = snapshot
            if len(found) > 1:
                break
    return list(found.values())


def _listing(snapshots: Iterable[Snapshot], limit: int) -> Iterator[str]:
    versions: dict[str, list[str]] = {}
    for snapshot in snapshots:
        origin = snapshot.origin
        counts = (f"{n:,}" for n in (origin.documents, len(origin.classes), *_sizes(snapshot)))
        versions.pop(snapshot.version, None)
        versions[snapshot.version] = [snapshot.version, _time(origin.event_time), *counts]
    names = ["latest", "previous", *[""] * limit][:limit]
    rows = [[*row, name] for row, name in zip(reversed(versions.values()), names, strict=False)]
    header = ["version", "stream time", "documents", "classes", "kept", "stopped", ""]
    yield from _table([header, *rows], "<<>>>><")
    if len(versions) > limit:
        yield f"and {len(versions) - limit:,} older; raise --limit to see them"


def _summary(snapshot: Snapshot, limit: int) -> Iterator[str]:
    origin, (kept, stopped) = snapshot.origin, _sizes(snapshot)
    options = [name for name, value in asdict(snapshot.tokenizer).items() if value]
    classes = counted(len(origin.classes), "class", "es")
    stops = explain.commonest(snapshot, np.flatnonzero(snapshot.weights == 0), limit)
    facts = [
        ("version", snapshot.version),
        ("methods", f"stoplist {origin.stoplist}, weights {origin.weights}"),
        ("tokenizer", ", ".join(options)),
        ("vectors", (origin.vectors and f"SHA-256 {origin.vectors}") or ""),
        *_recipe(origin),
        ("window", f"{counted(origin.documents, 'document')}, {classes}"),
        ("stream time", _time(origin.event_time)),
        ("offsets", _list([f"{s} [{a}, {b})" for s, (a, b) in snapshot.bounds.items()], limit)),
        ("terms", f"{kept:,} kept, {stopped:,} stopped; others weigh {snapshot.rule.unknown:.3g}"),
        ("stopped", _list(stops, limit, stopped)),
    ]
    yield from _table([fact for fact in facts if fact[1]], "<<")
    if origin.tuning and origin.tuning.accuracy:
        scores = [
            (name, f"{ours:.1%}", f"{theirs:.1%}", f"{100 * (ours - theirs):+.1f}")
            for name, (ours, theirs) in origin.tuning.accuracy.items()
        ]
        heading = f"accuracy on {counted(origin.tuning.documents, 'document')}"
        yield ""
        yield from _table([(heading, "emitted", "baseline", "gain"), *scores], "<>>>")
    largest = sorted(origin.classes, key=lambda name: -origin.classes[name])[:limit]
    if categories := explain.categories(snapshot, largest, _TERMS_A_CLASS):
        rows = [(c.name, f"{c.documents:,}", ", ".join(c.terms)) for c in categories]
        yield ""
        yield from _table([("class", "documents", "top terms"), *rows], "<><")
    if len(origin.classes) > limit:
        yield f"and {len(origin.classes) - limit:,} more; raise --limit to see them"


def _recipe(origin: Origin) -> list[tuple[str, str]]:
    """Only the default method has a recipe."""
    if not origin.tuning or "fused" not in (origin.stoplist, origin.weights):
        return []
    values = (f"{name} {value:.3g}" for name, value in asdict(origin.tuning.recipe).items())
    return [
        ("recipe", ", ".join(values)),
        ("tuned for", origin.tuning.classifier),
        ("why", origin.tuning.reason),
    ]


def _explanation(snapshot: Snapshot, config: Config, text: str) -> Iterator[str]:
    snapshot = Lists(config.stoplist, snapshot.tokenizer).apply(snapshot)
    rows = [
        (v.term, "kept", f"{v.weight:.3g}", f"{v.value:g}", f"{v.documents:,}", v.why)
        if v.kept
        else (v.term, "trimmed" if v.weight else "stopped", "", "", f"{v.documents:,}", v.why)
        for v in explain.explain(snapshot, config.stoplist, text)
    ]
    yield f"model {snapshot.version}"
    if rows:
        yield from _table([("term", "", "weight", "emitted", "documents", "why"), *rows], "<<>>><")
    else:
        yield "the tokenizer finds no term in that text"


def _difference(new: Snapshot, old: Snapshot, limit: int) -> Iterator[str]:
    old_rows = old.find(new.terms.tolist())
    added, gone = np.flatnonzero(old_rows < 0), np.flatnonzero(new.find(old.terms.tolist()) < 0)
    before, after = abs(old.table.weights[old_rows + 1]), new.weights
    both = np.flatnonzero((old_rows >= 0) & (before > 0) & (after > 0) & (before != after))
    # The moves that most documents will feel.
    effect = abs(after[both] - before[both]) * new.rows["documents"][both]
    moved = both[np.argsort(-effect, kind="stable")[:limit]]
    moves = zip(new.terms.take(moved).tolist(), before[moved], after[moved], strict=True)
    joined = [name for name in new.origin.classes if name not in old.origin.classes]
    left = [name for name in old.origin.classes if name not in new.origin.classes]
    groups = [
        *explain.changes(new, old, limit),
        ("reweighted", len(both), [f"{term} {was:.3g} → {now:.3g}" for term, was, now in moves]),
        ("new terms", len(added), explain.commonest(new, added, limit)),
        ("gone terms", len(gone), explain.commonest(old, gone, limit)),
        ("new classes", len(joined), joined),
        ("gone classes", len(left), left),
    ]
    yield f"from {old.version} to {new.version}"
    yield from _table([(kind, f"{n:,}", _list(some, limit, n)) for kind, n, some in groups], "<><")


def _sizes(snapshot: Snapshot) -> tuple[int, int]:
    kept = int(np.count_nonzero(snapshot.weights))
    return kept, len(snapshot.weights) - kept


def _time(seconds: float | None) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S}Z" if seconds else ""


def _list(items: Sequence[str], limit: int, total: int = 0) -> str:
    return ", ".join(items[:limit]) + (", …" if max(total, len(items)) > limit else "")


def _table(rows: Sequence[Sequence[str]], alignments: str) -> Iterator[str]:
    """One line a row, however long, so that `grep` finds a whole one."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = []
        for cell, width, alignment in zip(row, widths, alignments, strict=True):
            gap = " " * (width - cell_len(cell))
            cells.append(gap + cell if alignment == ">" else cell + gap)
        yield "  ".join(cells).rstrip()
