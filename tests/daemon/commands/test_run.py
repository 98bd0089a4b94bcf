"""`termsieve run` on files and pipes, through the installed command."""

import base64
import json
import resource
import signal
import subprocess
import sys
import time
from subprocess import PIPE

import pytest

from benchmarks.measure import TERMSIEVE
from termsieve.daemon.commands import demo
from tests.support.command import corpus, records, termsieve

BAD = b'{"text":"a"}\n\nnot json\n{"text":"\xff"}\n{"text":"b"}\n'


def started(*arguments):
    return subprocess.Popen([TERMSIEVE, "run", *arguments], stdin=PIPE, stdout=PIPE, stderr=PIPE)


def exchange(process, line):
    process.stdin.write(line)
    process.stdin.flush()
    return process.stdout.readline()


def test_a_pipe_and_a_file_give_the_same_bytes_in_order(tmp_path):
    (source := tmp_path / "in").write_bytes(corpus(9000))
    (output := tmp_path / "out").write_text("an earlier run")
    piped = termsieve("run", stdin=source.read_bytes())
    assert (piped.returncode, piped.stderr) == (0, b"")
    assert termsieve("run", "--input", source, "--output", output).returncode == 0
    assert output.read_bytes() == piped.stdout

    out = records(piped.stdout)
    assert [record["id"] for record in out] == list(range(9000))
    assert out[0]["termsieve_model"] == "warming"
    assert out[0]["features"]["the"] == 1
    assert out[-1].keys() == {"id", "label", "features", "termsieve_model"}
    assert f"{out[-1]['label']}ish" in out[-1]["features"]
    assert "the" not in out[-1]["features"]


def test_a_saved_model_applies_in_every_form_and_learns_nothing(tmp_path):
    model = tmp_path / "model"
    assert termsieve("run", "--save-model", model, stdin=corpus(500)).returncode == 0
    new = b'{"label":"a b","text":"The redish, redish"}\n{"text":"the"}\n'
    stdin = corpus(300, labels=("green", "pink")) + new

    def output(emit):
        return termsieve("run", "--model", model, "--set", f"emit={emit}", stdin=stdin).stdout

    out = records(output("features"))
    (version,) = {record["termsieve_model"] for record in out}
    assert [list(record["features"]) for record in out[-2:]] == [["redish"], []]
    value = out[-2]["features"]["redish"]
    assert records(output("tokens"))[-2]["tokens"] == ["redish", "redish"]
    assert records(output("text"))[-2]["text"] == "redish redish"
    assert output("vw").decode().splitlines()[-2] == f"a%20b '{version}| redish:{value:g}"


def test_a_slow_pipe_gets_each_record_out_and_sigterm_ends_it_cleanly(tmp_path):
    with started("--save-model", tmp_path / "model") as process:
        for number, line in enumerate(corpus(30).splitlines(keepends=True)):
            assert json.loads(exchange(process, line))["id"] == number
        process.terminate()
        assert process.wait() == 0
    assert (tmp_path / "model").exists()


def test_bad_records_become_dead_letters(tmp_path):
    done = termsieve("run", "--dead-letters", tmp_path / "dead", stdin=BAD)
    assert (done.returncode, len(records(done.stdout))) == (0, 2)
    first, second = records((tmp_path / "dead").read_bytes())
    assert (first["line"], first["reason"], first["raw"]) == (3, "unreadable", "not json")
    assert base64.b64decode(second["raw_base64"]) == b'{"text":"\xff"}'


def test_without_a_dead_letter_file_they_are_named_and_the_exit_says_so(tmp_path):
    done = termsieve("run", "--output", tmp_path / "out", stdin=BAD)
    assert done.returncode == 1
    assert b"line 3" in done.stderr and b"line 4" in done.stderr
    assert len(records((tmp_path / "out").read_bytes())) == 2


@pytest.mark.parametrize("count", [3, 500])
def test_a_wrong_field_is_named_and_an_earlier_output_survives(tmp_path, count):
    (output := tmp_path / "out").write_text("an earlier run")
    done = termsieve("run", "--output", output, stdin=b'{"body":"a"}\n' * count)
    assert done.returncode and b"fields.text" in done.stderr
    assert output.read_text() == "an earlier run"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--dead-letters dead --set fields.text=body", b"fields.text"),
        ("--save-model model --set fields.label=kind", b"no model to save"),
        ("--set fields.time=id --set window.age=6M", b"minutes or months"),
    ],
)
def test_a_run_that_fails_leaves_the_earlier_output(tmp_path, arguments, cause):
    (output := tmp_path / "out").write_text("an earlier run")
    done = termsieve("run", "--output", output, *arguments.split(), stdin=corpus(50), cwd=tmp_path)
    assert done.returncode and cause in done.stderr
    assert output.read_text() == "an earlier run"


