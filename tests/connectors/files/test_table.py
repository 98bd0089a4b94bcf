import csv
from types import SimpleNamespace

import pytest

from termsieve.connectors.files import source
from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.files.source import Stopped
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES
from termsieve.connectors.formats.tables import delimited
from termsieve.errors import InputError
from tests.connectors.files.samples import RECORDS, decoded, entries, read, save, table

WAYS = {
    "semicolons": lambda _: table(delimiter=";"),
    "bars": lambda _: table(delimiter="|"),
    "all quoted": lambda s: table(delimiter=s, quoting=csv.QUOTE_ALL),
    "title": lambda s: f'Reviews, "March{s}{s}\nExported today\n\n' + table(delimiter=s),
    "title that is a column's name": lambda s: f"Text{s}{s}\n" + table(delimiter=s),
    "sep line": lambda _: "sep=;\n" + table(delimiter=";"),
    "header case": lambda s: table(header=["id", "LABEL", "Text"], delimiter=s),
    "header spaces": lambda s: table(header=[" id ", "label\xa0", " text"], delimiter=s),
    "rows of separators": lambda s: table(delimiter=s).replace("\n", f"\n{s}{s}\n", 1) + s * 2,
    "empty last column": lambda s: table([r | {"": ""} for r in RECORDS], delimiter=s),
    "empty first column": lambda s: table([{"": ""} | r for r in RECORDS], delimiter=s),
    "joined files with marks": lambda s: "".join(
        "\ufeff" + table(part, delimiter=s, quoting=csv.QUOTE_ALL)
        for part in (RECORDS[:2], RECORDS[2:])
    ),
    "joined files with other headers": lambda s: (
        table(RECORDS[:1], delimiter=s)
        + table(RECORDS[1:2], header=["ID", "Label", "Text"], delimiter=s)
        + table([dict(reversed(r.items())) for r in RECORDS[2:]], delimiter=s)
    ),
    "joined files": lambda s: table(RECORDS[:2], delimiter=s) + table(RECORDS[2:], delimiter=s),
}


@pytest.mark.parametrize(("form", "separator"), [("csv", ","), ("tsv", "\t")])
@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_saving_gives_the_clean_records(tmp_path, form, separator, way):
    assert read(save(tmp_path, f"a.{form}", WAYS[way](separator))) == RECORDS


def test_a_space_after_each_separator(tmp_path):
    path = save(tmp_path, "a.csv", 'label, text\na, "b, c"\nd, e\n')
    assert read(path) == [{"label": "a", "text": "b, c"}, {"label": "d", "text": "e"}]


def test_columns_take_the_configured_names(tmp_path):
    fields = Fields(text=("title", "review_text"), label="meta.class", time="at")
    path = save(tmp_path, "a.csv", ",TITLE,Review Text,Meta.Class,At,x,x\n0,a,b,c,d,e,f\n")
    names = ["column_1", "title", "review_text", "meta.class", "at", "x", "x_7"]
    assert read(path, fields) == [dict(zip(names, "0abcdef", strict=True))]


@pytest.mark.parametrize("block", [1, 2**19])
def test_quotes_in_an_unquoted_tsv_are_text(tmp_path, monkeypatch, block):
    monkeypatch.setattr(source, "BLOCK_BYTES", block)
    texts = ['"Opens', "plain", 'closes"', '"Great" film', 'a 5" nail', '"never closed', "last"]
    path = save(tmp_path, "a.tsv", "label\ttext\n" + "".join(f"a\t{text}\n" for text in texts))
    assert [record["text"] for record in read(path)] == texts


def test_an_indented_line_in_a_quoted_tsv_cell_is_no_row(tmp_path):
    records = [{"label": "a", "text": "Dear team,\n\tplease"}, {"label": "b", "text": "ok"}]
    assert read(save(tmp_path, "a.tsv", table(records, delimiter="\t"))) == records


