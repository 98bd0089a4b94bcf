"""How the field settings fare on a few real records."""

from collections import Counter
from collections.abc import Iterable, Iterator

from termsieve.connectors.formats.rejection import Rejection
from termsieve.daemon.config import Config
from termsieve.errors import ConfigError
from termsieve.models.window.labels import class_of

SAMPLE = 200  # Records of each input.


class Trial:
    def __init__(self) -> None:
        self._classes = Counter[str | None]()
        self._refusals = Counter[Rejection]()

    @property
    def size(self) -> int:
        return self._classes.total() + self._refusals.total()

    def add(self, labels: Iterable[object], rejections: Iterable[Rejection]) -> None:
        """The label of each accepted record, and the rejection of each other one."""
        self._classes.update(map(class_of, labels))
        self._refusals.update(rejections)

    def findings(self, config: Config, which: str, source: str) -> Iterator[str]:
        """`which` records of the source these were: "first" or "newest"."""
        usable, tried = self._classes.total(), f"{which} {counted(self.size, 'record')}"
        if not self.size:
            yield "  no records to try the field settings on"
            return
        if not usable:
            (likely, _), *_ = self._refusals.most_common(1)
            setting = "kafka.value" if config.kafka else "files.format"
            hint = f"; check {setting}" if likely.reason == "unreadable" else ""
            raise ConfigError(f"none of the {tried} of {source} is usable: {likely.detail}{hint}")
        labelled, classes = usable - self._classes[None], len(self._classes.keys() - {None})
        yield f"  {tried}: {usable} usable, {labelled} labelled, {counted(classes, 'class', 'es')}"
        for rejection, count in self._refusals.most_common(3):
            yield f"  warning: {count} would be rejected: {rejection.detail}"
        setting = "kafka.label" if config.kafka and config.kafka.label else "fields.label"
        if config.needs_labels and not labelled:
            yield f"  warning: none has a label; check {setting}"
        elif config.needs_labels and classes == labelled >= 20:
            yield f"  warning: no two have the same label; check {setting}"


def counted(number: int, noun: str, plural: str = "s") -> str:
    return f"{number:,} {noun}{'' if number == 1 else plural}"
