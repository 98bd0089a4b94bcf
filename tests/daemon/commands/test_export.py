import csv
import io
import subprocess

import pytest
from sklearn.feature_extraction.text import CountVectorizer

import termsieve
from termsieve.daemon.commands.export import export
from tests.support.ecosystem import TERMSIEVE, corpus


def exported(snapshot, kind):
    out = io.BytesIO()
    export(snapshot, kind, out)
    return out.getvalue()


def test_scikit_learn_reads_the_stoplist_that_the_command_writes(tmp_path):
    vectorizer = termsieve.SieveVectorizer(always_stop=["Café", "東京"]).fit(*corpus(300))
    termsieve.save(vectorizer.snapshot, tmp_path / "model")
    subprocess.run(
        [TERMSIEVE, "export", "stoplist", "--model=model", "--output=a"], cwd=tmp_path, check=True
    )
    words = (tmp_path / "a").read_bytes().decode().split("\n")
    assert words == [*vectorizer.snapshot.stoplist(), ""]
    assert CountVectorizer(stop_words=words).build_analyzer()("The worst café, 東京") == ["worst"]


def test_a_word_list_holds_no_phrases():
    vectorizer = termsieve.SieveVectorizer(phrases=True, always_stop=["worst"])
    snapshot = vectorizer.fit(*corpus(300)).snapshot
    assert any("worst " in term for term in snapshot.stoplist())
    assert b" " not in exported(snapshot, "stoplist")


def test_the_table_has_every_weight_the_heaviest_first():
    snapshot = termsieve.SieveVectorizer().fit(*corpus(300)).snapshot
    data = exported(snapshot, "weights")
    table = {row["term"]: row for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig")))}
    weights = [float(row["weight"]) for row in table.values()]
    assert data.startswith(b"\xef\xbb\xbfterm,")
    assert weights == pytest.approx(snapshot.weights[snapshot.find(list(table))], rel=1e-5)
    assert weights == sorted(weights, reverse=True)
    assert len(table) == len(snapshot.rows)
    assert (table["worst"]["class"], table["the"]["documents"]) == ("neg", "300")


@pytest.mark.parametrize("separator", ",;")
def test_no_cell_is_a_formula_and_numerals_stay_text(separator):
    labels = ["=1+1", "+a", "-a", "@sum(a1)", "\t=a", "＝a", "a;=1+1", 'a;"=b', "a,=b"]
    texts = [f"007 1e5 true mar1 plain w{number}" for number in range(len(labels))]
    again = [f"{text} again" for text in texts]  # An exact copy would count once.
    snapshot = termsieve.SieveVectorizer().fit(texts + again, labels * 2).snapshot
    text = exported(snapshot, "weights").decode("utf-8-sig")
    cells = {cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row}
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert separator == ";" or cells >= {"'007", "'1e5", "'true", "'mar1", "plain", "'=1+1", "a,=b"}
