import gzip
import lzma
import os
import random
import tracemalloc
from contextlib import suppress

import pytest
from backports import zstd

from termsieve.connectors.files import source as source_module
from termsieve.connectors.files.reader import Reader
from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES
from termsieve.errors import InputError
from tests.connectors.files.samples import RECORDS, SAVERS, entries, read, save
from tests.support.fuzz import mutated

COMPRESSORS = {"gz": gzip.compress, "xz": lzma.compress, "zst": zstd.compress}
WAYS = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank rows": lambda text: "\n \n" + text.replace("\n", "\n\n", 1) + "\n\t\n\n",
    "no final line end": str.rstrip,
    "all at once": lambda text: ("\ufeff\n" + text + "\n").replace("\n", "\r\n"),
}
each_format = pytest.mark.parametrize("form", SAVERS)


@each_format
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("block", [1, 7, 2**19])
def test_each_way_of_saving_gives_the_clean_records(tmp_path, monkeypatch, form, way, block):
    monkeypatch.setattr(source_module, "BLOCK_BYTES", block)
    assert read(save(tmp_path, f"a.{form}", WAYS[way](SAVERS[form]()))) == RECORDS


@each_format
@pytest.mark.parametrize("seed", range(10))
def test_awkward_text_survives_any_block_boundary(tmp_path, monkeypatch, form, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(source_module, "BLOCK_BYTES", rng.randint(1, 90))
    letters = 'ab ""\\,;\n[]{}é語😀\0\u2028\x0b\''
    records = [
        {"label": f"c{n}", "text": "".join(rng.choices(letters, k=rng.randrange(20)))}
        for n in range(60)
    ]
    assert read(save(tmp_path, f"a.{form}", SAVERS[form](records))) == records


@each_format
@pytest.mark.parametrize("extension", COMPRESSORS)
def test_compressed_files_of_several_members(tmp_path, form, extension):
    data, compress = SAVERS[form]().encode(), COMPRESSORS[extension]
    path = save(
        tmp_path, f"A.{form}.{extension}".upper(), compress(data[:50]) + compress(data[50:])
    )
    assert read(path) == RECORDS


@pytest.mark.parametrize("extension", COMPRESSORS)
@pytest.mark.parametrize("damage", [lambda d: d[:-3], lambda d: d[:40], lambda d: b"plain" + d])
def test_a_damaged_archive_is_not_taken_for_a_whole_one(tmp_path, extension, damage):
    data = damage(COMPRESSORS[extension](SAVERS["jsonl"]().encode()))
    with pytest.raises(InputError, match="cut short or damaged"):
        read(save(tmp_path, f"a.jsonl.{extension}", data))


@each_format
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_by_setting(tmp_path, form, encoding):
    path = save(tmp_path, f"a.{form}", SAVERS[form]().encode(encoding))
    assert read(path, encoding=encoding) == RECORDS


@pytest.mark.parametrize(
    ("form", "saved", "named", "cause"),
    [
        *[(form, "utf-16", "utf-8", "it is UTF-16") for form in SAVERS],
        ("csv", "cp1252", "utf-8", "line 3 is not valid utf-8"),
        ("tsv", "cp1252", "utf-8", "line 3 is not valid utf-8"),
        ("jsonl", "utf-8", "ascii", "not valid ascii"),
    ],
)
def test_a_wrong_encoding_names_the_setting(tmp_path, form, saved, named, cause):
    path = save(tmp_path, f"a.{form}", SAVERS[form]().encode(saved))
    with pytest.raises(InputError, match=rf"a\.{form}: .*{cause}.*files\.encoding"):
        read(path, encoding=named)


@pytest.mark.parametrize("encoding", ["utf-9", "base64", ""])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(ValueError, match=r"files\.encoding"):
        FileSettings(encoding=encoding)


@each_format
def test_a_damaged_file_gives_records_or_a_message(tmp_path, form):
    rng, accepted = random.Random(0), 0
    for _ in range(300):
        path = save(tmp_path, f"a.{form}", mutated(rng, SAVERS[form]().encode()))
        with suppress(InputError), Reader(path, Fields(id="id"), FileSettings()) as reader:
            for batch, letters in reader.batches():
                assert len(batch.rejections) == len([letter.to_json() for letter in letters])
                accepted += len(batch.documents())
    assert accepted > 600


@each_format
def test_a_very_long_cell(tmp_path, form):
    records = [{"label": "a", "text": 'long, "long"\n' * 200_000}, {"label": "b", "text": "next"}]
    assert read(save(tmp_path, f"a.{form}", SAVERS[form](records))) == records


@each_format
def test_an_oversized_record_is_cut_and_the_next_is_served(tmp_path, form):
    records = [{"label": "a", "text": "é" * 3 * MAX_RECORD_BYTES}, {"label": "b", "text": "next"}]
    path = save(tmp_path, f"a.{form}", SAVERS[form](records))
    tracemalloc.start()
    with Reader(path, Fields(), FileSettings()) as reader:
        found = [(batch.documents().texts, letters) for batch, letters in reader.batches()]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    [(_, _, raw, rejection)] = [letter for _, letters in found for letter in letters]
    assert (rejection.reason, len(raw)) == ("oversized", MAX_RECORD_BYTES)
    assert [text for texts, _ in found for text in texts] == ["next"]
    assert peak < 10 * MAX_RECORD_BYTES


@pytest.mark.parametrize(("extra", "reason"), [(0, "unreadable"), (1, "oversized")])
def test_the_record_limit_is_exact(tmp_path, extra, reason):
    path = save(tmp_path, "a", b"x" * (MAX_RECORD_BYTES + extra) + b"\r\n")
    assert read(path) == [reason]


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.jsonl", "\r\n{}\r\n\r\n{}\r\n{}", [2, 4, 5]),
        ("a.json", '[\n{"a":\n1},\n\n{}, {}]', [2, 5, 5]),
        ("a.csv", 'Title\n\ntext,label\n"a\nb",c\n\nd,e\nragged\n', [4, 7, 8]),
    ],
)
@pytest.mark.parametrize("block", [1, 2**19])
def test_records_know_their_lines(tmp_path, monkeypatch, name, content, lines, block):
    monkeypatch.setattr(source_module, "BLOCK_BYTES", block)
    assert [line for line, _, _ in entries(save(tmp_path, name, content))] == lines


