"""A generated corpus, and the installed command to compare other front ends with."""

import json
import os
import subprocess
from pathlib import Path

from tests.support.kafka_pipeline import TERMSIEVE
from tests.support.kafka_records import body, reviews

ROOT = Path(__file__).parents[2]
WITH_COMMAND = os.environ | {"PATH": f"{Path(TERMSIEVE).parent}{os.pathsep}{os.environ['PATH']}"}
AWKWARD = [
    "",
    "The WORST!",
    "Ｗａｓｔｅ café 007 7 😀",
    "東京の天気 superb superb",
    "never met before",
]


def corpus(count, **options):
    """Texts, and their labels."""
    records = [body(record) for record in reviews(count, **options)]
    return [record["text"] for record in records], [record["label"] for record in records]


def run(texts, labels, *arguments):
    """The daemon's output lines."""
    records = ({"text": text, "label": label} for text, label in zip(texts, labels, strict=True))
    lines = "\n".join(map(json.dumps, records)).encode()
    output = subprocess.check_output([TERMSIEVE, "run", *map(str, arguments)], input=lines)
    return [line.decode() for line in output.splitlines()]


def daemon_features(texts, labels, *arguments):
    return [json.loads(line)["features"] for line in run(texts, labels, *arguments)]


def rows(matrix, names):
    """A sparse matrix as a dict for each row."""
    return [dict(zip(names[row.indices], row.data, strict=True)) for row in matrix.tocsr()]
