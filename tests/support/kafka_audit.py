"""Check a pipeline's output against its input, from the topics alone."""

import json
import zlib
from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Audit:
    records: int = 0
    emitted: int = 0  # Distinct inputs found in the output.
    filtered: int = 0  # Of those, how many first came out under a learnt model.
    dead_letters: int = 0
    duplicates: int = 0
    lost: list[str] = field(default_factory=list)
    misordered: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)  # Altered, in the wrong topic, or invented.

    def sound(self, exactly_once=False):
        broken = self.lost or self.misordered or self.wrong or (exactly_once and self.duplicates)
        return self.records > 0 and not broken

    @property
    def filtered_share(self):
        return self.filtered / max(self.emitted, 1)

    def __repr__(self):
        faults = {"lost": self.lost, "out of order": self.misordered, "wrong": self.wrong}
        return (
            f"{self.records:,} in, {self.emitted:,} out ({self.filtered_share:.1%} filtered),"
            f" {self.dead_letters:,} dead letters, {self.duplicates:,} duplicates, "
        ) + ", ".join(
            f"{len(found):,} {name}" + (f" (first {found[0]})" if found else "")
            for name, found in faults.items()
        )


def audit(pipeline):
    topics = (pipeline.input, pipeline.output, pipeline.dead_letters)
    return compare(*map(pipeline.topics.scan, topics))


def compare(inputs, outputs, dead_letters):
    """An object with a text must come out with its key, id and label; all else is a dead letter."""
    expected = {}
    for record in inputs:
        document = _parse(record.value)
        good = isinstance(document.get("text"), str)
        expected[record.position] = _identity(record, document) if good else _raw(record)

    result = Audit(records=len(expected))
    seen = Counter()
    newest = {}
    for record in outputs:
        document = _parse(record.value)
        if expected.get(record.source) != _identity(record, document) or "features" not in document:
            result.wrong.append(record.position)
            continue
        seen[record.source] += 1
        if seen[record.source] > 1:
            continue  # A replay may repeat old records, but no record may overtake an unseen one.
        result.emitted += 1
        result.filtered += document["termsieve_model"] != "warming"
        partition, _, offset = record.source.rpartition(":")
        if record.key is not None and int(offset) < newest.get((partition, record.key), -1):
            result.misordered.append(record.source)
        newest[partition, record.key] = int(offset)

    for record in dead_letters:
        if expected.get(record.source) != _raw(record):
            result.wrong.append(record.position)
            continue
        seen[record.source] += 1
        result.dead_letters += seen[record.source] == 1

    result.lost = [position for position in expected if position not in seen]
    result.duplicates = seen.total() - len(seen)
    return result


def _parse(value):
    try:
        document = json.loads(value)
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


def _identity(record, document):
    return record.key, document.get("id"), document.get("label")


def _raw(record):
    return record.key, zlib.crc32(record.value)
