import json
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from termsieve.connectors.files.reader import Reader
from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.files.writer import open_writer
from termsieve.connectors.formats.batch import Arrays, Rendered
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.tables import parquet, parquet_output
from termsieve.errors import InputError
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.text.tokenizer import PLAIN, tokenize
from tests.connectors.files.samples import decoded, json_lines, save

MOMENT = datetime(2024, 3, 15, 14, 30, tzinfo=UTC)
OTHERS = pa.table(
    {
        "id": pa.array([2**64 - 1, None], pa.uint64()),
        "label": pa.array(["a", None]).dictionary_encode(),
        "at": pa.array([MOMENT, None], pa.timestamp("ns", "Europe/Paris")),
        "day": [date(2024, 3, 15), None],
        "price": [Decimal("1.10"), None],
        "small": pa.array([1, 2], pa.int8()),
        "blob": [b"\xff", None],
        "nested": [{"a": [1.5]}, None],
        "pairs": pa.array([{"k": 1}, None], pa.map_(pa.string(), pa.int32())),
    }
)


def saved(folder, columns, name="a.parquet", **options):
    (folder / name).parent.mkdir(exist_ok=True)
    pq.write_table(pa.table(columns), folder / name, **options)
    return folder / name


def convert(source, target, emit="features", **fields):
    """What a run does before it has a model. Returns the output as a table or as records."""
    fields, table = Fields(**fields), Snapshot.warming(PLAIN).table
    with (
        Reader(source, fields, FileSettings(), emit=emit) as reader,
        open_writer(target, fields, emit) as writer,
    ):
        for batch, _ in reader.batches():
            batch = batch.documents()
            tokens = tokenize(batch.texts)
            if writer.columnar:
                writer.write(batch, Arrays("v", *kernel.arrays(table, tokens, emit)[0]))
            else:
                writer.write(batch, Rendered("v", kernel.apply(table, tokens, emit)[0]))
    if writer.columnar:
        return pq.read_table(target)
    return [json.loads(line) for line in target.read_text().splitlines()]


def test_other_columns_keep_their_types(tmp_path):
    source = saved(tmp_path, OTHERS.append_column("Text", pa.array(["b a b", None])))
    output = convert(source, tmp_path / "out.parquet", time="at")
    assert output.select(OTHERS.column_names).equals(OTHERS)
    assert output.column_names[-2:] == ["features", "termsieve_model"]
    assert output["features"].to_pylist() == [[("b", 2.0), ("a", 1.0)], []]
    assert decoded(source, Fields(time="at"))[0].times == [MOMENT.timestamp(), None]


def test_other_columns_as_json(tmp_path):
    exact = pa.array([10**18 + 1, None], pa.timestamp("ns"))
    columns = OTHERS.append_column("exact", exact).append_column("text", pa.array(["a", ""]))
    assert convert(saved(tmp_path, columns), tmp_path / "out")[0] == {
        **{"id": 2**64 - 1, "label": "a", "at": "2024-03-15T15:30:00+01:00", "day": "2024-03-15"},
        **{"price": 1.1, "small": 1, "blob": "/w==", "nested": {"a": [1.5]}, "pairs": {"k": 1}},
        **{"exact": "2001-09-09 01:46:40.000000001", "features": {"a": 1}, "termsieve_model": "v"},
    }


@pytest.mark.parametrize(("emit", "result"), [("tokens", ["b", "a", "b"]), ("text", "b a b")])
def test_other_forms(tmp_path, emit, result):
    output = convert(saved(tmp_path, {"text": ["B, a b"]}), tmp_path / "out.parquet", emit)
    assert output.to_pylist() == [{emit: result, "termsieve_model": "v"}]


def test_a_nested_text_is_taken_out(tmp_path):
    columns = {"post": [{"body": "a", "n": 1}, None], "only": [{"title": "b"}] * 2}
    texts = ("post.body", "only.title")
    output = convert(saved(tmp_path, columns), tmp_path / "out.parquet", "text", text=texts)
    assert output.drop_columns("termsieve_model").to_pylist() == [
        {"post": {"n": 1}, "text": "a b"},
        {"post": None, "text": "b"},
    ]


@pytest.mark.parametrize("kind", [pa.binary(), pa.string()])
def test_a_bad_row_costs_only_itself(tmp_path, kind):
    texts = pa.array([b"a", b"\xff", b"b"]).view(kind)
    source = saved(tmp_path, {"n": [1, 2, 3], "text": texts}, write_statistics=False)
    _, [letter] = decoded(source)
    assert (letter.line, json.loads(letter.raw)) == (2, {"n": 2, "text": "/w=="})
    assert convert(source, tmp_path / "out.parquet")["n"].to_pylist() == [1, 3]


