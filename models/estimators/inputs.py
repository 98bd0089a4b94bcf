"""Texts and labels, from the shapes in which river and scikit-learn pass them."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

Document = str | Mapping[Any, Any] | None
Names = str | Sequence[str]  # The keys or columns that hold the text.


def text_of(document: Document, on: Names) -> str:
    if isinstance(document, str):
        return document
    if not isinstance(document, Mapping):
        return _as_text(document)
    return "\n".join([_as_text(document[name]) for name in _present(on, document)])


def texts_of(documents: Any, on: Names) -> list[str]:
    """From a collection of texts or records, or a data frame of any library."""
    if isinstance(documents, str | bytes | Mapping):
        raise ValueError("expected a collection of documents, and got a single one")
    if is_frame(documents):
        names = list(documents.columns)
        chosen = names if len(names) == 1 else _present(on, names)
        rows = zip(*(documents[name].to_list() for name in chosen), strict=True)
        return ["\n".join(map(_as_text, row)) for row in rows]
    return [each if type(each) is str else text_of(each, on) for each in _listed(documents)]


def is_frame(documents: object) -> bool:
    return hasattr(type(documents), "columns")


def labels_for(texts: Sequence[str], labels: Iterable[Any] | None) -> list[object]:
    listed = [None] * len(texts) if labels is None else _listed(labels)
    if len(listed) != len(texts):
        raise ValueError(f"there are {len(texts)} documents and {len(listed)} labels")
    return listed


def _listed(values: Any) -> list[Any]:
    """The items of any iterable, and of a table with one column."""
    if getattr(values, "shape", ())[1:] == (1,):
        values = np.asarray(values, object).ravel()
    return list(values.tolist() if hasattr(values, "tolist") else values)


def _present(on: Names, available: Container[Any]) -> Sequence[str]:
    names = (on,) if isinstance(on, str) else on
    for name in names:
        if name not in available:
            raise ValueError(f"the input has no {name!r}; set `on` to the name of its text")
    return names


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    # pandas reads an empty cell as NaN or NA, where the daemon reads an empty text.
    if value is None or str(value) in ("nan", "<NA>"):
        return ""
    raise TypeError(f"a text must be a string, not {type(value).__name__}")
