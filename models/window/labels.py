"""Which labels name the same class."""

import numbers
import re
from decimal import Decimal
from enum import Enum
from functools import lru_cache

from termsieve.models.text.characters import fold

MAX_LABEL_LENGTH = 1000
_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]*)(\.[0-9]*)?(e[+-]?[0-9]{1,2})?")


def class_of(label: object) -> str | None:
    """`1`, `1.0` and `"1"` are one class, as are `Spam` and `spam `.

    None where the label names no class: missing, empty, NaN, overlong, or not a single value.
    """
    if isinstance(label, str):
        return _class_of_text(label) if len(label) <= MAX_LABEL_LENGTH else None
    if isinstance(label, numbers.Number):
        return class_of(str(label)) if label == label else None
    if isinstance(label, Enum):
        return class_of(label.name)
    if isinstance(label, bytes):
        return class_of(label.decode(errors="backslashreplace"))
    # numpy's booleans are not numbers.
    return class_of(label.item()) if getattr(label, "shape", None) == () else None  # type: ignore[attr-defined]


@lru_cache(maxsize=8192)
def _class_of_text(label: str) -> str | None:
    name = " ".join(fold(label.encode(errors="replace").decode()).split())
    if _NUMBER.fullmatch(name):
        number = f"{Decimal(name):zf}"
        name = number.rstrip("0").rstrip(".") if "." in number else number
    return name or None
