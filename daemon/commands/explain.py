"""A snapshot in words, for `termsieve inspect` and the status page alike."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.settings import StoplistSettings
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.lists import Lists
from termsieve.models.snapshot.snapshot import WARMING, Snapshot
from termsieve.models.text.tokenizer import tokenize
from termsieve.models.window.evidence import CATEGORY_SIZE


class TermOutcome(NamedTuple):
    term: str
    kept: bool
    weight: float
    value: float  # What is emitted for the term in this text.
    documents: int
    why: str


class Category(NamedTuple):
    name: str
    documents: int
    terms: list[str]


class Change(NamedTuple):
    kind: Literal["stopped", "restored"]
    total: int
    terms: list[str]  # The commonest first.


def explain(snapshot: Snapshot, lists: StoplistSettings, text: str) -> list[TermOutcome]:
    """What a filter does with each distinct term of the text. The lists are applied already."""
    (values,) = kernel.features(snapshot.table, [text])
    (terms,) = tokenize([text], snapshot.tokenizer).lists()
    terms = list(dict.fromkeys(terms))
    listed = Lists(lists, snapshot.tokenizer).decided(text, snapshot.tokenizer)
    outcomes = []
    for term, row in zip(terms, snapshot.find(terms).tolist(), strict=True):
        kept = term in values
        unknown = 0.0 if " " in term else snapshot.rule.unknown
        weight = float(snapshot.weights[row]) if row >= 0 else unknown
        if term in listed:
            why = f"listed in {_list_name(kept, lists)}"
        else:
            why = _why_known(snapshot, row) if row >= 0 else _why_unknown(snapshot, term)
        if term in listed and not kept:
            weight = 0.0  # It may be stopped only in this sequence.
        if weight and not kept:
            why = f"too weak beside this text's other terms; {why}"
        documents = int(snapshot.rows["documents"][row]) if row >= 0 else 0
        outcomes.append(TermOutcome(term, kept, weight, values.get(term, 0), documents, why))
    return outcomes


def _list_name(kept: bool, lists: StoplistSettings) -> str:
    if kept:
        return "stoplist.always_keep"
    return "stoplist.always_stop or stoplist.file" if lists.file else "stoplist.always_stop"


def _why_unknown(snapshot: Snapshot, term: str) -> str:
    if snapshot.version == WARMING:
        return "there is no model yet"
    if " " in term:
        return "a pair of words passes only if the model keeps it"
    fate = "take the weight of rare ones" if snapshot.rule.unknown else "are stopped"
    return f"absent from the window, or too rare to list; unknown terms {fate}"


def _why_known(snapshot: Snapshot, number: int) -> str:
    row, origin = snapshot.rows[number], snapshot.origin
    if not row["documents"]:
        return "listed in the configuration that this model was learnt with"
    if row["category"] >= 0:
        own, every = row["x"] / CATEGORY_SIZE, row["documents"] / origin.documents
        name = list(origin.classes)[row["category"]]
        evidence = f"in {percent(own)} of “{name}” documents and {percent(every)} of all"
    else:
        evidence = "in no labelled document"
    if origin.stoplist in ("none", "fixed"):
        return evidence + ("" if row["weight"] else "; stopped by a list or a weight of 0")
    score = f"{origin.stoplist} score {row['score']:.3g}"
    if row["weight"]:
        return f"{evidence}; {score}"
    if origin.cut is None or row["score"] <= np.float32(origin.cut):
        needed = "" if origin.cut is None else f", and kept terms start at {origin.cut:.3g}"
        return f"{evidence}; {score}{needed}"
    # Scores were not the only test, and a snapshot does not record which other one it failed.
    return f"{evidence}; {score}, but too weak for its frequency, weighted 0, or on a list"


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0995 else f"{100 * share:.2g}%"


def categories(snapshot: Snapshot, names: Sequence[str], terms: int) -> list[Category]:
    """These classes, each with the kept terms that carry most of its evidence."""
    rows, sizes = snapshot.rows, snapshot.origin.classes
    numbers = {name: number for number, name in enumerate(sizes)}
    # By weight alone, the list would be of words that were seen twice.
    merit = rows["weight"] * np.sqrt(np.maximum(rows["x"] - rows["y"], 0))
    found = []
    for name in names:
        own = np.flatnonzero((rows["category"] == numbers[name]) & (merit > 0))
        found.append(Category(name, sizes[name], _best(snapshot, own, merit, terms)))
    return found


def changes(snapshot: Snapshot, earlier: Snapshot, terms: int | None) -> list[Change]:
    stopped, restored = snapshot.churn(earlier)
    return [
        Change("stopped", len(stopped), commonest(snapshot, stopped, terms)),
        Change("restored", len(restored), commonest(snapshot, restored, terms)),
    ]


def commonest(snapshot: Snapshot, rows: Array, terms: int | None) -> list[str]:
    return _best(snapshot, rows, snapshot.rows["documents"], terms)


def _best(snapshot: Snapshot, rows: Array, merit: Array, most: int | None) -> list[str]:
    order = np.argsort(-merit[rows].astype(float), kind="stable")[:most]
    return snapshot.terms.take(rows[order]).tolist()
