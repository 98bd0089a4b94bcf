import gzip

import pytest

from termsieve.connectors.files.reader import Reader
from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES
from termsieve.errors import InputError
from tests.connectors.files.samples import RECORDS, SAVERS, decoded, entries, json_lines, read, save

TEXT = "Café\nline two"


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("1.txt", TEXT, "utf-8"),
        ("1.txt", "\ufeff" + TEXT.replace("\n", "\r\n"), "utf-8"),
        ("1.txt", TEXT.encode("cp1252"), "cp1252"),
        ("deeper/1.txt.gz", gzip.compress(TEXT.encode(), mtime=0), "utf-8"),
    ],
)
def test_each_way_of_saving_a_document(tmp_path, name, content, encoding):
    save(tmp_path, f"pos/{name}", content)
    for clutter in ("README", ".git/HEAD", "pos/.DS_Store", "pos/Thumbs.db", "__MACOSX/pos/1"):
        save(tmp_path, clutter, "not a document")
    assert read(tmp_path, encoding=encoding) == [
        {"id": f"pos/{name}", "label": "pos", "text": TEXT}
    ]


def test_classes_are_spread_evenly(tmp_path):
    for label, count in (("a", 6), ("b", 2)):
        for number in range(count):
            save(tmp_path, f"{label}/{number}", "")
    records = read(tmp_path, Fields(text=("body",), label="class"))
    assert "".join(record["class"] for record in records) == "aabaaaba"
    assert records[0] == {"id": "a/0", "class": "a", "body": ""}


def test_a_flat_folder_is_unlabelled(tmp_path):
    save(tmp_path, "one.txt", "a")
    assert read(tmp_path) == [{"id": "one.txt", "label": None, "text": "a"}]


def test_a_bad_file_costs_only_itself(tmp_path):
    contents = {"1": b"caf\xe9", "2": b"x" * (MAX_RECORD_BYTES + 1), "3.gz": b"no", "4": b"fine"}
    for name, content in contents.items():
        save(tmp_path, f"a/{name}", content)
    *rejected, accepted = read(tmp_path)
    assert (rejected, accepted["text"]) == (["unreadable", "oversized", "unreadable"], "fine")
    _, raw, rejection = entries(tmp_path)[0]
    assert raw == b"caf\xe9"
    assert "a/1 is not valid utf-8; set files.encoding" in rejection.detail


def test_links_are_followed_and_a_loop_is_refused(tmp_path):
    elsewhere = save(tmp_path, "elsewhere/1", "a").parent
    (folder := tmp_path / "corpus/pos").mkdir(parents=True)
    (folder / "more").symlink_to(elsewhere)
    assert read(folder.parent) == [{"id": "pos/more/1", "label": "pos", "text": "a"}]
    (folder / "loop").symlink_to(folder)
    with pytest.raises(InputError, match="symbolic links"):
        read(folder.parent)


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no documents"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("name", "form"),
    [
        *((f"part-{{}}.{form}", form) for form in SAVERS),
        ("part-0000{}", "jsonl"),
        ("{}/a.csv", "csv"),
    ],
)
def test_a_folder_of_record_files_is_their_records(tmp_path, caplog, name, form):
    for number, part in (9, RECORDS[:2]), (10, RECORDS[2:]):
        save(tmp_path, name.format(number), SAVERS[form](part))
    for clutter in "_SUCCESS", ".part-9.crc", "_temporary/0/a.jsonl", "README":
        save(tmp_path, clutter, "{}")
    assert read(tmp_path) == RECORDS
    assert "1 files of other kinds" in caplog.text


def test_parts_have_their_own_names_and_share_the_progress(tmp_path):
    save(tmp_path, "a.jsonl.gz", gzip.compress(json_lines().encode()))
    bad = save(tmp_path, "b.csv", "label,text\nragged\n")
    with Reader(tmp_path, Fields(), FileSettings()) as reader:
        [letter] = [letter for _, letters in reader.batches() for letter in letters]
    assert (letter.source, letter.line, reader.consumed) == (str(bad), 2, reader.size)


@pytest.mark.parametrize("form", SAVERS)
def test_partition_folders_give_fields(tmp_path, form):
    name = f"kind=very%20good/day=__HIVE_DEFAULT_PARTITION__/a.{form}"
    save(tmp_path, name, SAVERS[form]([{"text": "a"}]))
    assert read(tmp_path, Fields(label="kind")) == [{"text": "a", "kind": "very good", "day": None}]


def test_a_table_of_ids_and_labels_labels_the_documents_beside_it(tmp_path):
    save(tmp_path, "labels.csv", "id,label\n7,pos\n")
    batch, _ = decoded(tmp_path, Fields(id="id"))
    assert (batch.ids, batch.labels, batch.label_only) == (["7"], ["pos"], {0})
    save(tmp_path, "labels.csv", "id,label,body\n7,pos,a document\n")
    with pytest.raises(InputError, match=r"fields\.text"):
        decoded(tmp_path, Fields(id="id"))


def test_a_table_among_documents_is_not_one_of_them(tmp_path):
    save(tmp_path, "1.txt", "a document, which is longer")
    save(tmp_path, "labels.csv", "1,pos")
    assert [record["id"] for record in read(tmp_path)] == ["1.txt"]


def test_a_delta_table_is_refused(tmp_path):
    save(tmp_path, "_delta_log/0.json", "{}")
    with pytest.raises(InputError, match="deleted rows"):
        read(tmp_path)
