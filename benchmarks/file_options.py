"""What late labels, tags and stems cost on files, on a small input and on a large one."""

import random
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.file_runs import count_lines, median, repeated, run, write

SMALL, DELAY = 1000, 500


def late(rows: Iterable[dict]) -> Iterator[dict]:
    """Each label is a record of its own, DELAY documents after its text."""
    labels: deque[dict] = deque()
    for number, row in enumerate(rows):
        yield {"id": number, "text": row["text"]}
        labels.append({"id": number, "label": row["label"]})
        if len(labels) > DELAY:
            yield labels.popleft()
    yield from labels


def tagged(rows: Iterable[dict]) -> Iterator[dict]:
    """Each document is also in one of ten more classes, by chance."""
    chance = random.Random(0)
    return (row | {"label": [row["label"], f"tag{chance.randrange(10)}"]} for row in rows)


def print_costs(rows: list[dict], documents: int, folder: Path) -> None:
    examples = folder / "examples.jsonl"
    cases = {
        "Defaults": (iter, []),
        "Late labels": (late, ["--set", "fields.id=id"]),
        "Late labels and `--examples`": (late, ["--set", "fields.id=id", "--examples", examples]),
        "Tags": (tagged, []),
        "`tokenizer.stems`": (iter, ["--set", "tokenizer.stems=true"]),
    }
    print(f"| CPU-seconds | {SMALL:,} documents | {documents:,} documents |\n|---|--:|--:|")
    for name, (change, arguments) in cases.items():
        cells = []
        # The median also leaves out the run that compiles.
        for count, times in (SMALL, 3), (documents, 1):
            source = write(folder / "case.jsonl", change(repeated(rows, count)))
            measured = median(times, partial(run, name, source, *arguments, documents=count))
            cells.append(f"{measured.cpu_seconds:.1f} |")
            if examples in arguments and count_lines(examples) != count:
                raise RuntimeError(f"{count} labels gave {count_lines(examples)} examples")
        print(f"| {name} |", *cells, flush=True)
    print()
