"""One small corpus, and the means to save and read it."""

import csv
import io
import json

import msgspec

from termsieve.connectors.files.reader import Reader
from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.records import parsed

RECORDS = [
    {"id": "007", "label": "neg", "text": 'A "waste", of time; really'},
    {"id": "8", "label": "pos", "text": "Café crème\nsecond line\n\nthird, after a gap"},
    {"id": "9", "label": "pos", "text": "tab\tand \\ backslash ] } [ {"},
    {"id": "12345678901234567890123", "label": "", "text": ""},
    {"id": "11", "label": "neg", "text": '"Quoted" from the start'},
]


def table(records=RECORDS, header=None, **dialect):
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n", **dialect)
    writer.writerow(header or records[0])
    writer.writerows(record.values() for record in records)
    return out.getvalue()


def json_lines(records=RECORDS):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


SAVERS = {
    "jsonl": json_lines,
    "json": lambda records=RECORDS: json.dumps(records, ensure_ascii=False, indent=2) + "\n",
    "csv": table,
    "tsv": lambda records=RECORDS: table(records, delimiter="\t"),
}


def entries(path, fields=None, **settings):
    """Each record's line, its bytes, and the record or its rejection."""
    with Reader(path, fields or Fields(), FileSettings(**settings)) as reader:
        return [
            (line, chunk.raw(row), record)
            for _, chunk in reader.chunks()
            for row, (line, record) in enumerate(
                zip(chunk.lines, parsed(chunk.records), strict=True)
            )
        ]


def read(path, fields=None, **settings):
    """The records, with a rejected one as its reason."""
    return [plain(record) for _, _, record in entries(path, fields, **settings)]


def plain(record):
    return json.loads(msgspec.json.encode(record)) if isinstance(record, dict) else record.reason


def decoded(path, fields=None, **settings):
    """The one batch that holds records, and its dead letters."""
    with Reader(path, fields or Fields(), FileSettings(**settings), emit="features") as reader:
        [found] = [(batch, letters) for batch, letters in reader.batches() if batch]
    return found


def save(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
