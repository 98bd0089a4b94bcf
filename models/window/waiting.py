"""Documents and labels as the join holds them, and the queue of labels that came first."""

from collections import OrderedDict

import msgspec

from termsieve.models.window.labels import Classes

MAX_LABEL_BYTES = 32 * 2**20  # Of the waiting labels together.
Place = tuple[int, int]  # As the window's entries hold it.


class Label(msgspec.Struct, gc=False):
    value: object  # As it was typed.
    classes: Classes
    time: float
    place: Place


class Document(msgspec.Struct, gc=False):
    key: str  # Empty if it has no id.
    arrival: int
    fingerprint: int
    time: float
    place: Place
    turn: int = 0
    classes: Classes = ()
    label_place: Place = (-1, -1)
    terms: bytes | None = None  # Only while it is outside the window, which otherwise has them.


class WaitingLabels:
    def __init__(self, room: int) -> None:
        self.by_key: OrderedDict[str, Label] = OrderedDict()  # The oldest first.
        self._room, self._bytes = room, 0

    def add(self, key: str, label: Label) -> None:
        self.pop(key)
        self.by_key[key] = label
        self._bytes += _size(label)

    def pop(self, key: str) -> Label | None:
        if label := self.by_key.pop(key, None):
            self._bytes -= _size(label)
        return label

    def trim(self) -> int:
        """Drop the oldest that there is no room for, and count them."""
        before = len(self.by_key)
        while len(self.by_key) > self._room or self._bytes > MAX_LABEL_BYTES:
            self.pop(next(iter(self.by_key)))
        return before - len(self.by_key)

    def expire(self, oldest: float) -> int:
        """Drop those from before this time, and count them."""
        keys = [key for key, label in self.by_key.items() if label.time < oldest]
        for key in keys:
            self.pop(key)
        return len(keys)


def _size(label: Label) -> int:
    """Roughly, for the label as it was typed and as its classes."""
    return 2 * len(str(label.value)) + 100 * len(label.classes)
