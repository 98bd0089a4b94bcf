"""Which labels name the same class."""

import numbers
import re
from collections.abc import Sequence
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from itertools import chain
from types import NoneType

from termsieve.models.text.characters import fold

Classes = tuple[str, ...]  # Those of one document, in order. Empty if it is unlabelled.

MAX_LABEL_LENGTH = 1000
MAX_TAGS, MAX_TAGS_LENGTH = 100, 4000
_WHOLE = re.compile(r"[+-]?(0|[1-9][0-9]*)(\.0)?")


def class_of(label: object) -> str | None:
    """`1`, `1.0` and `"1"` are one class, as are `Spam` and `spam `; `"3.1"` and `"3.10"` are two.

    None where the label names no class: missing, empty, NaN, overlong, or not a single value.
    """
    if isinstance(label, str):
        return _class_of_text(label) if len(label) <= MAX_LABEL_LENGTH else None
    if isinstance(label, float | Decimal):
        number = f"{Decimal(str(label)):zf}"
        number = number.rstrip("0").rstrip(".") if "." in number else number
        return class_of(number) if label == label else None
    if isinstance(label, numbers.Number):
        return class_of(str(label)) if label == label else None
    if isinstance(label, Enum):
        return class_of(label.name)
    if isinstance(label, bytes):
        return class_of(label.decode(errors="backslashreplace"))
    # numpy's booleans are not numbers.
    return class_of(label.item()) if getattr(label, "shape", None) == () else None  # type: ignore[attr-defined]


def classes_of(label: object) -> Classes:
    """The class of a single value, or those of a list's values. An overlong list has none."""
    if getattr(label, "ndim", 0) == 1:
        label = list(label)  # type: ignore[call-overload]
    if not isinstance(label, list | tuple | set | frozenset):
        return (name,) if (name := class_of(label)) else ()
    names = sorted(filter(None, set(map(class_of, label)))) if len(label) <= MAX_TAGS else []
    return tuple(names) if sum(map(len, names)) <= MAX_TAGS_LENGTH else ()


def classes_of_each(labels: Sequence[object]) -> list[Classes]:
    # Only among these types do equal values always name one class: True == 1.
    if list in (kinds := set(map(type, labels))):
        tags = chain.from_iterable(label for label in labels if type(label) is list)
        kinds = kinds - {list} | set(map(type, tags))
        labels = [tuple(label) if type(label) is list else label for label in labels]
    if not kinds <= {str, int, NoneType}:
        return list(map(classes_of, labels))
    distinct = {label: classes_of(label) for label in set(labels)}
    return list(map(distinct.__getitem__, labels))


@lru_cache(maxsize=8192)
def _class_of_text(label: str) -> str | None:
    name = " ".join(fold(label.encode(errors="replace").decode()).split())
    return str(int(name.removesuffix(".0"))) if _WHOLE.fullmatch(name) else name or None
