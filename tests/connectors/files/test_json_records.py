import json

import pytest

from termsieve.errors import InputError
from tests.connectors.files.samples import RECORDS, entries, json_lines, read, save


def values(path):
    return [value for _, value, _ in entries(path)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("lines.json", json_lines()),
        ("array.jsonl", json.dumps(RECORDS, indent=1)),
        ("minified.json", json.dumps(RECORDS, separators=(",", ":"))),
        ("trailing-comma.json", json.dumps(RECORDS)[:-1] + ",]"),
        ("pages.json", json.dumps(RECORDS[:2]) + "\n" + json.dumps(RECORDS[2:])),
        ("as-jq-prints.json", "\n".join(json.dumps(record, indent=2) for record in RECORDS)),
    ],
)
def test_layouts(tmp_path, name, content):
    assert read(save(tmp_path, name, content)) == RECORDS


@pytest.mark.parametrize("layout", [b"%s\n", b"[%s]"])
def test_bytes_are_passed_on_unparsed(tmp_path, layout):
    record = b'{"n": 0.10000000000000000000001, "big": 1e400, "n": 1.50, "text": "\xff"}'
    assert values(save(tmp_path, "a.json", layout % record)) == [record]


@pytest.mark.parametrize("bad", [b"[1, 2]", b"[]", b"{", b"[", b'{"a": "', b"[" * 9999])
def test_a_bad_first_line_is_one_record(tmp_path, bad):
    assert values(save(tmp_path, "a.jsonl", bad + b"\nnull\n{}\n")) == [bad, b"null", b"{}"]


def test_bad_elements_do_not_cost_their_neighbours(tmp_path):
    elements = [b"{}", b"null", b'"a, ]"', b"{'a': 1,}", b"[" * 9999 + b"]" * 9999, b"{}", b"7"]
    assert values(save(tmp_path, "a.json", b"[" + b",".join(elements) + b"]")) == elements


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[{},\n{"a": 1', "cut short.* line 2"),
        ("[{},\n{}", "cut short"),
        ('[{},\n{"a": "b},\n{}]', "line 2 has a string that is not closed"),
        ("[{}}]", "stray bracket"),
    ],
)
def test_a_broken_array_names_the_line(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(save(tmp_path, "a.json", content))
