"""`termsieve run` from file to file, measured and checked."""

import itertools
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec

from benchmarks.measure import TERMSIEVE, Measurement, measure
from termsieve.connectors.files.reader import Reader
from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.formats.fields import Fields


def lines_of(corpus: Path) -> list[bytes]:
    with Reader(corpus, Fields(), FileSettings()) as reader:
        return [value for chunk in reader for value in chunk.values]


def rows_of(corpus: Path) -> list[dict]:
    return [msgspec.json.decode(line) for line in lines_of(corpus)]


def write(path: Path, rows: Iterable[dict]) -> Path:
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)
    return path


def repeated(rows: list[dict], count: int) -> Iterable[dict]:
    return itertools.islice(itertools.cycle(rows), count)


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file)


def run(name: str, source: Path, *arguments: str | Path, output: Path | None = None) -> Measurement:
    """One run, which must write a record for each that it reads."""
    documents, target = count_lines(source), output or source.with_suffix(".out")
    target.unlink(missing_ok=True)
    measured = measure(
        name, documents, [TERMSIEVE, "run", "--input", source, "--output", target, *arguments]
    )
    if (written := count_lines(target)) != documents:
        raise RuntimeError(f"{name} wrote {written} records for {documents}")
    return measured


def median(times: int, once: Callable[[], Measurement]) -> Measurement:
    return sorted((once() for _ in range(times)), key=lambda each: each.cpu_seconds)[times // 2]
