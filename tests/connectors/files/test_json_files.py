import json
from types import SimpleNamespace

import pytest

from termsieve.connectors.files import source
from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.formats import json_files
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES
from termsieve.errors import InputError
from tests.connectors.files.samples import RECORDS, decoded, entries, json_lines, read, save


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


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    ("content", "shape"),
    [
        ({"tickets": RECORDS, "count": 5}, "`tickets` is a list of records"),
        ({"hits": {"hits": RECORDS}}, "`hits.hits` is a list of records"),
        ({"hits": [{"_source": RECORDS[0]}]}, "`hits` is a list of records"),
        ({"text": ["a", "b"], "label": ["x", "y"], "name": "z"}, "a list for each column"),
        ({"text": ["a", "b"], "id": [1, 2]}, "a list for each column"),
        ({"text": {"0": "a"}, "label": {"0": "x"}}, "an object for each column"),
        ({"columns": ["text"], "data": [["a"]]}, "the rows in `data`"),
        ({"0": RECORDS[0], "1": RECORDS[1]}, "an object inside it"),
    ],
)
def test_many_documents_in_one_object_are_never_one_document(
    tmp_path, name, indent, content, shape
):
    try:
        _, [message] = decoded(save(tmp_path, name, json.dumps(content, indent=indent)))
    except InputError as error:
        message = error
    assert shape in str(message)


@pytest.mark.parametrize("block", [1, 2**19])
def test_paragraphs_and_tags_are_no_columns(tmp_path, monkeypatch, block):
    monkeypatch.setattr(source, "BLOCK_BYTES", block)
    records = [{"text": ["a", "b"], "label": ["x", "y"]}] * 3
    assert read(save(tmp_path, "a.json", json_lines(records))) == records


def test_an_oversized_element_keeps_the_count_of_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", MAX_RECORD_BYTES // 2 + 1000)
    lines = MAX_RECORD_BYTES // 900
    content = '[{"a": [' + ('"' + '\\"]' + "x" * 1000 + '",\n') * lines + "1]},\n{}]"
    found = entries(save(tmp_path, "a.json", content))
    assert (found[0][2].reason, found[1:]) == ("oversized", [(lines + 2, b"{}", {})])


@pytest.mark.parametrize("indent", [None, 1])
def test_on_a_pipe_columns_are_refused_only_if_it_ends(indent):
    data = json.dumps({"text": ["a", "b"], "label": ["x", "y"]}, indent=indent).encode() + b"\n"

    def piped(*blocks):
        pipe = SimpleNamespace(size=None, blocks=lambda _: iter(blocks))
        return list(json_files.read(pipe, Fields().paths(), FileSettings()))

    assert len(piped(data, b"")[0].records) == 1
    with pytest.raises(InputError, match="a list for each column"):
        piped(data)
