"""`termsieve run` from file to file, measured and checked."""

import itertools
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec

from benchmarks.measure import TERMSIEVE, Measurement, measure
from termsieve.connectors.files.reader import Reader
from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.formats.fields import Fields


def rows_of(corpus: Path) -> list[dict]:
    with Reader(corpus, Fields(), FileSettings()) as reader:
        batches = [batch.documents() for batch, _ in reader.batches()]
    pairs = (pair for each in batches for pair in zip(each.records(), each.texts, strict=True))
    # The fields that pass through are still undecoded.
    return msgspec.json.decode(msgspec.json.encode([row | {"text": text} for row, text in pairs]))


def write(path: Path, rows: Iterable[dict]) -> Path:
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)
    return path


def repeated(rows: list[dict], count: int) -> Iterable[dict]:
    return itertools.islice(itertools.cycle(rows), count)


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file)


def run(
    name: str, source: Path, *arguments: str | Path, output: Path | None = None, documents: int = 0
) -> Measurement:
    """One run, which must write a record for each document: by default, for each line."""
    documents, target = documents or count_lines(source), output or source.with_suffix(".out")
    target.unlink(missing_ok=True)
    measured = measure(
        name, documents, [TERMSIEVE, "run", "--input", source, "--output", target, *arguments]
    )
    if (written := count_lines(target)) != documents:
        raise RuntimeError(f"{name} wrote {written} records for {documents}")
    return measured


def check_features(name: str, source: Path, output: Path) -> None:
    """Every record is there, in order, and nearly all have features from a learnt model."""
    good = total = 0
    with source.open("rb") as before, output.open("rb") as after:
        for pair in zip(before, after, strict=True):
            given, made = map(msgspec.json.decode, pair)
            if given["label"] != made["label"] or given.get("id") != made.get("id"):
                raise RuntimeError(f"{name} changed or reordered a record")
            good += bool(made["features"]) and made.get("termsieve_model") != "warming"
            total += 1
    if good < 0.95 * total:
        raise RuntimeError(f"{name} gave features for only {good} of {total} records")


def checked(name: str, source: Path, *arguments: str | Path) -> Measurement:
    measured = run(name, source, *arguments)
    check_features(name, source, source.with_suffix(".out"))
    return measured


def median(times: int, once: Callable[[], Measurement]) -> Measurement:
    return sorted((once() for _ in range(times)), key=lambda each: each.cpu_seconds)[times // 2]