def test_a_large_row_group_is_streamed(tmp_path):
    source = saved(tmp_path, {"text": [f"{n} " * 2000 for n in range(5000)]})
    before = pa.total_allocated_bytes()
    with Reader(source, Fields(), FileSettings()) as reader:
        steps = [(reader.consumed, pa.total_allocated_bytes()) for _ in reader.batches()]
    assert 0 < steps[1][0] < reader.consumed == reader.size
    assert max(held for _, held in steps) - before < 2**25


@pytest.mark.parametrize(
    ("damage", "name", "cause"),
    [
        (lambda data: data[:-9], "b.parquet", "cut short"),
        (lambda data: data[:8] + bytes(30) + data[38:], "b.parquet", "damaged"),
        (lambda data: b"", "b.parquet", "not Parquet"),
        (bytes, "b.parquet.gz", "plain file"),
        (bytes, "b", r"files\.format"),
    ],
)
def test_a_file_that_cannot_be_read(tmp_path, damage, name, cause):
    data = saved(tmp_path, {"text": ["a"]}).read_bytes()
    with pytest.raises(InputError, match=cause):
        decoded(save(tmp_path, name, damage(data)))


def test_a_missing_or_taken_column_names_the_setting(tmp_path):
    source = saved(tmp_path, {"body": ["a"], "features": [1]})
    with pytest.raises(InputError, match=r"fields\.text to one of 'body'"):
        decoded(source)
    assert "fields.output" in str(*decoded(source, Fields(text=("body",)))[1])


def test_parts_with_partitions_and_a_later_column(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet_output, "ROW_GROUP_BYTES", 1)
    (folder := tmp_path / "in").mkdir()
    saved(folder, {"text": ["a"], "n": pa.array([1], pa.int32())}, "label=x/0.snappy.parquet")
    saved(folder, {"text": ["b"], "n": [2**40], "new": [True]}, "label=y/0.snappy.parquet")
    output = convert(folder, tmp_path / "out.parquet")
    assert output.select(["n", "label", "new"]).to_pydict() == (
        {"n": [1, 2**40], "label": ["x", "y"], "new": [None, True]}
    )


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize(
    ("values", "stored"),
    [
        ([None, 1], [None, 1]),
        ([1, 1.5], [1, 1.5]),
        ([[], ["a"]], [[], ["a"]]),
        ([{"a": 1}, {"b": "c"}], [{"a": 1, "b": None}, {"a": None, "b": "c"}]),
        ([1, "a"], ["1", "a"]),
        ([True, 2], ["true", "2"]),
        (["a", ["a", "b"]], ["a", '["a","b"]']),
        ([{}, None], ["{}", None]),
        ([10**30, 1], [str(10**30), "1"]),
    ],
)
def test_json_values_take_the_type_that_fits_them_all(tmp_path, monkeypatch, apart, values, stored):
    if apart:
        monkeypatch.setattr("termsieve.connectors.files.source.BLOCK_BYTES", 1)
        monkeypatch.setattr(parquet_output, "ROW_GROUP_BYTES", 1)
    source = save(tmp_path, "a", json_lines([{"text": "a", "x": value} for value in values]))
    assert convert(source, tmp_path / "out.parquet")["x"].to_pylist() == stored
    assert {path.name for path in tmp_path.iterdir()} == {"a", "out.parquet"}


def test_a_wider_type_never_rounds_a_value(tmp_path):
    saved(tmp_path, {"text": ["a"], "x": [2**60 + 1]}, "in/0.parquet")
    saved(tmp_path, {"text": ["a"], "x": [0.5]}, "in/1.parquet")
    with pytest.raises(InputError, match="`x` has values that no one Parquet type holds"):
        convert(tmp_path / "in", tmp_path / "out.parquet")


def test_no_records_make_a_file_that_opens(tmp_path):
    output = convert(save(tmp_path, "a", ""), tmp_path / "out.parquet")
    assert (len(output), output.column_names) == (0, ["features", "termsieve_model"])


def test_a_file_from_polars_keeps_its_types_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_MAX_ROWS", 2)
    frame = pl.DataFrame({"text": [b"a", b"\xff", b"b", b"c"], "s": list("wxyz"), "t": [["a"]] * 4})
    frame = frame.with_columns(label=pl.col("s").cast(pl.Categorical))
    frame.write_parquet(tmp_path / "a.parquet")
    convert(tmp_path / "a.parquet", tmp_path / "out.parquet")
    output = pl.read_parquet(tmp_path / "out.parquet").drop("features", "termsieve_model")
    assert (output.schema, output.rows()) == (
        frame.drop("text").schema,
        frame[[0, 2, 3], 1:].rows(),
    )
