"""The `termsieve` command. Each subcommand imports what it needs, so that `--help` is quick."""

import gc
import io
import os
import signal
import sys
import threading
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from termsieve import storage
from termsieve.daemon.commands.options import ConfigFile, Overrides
from termsieve.daemon.evaluate.command import evaluate
from termsieve.errors import TermsieveError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Role(StrEnum):
    all = "all"
    filter = "filter"
    learn = "learn"


class Export(StrEnum):
    stoplist = "stoplist"
    weights = "weights"


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"termsieve {version('termsieve')}")
        raise typer.Exit


@app.callback()
def termsieve(
    _: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Learn which terms matter from a stream of labelled text, and filter it by them."""


@app.command()
def demo() -> None:
    """Watch the filter follow generated text whose topics change."""
    from termsieve.daemon.commands.demo import demo

    demo()


@app.command()
def run(
    config: ConfigFile = None,
    overrides: Overrides = None,
    source: Annotated[
        Path | None, Option("--input", help="File or folder to read; by default standard input.")
    ] = None,
    output: Annotated[
        Path | None, Option(help="File to write; by default standard output.")
    ] = None,
    dead_letters: Annotated[Path | None, Option(help="File for rejected records.")] = None,
    examples: Annotated[Path | None, Option(help="File for training examples.")] = None,
    model: Annotated[Path | None, Option(help="Apply this snapshot and learn nothing.")] = None,
    save_model: Annotated[Path | None, Option(help="Save the last snapshot here.")] = None,
    role: Annotated[Role, Option(help="This replica's part, on Kafka.")] = Role.all,
) -> None:
    """Filter a Kafka topic, a file or a pipe."""
    from termsieve.daemon.commands.run import Options, run
    from termsieve.daemon.filter.file_loop import Paths

    paths = Paths(source, output, dead_letters, examples, save_model)
    run(Options(config, overrides or (), paths, model, role.value))


app.command()(evaluate)


@app.command()
def check(
    config: ConfigFile = None,
    overrides: Overrides = None,
    source: Annotated[
        Path | None, Option("--input", help="Without Kafka, a file to try the settings on.")
    ] = None,
    offline: Annotated[
        bool, Option("--offline", help="Validate the configuration, and reach nothing.")
    ] = False,
) -> None:
    """Try a configuration against the brokers and real records, changing nothing."""
    from termsieve.daemon.commands.check import findings
    from termsieve.daemon.config import load_config
    from termsieve.daemon.process import logs

    settings = load_config(config, overrides or ())
    logs.configure(settings.log)
    for line in findings(settings, source, offline):
        print(logs.printable(line), flush=True)


@app.command()
def inspect(
    model: Annotated[
        str | None,
        Argument(
            help="A saved snapshot; or, on the model topic of --config, the start of a version, "
            "`latest` or `previous`."
        ),
    ] = None,
    named: Annotated[str | None, Option("--model", hidden=True)] = None,  # As `run` spells it.
    config: ConfigFile = None,
    overrides: Overrides = None,
    explain: Annotated[
        str | None, Option(metavar="TEXT", help="Say what becomes of a term or a sentence.")
    ] = None,
    diff: Annotated[
        str | None, Option(metavar="MODEL", help="Show what has changed since that model.")
    ] = None,
    save: Annotated[Path | None, Option(help="Save the model here, for `run --model`.")] = None,
    limit: Annotated[int, Option(min=1, help="The most entries in a list.")] = 20,
) -> None:
    """List models, explain a term or a sentence, compare two models, or save one."""
    from termsieve.daemon.commands.inspect import Query, answer
    from termsieve.daemon.config import load_config
    from termsieve.daemon.process import logs

    settings = load_config(config, overrides or ())
    logs.configure(settings.log)
    for line in answer(Query(model or named, explain, diff, save, limit, config), settings):
        print(logs.printable(line))


@app.command()
def export(
    kind: Annotated[Export, Argument(help="A word list, or a CSV table.")],
    model: Annotated[Path, Option(help="A saved snapshot.")],
    output: Annotated[
        Path | None, Option(help="File to write; by default standard output.")
    ] = None,
) -> None:
    """Write a snapshot's stoplist or weights for other programs."""
    from termsieve.connectors.files.writer import refuse_overlap, writing
    from termsieve.daemon.commands.export import export

    refuse_overlap([model], [output])
    snapshot = storage.load(model)
    with writing(output) as out:
        export(snapshot, kind.value, out)


@app.command()
def vectors(
    corpus: Annotated[Path, Argument(help="File or folder of documents.")],
    encoder: Annotated[str, Option(help="A Hugging Face model in ONNX format, or its folder.")],
    output: Annotated[Path, Option(help="File to write; binary if it ends in .bin.")],
    words: Annotated[int, Option(min=2, help="Encode at most so many, the commonest.")] = 100_000,
    config: ConfigFile = None,
    overrides: Overrides = None,
) -> None:
    """Make word vectors from a corpus's words and a sentence encoder."""
    from termsieve.daemon.commands.vectors import make_vectors
    from termsieve.daemon.config import load_config

    make_vectors(corpus, encoder, output, load_config(config, overrides or ()), words)


def main() -> None:
    # Idle BLAS threads spin, and how they split a sum changes its last digits.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Batches make many objects and few cycles. By default the collector would walk each batch.
    gc.set_threshold(50_000)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupted)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A term may be outside the locale's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    status = _status()
    if threading.active_count() > 1:
        # A thread left in native code, as in an abandoned refresh, would crash an orderly exit.
        sys.stdout.flush()
        os._exit(status)
    gc.freeze()  # Spares the exit a last walk over all of numba.
    sys.exit(status)


def _interrupted(number: int, _: object) -> None:
    """End at once. A KeyboardInterrupt inside numba's loader can be lost, or crash it."""
    storage.abandon()
    if os.isatty(2):
        os.write(2, b"\x1b[?25h\n")  # A progress bar hides the cursor.
    os._exit(128 + number)


def _status() -> int:
    try:
        app()
    except TermsieveError as error:
        print(f"termsieve: {error}", file=sys.stderr)
        return error.exit_code
    except SystemExit as ending:
        return int(ending.code or 0)
    return 0