@each_format
@pytest.mark.parametrize("content", ["", "\ufeff", "\n\n"])
def test_an_empty_file_has_no_records(tmp_path, form, content):
    assert read(save(tmp_path, f"a.{form}", content)) == []


def test_the_format_setting_overrides_the_extension(tmp_path):
    assert read(save(tmp_path, "a.txt", SAVERS["jsonl"]())) == RECORDS
    assert read(save(tmp_path, "a.json", SAVERS["csv"]()), format="csv") == RECORDS


@pytest.mark.parametrize(
    ("content", "cause"),
    [(gzip.compress(b"{}", mtime=0), "compressed"), (b"PK\x03\x04...", "workbook")],
)
def test_a_file_that_is_not_text_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(save(tmp_path, "a.jsonl", content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent\.csv: No such file"):
        read(tmp_path / "absent.csv")


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_progress_counts_stored_bytes(tmp_path, compress):
    text = SAVERS["jsonl"]([{"text": os.urandom(500).hex()} for _ in range(3000)])
    path = save(tmp_path, "a" if compress is bytes else "a.gz", compress(text.encode()))
    with Reader(path, Fields(), FileSettings()) as reader:
        progress = [reader.consumed for _ in reader.batches()]
    assert 0 < progress[0] < progress[-1] == reader.size == path.stat().st_size


@pytest.mark.parametrize(
    ("form", "first", "partial"),
    [
        ("jsonl", b'{"text":"a","label":"b"}\n', b'{"text":"c'),
        ("json", b'[{"text":"a","label":"b"}', b',{"text":"c'),
        ("csv", b"text,label\na,b\n", b"c,d"),
    ],
)
def test_a_slow_pipe_is_prompt_and_stops_at_a_whole_record(monkeypatch, form, first, partial):
    source, sink = os.pipe()
    stop = False
    with os.fdopen(source) as stdin, os.fdopen(sink, "wb", buffering=0) as pipe:
        monkeypatch.setattr("sys.stdin", stdin)
        with Reader(None, Fields(), FileSettings(format=form), lambda: stop) as reader:
            texts = (batch.texts for batch, _ in reader.batches())
            pipe.write(first + partial)
            assert next(texts) == ["a"]
            assert next(texts) == []
            stop = True
            assert not any(texts)
    assert (reader.name, reader.size, reader.consumed) == (
        "standard input",
        None,
        len(first + partial),
    )