@pytest.mark.parametrize(("after", "unprompted"), [(2, 0), (30, 31)])
def test_a_stray_quote_on_a_pipe_holds_few_rows_back_and_a_stop_loses_none(after, unprompted):
    out = []

    def pipe():
        yield b'label\ttext\na\t"open\n'
        yield from [b"a\tmore\n"] * after
        assert len(out) == unprompted
        raise Stopped

    piped = SimpleNamespace(blocks=lambda _: pipe())
    for chunk in delimited.read(piped, Fields().paths(), FileSettings(format="tsv")):
        out += [record["text"] for record in chunk.records]
    assert out == ['"open', *["more"] * after]


@pytest.mark.parametrize("bad", ["only", "a,b,c", 'a,"never closed', '"a,b'])
def test_a_bad_row_costs_only_itself(tmp_path, bad):
    path = save(tmp_path, "a.csv", f'label,text\na,one\n{bad}\nb,two\nc,"th,ree"\n')
    assert [row if row == "unreadable" else row["text"] for row in read(path)] == [
        "one",
        "unreadable",
        "two",
        "th,ree",
    ]
    assert entries(path)[1][:2] == (3, bad.encode())


def test_a_file_that_ends_inside_a_cell(tmp_path):
    assert read(save(tmp_path, "a.csv", 'label,text\na,"cut of')) == ["unreadable"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (Fields(), r"no column is named 'text'; set fields\.text to one of 'review', 'stars'"),
        (Fields(text=("review", "title")), r"'title'; set fields\.text"),
        (Fields(text=("review",), label="class"), r"'class'; set fields\.label"),
        (Fields(text=("review",), time="at"), r"'at'; set fields\.time"),
    ],
)
def test_a_missing_column_names_the_setting(tmp_path, fields, message):
    with pytest.raises(InputError, match=message):
        read(save(tmp_path, "a.csv", "My reviews\nreview;stars\nfine, really;3\n"), fields)


def test_a_stray_quote_spares_the_rows_after_it_though_one_is_ragged(tmp_path):
    path = save(tmp_path, "a.csv", 'label,text\na,"open\nb,one\nc,yes, sir\nd,two\n')
    assert [row == "unreadable" for row in read(path)] == [True, False, True, False]


@pytest.mark.parametrize("names", [["a\nb", "text", "label"], ["text", "label", "a\nb"]])
def test_a_heading_may_hold_a_line_break(tmp_path, names):
    records = [dict(zip(names, "xyz", strict=True))]
    assert read(save(tmp_path, "a.csv", table(records))) == records


@pytest.mark.parametrize(
    "content",
    [
        "ham,my password is swordfish\n",
        "ham,swordfish\n",
        "ham,swordfish\nham,hello\n",
        "ham,swordfish 0791234567\n",
        "id,type,message\n1,image,a cat\n2,text,swordfish\n3,text,more\n",
    ],
)
def test_a_document_is_neither_taken_for_the_header_nor_quoted(tmp_path, content):
    with pytest.raises(InputError, match=r"fields\.text") as caught:
        read(save(tmp_path, "a.csv", content))
    assert "swordfish" not in str(caught.value)


def test_an_unlabelled_table_is_read_and_reported(tmp_path, caplog):
    assert read(save(tmp_path, "a.csv", "text\na; b\n")) == [{"text": "a; b"}]
    assert "fields.label" in caplog.text


def test_two_columns_for_one_field(tmp_path):
    path = save(tmp_path, "a.csv", "Text,text,label\na,b,c\n")
    assert read(path) == [{"Text": "a", "text": "b", "label": "c"}]
    with pytest.raises(InputError, match="several columns"):
        read(save(tmp_path, "b.csv", "Text,TEXT,label\na,b,c\n"))


