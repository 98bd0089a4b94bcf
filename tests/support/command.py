"""Running the installed command on files."""

import json
import subprocess

from benchmarks.measure import TERMSIEVE
from tests.support.oracles import labelled


def termsieve(*arguments, stdin=b"", **options):
    done = subprocess.run(
        [TERMSIEVE, *map(str, arguments)], input=stdin, capture_output=True, **options
    )
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return done


def corpus(count, **options):
    rows = enumerate(zip(*labelled(count, **options), strict=True))
    lines = (json.dumps({"id": n, "label": label, "text": text}) for n, (text, label) in rows)
    return "".join(f"{line}\n" for line in lines).encode()


def records(data):
    return [json.loads(line) for line in data.splitlines()]
