"""Every method, `emit` form and command, on texts of many shapes.

    python -m benchmarks.shapes CORPUS.jsonl ... [--megabytes 60]

Each corpus is repeated to the same size. The first is also joined into documents of 100 KB, and
relabelled with 1,000 classes. Short non-ASCII texts are also joined to the first corpus's length,
which tells the cost of the script from that of the records.
Cells are megabytes of input per CPU-second, start-up included.
"""

import argparse
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec

from benchmarks.file_runs import repeated, rows_of, run, write
from benchmarks.measure import TERMSIEVE, measure
from termsieve.models.methods.registry import STOPLISTS, WEIGHTS


def mean_bytes(rows: list[dict]) -> float:
    return sum(len(row["text"].encode()) for row in rows) / len(rows)


def joined(rows: list[dict], size: float) -> list[dict]:
    """Documents of about so many bytes, each made of texts of one class."""
    rows, step = sorted(rows, key=lambda row: row["label"]), round(size / mean_bytes(rows))
    documents = [
        {"label": rows[n]["label"], "text": " ".join(row["text"] for row in rows[n : n + step])}
        for n in range(0, len(rows), step)
    ]
    return random.Random(0).sample(documents, len(documents))


def shapes(paths: list[Path]) -> Iterator[tuple[str, list[dict]]]:
    first, rng = rows_of(paths[0]), random.Random(0)
    for path in paths:
        name, rows = path.name.split(".")[0], rows_of(path)
        yield name, rows
        if mean_bytes(rows) < mean_bytes(first) / 4 and not any(
            r["text"].isascii() for r in rows[:100]
        ):
            yield f"{name}, joined", joined(rows, mean_bytes(first))
    yield "100 KB", joined(first, 100_000)
    yield (
        "1,000 classes",
        [row | {"label": rng.randrange(1000)} for row in rng.sample(first, len(first))],
    )


def column(rows: list[dict], megabytes: int, folder: Path) -> Iterator[tuple[str, str]]:
    count = int(megabytes * 1e6 * len(rows) / len(msgspec.json.encode(rows)))
    source, model = write(folder / "in.jsonl", repeated(rows, count)), folder / "model"

    def speed(*arguments: str | Path, on: Path = source) -> str:
        return f"{on.stat().st_size / 1e6 / run('run', on, *arguments).cpu_seconds:.3g}"

    def seconds(*arguments: str | Path) -> str:
        return f"{measure('command', count, [TERMSIEVE, *arguments]).cpu_seconds:.1f} s"

    yield "defaults", speed("--save-model", model)
    for option in "phrases=true", "stems=true", "html=true", "redact=email,url,phone,card":
        yield f"`tokenizer.{option.partition('=')[0]}`", speed("--set", f"tokenizer.{option}")
    for form in "features", "tokens", "text", "vw":
        yield f"`--model`, `emit: {form}`", speed("--model", model, "--set", f"emit={form}")
    for method in sorted(STOPLISTS.keys() - {"fused", "hyperplane"}):
        settings = f"stoplist.method={method}", "weights.method=counts", "stoplist.always_stop=the"
        yield f"stoplist `{method}`", speed(*(f"--set={setting}" for setting in settings))
    for method in sorted(WEIGHTS.keys() - {"fused", "counts"}):
        settings = "stoplist.method=none", f"weights.method={method}"
        yield f"weights `{method}`", speed(*(f"--set={setting}" for setting in settings))
    small = write(folder / "small.jsonl", repeated(rows, count // 20))
    yield (
        "stoplist `hyperplane`, on a twentieth",
        speed("--set=stoplist.method=hyperplane", on=small),
    )
    sample = write(folder / "sample.jsonl", rows[: min(count, 20_000)])
    yield (
        "`evaluate`, up to 20,000 documents",
        seconds("evaluate", sample, "--report", folder / "r.html"),
    )
    yield "`export weights`", seconds("export", "weights", "--model", model)
    yield "`inspect`", seconds("inspect", model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--megabytes", type=int, default=60)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        columns = {
            name: dict(column(rows, arguments.megabytes, Path(folder)))
            for name, rows in shapes(arguments.corpora)
        }
    print("| |", *(f"{name} |" for name in columns))
    print("|---|" + "--:|" * len(columns))
    for row in next(iter(columns.values())):
        print(f"| {row} |", *(f"{cells[row]} |" for cells in columns.values()))


if __name__ == "__main__":
    main()