def test_the_lines_of_an_oversized_cell_do_not_become_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", MAX_RECORD_BYTES // 2 + 1000)
    text = ('looks, like a "row"\n' + "x" * 999 + "\n") * (MAX_RECORD_BYTES // 900)
    records = [{"label": "a", "text": text}, {"label": "b", "text": "next"}]
    path = save(tmp_path, "a.csv", table(records))
    assert read(path) == ["oversized", records[1]]
    assert entries(path)[1][0] == text.count("\n") + 3


def test_cells_that_never_close_are_one_bad_row(tmp_path):
    assert read(save(tmp_path, "a.csv", 'label,text\na,"b\n' + 'c","d","e\n' * 50_000)) == [
        "unreadable"
    ]


@pytest.mark.parametrize(("name", "text"), [("Note", "a"), ("note_3", "b"), ("column_4", "c")])
def test_a_repeated_or_unnamed_column_can_be_chosen(tmp_path, name, text):
    path = save(tmp_path, "a.csv", "label,Note,Note,\nx,a,b,c\n")
    assert decoded(path, Fields(text=(name,)))[0].texts == [text]


@pytest.mark.parametrize(
    ("name", "content", "settings"),
    [
        ("a.csv", table(), {}),
        ("a.csv", table(delimiter=";"), {}),
        ("no extension", table(delimiter="\t"), {}),
        ("a.txt", table(delimiter="^"), {"separator": "^"}),
        ("a.csv", table(delimiter="\t"), {"separator": "tab"}),
    ],
)
def test_a_table_without_a_header_is_read_by_its_columns(tmp_path, name, content, settings):
    settings["columns"] = ("id", "label", "text")
    assert read(save(tmp_path, name, content.partition("\n")[2]), **settings) == RECORDS
    assert read(save(tmp_path, name, content), **settings) == RECORDS


def test_a_missing_header_or_a_wrong_count_names_the_setting(tmp_path):
    path = save(tmp_path, "a.tsv", "ham\tsee you\nspam\twin, now\n")
    for columns in (), ("id", "x", "label", "text"):
        with pytest.raises(InputError, match=r"files\.columns"):
            read(path, columns=columns)


AWKWARD = ['he said "no" twice', '"a", b', 'ends in "', "it's; 'so', yes", 'a\n"b" c', "\\", '","']


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("settings", "dialect"),
    [
        ({"escape": "\\"}, {"escapechar": "\\", "doublequote": False}),
        ({"quote": "'"}, {"quotechar": "'"}),
        ({"quote": "'", "escape": "\\"}, {"quotechar": "'", "escapechar": "\\", "doublequote": 0}),
    ],
)
def test_other_dialects_by_setting(tmp_path, settings, dialect, separator, quoting):
    records = [{"label": "a", "text": text} for text in AWKWARD]
    path = save(tmp_path, "a.csv", table(records, delimiter=separator, quoting=quoting, **dialect))
    assert read(path, **settings) == records


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("text", [AWKWARD[0], AWKWARD[1], AWKWARD[2], AWKWARD[4]])
def test_backslash_quotes_are_not_misread_without_their_setting(tmp_path, text, separator):
    records = [{"label": "a", "text": text}, {"label": "b", "text": "next"}]
    dialect = {"escapechar": "\\", "doublequote": False, "quoting": csv.QUOTE_ALL}
    batch, [letter] = decoded(
        save(tmp_path, "a.csv", table(records, delimiter=separator, **dialect))
    )
    assert "files.escape" in str(letter)
    assert batch.documents().texts == ["next"]


def test_an_escape_before_an_ordinary_character_is_text(tmp_path):
    path = save(tmp_path, "a.csv", "label,text\n\\N,C:\\new\\, a\\\nb\n")
    assert read(path, escape="\\") == [{"label": "\\N", "text": "C:\\new, a\nb"}]


def test_single_quotes_name_their_setting(tmp_path, caplog):
    read(save(tmp_path, "a.csv", "label;text\na;'it''s'\n"))
    assert "files.quote" in caplog.text
    _, [letter] = decoded(save(tmp_path, "a.csv", "label;text\na;'b; c'\n"))
    assert "files.quote" in str(letter)
    with pytest.raises(InputError, match=r"files\.quote"):
        read(save(tmp_path, "a.csv", "'label';'text'\n'a';'b'\n"))


def test_quotes_can_be_turned_off(tmp_path):
    path = save(tmp_path, "a.csv", 'label,text\na,"b\nc,d"\n')
    assert [row["text"] for row in read(path, quote="none")] == ['"b', 'd"']


@pytest.mark.parametrize("settings", [{"separator": "::"}, {"separator": '"'}, {"escape": "\n"}])
def test_an_impossible_dialect_is_refused(settings):
    with pytest.raises(ValueError, match=f"files.{next(iter(settings))}"):
        FileSettings(**settings)
