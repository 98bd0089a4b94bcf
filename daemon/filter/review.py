"""What is worth a warning when a run on files has ended, though nothing failed."""

from collections.abc import Iterator

from termsieve.connectors.formats.batch import Batch
from termsieve.daemon.config import Config


class Review:
    def __init__(self, config: Config) -> None:
        self.warming = 0
        self.unmatched = 0  # Labels that found no document.
        self.forgotten = 0  # Classes that a saved model lacks.
        self._config = config
        self._span: tuple[float, float] | None = None  # The first time met, and the last.

    def add(self, accepted: Batch) -> None:
        if times := [time for time in accepted.times or () if time is not None]:
            self._span = (self._span or times)[0], times[-1]

    def warnings(self, emitted: int, obstacle: str | None) -> Iterator[str]:
        """`obstacle` is why the learner's last refresh gave no model."""
        if self.warming == emitted > 0:
            yield f"every record passed unfiltered: {obstacle or 'too few to learn from'}"
        elif self.warming > max(emitted // 4, 100):
            yield (
                f"{self.warming:,} records passed unfiltered before the labels of two classes had "
                "come; if the input is sorted by label, shuffle it"
            )
        if self.unmatched:
            yield (
                f"{self.unmatched:,} labels found no document; check fields.id, labels.wait and "
                "window.documents"
            )
        if self.forgotten:
            yield (
                f"the saved model lacks {self.forgotten} of the classes that were read, as they "
                "had left the window; shuffle the input, or widen the window"
            )
        if self._config.fields.time and emitted:
            yield from self._on_times()

    def _on_times(self) -> Iterator[str]:
        age = self._config.window.age
        if not self._span:
            yield f"no record has a time in `{self._config.fields.time}`; check fields.time"
        elif age and self._span[1] < self._span[0] - age:
            yield "the times run backwards, so window.age expired nothing; put the oldest first"
