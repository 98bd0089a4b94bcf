"""Files through the installed command. The reader's own tests cover each way of saving one."""

import json
import lzma
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.connectors.files.samples import SAVERS, save
from tests.support.ecosystem import TERMSIEVE, corpus, daemon_features


def run(*arguments):
    return subprocess.run([TERMSIEVE, "run", *arguments], capture_output=True, text=True)


@pytest.fixture(scope="module")
def clean():
    texts, labels = corpus(80)
    return texts, labels, daemon_features(texts, labels)


@pytest.mark.parametrize("form", [*SAVERS, "folder"])
def test_an_untidy_file_gives_the_clean_files_features(tmp_path, clean, form):
    texts, labels, expected = clean
    records = [
        {"Label": f" {label.upper()} " if n % 3 else label, "TEXT": text.replace(" ", "\n", 1)}
        for n, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]
    if form == "folder":
        path = tmp_path
        for n, record in enumerate(records):
            save(path, f"{labels[n]}/{n:02}.txt", "\ufeff" + record["TEXT"].replace("\n", "\r\n"))
    else:
        content = "\ufeff" + SAVERS[form](records).replace("\n", "\r\n") + "\r\n"
        path = save(tmp_path, f"a.{form}.xz", lzma.compress(content.encode()))
    done = run("--input", path)
    assert done.returncode == 0, done.stderr
    assert [json.loads(line)["features"] for line in done.stdout.splitlines()] == expected


def test_a_run_that_fails_midway_keeps_the_earlier_output(tmp_path):
    rows = b"label,text\n" + (b"a," + b"word " * 200 + b"\n") * 1000 + b"b,caf\xe9\n"
    output = save(tmp_path, "out.jsonl", "earlier")
    done = run("--input", save(tmp_path, "a.csv", rows), "--output", output)
    assert (done.returncode, output.read_text()) == (1, "earlier")
    assert "line 1002 is not valid utf-8; set files.encoding" in done.stderr


def test_an_ambiguous_date_names_its_line_and_the_setting(tmp_path):
    path = save(tmp_path, "a.csv", "label,text,at\na,b,02/02/2024\na,b,01/02/2024\n")
    done = run("--input", path, "--set=fields.time=at")
    assert done.returncode == 1
    assert "line 3: the date is ambiguous" in done.stderr
    assert "fields.time_format" in done.stderr


def test_parquet_in_and_out_gives_the_same_features_and_examples(tmp_path, clean):
    texts, labels, expected = clean
    pq.write_table(pa.table({"text": texts, "label": labels}), source := tmp_path / "in.parquet")
    outputs = tmp_path / "out.parquet", tmp_path / "examples.parquet"
    done = run("--input", source, "--output", outputs[0], "--examples", outputs[1])
    assert done.returncode == 0, done.stderr
    for table in map(pq.read_table, outputs):
        assert table["features"].to_pylist(maps_as_pydicts="strict") == expected
        assert table["label"].to_pylist() == labels
