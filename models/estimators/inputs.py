"""Texts and labels, from the shapes in which river and scikit-learn pass them."""

from collections.abc import Mapping, Sequence
from itertools import compress, count
from typing import Any

import numpy as np
from scipy.sparse import issparse

from termsieve.paths import MISSING, find, key_of

Document = str | Mapping[Any, Any] | None
Names = str | Sequence[str] | None  # The keys or columns that hold the text.
TEXT = "text"  # The name where `on` is None.


def text_of(document: Document, on: Names) -> str:
    if isinstance(document, str):
        return document
    if not isinstance(document, Mapping):
        return _as_text(document)
    names = _names(on)
    if len(names) == 1 and type(text := document.get(names[0])) is str:
        return text
    found = [value for name in names if (value := find(document, name)) is not MISSING]
    if not found:
        raise _absent(names[0])
    return _as_text(found)


def texts_of(documents: Any, on: Names) -> list[str]:
    """From a collection of texts or records, or a column or table of pandas, polars or Arrow."""
    if isinstance(documents, str | bytes | Mapping):
        raise ValueError("expected a collection of documents, and got a single one")
    if (columns := _columns(documents)) is None:
        return [each if type(each) is str else text_of(each, on) for each in _listed(documents)]
    chosen = columns if len(columns) == 1 and on in (None, TEXT) else _names(on)
    keys = [key_of(columns, name) for name in chosen]
    if None in keys:
        raise _absent(chosen[keys.index(None)])
    return list(map(_as_text, zip(*(_listed(documents[key]) for key in keys), strict=True)))


def refuse_unread_text(documents: Any, labels: list[object]) -> None:
    """A table with more text than its `text` column is ambiguous, unless that is the labels."""
    columns = _columns(documents) or []
    read = columns[0] if len(columns) == 1 else key_of(columns, TEXT)
    for name in columns:
        values = [] if name == read else _listed(documents[name])
        if str in set(map(type, values)) and list(map(str, values)) != list(map(str, labels)):
            raise ValueError(
                f"the input has text in {name!r} as well; set `on` to the columns to read, "
                f"as in on={[name, read]!r} or on={read!r}"
            )


def label_of(label: Any) -> Any:
    """Several labels as a tuple, so that the caller may go on to change its own collection."""
    if label is None or type(label) is str:
        return label
    if isinstance(label, Mapping):  # As river's multi-label data sets give them.
        return tuple(compress(label, label.values()))
    several = isinstance(label, list | set | frozenset) or getattr(label, "ndim", 0) == 1
    return tuple(_listed(label)) if several else label


def labels_for(texts: Sequence[str], labels: Any) -> list[object]:
    """One for each text. Rows of 0 and 1 are read as scikit-learn reads them: a column a tag."""
    if labels is None:
        return [None] * len(texts)
    names = _columns(labels)
    listed = list(map(label_of, _listed(labels.toarray() if issparse(labels) else labels)))
    if len(listed) != len(texts):
        raise ValueError(f"there are {len(texts)} documents and {len(listed)} labels")
    return [tuple(compress(names or count(), row)) for row in listed] if _flags(listed) else listed


def _flags(rows: list[Any]) -> bool:
    if set(map(type, rows)) != {tuple} or len(rows[0]) < 2:
        return False
    return all(len(row) == len(rows[0]) and all(cell in (0, 1) for cell in row) for row in rows)


def _columns(table: Any) -> list[Any] | None:
    """The names of a table's columns, or None for anything else."""
    for attribute in "column_names", "columns":
        if hasattr(type(table), attribute):
            return list(getattr(table, attribute))
    return None


def _listed(values: Any) -> list[Any]:
    """The items of any iterable, or the rows of a table, as Python's own objects."""
    if len(getattr(values, "shape", ())) == 2:
        values = np.asarray(values, object)
        values = values.ravel() if values.shape[1] == 1 else values
    for method in "to_pylist", "to_list", "tolist":
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def _names(on: Names) -> Sequence[str]:
    return (TEXT,) if on is None else (on,) if isinstance(on, str) else on


def _absent(name: str) -> ValueError:
    return ValueError(f"the input has no {name!r}; set `on` to the name of its text")


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | np.ndarray):
        return "\n".join(map(_as_text, value))
    # pandas reads an empty cell as NaN or NA, where the daemon reads an empty text.
    if value is None or str(value) in ("nan", "<NA>"):
        return ""
    raise TypeError(f"a text must be a string, not {type(value).__name__}")
