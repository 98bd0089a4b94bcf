"""Texts and labels, from the shapes in which river and scikit-learn pass them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

Document = str | Mapping[Any, Any] | None
Names = str | Sequence[str]  # The keys or columns that hold the text.


def text_of(document: Document, on: Names) -> str:
    if isinstance(document, str):
        return document
    if not isinstance(document, Mapping):
        return _as_text(document)
    if type(on) is str and type(text := document.get(on)) is str:
        return text
    found = [value for name in _names(on) for value in _found(document, name)]
    if not found:
        raise _absent(_names(on)[0])
    return "\n".join(map(_as_text, found))


def texts_of(documents: Any, on: Names) -> list[str]:
    """From a collection of texts or records, or a data frame of any library."""
    if isinstance(documents, str | bytes | Mapping):
        raise ValueError("expected a collection of documents, and got a single one")
    if is_frame(documents):
        names = list(documents.columns)
        chosen = names if len(names) == 1 and on == "text" else _names(on)
        for name in chosen:
            if name not in names:
                raise _absent(name)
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


def _names(on: Names) -> Sequence[str]:
    return (on,) if isinstance(on, str) else on


def _found(record: object, path: str) -> list[object]:
    """What a record holds at a key or a dotted path: nothing, a value, or a list's items."""
    if not isinstance(record, Mapping):
        return []
    if path in record:
        value = record[path]
        return (value or [""]) if isinstance(value, list) else [value]
    head, dot, rest = str(path).partition(".")
    return _found(record.get(head), rest) if dot else []


def _absent(name: str) -> ValueError:
    return ValueError(f"the input has no {name!r}; set `on` to the name of its text")


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    # pandas reads an empty cell as NaN or NA, where the daemon reads an empty text.
    if value is None or str(value) in ("nan", "<NA>"):
        return ""
    raise TypeError(f"a text must be a string, not {type(value).__name__}")
