"""Time each file format on a small and a large input, and check that all give the same features.

python -m benchmarks.formats CORPUS [--documents 10000 300000] [--formats jsonl parquet]
"""

import argparse
import csv
import gzip
import hashlib
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import msgspec
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from benchmarks.file_runs import median, repeated, rows_of, write
from benchmarks.measure import TERMSIEVE, Measurement, measure, table

MAX_CELL = 32_767  # Characters, in a workbook.


def save_table(path: Path, rows: list[dict], separator: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)


def save_workbook(path: Path, rows: list[dict]) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [rows[0].keys(), *map(dict.values, rows)]:
        sheet.append(list(row))
    book.save(path)


SAVERS = {
    "jsonl": write,
    "jsonl.gz": lambda path, rows: path.write_bytes(
        gzip.compress(msgspec.json.Encoder().encode_lines(rows), 6)
    ),
    "json": lambda path, rows: path.write_bytes(msgspec.json.encode(rows)),
    "csv": partial(save_table, separator=","),
    "tsv": partial(save_table, separator="\t"),
    "parquet": lambda path, rows: pq.write_table(pa.Table.from_pylist(rows), path),
    "xlsx": save_workbook,
}


def portable(row: dict) -> dict:
    """A record that every format holds exactly. A workbook would take `=a` for a formula."""
    text = ILLEGAL_CHARACTERS_RE.sub(" ", row["text"])[:MAX_CELL].lstrip("=#")
    return {"id": str(row.get("id")), "label": str(row["label"]), "text": text}


def features_of(path: Path) -> Iterator[dict]:
    if path.suffix == ".parquet":
        for part in pq.ParquetFile(path).iter_batches(1000, columns=["features"]):
            yield from map(dict, part["features"].to_pylist())
    else:
        with path.open("rb") as file:
            yield from (msgspec.json.decode(line)["features"] for line in file)


def digest(features: Iterable[dict]) -> bytes:
    found = hashlib.sha256()
    for each in features:
        found.update(msgspec.json.encode(each))
    return found.digest()


def compare(rows: list[dict], forms: list[str], times: int, folder: Path) -> Iterator[Measurement]:
    model, expected = folder / "model.sieve", None
    start = [TERMSIEVE, "run", "--input", write(folder / "first.jsonl", rows[:10_000])]
    measure("learning the model", 1, [*start, "--save-model", model])
    for form in forms:
        SAVERS[form](source := folder / f"in.{form}", rows)
        for written in ["jsonl", "parquet"] if form in ("jsonl", "parquet") else ["jsonl"]:
            output = folder / f"out.{written}"
            for mode, options in ("learning", []), ("--model", ["--model", model]):
                name = f"{form} to {written}, {mode}"
                command = [TERMSIEVE, "run", "--input", source, "--output", output, *options]
                yield median(times, partial(measure, name, len(rows), command))
                expected = {mode: (found := digest(features_of(output)))} | (expected or {})
                if found != expected[mode]:
                    raise RuntimeError(f"{name} gave other features than {forms[0]}")
        source.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="records with a label and a text")
    parser.add_argument("--documents", type=int, nargs="+", default=[10_000, 300_000])
    parser.add_argument("--formats", nargs="+", choices=SAVERS, default=list(SAVERS))
    parser.add_argument("--times", type=int, default=1, help="report the median of so many runs")
    arguments = parser.parse_args()
    corpus = [portable(row) for row in rows_of(arguments.corpus)]
    for count in arguments.documents:
        with tempfile.TemporaryDirectory() as folder:
            rows = list(repeated(corpus, count))
            print(table(compare(rows, arguments.formats, arguments.times, Path(folder))), "\n")


if __name__ == "__main__":
    main()
