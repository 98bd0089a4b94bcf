"""Where a corpus comes from: a file or Kafka topics, read as the daemon reads them."""

import heapq
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from termsieve.connectors.files.reader import Reader
from termsieve.connectors.formats import json_values
from termsieve.connectors.formats.batch import Batch
from termsieve.connectors.kafka.connect import client_for
from termsieve.connectors.kafka.ranges import newest_records
from termsieve.connectors.kafka.records import Run
from termsieve.connectors.kafka.topics import require
from termsieve.connectors.kafka.values import Decoded, Values, compacted_topics
from termsieve.daemon.config import Config
from termsieve.daemon.filter.survey import Survey
from termsieve.daemon.process.progress_bar import progress
from termsieve.models.window.labels import Classes, class_of, classes_of
from termsieve.paths import find


class Entry(NamedTuple):
    """A document, or with no text a label for the one with its id. With neither, a tombstone."""

    id: str | None
    text: str | None = None
    classes: Classes = ()
    time: float | None = None
    group: str | None = None


class Source:
    """Without a path, it reads the input and learn-only topics of the configuration."""

    def __init__(self, path: Path | None, config: Config, group: str | None, records: int) -> None:
        self._path, self._config, self._group, self._records = path, config, group, records
        self._survey, self._first_rejection = Survey(config), ""
        self.name = ""
        self.notes: list[str] = []

    def __iter__(self) -> Iterator[Entry]:
        yield from self._file(self._path) if self._path else self._topics()
        survey = self._survey
        survey.require_usable(1, "first" if self._path else "newest", self.name)
        if survey.rejected:
            self.notes.append(
                f"Left out {survey.rejected:,} of {survey.size:,} records, which the daemon would "
                f"reject. The first is {self._first_rejection}."
            )

    def _file(self, path: Path) -> Iterator[Entry]:
        with (
            Reader(path, self._config.fields, self._config.files) as reader,
            progress(f"Reading {reader.name}", reader.size) as advance,
        ):
            self.name = reader.name
            for batch, letters in reader.batches():
                accepted = batch.accepted()
                self._survey.add(accepted, batch.rejections.values(), reader.findings)
                self._survey.require_usable()
                self._first_rejection = self._first_rejection or str(next(iter(letters), ""))
                yield from filter(None, self._entries(accepted))
                advance(reader.consumed)
            self.notes += (f"Warning: {finding}." for finding in reader.findings())

    def _topics(self) -> Iterator[Entry]:
        """In order of time. It joins no group and commits nothing, so a pipeline is undisturbed."""
        settings = self._config.kafka
        assert settings
        self.name, client, runs = ", ".join(settings.input), client_for(settings), list[Run]()
        with closing(client.admin()) as admin:
            for key, topic in settings.topics:
                if key in ("input", "learn_only"):
                    runs += newest_records(client, admin, require(admin, key, topic), self._records)
            values = Values(settings, self._config.fields, None, compacted_topics(admin, settings))
        runs.sort(key=lambda run: (run.partition, run.offsets[0]))
        partitions = [
            [pair for run in own for pair in self._stamped(run, values.decode(run), values)]
            for _, own in groupby(runs, lambda run: run.partition)
        ]
        yield from (entry for _, entry in heapq.merge(*partitions, key=lambda pair: pair[0]))
        self.notes.append(
            f"Read up to the newest {self._records:,} records of each topic, evenly from its "
            "partitions; --documents changes that."
        )
        self.notes += (f"Warning: {finding}." for finding in values.findings())

    def _stamped(self, run: Run, decoded: Decoded, values: Values) -> Iterator[tuple[int, Entry]]:
        self._survey.add(decoded.batch, decoded.rejections.values(), values.findings)
        if decoded.rejections and not self._first_rejection:
            row, rejection = min(decoded.rejections.items())
            self._first_rejection = f"{run.partition}:{run.offsets[row]}: {rejection.detail}"
        entries = dict(zip(decoded.rows, self._entries(decoded.batch), strict=True))
        entries |= {row: Entry(str(key)) for row, key in decoded.erased.items()}
        for row, stamp in enumerate(run.timestamps):
            if entry := entries.get(row):
                by_stamp = stamp > 0 and not self._config.fields.time
                yield stamp, entry._replace(time=stamp / 1000) if by_stamp else entry

    def _entries(self, batch: Batch) -> Iterator[Entry | None]:
        """One for each row. A row with neither a text nor a class says nothing."""
        nothing: list[None] = [None] * len(batch)
        groups: list[str | None] = [*nothing]
        if self._group:
            found = [find(each, self._group, False, json_values.opened) for each in batch.records()]
            groups = list(map(class_of, json_values.values_of(found)))
        columns = batch.texts, batch.labels, batch.ids or nothing, batch.times or nothing, groups
        for row, (text, label, key, time, group) in enumerate(zip(*columns, strict=True)):
            identity, classes = None if key is None else str(key), classes_of(label)
            if row not in batch.label_only:
                yield Entry(identity, text, classes, time, group)
            else:
                yield Entry(identity, None, classes) if classes else None
