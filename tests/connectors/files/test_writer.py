import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from termsieve.connectors.files.writer import open_writer, refuse_overlap, writing
from termsieve.connectors.formats.fields import Fields
from termsieve.errors import ConfigError, TermsieveError
from tests.connectors.files.samples import RECORDS, json_lines, read, save


def write(path, data=b"new"):
    with writing(path) as file:
        file.write(data)


@pytest.mark.parametrize(
    ("extension", "start"), [("", b"{"), (".gz", b"\x1f"), (".xz", b"\xfd"), (".zst", b"\x28")]
)
def test_output_is_compressed_by_extension_and_reproducible(
    tmp_path, monkeypatch, extension, start
):
    first, second = (tmp_path / f"{name}.jsonl{extension}" for name in "ab")
    write(first, json_lines().encode())
    monkeypatch.setattr("time.time", lambda: 2e9)
    write(second, json_lines().encode())
    assert read(first) == RECORDS
    assert first.read_bytes() == second.read_bytes()
    assert first.read_bytes().startswith(start)


@pytest.mark.parametrize("name", ["out", "out.gz", "out.zst"])
@pytest.mark.parametrize("failure", [ValueError, KeyboardInterrupt])
def test_a_failed_run_keeps_the_earlier_output(tmp_path, name, failure):
    path = save(tmp_path, name, "earlier")
    with pytest.raises(failure), writing(path) as file:
        file.write(b"half")
        raise failure
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")


def test_mode_and_links_are_kept(tmp_path):
    target = save(tmp_path, "target", "old")
    target.chmod(0o600)
    link = tmp_path / "link"
    link.symlink_to(target)
    write(link)
    assert link.is_symlink()
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == ("new", 0o600)


def test_a_named_pipe_is_written_through(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        write(path)
        assert pipe.read() == b"new"
    assert path.is_fifo()


def test_a_file_that_the_shell_opened_is_not_replaced(tmp_path):
    log = save(tmp_path, "log", "earlier ")
    with log.open("a") as file:
        write(Path(f"/dev/fd/{file.fileno()}"))
    assert log.read_text() == "earlier new"


@pytest.mark.parametrize("path", [None, Path("-")])
def test_standard_output(capsysbinary, path):
    write(path)
    assert capsysbinary.readouterr().out == b"new"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_explained():
    with pytest.raises(TermsieveError, match="cannot write /dev/full: No space left"):
        write(Path("/dev/full"))


@pytest.mark.parametrize(("name", "cause"), [("absent/out", "No such"), ("", "Is a directory")])
def test_an_impossible_output_is_explained(tmp_path, name, cause):
    with pytest.raises(TermsieveError, match=f"cannot write .*: {cause}"):
        write(tmp_path / name)


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_output_never_lands_on_its_input(tmp_path, link):
    source = save(tmp_path, "in", "")
    link(tmp_path / "alias", source)
    for output in (source, tmp_path / "alias"):
        with pytest.raises(ConfigError, match="same file as the input"):
            refuse_overlap([source], [output])


def test_outputs_do_not_land_on_each_other_or_in_an_input_folder(tmp_path):
    (tmp_path / "alias").symlink_to(tmp_path)
    with pytest.raises(ConfigError, match="same file as the output"):
        refuse_overlap([], [tmp_path / "new", tmp_path / "alias/new"])
    with pytest.raises(ConfigError, match="inside the input"):
        refuse_overlap([tmp_path], [tmp_path / "alias/pos/new"])


def test_distinct_files_and_devices_are_allowed(tmp_path):
    source, null = save(tmp_path, "corpus/a", ""), Path(os.devnull)
    outputs = [tmp_path / "corpus.out", tmp_path / "b", null, null, None, None]
    assert refuse_overlap([source.parent, null], outputs) is None


@pytest.mark.parametrize(("stream", "call"), [("stdin", "[None], [p]"), ("stdout", "[p], [None]")])
def test_redirections_count(tmp_path, stream, call):
    path = save(tmp_path, "in", "")
    code = (
        "import pathlib, sys; from termsieve.connectors.files.writer import refuse_overlap;"
        f"p = pathlib.Path(sys.argv[1]); refuse_overlap({call})"
    )
    with path.open("a+") as file:
        done = subprocess.run(
            [sys.executable, "-c", code, path], stderr=subprocess.PIPE, text=True, **{stream: file}
        )
    assert "same file as the input" in done.stderr


@pytest.mark.parametrize(
    ("name", "emit"),
    [
        *((n, "features") for n in ("a.CSV", "a.xlsx", "a.parquet.gz", "a.jsonl.bz2", "a.vw")),
        ("a.parquet", "vw"),
    ],
)
def test_a_name_that_promises_another_format_is_refused(tmp_path, name, emit):
    with (
        pytest.raises(ConfigError, match="end the name"),
        open_writer(tmp_path / name, Fields(), emit),
    ):
        pass
    assert not list(tmp_path.iterdir())
