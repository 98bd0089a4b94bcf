"""Finding a dotted path in a record. The daemon and the estimators match names alike."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

MISSING: Any = object()


def key_of(names: Collection[Any], name: str) -> Any:
    """The name itself, or the only one that differs just in letter case or spaces, or None."""
    if name in names:
        return name
    folded = str(name).casefold()
    alike = [key for key in names if isinstance(key, str) and key.strip().casefold() == folded]
    return alike[0] if len(alike) == 1 else None


def find(
    record: Any, path: str, remove: bool = False, opened: Callable[[Any], Any] = lambda value: value
) -> Any:
    """The value at a key with the dots in it, or else in nested records, or `MISSING`.

    `opened` turns a value on the way into a record, for callers that parse only what they need.
    """
    if not isinstance(record, Mapping):
        return MISSING
    if (key := key_of(record, path)) is not None:
        return record.pop(key) if remove else record[key]  # type: ignore[attr-defined]
    head, dot, rest = str(path).partition(".")
    if not dot or (key := key_of(record, head)) is None:
        return MISSING
    inner = opened(record[key])
    value = find(inner, rest, remove, opened)
    if remove and value is not MISSING:
        record[key] = inner  # type: ignore[index]
    return value
