import doctest
import importlib
import subprocess
import sys

import pytest

import termsieve
from termsieve.errors import SnapshotError
from termsieve.models.snapshot.format import MAX_SNAPSHOT_BYTES
from tests.support.ecosystem import ROOT


def test_importing_loads_no_library_until_it_is_needed():
    code = (
        "import sys, termsieve; heavy = {'numpy', 'numba', 'river', 'sklearn', 'gensim'};"
        "print(*heavy & set(sys.modules)); termsieve.Sieve; print('sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False"]


def test_every_public_name_resolves_and_is_in_the_manual():
    manual = (ROOT / "docs/python.md").read_text("utf-8")
    for name in dir(termsieve):
        assert getattr(termsieve, name).__doc__
        assert f"`{name}" in manual
    assert not hasattr(termsieve, "Seive")


@pytest.mark.parametrize("name", ["sieve", "vectorizer", "cosine"])
def test_docstring_examples(name):
    result = doctest.testmod(importlib.import_module(f"termsieve.models.estimators.{name}"))
    assert result.attempted
    assert not result.failed


def test_the_manuals_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs/python.md").read_text("utf-8").replace("```", "")
    result = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, {}, "docs", "", 0)
    )
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize(
    ("size", "cause"),
    [(None, "No such file"), (99, "not a termsieve snapshot"), (MAX_SNAPSHOT_BYTES + 1, "limit")],
)
def test_a_snapshot_that_cannot_be_loaded_is_named(tmp_path, size, cause):
    path = tmp_path / "model.sieve"
    if size:
        with path.open("wb") as file:
            file.truncate(size)
    with pytest.raises(SnapshotError, match=rf"model\.sieve: .*{cause}"):
        termsieve.load(path)