@pytest.mark.parametrize(
    ("record", "warning"),
    [
        (lambda n: {"label": n % 2, "ts": 10**9 + n}, b""),
        (lambda n: {"label": n // 200, "ts": 10**9 + n}, b"sorted by label"),
        (lambda n: {"label": n % 2}, b"no record has a time"),
        (lambda n: {"label": n % 2, "ts": 10**9 - n}, b"backwards"),
    ],
)
def test_an_input_that_defeats_the_settings_is_reported(record, warning):
    stdin = "\n".join(json.dumps(record(n) | {"text": "a b"}) for n in range(300)).encode()
    done = termsieve("run", "--set", "fields.time=ts", "--set", "window.age=60", stdin=stdin)
    assert done.returncode == 0
    assert warning in done.stderr if warning else not done.stderr


def test_once_a_record_is_accepted_rejections_do_not_stop_the_run(tmp_path):
    stdin = corpus(1) + b'{"body":"%s"}\n' % (b"a" * 999) * 2000 + corpus(1)
    done = termsieve("run", "--dead-letters", tmp_path / "dead", stdin=stdin)
    assert (done.returncode, len(records(done.stdout))) == (0, 2)


def test_a_run_that_learns_nothing_says_why():
    done = termsieve("run", stdin=b'{"text":"a b","class":"x"}\n' * 50)
    assert done.returncode == 0 and b"fields.label" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--set window.documnets=1", "did you mean window.documents"),
        ("--config missing", "cannot read missing"),
        ("--input missing", "cannot read missing"),
        ("--model missing", "missing"),
        ("--model in", "not a termsieve snapshot"),
        ("--input in --output in", "same file"),
        ("--input in --save-model in", "same file"),
        ("--save-model model", "no model to save"),
        ("--save-model -", "takes a file"),
        ("--role learn", "kafka"),
        ("--examples -", "needs --output"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, message):
    (tmp_path / "in").write_bytes(corpus(3))
    done = termsieve("run", *arguments.split(), cwd=tmp_path)
    (line,) = done.stderr.decode().splitlines()
    assert done.returncode and message in line
    assert (tmp_path / "in").read_bytes() == corpus(3)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_ends_cleanly_and_spares_the_last_snapshot(tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    model = tmp_path / "model"
    termsieve("run", "--save-model", model, stdin=corpus(300))
    before = model.read_bytes()
    done = termsieve("run", "--save-model", model, stdin=corpus(400), preexec_fn=small_disk)
    assert done.returncode == 1 and b"cannot write" in done.stderr
    assert model.read_bytes() == before and list(tmp_path.iterdir()) == [model]

    for stdin in corpus(3), corpus(3000):
        with open("/dev/full", "wb") as full:  # noqa: PTH123
            done = subprocess.run([TERMSIEVE, "run"], input=stdin, stdout=full, stderr=PIPE)
        (line,) = done.stderr.splitlines()
        assert done.returncode == 1 and b"No space" in line


def test_a_closed_pipe_ends_quietly():
    with started() as process:
        exchange(process, corpus(1))
        process.stdout.close()
        process.stdin.write(corpus(1))
        process.stdin.close()
        assert process.wait() != 0
        assert process.stderr.read() == b""


@pytest.mark.parametrize("delay", [0, 0.01, 0.03])
def test_ctrl_c_ends_quietly_and_spares_the_last_snapshot(tmp_path, delay):
    (model := tmp_path / "model").write_text("the last")
    with started("--save-model", model, "--dead-letters", tmp_path / "dead") as process:
        exchange(process, corpus(100))
        time.sleep(delay)  # The learner's kernels are loading about now.
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert process.stderr.read().strip() == b""
    assert model.read_text() == "the last" and list(tmp_path.iterdir()) == [model]


def test_a_saved_model_that_lacks_a_class_of_the_input_is_reported(tmp_path):
    def warnings(labels):
        stdin = "\n".join(json.dumps({"label": label, "text": "a b"}) for label in labels).encode()
        options = "--set", "window.documents=50", "--save-model", tmp_path / "model"
        return termsieve("run", *options, stdin=stdin).stderr

    assert b"lacks 2 of the classes" in warnings("ab" * 50 + "cd" * 500)
    assert warnings("abcd" * 200) == b""


def test_help_imports_no_numeric_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", TERMSIEVE, "--help"], capture_output=True
    )
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines()}
    assert "click" in imported and b"evaluate" in done.stdout
    assert not imported & {"numpy", "numba", "scipy", "river", "gensim", "sklearn", "matplotlib"}


def test_the_demo_shows_the_list_move_and_the_gain():
    out = " ".join(termsieve("demo").stdout.decode().split())
    assert "generated" in out and "stopped: the" in out
    moved, restored = out.split("fell most:")[1].split("rose most:")
    for half, words in enumerate((moved, restored)):
        story = " ".join(halves[half] for halves in demo._STORIES.values())
        assert set(words.split()[:3]) <= set(story.split())
    without, with_it = (
        float(cell.strip(" %")) for cell in out.split("1 to 8,000")[-1].split("│")[1:3]
    )
    assert with_it > without
